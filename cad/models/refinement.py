"""Table I of Li and Zhou (2007): trees that label data for one another.

Co-Forest, co-training and self-training share this loop. They differ in who teaches whom.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cad.models.inputs import Examples, Floats, Mask
from cad.models.random_trees import RandomTree, Recipe, mean_vote
from cad.models.tutor import Tutor

FIRST_ERROR = 0.5  # Table I: teachers must do better than chance
# Table I starts W at 0, which would leave every subsample empty. These are its authors' values.
FIRST_WEIGHT_SHARE = 0.1
FIRST_WEIGHT_LIMIT = 100.0


@dataclass(frozen=True)
class Refit:
    """One tree's refit, on all labelled rows and the pseudo-labels of one iteration.

    Attributes:
        tree: The tree's index.
        error: The estimated error of its teachers, ê in the paper.
        weight: The summed confidence of its pseudo-labels, W in the paper.
        n_examined: The size of the subsample of unlabelled rows.
        n_by_class: How many of those were given each class.
    """

    tree: int
    error: float
    weight: float
    n_examined: int
    n_by_class: tuple[int, ...]


@dataclass(frozen=True)
class Iteration:
    """The record of one iteration. Number 0 is the supervised start.

    Attributes:
        iteration: Its number.
        n_pseudo_labels: The pseudo-labels that the trees hold after it, summed over the trees.
        refits: The trees that it changed.
    """

    iteration: int
    n_pseudo_labels: int
    refits: tuple[Refit, ...]


@dataclass(frozen=True)
class Stage:
    """The trees as an iteration left them."""

    trees: tuple[RandomTree, ...]
    record: Iteration


def concomitant(tree: int, n_trees: int) -> list[int]:
    """Return a tree's concomitant ensemble: every tree but itself."""
    return [other for other in range(n_trees) if other != tree]


@dataclass(frozen=True)
class Refinement:
    """One run of Table I.

    Attributes:
        threshold: The confidence that a pseudo-label must exceed, θ in the paper.
        pool_ratio: The most unlabelled rows examined at once, for each labelled row.
        bootstrap: Whether the first trees grow on bootstrap samples.
        teachers: From a tree's index and the number of trees, those that label data for it.
        tutor: Our addition. It gives each tree a lesson in iteration 1, which the tree keeps.
    """

    labelled: Examples
    unlabelled: Examples
    threshold: float
    pool_ratio: float | None
    random: np.random.RandomState
    bootstrap: bool = True
    teachers: Callable[[int, int], list[int]] = concomitant
    tutor: Tutor | None = None

    def stages(self, recipes: Sequence[Recipe]) -> Iterator[Stage]:
        """Yield the supervised start, then each iteration that changes a tree.

        It ends, since each refit needs a lower error than that tree's last, and an error on
        finitely many rows has finitely many values.
        """
        n_trees = len(recipes)
        trees, may_vote = self._start(recipes)
        yield Stage(trees, record := Iteration(0, 0, ()))
        kept, n_tutored = [self.labelled] * n_trees, 0
        if self.tutor:
            kept = [self.labelled + self.tutor.lesson(self.random) for _ in recipes]
            trees = tuple(map(Recipe.grow, recipes, kept))
            may_vote[:] = True
            n_tutored = round(sum(each.weights[len(self.labelled) :].sum() for each in kept))
            yield Stage(trees, record := Iteration(1, n_tutored, ()))
        first_weight = min(FIRST_WEIGHT_SHARE * len(self.unlabelled), FIRST_WEIGHT_LIMIT)
        last = [Refit(i, FIRST_ERROR, first_weight, 0, ()) for i in range(n_trees)]
        while len(self.unlabelled):
            votes = np.stack([tree.vote(self.labelled.rows) for tree in trees])
            votes *= may_vote[..., None]
            refined, refits = list(trees), []
            for i in range(n_trees):
                teachers = self.teachers(i, n_trees)
                error = self._error(votes[teachers].sum(axis=0))
                if lesson := self._teach([trees[j] for j in teachers], error, last[i]):
                    last[i], examples = lesson
                    refined[i] = recipes[i].grow(kept[i] + examples)
                    refits.append(last[i])
            if not refits:
                return
            trees = tuple(refined)  # all change together, at the iteration's end
            may_vote[:] = True  # the estimate is out of bag in the first iteration only
            n_held = n_tutored + sum(sum(refit.n_by_class) for refit in last)
            yield Stage(trees, record := Iteration(record.iteration + 1, n_held, tuple(refits)))

    def _start(self, recipes: Sequence[Recipe]) -> tuple[tuple[RandomTree, ...], Mask]:
        """Return the first trees, and the labelled rows on which each may be judged."""
        known, n_rows = self.labelled, len(self.labelled)
        may_vote = np.ones((len(recipes), n_rows), dtype=bool)
        if not self.bootstrap:
            return tuple(recipe.grow(known) for recipe in recipes), may_vote
        trees = []
        for i, recipe in enumerate(recipes):
            draws = np.bincount(self.random.randint(n_rows, size=n_rows), minlength=n_rows)
            trees.append(recipe.grow(Examples(known.rows, known.labels, known.weights * draws)))
            may_vote[i] = draws == 0
        return tuple(trees), may_vote

    def _error(self, votes: Floats) -> float:
        """EstimateError: the teachers' error on the labelled rows that have a vote."""
        weights = self.labelled.weights * votes.any(axis=1)
        if not weights.any():
            return FIRST_ERROR
        return float(np.average(votes.argmax(axis=1) != self.labelled.labels, weights=weights))

    def _teach(
        self, teachers: list[RandomTree], error: float, last: Refit
    ) -> tuple[Refit, Examples] | None:
        """Return the pseudo-labels to refit a tree with, or None if it should stay as it is."""
        if error >= last.error:
            return None
        pool = self._subsample(last.error * last.weight / error if error else math.inf)
        votes = mean_vote(teachers, pool.rows)
        confidence = votes.max(axis=1)
        sure = confidence > self.threshold
        weight = float(confidence[sure].sum())
        if not sure.any() or error * weight >= last.error * last.weight:  # condition (6)
            return None
        labels = votes[sure].argmax(axis=1)
        counts = tuple(np.bincount(labels, minlength=votes.shape[1]).tolist())
        examples = Examples(pool.rows[sure], labels, (pool.weights * confidence)[sure])
        return Refit(last.tree, error, weight, len(pool), counts), examples

    def _subsample(self, bound: float) -> Examples:
        """SubSampled: fewer unlabelled rows than ``bound``, so that their weight is below it."""
        size = len(self.unlabelled)
        if self.pool_ratio is not None:
            size = math.ceil(min(size, self.pool_ratio * len(self.labelled)))
        if bound <= size:
            size = math.ceil(bound - 1)
        return self.unlabelled[self.random.permutation(len(self.unlabelled))[:size]]
