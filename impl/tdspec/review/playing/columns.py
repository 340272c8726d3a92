"""Which column of a table holds which action, where a learner numbers them in a way of its own."""

from collections import Counter, defaultdict

from tdspec.review.playing.recording import Recording


def _has_short_rows(recording: Recording, width: int) -> bool:
    """Whether each row is made whole, with room for only some of the environment's actions."""
    rows = {row for step in recording.transitions[:60] for row in step.after[0] if set(row) != {None}}
    return all(len(row) - row.count(None) == width < len(row) for row in rows)


def columns_in_use(recording: Recording) -> dict[int, int]:
    """The column that each action is learned in, or nothing unless that is clear, one to one, and not its own."""
    seen: dict[int, Counter[int]] = defaultdict(Counter)
    for step in recording.transitions:
        rows = [(old[step.state], new[step.state]) for old, new in zip(step.before, step.after, strict=True)]
        changed = [n for row in rows for n, (old, new) in enumerate(zip(*row, strict=True)) if (old or 0) != (new or 0)]
        seen[step.action].update(changed if len(changed) == 1 else [])
    columns = {action: next(iter(counts)) for action, counts in seen.items() if len(counts) == 1}
    is_clear = len(columns) == len(seen) == len(set(columns.values())) > 1
    is_its_own = any(action != column for action, column in columns.items()) or _has_short_rows(recording, len(columns))
    return columns if is_clear and is_its_own else {}
