"""What every training run returns, and its file format: NumPy arrays and a JSON header, with no pickle."""

import json
import zipfile
import zlib
from dataclasses import dataclass, fields
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tdspec.errors import UsageError
from tdspec.files import staged
from tdspec.training.statistics import mean_and_error

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMAT_VERSION = 1
FILE_NAME = "result.npz"
# A file names its kind, never a class, so loading one imports only what is listed here.
_KINDS = {"tabular": ("tdspec.training.tabular", "TabularResult"), "linear": ("tdspec.training.linear", "LinearResult")}


@dataclass(eq=False, repr=False, kw_only=True)
class Result:
    """`returns` (undiscounted) and `lengths` are (runs, episodes). `cut` counts each run's episodes that were
    truncated by `max_steps`. A subclass adds fields that are arrays or plain JSON data, and names its `kind`.
    """

    kind: ClassVar[str]
    algorithm: str
    environment: str
    settings: dict[str, Any]
    returns: np.ndarray
    lengths: np.ndarray
    cut: np.ndarray

    def __repr__(self) -> str:
        runs, episodes = self.returns.shape
        return f"<{type(self).__name__}: {self.algorithm} on {self.environment}, {runs} × {episodes} episodes>"

    def facts(self) -> dict[str, str]:
        """The labelled lines of the summary."""
        runs, episodes = self.returns.shape
        tenth = max(1, episodes // 10)
        facts = {
            "settings": " ".join(f"{name}={value}" for name, value in self.settings.items()),
            "steps": f"{self.lengths.sum():,}",
        }
        for name, part in {"first": self.returns[:, :tenth], "last": self.returns[:, -tenth:]}.items():
            mean, error = mean_and_error(part.mean(axis=1))
            spread = f" (standard error {error:.2g})" if runs > 1 else ""
            facts[f"mean return, {name} {tenth:,}"] = f"{mean:.5g}{spread}"
        facts["cut by max_steps"] = f"{self.cut.sum():,} of {runs * episodes:,} episodes"
        return facts

    def summary(self) -> str:
        facts = self.facts()
        width = max(map(len, facts))
        lines = [f"  {label:{width}}  {text}" for label, text in facts.items()]
        return "\n".join([f"{self.algorithm} on {self.environment}", *lines])

    # Quoted, so that asking for its signature needs no Matplotlib.
    def plot(self, axes: "Axes | None" = None, label: str | None = None) -> "Axes":  # noqa: UP037
        """Draw the mean return of each episode, with a 95% confidence band. Without `axes`, use a new pyplot figure."""
        from tdspec.training import plots

        axes = axes or plots.interactive_axes()
        episodes = np.arange(1, self.returns.shape[1] + 1)
        plots.band(axes, episodes, *mean_and_error(self.returns), label=label or self.algorithm)
        axes.set(xlabel="Episode", ylabel="Return")
        axes.set_title(self.environment, parse_math=False)
        axes.legend()
        return axes

    def save(self, path: str | PathLike[str], force: bool = False) -> None:
        """Write one file that `tdspec.load` reads."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays: dict[str, Any] = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        plain = {name: value for name, value in values.items() if name not in arrays}
        header = json.dumps({"version": FORMAT_VERSION, "kind": self.kind, "fields": plain})
        path = Path(path)
        with staged(path / FILE_NAME if path.is_dir() else path, force) as draft, draft.open("wb") as file:
            np.savez(file, header=np.array(header), **arrays)


def load(path: str | PathLike[str]) -> Any:
    """Read a result from its file, or from the folder that `tdspec train --out` wrote."""
    path = Path(path, FILE_NAME) if Path(path).is_dir() else Path(path)
    try:
        with path.open("rb") as file:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
        header = json.loads(str(arrays.pop("header")))
        if header["version"] <= FORMAT_VERSION:
            module, name = _KINDS[header["kind"]]
            return getattr(import_module(module), name)(**header["fields"], **arrays)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise UsageError(f"{path} is damaged or is not a tdspec result. Give a file that `save` wrote.") from error
    raise UsageError(f"{path} has format version {header['version']}, which is too new. Upgrade tdspec to read it.")
