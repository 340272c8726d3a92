"""Which column of a table holds which action, where a learner numbers them in a way of its own."""

from collections import Counter, defaultdict

from tdspec.review.playing.recording import Recording


def columns_in_use(recording: Recording) -> dict[int, int]:
    """The column that each action is learned in, or nothing unless that is clear, one to one, and not its own."""
    seen: dict[int, Counter[int]] = defaultdict(Counter)
    for step in recording.transitions:
        rows = [(old[step.state], new[step.state]) for old, new in zip(step.before, step.after, strict=True)]
        changed = [n for row in rows for n, (old, new) in enumerate(zip(*row, strict=True)) if (old or 0) != (new or 0)]
        seen[step.action].update(changed if len(changed) == 1 else [])
    columns = {action: next(iter(counts)) for action, counts in seen.items() if len(counts) == 1}
    is_clear = len(columns) == len(seen) == len(set(columns.values())) > 1
    return columns if is_clear and any(action != column for action, column in columns.items()) else {}
