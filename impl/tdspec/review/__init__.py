"""Review somebody's TD code against the specification."""

from collections.abc import Mapping
from typing import Any

from tdspec.review.options import Options
from tdspec.review.report import ClauseResult, Convention, Finding, Report, TraceStep, Verdict

__all__ = ["ClauseResult", "Convention", "Finding", "Options", "Report", "TraceStep", "Verdict", "check", "check_all"]


def check(
    subject: Any,
    algorithm: str | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    entry: str | None = None,
    table: str | None = None,
    seed: int = 0,
    timeout: float = Options.timeout,
) -> Report:
    """Review a function, class, agent, module, path or target string, in this process.

    Where a file holds several learners, this is the gravest of their reports; `check_all` gives each.
    """
    reports = check_all(subject, Options(algorithm, settings or {}, entry, table, seed, timeout))
    return max(reports, key=lambda report: list(Verdict).index(report.verdict))


def check_all(subject: Any, options: Options) -> list[Report]:
    """One report for each learner in the subject, and never none."""
    from tdspec.review.reviewing import review_subject

    return review_subject(subject, options)
