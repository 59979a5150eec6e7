"""The learners that Li and Zhou set against Co-Forest, and plain forests as controls."""

from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from cad.errors import SettingsError
from cad.models.inputs import require_count
from cad.models.random_trees import Recipe, columns_to_try
from cad.models.refinement import Refinement, concomitant
from cad.models.staged import StagedTrees, require_teaching, split_labelled


class _LoneTrees(StagedTrees):
    """Trees that start from all labelled rows, and stop by Co-Forest's rule."""

    def __init__(
        self,
        *,
        threshold: float = 0.75,
        categorical_features: ArrayLike | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.threshold = threshold
        self.categorical_features = categorical_features
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the trees on the labelled rows, then refine them until none changes."""
        require_teaching(self.threshold, None)
        labelled, unlabelled = split_labelled(self._read_encoded(X, y, sample_weight))
        random = check_random_state(self.random_state)
        refinement = Refinement(
            labelled, unlabelled, self.threshold, None, random, bootstrap=False, teachers=_teachers
        )
        self._keep(refinement.stages(self._choose_trees(random)))
        return self

    def _choose_trees(self, random: np.random.RandomState) -> list[Recipe]:
        raise NotImplementedError


class SelfTrainingTree(_LoneTrees):
    """One random tree that labels data for itself.

    Its parameters and attributes mean what they do in ``CoForestClassifier``.
    """

    def _choose_trees(self, random: np.random.RandomState) -> list[Recipe]:
        return self._recipes(1, random)


class CoTrainingTrees(_LoneTrees):
    """Two random trees, each on a random half of the attributes, that label data for each other.

    Its parameters and attributes mean what they do in ``CoForestClassifier``.

    Attributes:
        views_: The attributes of each tree.
    """

    def _choose_trees(self, random: np.random.RandomState) -> list[Recipe]:
        if self.n_features_in_ < 2:
            raise SettingsError("Co-training splits the columns in two, but X has 1 feature(s).")
        halves = np.array_split(random.permutation(self.n_features_in_), 2)
        self.views_ = [np.sort(half) for half in halves]
        source, recipes = self._one_hot.source, []
        for attributes in self.views_:
            view = np.flatnonzero(np.isin(source, attributes))
            recipes += self._recipes(1, random, columns_to_try(source[view]), view=view)
        return recipes


class PlainForest(StagedTrees):
    """Co-Forest's trees without the unlabelled rows, which are skipped.

    With the same seed and size, this is Co-Forest's supervised start. Without ``bootstrap`` it is
    those trees refit on all labelled rows, as Co-Forest refits them, but with no pseudo-labels.
    """

    def __init__(
        self,
        n_estimators: int = 6,
        *,
        bootstrap: bool = True,
        categorical_features: ArrayLike | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.bootstrap = bootstrap
        self.categorical_features = categorical_features
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the trees on the labelled rows."""
        require_count("n_estimators", self.n_estimators, 1)
        labelled, unlabelled = split_labelled(self._read_encoded(X, y, sample_weight))
        random = check_random_state(self.random_state)
        recipes = self._recipes(self.n_estimators, random)
        refinement = Refinement(labelled, unlabelled, 1.0, None, random, self.bootstrap)
        self._keep(islice(refinement.stages(recipes), 1))
        return self


def _teachers(tree: int, n_trees: int) -> list[int]:
    return concomitant(tree, n_trees) or [tree]
