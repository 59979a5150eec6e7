"""Many small Co-Forests, pooled."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from cad.errors import SettingsError
from cad.models.inputs import UNLABELLED, Examples, Floats, Indices, require_choice, require_count
from cad.models.random_trees import MAX_SEED, mean_vote
from cad.models.refinement import Iteration, Refinement, Stage
from cad.models.staged import StagedTrees, require_teaching, split_labelled
from cad.models.tutor import Tutor
from cad.models.validation import N_FOLDS, Verdict, can_validate, deal_groups, judge

MAX_ITERATIONS = 2  # Co-Forest changes little after its second
MEMBERS_PER_VALIDATING_MEMBER = 6  # so that validation costs about as much as the fit itself


class CoForestEnsemble(StagedTrees):
    """Small Co-Forests whose votes are pooled, refined only where validation supports it.

    Six trees give few score levels, and the trees of one large Co-Forest grow alike. Here each
    member is refined on its own. Rows whose ``y`` is -1 are unlabelled.

    ``fit(X, y, groups=patients)`` validates on an ensemble a sixth of the size, by the average
    precision of the rarer classes. An iteration is kept only if it beats both the supervised start
    and the same trees refit on all labelled rows, by 0.005 and by two standard errors of a
    jackknife over groups.

    ``fit(X, y, beliefs=probabilities)`` lets another model teach first. In iteration 1 each tree
    draws 150 unlabelled rows for each class, and learns those beliefs as soft labels. Co-Forest's
    own iterations follow, and must beat that one.

    Args:
        n_members: The number of Co-Forests.
        n_estimators: The trees in each.
        threshold: As in ``CoForestClassifier``, like ``max_features``, ``pool_ratio``,
            ``categorical_features`` and ``random_state``.
        refine: "validated" keeps the best iteration that clearly beats the same trees without
            pseudo-labels, in three-fold validation by group; "always" and "never" do not ask.
        min_samples_leaf: The fewest rows in a leaf. More than 1 grades the scores more finely.
            "sqrt" is the square root of the rarest class's number of rows, and 2 at least.
        splitter: "best", or "random" for extremely randomised trees.
        bootstrap: Whether the first trees grow on bootstrap samples. Without, the first estimate
            of error is no longer out of bag.
        max_majority: The most rows of the commonest class that a member sees; None for all.
            Heavier rows are likelier to be drawn. Where this binds, the scores rank rows but
            overstate the probability of the rarer classes.

    Attributes:
        classes_: The classes, sorted. A tied vote goes to the first.
        iteration_: The iteration kept, and the last one fitted; 0 is the supervised start.
        n_iter_: The same number.
        n_pseudo_labels_: The pseudo-labels kept, summed over the trees.
        history_: An ``Iteration`` record for each of iterations 0 to ``iteration_``.
        validation_: A ``Verdict`` on each iteration tried. It is empty when nothing was
            validated: no row is unlabelled, or a class lies in fewer than three groups.

    Example:
        >>> X = [[0.0], [0.1], [0.2], [0.3], [1.0], [1.1], [1.2], [1.3]]
        >>> model = CoForestEnsemble(random_state=0).fit(X, [0, 0, 0, -1, -1, 1, 1, 1])
        >>> model.predict([[0.05], [1.25]]), model.iteration_
        (array([0, 1]), 0)
    """

    def __init__(
        self,
        n_members: int = 25,
        *,
        n_estimators: int = 6,
        threshold: float = 0.75,
        refine: str = "validated",
        max_features: int | float | str | None = None,
        min_samples_leaf: int | str = 1,
        splitter: str = "best",
        bootstrap: bool = True,
        max_majority: int | None = 5000,
        pool_ratio: float | None = 5.0,
        categorical_features: ArrayLike | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_members = n_members
        self.n_estimators = n_estimators
        self.threshold = threshold
        self.refine = refine
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.splitter = splitter
        self.bootstrap = bootstrap
        self.max_majority = max_majority
        self.pool_ratio = pool_ratio
        self.categorical_features = categorical_features
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        beliefs: ArrayLike | None = None,
    ) -> Self:
        """Choose an iteration, then fit every member up to it.

        ``groups`` names each row's patient, unlabelled rows included. Validation never learns
        from a group that it scores. By default each row is a group of its own.

        ``beliefs`` are another model's probabilities, rows by classes. With them, iteration 1
        labels the unlabelled rows by those, whatever ``refine`` is, and Co-Forest's own follow.
        """
        self._check_parameters()
        examples = self._read_encoded(X, y, sample_weight)
        counted = examples.weights > 0
        examples, codes = examples[counted], _group_codes(groups, len(examples))[counted]
        believed = None if beliefs is None else self._read_beliefs(beliefs, len(counted))[counted]
        random = check_random_state(self.random_state)
        seeds = random.randint(MAX_SEED, size=self.n_members)
        self.validation_: list[Verdict] = []
        tutor = _tutor(examples, believed)
        more = MAX_ITERATIONS if self.refine == "always" else 0
        if self.refine == "validated" and (examples.labels == UNLABELLED).any():
            verdicts = self._validate(examples, believed, codes, random)
            supported = [verdict for verdict in verdicts if verdict.supported]
            more = max(supported, key=lambda verdict: verdict.gain).iteration if supported else 0
            self.validation_ = [replace(v, iteration=bool(tutor) + v.iteration) for v in verdicts]
        self._keep(self._pooled_stages(examples, tutor, seeds, more))
        self.iteration_ = self.n_iter_
        return self

    def _check_parameters(self) -> None:
        require_count("n_members", self.n_members, 1)
        require_count("n_estimators", self.n_estimators, 2)
        if self.min_samples_leaf != "sqrt":
            require_count("min_samples_leaf", self.min_samples_leaf, 1)
        if self.max_majority is not None:
            require_count("max_majority", self.max_majority, 1)
        require_choice("refine", self.refine, ("validated", "always", "never"))
        require_choice("splitter", self.splitter, ("best", "random"))
        require_teaching(self.threshold, self.pool_ratio)

    def _read_beliefs(self, beliefs: ArrayLike, n_rows: int) -> Floats:
        table, shape = np.asarray(beliefs, np.float64), (n_rows, len(self.classes_))
        if table.shape != shape or not ((table >= 0).all() and np.allclose(table.sum(axis=1), 1)):
            raise SettingsError(f"beliefs must be probabilities, rows by classes: {shape}.")
        return table

    def _validate(
        self,
        examples: Examples,
        beliefs: Floats | None,
        groups: Indices,
        random: np.random.RandomState,
    ) -> list[Verdict]:
        parts = deal_groups(examples.labels, groups, random)
        if not can_validate(examples.labels, parts):
            return []
        n_members = max(1, self.n_members // MEMBERS_PER_VALIDATING_MEMBER)
        known = examples.labels != UNLABELLED
        votes = np.zeros((MAX_ITERATIONS + 1, len(examples), len(self.classes_)))
        control = np.zeros_like(votes[0])
        for fold in range(N_FOLDS):
            held = parts % N_FOLDS == fold
            seeds = random.randint(MAX_SEED, size=n_members)
            training, rows = examples[~held], examples.rows[held & known]
            tutor = _tutor(training, None if beliefs is None else beliefs[~held])
            stages = self._pooled_stages(training, tutor, seeds, MAX_ITERATIONS)
            for i, stage in enumerate(islice(stages, bool(tutor), None)):
                votes[i:, held & known] = mean_vote(stage.trees, rows)
            (refit,) = self._pooled_stages(training, None, seeds, 0, whole=True)
            control[held & known] = mean_vote(refit.trees, rows)
        return judge(examples[known], parts[known], votes[:, known], control[known])

    def _pooled_stages(
        self,
        examples: Examples,
        tutor: Tutor | None,
        seeds: Indices,
        more: int,
        whole: bool = False,
    ) -> Iterator[Stage]:
        """Yield the start, any tutor's iteration, and ``more``. ``whole`` forbids a bootstrap."""
        labelled, unlabelled = split_labelled(examples)
        bootstrap = self.bootstrap and not whole
        members = (self._member(labelled, unlabelled, tutor, seed, bootstrap) for seed in seeds)
        runs = [list(islice(member, 1 + bool(tutor) + more)) for member in members]
        for iteration in range(max(map(len, runs))):
            yield _pool([run[min(iteration, len(run) - 1)] for run in runs], iteration)

    def _member(
        self,
        labelled: Examples,
        unlabelled: Examples,
        tutor: Tutor | None,
        seed: int,
        bootstrap: bool,
    ) -> Iterator[Stage]:
        random = np.random.RandomState(seed)
        leaf = self.min_samples_leaf
        if leaf == "sqrt":
            leaf = max(2, round(np.unique(labelled.labels, return_counts=True)[1].min() ** 0.5))
        recipes = self._recipes(
            self.n_estimators,
            random,
            self.max_features,
            min_samples_leaf=leaf,
            splitter=self.splitter,
        )
        seen = thin_majority(labelled, self.max_majority, random)
        run = Refinement(seen, unlabelled, self.threshold, self.pool_ratio, random, bootstrap)
        return replace(run, tutor=tutor).stages(recipes)


