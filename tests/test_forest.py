import numpy as np
import pytest

from cad.forest import LEAF, Forest

# The first tree asks x0 <= 0.1, and on its right x1 <= 5. The second is one leaf.
FOREST = Forest(
    roots=np.int32([0, 5]),
    feature=np.int32([0, LEAF, 1, LEAF, LEAF, LEAF]),
    threshold=np.float32([0.1, 0, 5, 0, 0, 0]),
    left=np.int32([1, LEAF, 3, LEAF, LEAF, LEAF]),
    right=np.int32([2, LEAF, 4, LEAF, LEAF, LEAF]),
    missing_left=np.array([False, False, True, False, False, False]),
    value=np.float32([[9, 9], [1, 0], [9, 9], [0.75, 0.25], [0, 1], [0.5, 0.5]]),
    n_features=2,
)


def first_trees_vote(rows):
    return FOREST.tree_proba(rows)[:, 0, 1].tolist()


def test_the_forest_averages_the_leaves_that_a_row_reaches():
    shares = FOREST.predict_proba([[0, 9], [1, 0], [1, 9]])
    assert shares.tolist() == [[0.75, 0.25], [0.625, 0.375], [0.25, 0.75]]


def test_a_row_at_the_threshold_goes_left_and_is_compared_in_32_bits():
    just_above = float(np.float32(0.1)) + 1e-12
    assert first_trees_vote([[0.1, 9], [just_above, 9], [1, 5], [1, 5.001]]) == [0, 0, 0.25, 1]


def test_a_missing_value_goes_the_way_that_its_node_says():
    assert first_trees_vote([[np.nan, 9], [1, np.nan], [np.nan, np.nan]]) == [1, 0.25, 0.25]


def test_a_table_too_long_for_one_pass_keeps_its_order():
    x0, x1 = (rows := np.random.default_rng(0).integers(-3, 9, (100_000, 2))).T
    assert first_trees_vote(rows) == np.select([x0 <= 0, x1 <= 5], [0, 0.25], 1).tolist()


def test_no_rows_give_no_shares():
    assert FOREST.predict_proba(np.empty((0, 2))).shape == (0, 2)


@pytest.mark.parametrize("rows", [[[1, 2, 3]], [1, 2]])
def test_rows_of_another_shape_are_refused(rows):
    with pytest.raises(ValueError, match="rows of 2 features"):
        FOREST.predict_proba(rows)


@pytest.mark.parametrize("share", [0, 0.25, 0.5, 0.75, 1])
def test_two_forests_side_by_side_vote_by_their_shares(share):
    def stumps(cut):
        one = np.int32([0, LEAF, LEAF])
        left, right = np.int32([1, LEAF, LEAF]), np.int32([2, LEAF, LEAF])
        votes = np.float32([[0, 0], [1, 0], [0, 1]])
        roots = np.zeros(12, np.int32)
        return Forest(roots, one, np.float32([cut, 0, 0]), left, right, one > 0, votes, 1)

    votes = stumps(3).beside(stumps(1), share).predict_proba([[0], [2], [4]])[:, 1]
    assert votes.tolist() == [0, share, 1]
