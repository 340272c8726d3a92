"""The ways in which a run of somebody's code ends early."""


class Inconclusive(Exception):
    """The subject cannot be judged. `cause` becomes the finding's id, and `advice` says what to pass."""

    def __init__(self, cause: str, message: str, advice: str = "") -> None:
        super().__init__(message)
        self.cause, self.message, self.advice = cause, message, advice


class Stop(BaseException):
    """The tape has ended. It is no `Exception`, so that the subject's own handlers let it through."""


class Overdue(BaseException):
    """The subject has used up its time."""


FATAL_CAUSES = ("timeout", "output-flood", "out-of-memory")  # after one of these, nothing else is worth trying
ADAPTER_ADVICE = (
    "You can review an adapter instead: a function run(env, episodes, alpha, gamma, epsilon) that trains it on the "
    "Gymnasium-style env it is given."
)