def thin_majority(labelled: Examples, limit: int | None, random: np.random.RandomState) -> Examples:
    """Keep ``limit`` rows of the commonest class, by priority sampling, at its mean weight."""
    majority = np.flatnonzero(labelled.labels == np.bincount(labelled.labels).argmax())
    if limit is None or len(majority) <= limit:
        return labelled
    weights = labelled.weights.copy()
    priority = weights[majority] / (1 - random.random_sample(len(majority)))
    ranked = np.argpartition(-priority, limit)
    drawn = majority[ranked[:limit]]
    # A light row that was drawn stands for those like it that were not.
    fair = np.maximum(weights[drawn], priority[ranked[limit]])
    weights[majority] = 0
    weights[drawn] = fair * labelled.weights[majority].mean() / fair.mean()
    return replace(labelled, weights=weights)[weights > 0]


def _tutor(examples: Examples, beliefs: Floats | None) -> Tutor | None:
    unlabelled = examples.labels == UNLABELLED
    if beliefs is None or not unlabelled.any():
        return None
    return Tutor(examples.rows[unlabelled], beliefs[unlabelled])


def _pool(members: Sequence[Stage], iteration: int) -> Stage:
    """Join the members' stages. One that has stopped is there with its last."""
    refits = tuple(
        replace(refit, tree=i * len(member.trees) + refit.tree)
        for i, member in enumerate(members)
        if member.record.iteration == iteration
        for refit in member.record.refits
    )
    n_held = sum(member.record.n_pseudo_labels for member in members)
    trees = tuple(tree for member in members for tree in member.trees)
    return Stage(trees, Iteration(iteration, n_held, refits))


def _group_codes(groups: ArrayLike | None, n_rows: int) -> Indices:
    if groups is None:
        return np.arange(n_rows)
    if np.shape(groups) != (n_rows,):
        raise SettingsError(f"groups must name a group for each of the {n_rows} rows.")
    return np.unique(np.asarray(groups), return_inverse=True)[1]
