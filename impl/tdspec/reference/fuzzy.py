"""A TSK rule base: how strongly each rule fires, and what the rules conclude together."""

from collections.abc import Sequence
from itertools import product

from tdspec.reference import elementary
from tdspec.reference.memberships import log_gaussian, pair_membership, partition_memberships
from tdspec.reference.policies import expected_value
from tdspec.reference.values import Row, Value


def product_activation(memberships: Row) -> Value:
    """A rule fires with the product of its memberships, one for each input."""
    activation: Value = 1
    for membership in memberships:
        activation *= membership
    return activation


def normalised(activations: Row) -> list[Value]:
    """Each activation's share of the total. At least one must be positive."""
    total = sum(activations)
    return [activation / total for activation in activations]


def normalised_from_logs(logs: Row) -> list[Value]:
    """The same shares from logarithms. The strongest rule counts 1, so the total cannot underflow to 0."""
    strongest = max(logs)
    return normalised([1 if log == strongest else elementary.exp(log - strongest) for log in logs])


def gaussian_activations(x: Row, centres: Sequence[Row], widths: Sequence[Row]) -> list[Value]:
    """Normalised activations of Gaussian rules. Rule r has centres[r][i] and widths[r][i] on input i."""
    rules = zip(centres, widths, strict=True)
    return normalised_from_logs([sum(map(log_gaussian, x, centre, width, strict=True)) for centre, width in rules])


def grid_activations(x: Row, partitions: Sequence[Row]) -> list[Value]:
    """One rule for every combination of triangular sets, the last input changing fastest."""
    memberships = [partition_memberships(x[axis], partitions[axis]) for axis in range(len(x))]
    return normalised([product_activation(combination) for combination in product(*memberships)])


def fired_rule(corner: int, lowers: Sequence[int], shares: Row, sizes: Sequence[int]) -> tuple[int, Value]:
    """The sparse form: (rule, activation) at one of the 2^N corners of the cell that holds the input.

    Axis i has sizes[i] sets and the firing pair (lowers[i], shares[i]). The activations already sum to 1.
    """
    rule = 0
    activation: Value = 1
    for axis in range(len(sizes)):
        side = (corner >> axis) & 1
        rule = rule * sizes[axis] + lowers[axis] + side
        activation *= pair_membership(shares[axis], side)
    return rule, activation


def polynomial_consequent(x: Row, coefficients: Row, powers: Sequence[Sequence[int]]) -> Value:
    """Term k is coefficients[k] times each x[i] to the powers[k][i]. All powers zero give a constant."""
    monomials = [product_activation([x[i] ** term[i] for i in range(len(x))]) for term in powers]
    return expected_value(monomials, coefficients)


def tsk_output(activations: Row, consequents: Row) -> Value:
    """The mean of the rules' conclusions, weighted by their raw activations."""
    return expected_value(consequents, normalised(activations))
