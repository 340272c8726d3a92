"""Stand-ins for what a training script imports but a review must not run: plots, progress bars, windows, pools."""

import builtins
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from tdspec.review.origin import is_local
from tdspec.review.playing.stage import Stage

_NEVER_LOADED = {
    *("matplotlib", "mpl_toolkits", "pylab", "seaborn", "plotly", "bokeh", "imageio", "cv2", "moviepy"),
    *("pygame", "pyglet", "tkinter", "Tkinter", "turtle", "curses", "pyvirtualdisplay", "IPython", "ipywidgets"),
    *("tqdm", "wandb", "tensorboard", "tensorboardX", "mlflow", "huggingface_hub", "google", "pip"),
    *("multiprocessing", "concurrent", "joblib", "pdb", "ipdb", "webbrowser"),
}
_PASS_THROUGH = {"tqdm", "tqdm_notebook", "track", "progressbar"}
_OLD_GYM_PARTS = {"gym.envs.toy_text.discrete", "gym.envs.classic_control.rendering"}


class StandIn:
    """Accepts any call or attribute. It has no arithmetic, so it cannot slip into an update unnoticed."""

    def __init__(self, name: str = "", stage: Stage | None = None, items: Any = None) -> None:
        vars(self).update(_name=name, _stage=stage, _items=items)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        # An environment from a module that is missing can still be played, if it follows Gym.
        if self._stage and name in ("reset", "step", "action_space", "observation_space", "nS", "nA", "n_actions"):
            return getattr(vars(self).setdefault("_env", self._stage.plain_env()), name)
        return StandIn(name, self._stage)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if self._name == "trange":
            return StandIn(items=range(*arguments))
        if self._name in _PASS_THROUGH:
            return StandIn(items=arguments[0] if arguments else keywords.get("iterable"))
        if self._name in ("jit", "njit") and arguments and callable(arguments[0]):
            return arguments[0]
        return StandIn("", self._stage)

    def __iter__(self) -> Iterator[Any]:
        if self._items is not None:
            return iter(self._items)
        return iter(() if self._stage else (StandIn(), StandIn()))

    def __getitem__(self, key: Any) -> StandIn:
        return StandIn()

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def __enter__(self) -> StandIn:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def __mro_entries__(self, bases: Any) -> tuple[type, ...]:
        return (_StandInBase,)

    def __repr__(self) -> str:
        return "<stand-in>"

    def __reduce__(self) -> tuple[Any, ...]:
        return StandIn, ()


class _StandInBase:
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return StandIn(name)


def _stand_in_module(name: str, stage: Stage | None) -> Any:
    module = StandIn(name.rpartition(".")[2], stage)
    vars(module)["__all__"] = ["Tk", "Canvas"] if name.lower() == "tkinter" else []
    return module


def importer(stage: Stage, missing: set[str]) -> Callable[..., Any]:
    """An `__import__` that treats the subject's own imports specially, and notes the modules that are `missing`."""
    real = builtins.__import__

    def subject_import(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        asked_by_subject = globals and is_local(globals.get("__file__")) and sys._getframe(1).f_globals is globals
        if level or not asked_by_subject:
            return real(name, globals, locals, fromlist, level)
        top, _, rest = name.partition(".")
        if top in _NEVER_LOADED or name == "torch.utils.tensorboard":
            return _stand_in_module(name, None)
        try:
            if top != "gym":
                return real(name, globals, locals, fromlist, level)
            stage.imports_gym = True
            module: ModuleType = real(f"gymnasium.{rest}".rstrip("."), None, None, fromlist)
        except ModuleNotFoundError as error:
            if not f"{name.replace('gym', 'gymnasium', top == 'gym')}.".startswith(f"{error.name}."):
                raise
            missing.add(name)
            return _stand_in_module(name, stage)
        gone = [part for part in fromlist or () if f"{name}.{part}" in _OLD_GYM_PARTS]
        return _stand_in_module(name, stage) if gone else module

    return subject_import
