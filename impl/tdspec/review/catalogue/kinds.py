"""Which algorithms a fault can occur in, told from the registry's data and never from a name."""

from tdspec.algorithms import Algorithm


def samples(algorithm: Algorithm) -> bool:
    return "next_action" in algorithm.needs


def averages(algorithm: Algorithm) -> bool:
    return "epsilon" in algorithm.needs or "next_policy" in algorithm.needs


def doubles(algorithm: Algorithm) -> bool:
    return "evaluator_row" in algorithm.needs


def maximises(algorithm: Algorithm) -> bool:
    return not (samples(algorithm) or averages(algorithm) or doubles(algorithm))


def one_step(algorithm: Algorithm) -> bool:
    return algorithm.backup == "one-step"


def n_step(algorithm: Algorithm) -> bool:
    return algorithm.backup == "n-step"


def traced(algorithm: Algorithm) -> bool:
    return algorithm.backup in ("trace", "watkins", "true-online")


def cuts(algorithm: Algorithm) -> bool:
    return algorithm.backup == "watkins"


def true_online(algorithm: Algorithm) -> bool:
    return algorithm.backup == "true-online"
