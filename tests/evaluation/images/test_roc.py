import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from cad.evaluation.images.outcomes import ImageOutcome
from cad.evaluation.images.roc import Ranking, roc_rows, summarise_level


def image(name, label, score, breast=None, exam=None):
    scores = () if score is None else (score,)
    flags = label == "normal", (), scores, 0.5, label == "positive"
    return ImageOutcome(name, name[0], *flags, breast, exam)


# A's cluster is flagged in one view. B's is missed, beside a false positive in her other breast.
STUDY = [
    image("A1", "positive", 0.9, 1, 1),
    image("A2", "positive", 0.2, 1, 1),
    image("B1", "positive", None, 2, 2),
    image("B2", "normal", 0.7, 3, 2),
    image("C1", "normal", 0.1, 4, 3),
    image("D1", "normal", None, 5, 4),
    image("D2", "unmarked", 0.8, 5, 4),
]


@pytest.mark.parametrize(
    ("level", "matrix", "auc"),
    [
        ("image", [1, 2, 1, 2, 1], 5.5 / 9),
        ("breast", [1, 1, 1, 1, 1], 0.5),
        ("exam", [2, 0, 0, 1, 1], 1),
    ],
)
def test_a_study_worked_by_hand(level, matrix, auc):
    found = summarise_level([STUDY], level)
    assert [found[cell] for cell in ("tp", "fn", "fp", "tn", "unknown")] == matrix
    tp, fn, fp, tn, _ = matrix
    values = [found[measure]["value"] for measure in ("auc", "sensitivity", "specificity")]
    assert values == pytest.approx([auc, tp / (tp + fn), tn / (fp + tn)], abs=1e-4)


SCORES = st.lists(st.sampled_from([None, -3.0, 0.0, 0.3, 90.0]), min_size=1, max_size=12)


@given(SCORES, SCORES)
def test_the_auc_is_scikit_learns_and_is_the_area_under_the_curve(positive, normal):
    labels, scores = ["positive"] * len(positive) + ["normal"] * len(normal), positive + normal
    study = [image(f"A{n}", *each) for n, each in enumerate(zip(labels, scores, strict=True))]
    expected = roc_auc_score(labels, [-9 if score is None else score for score in scores])
    assert Ranking(study, "image").auc(np.ones(1)) == pytest.approx(expected)
    x, y = np.array(
        [(r["false_positive_rate"], r["sensitivity"]) for r in roc_rows([study], "image")]
    ).T
    assert np.diff(x) @ (y[1:] + y[:-1]) / 2 == pytest.approx(expected, abs=1e-3)
