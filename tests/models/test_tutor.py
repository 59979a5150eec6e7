import numpy as np
import pytest

from cad import CadError
from cad.models import CoForestEnsemble
from cad.models.tutor import Tutor

# Four labelled rows fit any boundary from 1 to 9. The other model puts it at 8.
X = np.append([0, 1, 9, 10], np.linspace(0, 10, 101))[:, None]
Y = np.append([0, 0, 1, 1], np.full(101, -1))
BELIEFS = np.hstack([X < 8, X >= 8]).astype(float)


def test_half_of_a_lesson_is_the_one_likely_row_in_a_thousand_and_it_keeps_its_doubt():
    beliefs = np.array([[0.25, 0.75]] + [[1, 0]] * 999)
    lesson = Tutor(np.arange(1000)[:, None], beliefs).lesson(np.random.RandomState(0))
    assert lesson.weights.sum() == 300
    assert lesson[lesson.rows[:, 0] == 0].class_weights(2) == pytest.approx([37.5, 112.5], abs=1)


@pytest.mark.parametrize("refine", ["never", "validated", "always"])
def test_beliefs_move_the_boundary_in_iteration_1_and_it_stays(refine):
    model = CoForestEnsemble(3, refine=refine, random_state=0).fit(X, Y, beliefs=BELIEFS)
    start, *later = model.staged_predict([[7], [8.5]])
    assert start.tolist() == [1, 1]
    assert [each.tolist() for each in later] == [[0, 1]] * model.n_iter_
    assert model.history_[1].n_pseudo_labels == 3 * 6 * 300


def test_beliefs_about_labelled_rows_count_for_nothing():
    model = CoForestEnsemble(2, random_state=0).fit(X[:4], Y[:4], beliefs=BELIEFS[:4, ::-1])
    assert (model.n_iter_, model.predict([[0], [10]]).tolist()) == (0, [0, 1])


@pytest.mark.parametrize("beliefs", [BELIEFS[:, 0], BELIEFS[1:], 2 * BELIEFS, BELIEFS * np.nan])
def test_beliefs_must_be_probabilities_of_every_row(beliefs):
    with pytest.raises(CadError, match=r"beliefs must be probabilities.*\(105, 2\)"):
        CoForestEnsemble(2).fit(X, Y, beliefs=beliefs)


@pytest.mark.parametrize(("rarer", "leaf"), [(1, 2), (25, 5), (100, 10)])
def test_leaves_can_grow_with_the_rarer_class(rarer, leaf):
    rows = np.random.default_rng(0).normal(size=(300, 2))
    given, grown = (
        CoForestEnsemble(1, min_samples_leaf=each, random_state=0)
        .fit(rows, np.arange(300) < rarer)
        .predict_proba(rows)
        for each in (leaf, "sqrt")
    )
    assert (given == grown).all()
