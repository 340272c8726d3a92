"""When a verdict, for or against, rests on too little to be given."""

from collections.abc import Sequence
from types import FrameType
from typing import Any

from tdspec.review.errors import ADAPTER_ADVICE, Inconclusive
from tdspec.review.playing.player import Player
from tdspec.review.playing.tapes import random_tape
from tdspec.review.playing.tracing import tracing
from tdspec.review.report import ClauseResult, Finding, Verdict, gravest
from tdspec.review.subjects.program import Program
from tdspec.review.subjects.switches import epsilon_switch
from tdspec.review.subjects.values import Values


def unbound(values: Values, outcome: str) -> Inconclusive:
    message = f"No value could be found for {', '.join(map(repr, values.guessed))}. With a guess: {outcome}"
    flags = " ".join(f"--set {name}=VALUE" for name in values.guessed)
    return Inconclusive("unbound-parameter", message, f"Pass {flags}. {ADAPTER_ADVICE}")


def refuse_guesswork(findings: Sequence[Finding], is_explained: bool, values: Values) -> None:
    """A guessed value could be what is wrong, unless a catalogued fault accounts for every update."""
    if values.guessed and findings and findings[0].verdict.exit_code:
        is_in_an_update = findings[0].trace and not findings[0].id.endswith("-ignored")
        if not is_explained or (values.guessed_a_setting and not is_in_an_update):
            raise unbound(values, f"{findings[0].message}.")


def refuse_switched_off_epsilon(findings: Sequence[Finding], player: Player, program: Program) -> None:
    if not (program.source and findings and findings[0].id in ("never-explores", "behaviour-ignores-values")):
        return
    files, lines = program.source.texts, set()

    def note(frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            lines.add(frame.f_lineno)
        return note if frame.f_code.co_filename in files else None

    player.looks_inside = False
    with tracing(note):
        player.play(random_tape(2, (20,), 0))
    if test := epsilon_switch(program.trees, lines):
        message = f"{findings[0].message}, but that may be meant: `{test}` chooses a policy with no ε."
        raise Inconclusive("exploration-switched-off", message, "Choose its ε-greedy policy with --set NAME=VALUE.")


def withheld_pass(findings: Sequence[Finding], clauses: Sequence[ClauseResult], unplayed: str | None) -> list[Finding]:
    """Why a learner with nothing against it still does not pass. `unplayed` is a policy that could not be called."""
    unchecked = [result.clause for result in clauses if result.status == "unchecked"]
    if gravest(finding.verdict for finding in findings).exit_code or not (unplayed or unchecked):
        return []
    if unplayed:
        cause, advice = "policy-not-run", "Give it what it needs with --set NAME=VALUE."
        message = f"Its updates are right, but {unplayed} could not be called, so how it acts went unchecked"
    else:
        cause, message = "too-few-steps", f"Too little was exercised to check {', '.join(unchecked)}"
        advice = "If it stops early, give it more episodes with --set NAME=500. If ε stays near 1, try --set NAME=0.3."
    return [Finding(cause, None, message, Verdict.INCONCLUSIVE, f"{advice} {ADAPTER_ADVICE}")]
