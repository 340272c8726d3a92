"""The one catalogue of faults. It drives the diagnosis, the reviewer's regression tests and the gallery."""

from tdspec.algorithms import ALGORITHMS, Algorithm
from tdspec.review.catalogue import arithmetic, backups, conduct, ends, fuzzy, operands
from tdspec.review.catalogue.update import Example, Fault, Update, outcomes

__all__ = ["FAULTS", "GROUPS", "Example", "Fault", "Update", "faults_by_clause", "one_step_faults", "outcomes"]

GROUPS: dict[str, tuple[Fault, ...]] = {
    "Arithmetic": arithmetic.FAULTS,
    "The end of an episode": ends.FAULTS,
    "Traces and n-step returns": backups.FAULTS,
    "What the target reads": operands.FAULTS,
    "Behaviour and parameters": conduct.FAULTS,
    "Fuzzy learners": fuzzy.FAULTS,
}
FAULTS = {fault.id: fault for group in GROUPS.values() for fault in group}


def one_step_faults(algorithm: Algorithm) -> list[Fault]:
    """The faults of this algorithm that change the value that one update gives."""
    return [fault for fault in FAULTS.values() if fault.hooks and fault.applies(algorithm)]


def faults_by_clause() -> dict[str, list[str]]:
    """The ids of the faults that break each clause."""
    found: dict[str, list[str]] = {}
    for fault in FAULTS.values():
        affected = list(filter(fault.applies, ALGORITHMS.values()))
        tabular = [algorithm for algorithm in affected if algorithm.features == "table"]
        for clause in {fault.clause_for(algorithm) for algorithm in tabular or affected}:
            found.setdefault(clause, []).append(fault.id)
    return found
