"""The values that a review gives to a learner's parameters."""

from collections.abc import Mapping
from typing import Any

from tdspec.review.roles import part_of, role_of

# No two of these, nor their complements, coincide, and few people would hard-code them.
PROBES: dict[str, float] = {"alpha": 0.25, "gamma": 0.8, "epsilon": 0.3, "lam": 0.6, "temperature": 2.0, "n": 3}
EPISODES = 500
SHORT_PERIOD = 23
USUAL_ENV = "FrozenLake-v1"
_FRACTIONS = (0.35, 0.65, 0.45, 0.15, 0.55, 0.85)
_LONGEST_WINDOW = 32
_LONGEST_DECAY = 100  # where a decay is given as a number of steps or episodes


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


class Values:
    """`settings` come from --set and win over everything. `passed` notes the roles that went in as arguments."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings = settings
        self.declared = {role: value for name, value in settings.items() if (role := role_of(name)) in PROBES}
        self.probes = {**PROBES, **self.declared}
        self.episodes = EPISODES
        self.passed: dict[str, float] = {}
        self.used: set[str] = set()
        self.withheld: set[str] = set()  # roles that must reach the update by the argument alone
        self.guessed: dict[str, Any] = {}  # by name, where the name says nothing
        self.substitutes: dict[float, str] = {}  # the probes that stand in for constants in the code
        self.has_long_period = self.shortens_periods = False
        self._fractions: dict[str, float] = {}

    def period(self, period: Any) -> Any:
        """What to use where the code does something once in so many steps or episodes."""
        if not is_number(period) or period <= SHORT_PERIOD:
            return period
        self.has_long_period = True
        return SHORT_PERIOD if self.shortens_periods else period

    def fraction(self, name: str) -> float:
        """A value between 0 and 1 that no other parameter has."""
        return self._fractions.setdefault(name, _FRACTIONS[len(self._fractions) % len(_FRACTIONS)])

    @property
    def guessed_a_setting(self) -> bool:
        """As against a number of episodes, or a mere place to keep statistics."""
        return any(not (isinstance(v, list | dict) or part_of(name) == "episode") for name, v in self.guessed.items())

    def setting(self, name: str) -> Any:
        self.used.add(name)
        return self.settings[name]

    def adjusted(self, name: str, value: Any) -> Any:
        """What to use where the code gives `name` this value."""
        if name in self.settings and (value != 0 or role_of(name) != "epsilon"):
            return self.setting(name)
        role = role_of(name)
        # A zero is a counter, or exploration that was switched off on purpose.
        if not is_number(value) or value <= 0 or role in self.withheld:
            return value
        if role in ("alpha", "gamma", "epsilon", "lam") and 1e-5 < value <= 1:
            self.substitutes[self.probes[role]] = role
            return self.probes[role]
        if role == "episodes" and (value > 1 or name.lower().startswith(("n", "max"))):
            return self.episodes
        if role == "epsilon-decay" and value < 1:
            # Fast enough to show within a review, whether it multiplies or subtracts.
            return min(value, 0.995) if value > 0.5 else max(value, 0.002)
        if role == "epsilon-decay" and value > _LONGEST_DECAY:
            return type(value)(_LONGEST_DECAY)
        return 0 if role == "planning" else value

    def argument(self, name: str, default: Any) -> Any:
        """The value for a parameter whose role is a number, or None if its default should stand."""
        role = role_of(name)
        if role == "n" and is_number(default) and default > _LONGEST_WINDOW:
            return None
        if role in PROBES and (default is None or is_number(default)):
            if role == "lam" and default == 0:
                return None
            self.passed[role] = self.probes[role]
            return self.probes[role]
        if role == "episodes":
            return self.episodes
        return self.adjusted(name, default) if is_number(default) else None
