import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdspec.errors import UsageError
from tdspec.reference import fuzzy, memberships
from tdspec.reference.values import rounding_bound
from tdspec.strategies import inputs_on, partitions, rows, shares, values
from tests.properties.fuzzy_inputs import axes, grids, raw_activations


@given(partitions(1, 4), partitions(3, 3, st.floats(-1, 1)))
def test_partitions_increase_and_respect_their_arguments(exact, floats):
    assert 1 <= len(exact) <= 4
    assert all(isinstance(centre, Fraction) for centre in exact)
    assert exact == sorted(set(exact))
    assert -1 <= floats[0] < floats[1] < floats[2] <= 1


@pytest.mark.parametrize("sizes", [(0, 3), (3, 2)])
def test_partitions_refuse_impossible_sizes(sizes):
    with pytest.raises(UsageError, match="min_sets"):
        partitions(*sizes)


@pytest.mark.clause("memberships")
@given(st.lists(values(), min_size=4, max_size=4).map(sorted), values())
def test_a_trapezoid_is_its_own_mirror_image_and_is_1_on_its_top_only(corners, x):
    membership = memberships.trapezoidal(x, *corners)
    assert 0 <= membership <= 1
    assert (membership == 1) == (corners[1] <= x <= corners[2])
    assert membership == memberships.trapezoidal(-x, *(-corner for corner in reversed(corners)))


@pytest.mark.clause("gaussian-membership")
@given(values(), st.floats(0.1, 10), st.integers(-3, 3))
def test_a_gaussian_depends_on_the_distance_in_widths(centre, width, distance):
    assert memberships.gaussian(centre + distance * width, centre, width) == pytest.approx(math.exp(-(distance**2) / 2))


@pytest.mark.clause("triangular-partition", "activations-sum-to-1")
@given(axes(1, 12))
def test_a_partition_sums_to_1_and_reproduces_the_clamped_input(axis):
    x, centres = axis
    row = memberships.partition_memberships(x, centres)
    assert sum(row) == 1
    assert min(row) >= 0
    assert sum(map(bool, row)) <= 2
    assert sum(map(math.prod, zip(row, centres, strict=True))) == sorted([centres[0], x, centres[-1]])[1]


@pytest.mark.clause("triangular-partition")
@given(axes(2, 12))
def test_the_firing_pair_starts_at_the_last_centre_not_above_the_input(axis):
    x, centres = axis
    lower, share = memberships.firing_pair(x, centres)
    assert lower == sum(centre <= x for centre in centres[1:-1])
    assert memberships.partition_memberships(x, centres)[lower : lower + 2] == [1 - share, share]


@pytest.mark.clause("condition-1")
@given(partitions(1, 8), st.data())
def test_each_set_peaks_at_its_centre_and_is_alone_there(centres, data):
    for index, centre in enumerate(centres):
        assert memberships.partition_memberships(centre, centres) == [k == index for k in range(len(centres))]
    x = memberships.clamp(data.draw(inputs_on(centres)), centres[0], centres[-1])
    assert (1 in memberships.partition_memberships(x, centres)) == (x in centres)


@pytest.mark.clause("sparse-activation", "product-activation")
@given(grids(max_axes=4))
def test_the_sparse_activations_equal_the_dense_ones(grid):
    x, centres = grid
    lowers, pair_shares = zip(*map(memberships.firing_pair, x, centres, strict=True), strict=True)
    sizes = list(map(len, centres))
    fired = dict(fuzzy.fired_rule(corner, lowers, pair_shares, sizes) for corner in range(2 ** len(x)))
    assert len(fired) == 2 ** len(x)
    assert fuzzy.grid_activations(x, centres) == [fired.get(rule, 0) for rule in range(math.prod(sizes))]


@pytest.mark.clause("sparse-activation")
def test_bit_i_of_a_corner_picks_the_upper_set_on_axis_i():
    rules = [fuzzy.fired_rule(corner, [1, 2], [0.5, 0.5], [3, 5])[0] for corner in range(4)]
    assert rules == [7, 12, 8, 13]


@pytest.mark.clause("normalised-activation", "activations-sum-to-1")
@given(raw_activations(40), shares().filter(bool))
def test_shares_sum_to_1_whatever_the_scale(raw, scale):
    result = fuzzy.normalised(raw)
    assert sum(result) == 1
    assert min(result) >= 0
    assert fuzzy.normalised([scale * activation for activation in raw]) == result


@pytest.mark.clause("gaussian-activation", "where-the-sum-fails")
@given(partitions(1, 8), st.floats(-1e300, 1e300), st.floats(5e-324, 1e3) | st.sampled_from([5e-324, 1e-160, 1e-3]))
def test_no_gaussian_is_too_narrow_or_too_far(centres, x, width):
    result = fuzzy.gaussian_activations([x, x], [[float(c), 0.0] for c in centres], [[width, width]] * len(centres))
    assert all(0 <= share <= 1 for share in result)
    assert abs(sum(result) - 1) <= rounding_bound(1, 2 * len(result))


@pytest.mark.clause("gaussian-activation", "product-activation")
@given(rows(2), st.lists(rows(2), min_size=1, max_size=4))
def test_gaussian_activations_are_the_normalised_products(x, centres):
    widths = [[1 + rule, 2] for rule in range(len(centres))]
    raw = [
        fuzzy.product_activation(list(map(memberships.gaussian, x, *rule, strict=True)))
        for rule in zip(centres, widths, strict=True)
    ]
    assert fuzzy.gaussian_activations(x, centres, widths) == pytest.approx(fuzzy.normalised(raw))


@pytest.mark.clause("gaussian-activation")
def test_every_gaussian_rule_needs_its_widths():
    with pytest.raises(ValueError, match="shorter"):
        fuzzy.gaussian_activations([0.0], [[0.0], [1.0]], [[1.0]])


@pytest.mark.clause("tsk-output")
@given(raw_activations(), rows(2), rows(3))
def test_rules_that_share_a_polynomial_conclude_that_polynomial(raw, x, a):
    conclusion = fuzzy.polynomial_consequent(x, a, [[0, 0], [1, 0], [1, 2]])
    assert conclusion == a[0] + a[1] * x[0] + a[2] * x[0] * x[1] ** 2
    assert fuzzy.tsk_output(raw, [conclusion] * len(raw)) == conclusion
