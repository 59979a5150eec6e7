"""scikit-learn estimators. They know nothing of images or files. A ``y`` of -1 is unlabelled."""

from cad.models.co_forest import CoForestClassifier
from cad.models.co_forest_ensemble import CoForestEnsemble
from cad.models.comparison_learners import CoTrainingTrees, SelfTrainingTree
from cad.models.trees.c45 import C45Classifier
from cad.models.trees.nbtree import NBTreeClassifier

__all__ = [
    "C45Classifier",
    "CoForestClassifier",
    "CoForestEnsemble",
    "CoTrainingTrees",
    "NBTreeClassifier",
    "SelfTrainingTree",
]
