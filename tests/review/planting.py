"""The example learners, and copies of them with a fault planted."""

import textwrap
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


def learner_path(name):
    return EXAMPLES / "learners" / f"{name.replace('-', '_')}.py"


def edited(folder, name, *edits):
    """Write the learner to `folder` with each (right, wrong) pair applied."""
    text = learner_path(name).read_text(encoding="utf-8")
    for right, wrong in edits:
        assert text.count(right) == 1, f"{right!r} must occur once in {name}"
        text = text.replace(right, wrong)
    path = folder / "learner.py"
    path.write_text(text, encoding="utf-8")
    return path


def written(folder, text, name="learner.py"):
    (folder / name).write_text(textwrap.dedent(text), encoding="utf-8")
    return folder / name


def ids(entries):
    return [entry.id for entry in entries]
