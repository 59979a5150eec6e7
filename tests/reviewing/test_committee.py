from pathlib import Path

import numpy as np
import pytest

from cad.core.geometry import Box
from cad.core.marks import Case, Mark
from cad.detection.methods.specks import SpeckBlocks
from cad.features.measurement import Frame
from cad.features.points import MeasuredPoints
from cad.forest import LEAF, Forest
from cad.reviewing.committee import Query, open_queries, spread_over_scores

SIDE_PX = 21


def committee(n_trees):
    """Tree i votes for a cluster where column i is over a half."""
    stumps = np.arange(n_trees, dtype=np.int32)
    leaves = np.full(2 * n_trees, LEAF, np.int32)
    return Forest(
        roots=stumps,
        feature=np.concatenate([stumps, leaves]),
        threshold=np.full(3 * n_trees, 0.5, np.float32),
        left=np.concatenate([stumps + n_trees, leaves]),
        right=np.concatenate([stumps + 2 * n_trees, leaves]),
        missing_left=np.zeros(3 * n_trees, bool),
        value=np.repeat(np.float32([[0, 0], [1, 0], [0, 1]]), n_trees, axis=0),
        n_features=n_trees,
    )


def ask(ayes_at, **marks):
    """Return the queries of blocks in a row, given how many of four trees say yes at each x."""
    points = np.array([[x, 50.0] for x in ayes_at]).reshape(-1, 2)
    features = np.arange(4) < np.array(list(ayes_at.values()))[:, None]
    measured_points = MeasuredPoints(points, points.astype(np.float32), features.astype(np.float32))
    frame = Frame("a.png", 400, 100, 0.5, "given", ())
    blocks = SpeckBlocks(
        frame, measured_points, SIDE_PX, np.arange(len(points)), np.ones(len(points))
    )
    return open_queries(Case(Path("a.png"), "a.png", "p", **marks), blocks, committee(4))


def centres(queries):
    return [(query.box[0] + query.box[2]) // 2 for query in queries]


def query(patient, score):
    return Query(Case(Path(patient), patient, patient), (0, 0, 1, 1), score, 0.5)


def test_the_likeliest_comes_first_and_an_even_split_is_the_most_disputed():
    queries = ask({50: 4, 100: 1, 150: 2})
    assert centres(queries) == [50, 150, 100]
    assert [each.score for each in queries] == [1, 0.5, 0.25]
    assert [each.disagreement for each in queries] == pytest.approx([0, 1, 3**0.5 / 2], abs=1e-4)


def test_the_rim_of_a_plain_cluster_is_not_asked_about():
    assert centres(ask({50: 4, 50 + SIDE_PX - 1: 2})) == [50]


def test_blocks_that_only_share_an_edge_are_both_asked_about():
    assert centres(ask({50: 4, 50 + SIDE_PX: 2})) == [50, 50 + SIDE_PX]


def test_nothing_is_asked_about_in_or_beside_an_earlier_answer():
    known = {"clusters": (Mark(Box(40, 40, 61, 61)),), "clear": (Box(140, 40, 161, 61),)}
    assert centres(ask({50: 3, 65: 2, 150: 3, 165: 2, 250: 1}, **known)) == [250]


def test_an_image_that_is_wholly_marked_or_has_no_blocks_gives_no_query():
    assert ask({50: 2}, complete=True) == []
    assert ask({}) == []


@pytest.mark.parametrize("count", [12, 24, 40])
def test_picks_spread_from_the_best_to_half_the_threshold_however_much_plain_tissue_there_is(count):
    scores = [*np.linspace(0.4, 1, 200), *[0.05] * 1000]
    queries = [query(f"w{number}", score) for number, score in enumerate(scores)]
    picked = [each.score for each in spread_over_scores(queries, count, threshold=0.8)]
    in_quarters, _ = np.histogram(picked, 4, (0.4, 1))
    assert (picked[0], in_quarters.sum()) == (1, count)
    assert np.abs(in_quarters - count / 4).max() <= 1


def test_where_scores_are_alike_patients_take_turns_and_no_region_is_asked_twice():
    queries = [query(patient, 0.5) for patient in "aaabbc"]
    assert [each.case.patient for each in spread_over_scores(queries, 9, 0.7)] == list("abcaba")


def test_where_nothing_comes_near_the_threshold_the_likeliest_are_picked():
    queries = [query(f"w{score}", score) for score in (0.1, 0.3, 0.2, 0.0)]
    assert [each.score for each in spread_over_scores(queries, 3, 0.8)] == [0.3, 0.2, 0.1]
