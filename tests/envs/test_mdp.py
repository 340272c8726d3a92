import numpy as np
import pytest

from tdspec import FiniteMDP, UsageError

CHAIN = {"transitions": [[[0.5, 0.5, 0]], [[0, 0, 1]], [[0, 0, 0]]], "rewards": [[1], [2], [np.nan]], "terminal": [2]}


def test_dense_sparse_and_saved_forms_agree(tmp_path):
    dense = FiniteMDP(**CHAIN)
    listed = {"transitions": [[[0.5, 0.5]], [[1, 0]], [[1, 0]]], "next_states": [[[0, 1]], [[2, -1]], [[0, 0]]]}
    np.savez(tmp_path / "chain.npz", **CHAIN, gamma=0.5)
    saved = FiniteMDP.load(tmp_path / "chain.npz")
    assert (saved.name, saved.gamma) == ("chain", 0.5)
    assert dense.outcomes.terminated.tolist() == [False, False, True]
    for other in (saved, FiniteMDP(**CHAIN | listed), FiniteMDP(**CHAIN | {"terminal": [False, False, True]})):
        assert all(map(np.array_equal, dense.outcomes, other.outcomes, strict=True))


def test_float32_probabilities_are_accepted_and_the_callers_arrays_are_left_alone():
    thirds, legal = np.full((3, 1, 3), 1 / 3, np.float32), np.ones((3, 1), bool)
    assert FiniteMDP(thirds, 0, legal=legal).expectation(np.ones(9)) == pytest.approx(1, abs=1e-15)
    assert thirds.flags.writeable and legal.flags.writeable


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transitions": [[[0.5, 0.4, 0]], [[0, 0, 1]], [[0, 0, 0]]]}, r"transitions\[0, 0\] sums to 0.9"),
        ({"transitions": [[[1, 0, 0]], [[-1, 1, 1]], [[0, 0, 0]]]}, r"transitions\[1, 0\] holds a negative"),
        ({"transitions": np.full((3, 1, 3), np.nan)}, "NaN"),
        ({"transitions": np.ones((1, 3, 3)) / 3}, "must have the shape"),
        ({"transitions": [[[1]], [[1, 0]]]}, "rectangular"),
        ({"rewards": [[np.inf], [0], [0]]}, "finite rewards"),
        ({"rewards": [1, 2, 3]}, "rewards must have the shape"),
        ({"reward_sd": -1}, "reward_sd"),
        ({"next_states": np.full((3, 1, 3), 3)}, "states from 0 to 2"),
        ({"start": 2}, "cannot start in a terminal"),
        ({"start": 0.5}, "states from 0 to 2"),
        ({"start": [0.5, 0.2, 0]}, "start sums to 0.7"),
        ({"terminal": [7]}, "states from 0 to 2"),
        ({"terminal": [True]}, "a Boolean for each"),
        ({"legal": [[1], [0], [1]]}, "State 1 has no legal action"),
        ({"gamma": 1.5}, "gamma must be"),
        ({"afterstates": [[0], [0], [1]]}, "share an afterstate"),
    ],
)
def test_a_bad_mdp_is_refused(change, message):
    with pytest.raises(UsageError, match=message):
        FiniteMDP(**CHAIN | change)


def test_a_file_with_other_arrays_is_refused(tmp_path):
    np.savez(tmp_path / "other.npz", P=np.ones(3))
    with pytest.raises(UsageError, match="transitions"):
        FiniteMDP.load(tmp_path / "other.npz")
