import json
import math
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_classification

from cad import CadError
from cad.models import CoForestClassifier, CoTrainingTrees, SelfTrainingTree
from cad.models.comparison_learners import PlainForest
from cad.models.inputs import Examples
from cad.models.random_trees import columns_to_try
from cad.models.refinement import Refinement


@pytest.fixture(scope="module")
def data():
    X, y = make_classification(500, n_features=8, n_informative=4, random_state=1)
    return X, np.where(np.arange(len(y)) < 100, y, -1)


@pytest.fixture(scope="module")
def model(data):
    return CoForestClassifier(random_state=0).fit(*data)


class Scripted:
    """Stands for a recipe and its tree. Row i is [i], and gets the class ``answers[i]``."""

    def __init__(self, answers):
        self.answers, self.lessons = np.array(answers), []

    def grow(self, examples):
        self.lessons.append(examples)
        return self

    def vote(self, rows):
        return np.eye(2)[self.answers[rows[:, 0].astype(int)]]


def refine(trees, n_labelled, bootstrap=False):
    """Run Table I on rows whose first ``n_labelled`` are of class 0."""
    n_rows = len(trees[0].answers)
    rows = Examples(np.arange(n_rows)[:, None], np.zeros(n_rows, int), np.ones(n_rows))
    known = np.arange(n_rows) < n_labelled
    run = Refinement(rows[known], rows[~known], 0.75, None, np.random.RandomState(0), bootstrap)
    return list(run.stages(trees))


def test_a_tree_has_no_say_in_its_own_pseudo_labels():
    # On the unlabelled rows, trees 0 to 3 say 1 and trees 4 and 5 say 0. So only the last two
    # have a concomitant ensemble that agrees by more than 3/4: by 4 to 1.
    trees = [Scripted([0] * 4 + [answer] * 10) for answer in (1, 1, 1, 1, 0, 0)]
    _, stage = refine(trees, 4)
    assert [refit.tree for refit in stage.record.refits] == [4, 5]
    lesson = trees[5].lessons[-1]
    assert lesson.labels.tolist() == [0] * 4 + [1] * 10
    assert lesson.weights.tolist() == [1] * 4 + [0.8] * 10


def test_confidence_must_exceed_the_threshold():
    trees = [Scripted([0] * 4 + [answer] * 10) for answer in (1, 1, 1, 0, 0)]  # at best 3 of 4
    assert len(refine(trees, 4)) == 1


def test_the_first_subsample_is_just_under_the_bound():
    # e = 2/10 and W starts at 200/10, so the bound is 0.5 * 20 / 0.2 = 50.
    _, stage = refine([Scripted([1, 1] + [0] * 208) for _ in range(3)], 10)
    assert {(r.error, r.n_examined, r.weight) for r in stage.record.refits} == {(0.2, 49, 49)}


def test_teachers_no_better_than_chance_teach_nothing():
    assert len(refine([Scripted([1] * 5 + [0] * 205) for _ in range(3)], 10)) == 1


def test_the_first_error_is_out_of_bag_and_the_next_is_not():
    answers = np.array([1] * 9 + [0] * 221)
    trees = [Scripted(answers), Scripted(answers)]
    stages = refine(trees, 30, bootstrap=True)
    out_of_bag = [answers[:30][tree.lessons[0].weights == 0].mean() for tree in trees]
    first = {refit.tree: refit.error for refit in stages[1].record.refits}
    assert first == pytest.approx({0: out_of_bag[1], 1: out_of_bag[0]})
    later = [refit.error for stage in stages[2:] for refit in stage.record.refits]
    assert later == pytest.approx([0.3] * sum(error > 0.3 + 1e-9 for error in out_of_bag))


@settings(max_examples=25)
@given(seed=st.integers(0, 10_000), n_labelled=st.integers(2, 40), n_trees=st.integers(2, 7))
def test_each_refit_lowers_the_error_and_its_product_with_the_weight(seed, n_labelled, n_trees):
    random = np.random.default_rng(seed)
    X = random.integers(3, size=(120, 3))  # equal rows of different classes keep the error up
    y = np.concatenate([[0, 1], X[2:, 0] > random.random(118) * 2])
    y[n_labelled:] = -1
    model = CoForestClassifier(n_trees, random_state=seed).fit(X, y)
    last = dict.fromkeys(range(n_trees), (0.5, (120 - n_labelled) / 10))
    for refit in (refit for record in model.history_ for refit in record.refits):
        error, weight = last[refit.tree]
        assert refit.error < error
        assert refit.error * refit.weight < error * weight
        last[refit.tree] = refit.error, refit.weight
    assert len(model.history_) == model.n_iter_ + 1


