"""The name that ``comparison_learners`` has in estimators pickled by release 0.1.0."""

from cad.models.comparison_learners import CoTrainingTrees, PlainForest, SelfTrainingTree

__all__ = ["CoTrainingTrees", "PlainForest", "SelfTrainingTree"]
