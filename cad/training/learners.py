"""Every learner by name, and one way to fit, question and export any of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from numpy.typing import ArrayLike
from sklearn.utils.validation import has_fit_parameter

from cad.errors import SettingsError
from cad.forest import Forest
from cad.models import (
    C45Classifier,
    CoForestClassifier,
    CoForestEnsemble,
    CoTrainingTrees,
    NBTreeClassifier,
    SelfTrainingTree,
)
from cad.models.baselines import BoostedStumps, LinearSvm
from cad.models.comparison_learners import PlainForest
from cad.models.inputs import Floats, TableClassifier
from cad.models.self_trained import SelfTrained
from cad.models.staged import StagedTrees


@dataclass(frozen=True)
class Learner:
    """A named way to learn.

    Attributes:
        title: Its name in a figure.
        build: Makes its estimator.
        semi_supervised: Whether it learns from unlabelled rows. The others skip them.
    """

    title: str
    build: Callable[[], TableClassifier]
    semi_supervised: bool = False

    @property
    def exports_forest(self) -> bool:
        """Whether it can be stored in a model file."""
        return isinstance(self.build(), StagedTrees)


TREES = {  # those of Tanha et al.
    "c45": Learner("C4.5", C45Classifier),
    "c45-unpruned": Learner("C4.5, unpruned", partial(C45Classifier, prune=False)),
    "c45-laplace": Learner("C4.5, Laplace", partial(C45Classifier, laplace=True)),
    "c45-graft": Learner("C4.5, grafted", partial(C45Classifier, graft=True)),
    "c44": Learner("C4.4", partial(C45Classifier, prune=False, laplace=True)),
    "c44-graft": Learner(
        "C4.4, grafted", partial(C45Classifier, prune=False, laplace=True, graft=True)
    ),
    "nbtree": Learner("NBTree", NBTreeClassifier),
}
LEARNERS = {
    "co-forest": Learner("Co-Forest", CoForestClassifier, semi_supervised=True),
    "co-forest-ensemble": Learner("Co-Forest ensemble", CoForestEnsemble, semi_supervised=True),
    "self-training": Learner("Self-training", SelfTrainingTree, semi_supervised=True),
    "co-training": Learner("Co-training", CoTrainingTrees, semi_supervised=True),
    "random-tree": Learner("Random tree", partial(PlainForest, 1, bootstrap=False)),
    "forest": Learner("Forest of 6", PlainForest),
    "refit-forest": Learner("Forest of 6, refit", partial(PlainForest, bootstrap=False)),
    "forest-100": Learner("Forest of 100", partial(PlainForest, 100)),
    "svm": Learner("SVM", LinearSvm),
    "adaboost": Learner("AdaBoost", BoostedStumps),
    **TREES,
    **{
        f"self-trained-{name}": Learner(
            f"Self-trained {tree.title}", partial(SelfTrained, tree.build()), semi_supervised=True
        )
        for name, tree in TREES.items()
    },
}
PAPER_CURVES = ("co-forest", "co-training", "self-training", "random-tree", "forest")  # Fig. 3
CONTROLS = ("refit-forest", "forest-100")  # what can be had with no unlabelled data


def find_learner(name: str) -> Learner:
    """Return the learner of that name."""
    if name not in LEARNERS:
        raise SettingsError(f"There is no learner {name!r}. Choose from {', '.join(LEARNERS)}.")
    return LEARNERS[name]


def require_storable(name: str) -> None:
    """Refuse a learner that a model file cannot hold."""
    if not find_learner(name).exports_forest:
        names = ", ".join(each for each, learner in LEARNERS.items() if learner.exports_forest)
        raise SettingsError(
            f"{name} is for comparison in `cad evaluate`. A model can hold: {names}."
        )


def fit_learner(
    name: str,
    X: ArrayLike,
    y: ArrayLike,
    *,
    seed: int,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    beliefs: ArrayLike | None = None,
    **parameters: Any,
) -> TableClassifier:
    """Fit a learner on rows whose class is 0..k-1, or -1 if unlabelled.

    ``parameters`` are the estimator's own. ``groups`` and ``beliefs`` reach the ensemble, and
    ``sample_weight`` all but the self-trained trees, whose loop takes none.
    """
    estimator = find_learner(name).build()
    if "random_state" in estimator.get_params():
        parameters["random_state"] = seed
    estimator.set_params(**parameters)
    given = {"sample_weight": sample_weight, "groups": groups, "beliefs": beliefs}
    taken = (key for key in given if given[key] is not None and has_fit_parameter(estimator, key))
    estimator.fit(X, y, **{key: given[key] for key in taken})
    return estimator


def staged_proba(estimator: TableClassifier, X: ArrayLike) -> list[Floats]:
    """Return the class probabilities as of each iteration; a supervised learner has one."""
    if hasattr(estimator, "staged_predict_proba"):
        return list(estimator.staged_predict_proba(X))
    return [estimator.predict_proba(X)]


def export_forest(estimator: TableClassifier, iteration: int | None = None) -> Forest:
    """Return a fitted learner's trees as of an iteration, by default the last."""
    if not isinstance(estimator, StagedTrees):
        names = ", ".join(name for name, learner in LEARNERS.items() if learner.exports_forest)
        raise SettingsError(f"This learner is for comparison only. A model can hold: {names}.")
    return estimator.to_forest(iteration)