def test_the_seed_fixes_the_result(data, model):
    same, other = (CoForestClassifier(random_state=seed).fit(*data) for seed in (0, 1))
    assert same.history_ == model.history_ != other.history_
    assert (same.predict_proba(data[0]) == model.predict_proba(data[0])).all()


def test_stages_run_from_the_plain_forest_to_the_final_vote(data, model):
    X, y = data
    first, *_, last = stages = list(model.staged_predict_proba(X))
    assert len(stages) == model.n_iter_ + 1 > 1
    alone = CoForestClassifier(random_state=0).fit(X[y >= 0], y[y >= 0])
    assert alone.n_iter_ == 0
    assert (first == alone.predict_proba(X)).all()
    assert (first == PlainForest(random_state=0).fit(X, y).predict_proba(X)).all()
    assert (last == model.predict_proba(X)).all()
    assert (list(model.staged_predict(X))[-1] == model.predict(X)).all()


def test_the_history_counts_pseudo_labels_and_can_be_saved_as_json(model):
    start, first, *_ = json.loads(json.dumps([asdict(record) for record in model.history_]))
    assert start == {"iteration": 0, "n_pseudo_labels": 0, "refits": []}
    assert first["n_pseudo_labels"] == sum(sum(r["n_by_class"]) for r in first["refits"]) > 0


def test_a_tied_vote_goes_to_the_first_class(data, model):
    tied = model.predict_proba(data[0])[:, 0] == 0.5
    assert tied.any()
    assert (model.predict(data[0])[tied] == 0).all()


@pytest.mark.parametrize(("ratio", "most"), [(1.5, 150), (None, 400)])
def test_pool_ratio_limits_the_rows_examined(data, ratio, most):
    model = CoForestClassifier(pool_ratio=ratio, random_state=0).fit(*data)
    assert max(refit.n_examined for record in model.history_ for refit in record.refits) == most


@pytest.mark.parametrize("kind", [CoForestClassifier, CoTrainingTrees, SelfTrainingTree])
def test_the_exported_forest_votes_as_the_estimator_does(kind, data):
    X, y = data[0].copy(), data[1]
    X[::5, 2] = X[y == 1, 3] = np.nan
    model = kind(random_state=0).fit(X, y)
    X[::7, 0] = np.nan  # missing where training never saw it so
    for iteration, proba in enumerate(model.staged_predict_proba(X)):
        forest = model.to_forest(iteration)
        assert np.isfinite(forest.threshold).all()
        np.testing.assert_allclose(forest.predict_proba(X), proba, atol=1e-6)


def test_export_keeps_neighbouring_floats_apart():
    X = (1000 + np.arange(64) * np.spacing(np.float32(1000)))[:, None]
    y = np.arange(64) % 2
    forest = SelfTrainingTree(random_state=0).fit(X, y).to_forest()
    assert (forest.predict_proba(X)[:, 1] == y).all()


def test_export_refuses_what_a_forest_cannot_hold(data, model):
    with pytest.raises(CadError, match=f"iterations 0 to {model.n_iter_}"):
        model.to_forest(model.n_iter_ + 1)
    with pytest.raises(CadError, match="numbers only"):
        CoForestClassifier(categorical_features=[0]).fit([[0], [1]], [0, 1]).to_forest()


def test_a_split_tries_the_papers_number_of_attributes():
    for d in (5, 8, 34, 60):
        assert columns_to_try(np.arange(d)) == math.floor(math.log2(d + 1)) + 1
    assert columns_to_try(np.arange(8).repeat(3)) == 4 * 3


def test_co_training_gives_each_tree_half_the_attributes(data):
    model = CoTrainingTrees(random_state=0).fit(*data)
    assert sorted(np.concatenate(model.views_)) == list(range(8))
    forest = model.to_forest()
    for tested, view in zip(np.split(forest.feature, forest.roots[1:]), model.views_, strict=True):
        assert len(view) == 4
        assert set(tested[tested >= 0]) <= set(view)


def test_self_training_learns_its_own_answers(data):
    X, y = data
    model = SelfTrainingTree(random_state=0).fit(X, y)
    start, final = model.staged_predict(X)
    assert model.n_pseudo_labels_ == 400
    assert (start == final).all()
