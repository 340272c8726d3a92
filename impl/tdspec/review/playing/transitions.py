"""An environment that is one function of a state and an action, with no reset: its caller keeps the state."""

import copy
import functools
import inspect
import re
import sys
from collections.abc import Callable
from typing import Any

from tdspec.review.playing.envs import walk_own
from tdspec.review.playing.inline import INLINE_HOOK
from tdspec.review.playing.stage import Stage
from tdspec.review.roles import part_of
from tdspec.review.signatures import signature_of

_NAMES = re.compile("(?i)step|move|transition|next_?state|take_?action|execute|feedback|interact|env|do_?action")


def is_transition_function(value: Any) -> bool:
    """By its name and parameters. `outline.returns_reward` tells whether it also gives a reward."""
    if not (inspect.isfunction(value) and _NAMES.search(value.__name__)):
        return False
    parameters = signature_of(value).parameters.values()
    needed = [
        part_of(entry.name) or "" for entry in parameters if entry.default is entry.empty and entry.name != "self"
    ]
    return sorted(needed) == ["action", "state"]


def taped_function(stage: Stage, real: Callable[..., Any]) -> Callable[..., Any]:
    signature = signature_of(real)
    names = {part_of(name): name for name in reversed(signature.parameters)}

    @functools.wraps(real)
    def step(*arguments: Any, **keywords: Any) -> Any:
        # A loop that reports its own moves can also be told where each episode starts.
        is_inline = INLINE_HOOK in sys._getframe(1).f_code.co_names
        if stage.walking or (is_inline and stage.choices.pick("inline", (True, False))):
            return real(*arguments, **keywords)
        given = signature.bind(*arguments, **keywords).arguments
        state = given[names["state"]]

        def real_step(state: Any, action: Any) -> Any:
            return real(**given | {names["state"]: copy.deepcopy(state), names["action"]: action})

        name, module = real.__qualname__, sys.modules.get(real.__module__)
        stage.require_deck()
        world = stage.own_world(
            name, lambda: walk_own(stage, name, given.get("self"), module, real_step, lambda: state)
        )
        return stage.step_from(world, world, state, given[names["action"]])[1]

    return step
