"""Co-Forest, as its paper gives it."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from cad.models.inputs import require_count
from cad.models.refinement import Refinement
from cad.models.staged import StagedTrees, require_teaching, split_labelled


class CoForestClassifier(StagedTrees):
    """A small random forest in which each tree learns from rows that the others label.

    Rows whose ``y`` is -1 or missing are unlabelled. With none, this is a plain random forest.

    The code follows the paper's Table I, and settles what that leaves open:

    - The trees are scikit-learn's, unpruned, and split by information gain. A leaf that holds
      several classes splits its vote among them.
    - The first weight W is min(unlabelled rows / 10, 100), as in the authors' code. The paper's 0
      would select nothing.
    - The error is estimated on every labelled row that has a vote, and out of bag in the first
      iteration only. A tree whose error is 0 has no bound on its subsample, and never changes
      again.
    - The error and its product with W must both be lower than at the tree's last refit, so the loop
      always ends. Like Table I, this does not also require W to grow, as condition (6) does.

    ``staged_predict`` and ``staged_predict_proba`` start at iteration 0, the supervised forest.
    ``to_forest(iteration)`` gives flat arrays that predict without scikit-learn.

    Args:
        n_estimators: The number of trees. Many trees soon grow alike: see ``CoForestEnsemble``.
        threshold: The share of the other trees' votes that a pseudo-label must exceed.
        max_features: The columns tried at a split, as for scikit-learn's trees, but None gives
            floor(log2(d + 1)) + 1 of the d attributes, or that share of their one-hot columns.
        pool_ratio: The most unlabelled rows that a tree is offered at once, for each labelled
            row. The paper has no such limit (None); its experiments stay below 4.
        categorical_features: The columns that hold categories, as codes or text: a mask, indices
            or data frame names. They are one-hot encoded.
        random_state: The seed.

    Attributes:
        classes_: The classes, sorted. A tied vote goes to the first.
        n_iter_: The number of iterations that changed a tree.
        history_: An ``Iteration`` record for each of iterations 0 to ``n_iter_``.
        n_pseudo_labels_: The pseudo-labels that the final trees hold, summed over the trees.

    Example:
        >>> X = [[0.0], [0.1], [0.2], [0.3], [1.0], [1.1], [1.2], [1.3]]
        >>> y = [0, 0, 0, -1, -1, 1, 1, 1]
        >>> CoForestClassifier(random_state=0).fit(X, y).predict([[0.05], [1.25]])
        array([0, 1])

    Reference:
        M. Li and Z.-H. Zhou, "Improve computer-aided diagnosis with machine learning techniques
        using undiagnosed samples", IEEE Trans. Systems, Man, and Cybernetics A, 2007.
    """

    def __init__(
        self,
        n_estimators: int = 6,
        *,
        threshold: float = 0.75,
        max_features: int | float | str | None = None,
        pool_ratio: float | None = 5.0,
        categorical_features: ArrayLike | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.threshold = threshold
        self.max_features = max_features
        self.pool_ratio = pool_ratio
        self.categorical_features = categorical_features
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the forest on the labelled rows, then refine it until no tree changes."""
        require_count("n_estimators", self.n_estimators, 2)
        require_teaching(self.threshold, self.pool_ratio)
        labelled, unlabelled = split_labelled(self._read_encoded(X, y, sample_weight))
        random = check_random_state(self.random_state)
        recipes = self._recipes(self.n_estimators, random, self.max_features)
        refinement = Refinement(labelled, unlabelled, self.threshold, self.pool_ratio, random)
        self._keep(refinement.stages(recipes))
        return self
