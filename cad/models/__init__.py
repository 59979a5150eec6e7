"""scikit-learn estimators. They know nothing of images or files. A ``y`` of -1 is unlabelled.

So is NaN, None or empty text. They pass scikit-learn's estimator checks, but for two. The four
semi-supervised estimators fail ``check_classifiers_classes``, which uses -1 as a class. Co-Forest
and its ensemble fail ``check_sample_weight_equivalence_on_dense_data``, because a bootstrap draws
the copies of a row apart, but a weighted row whole.

C4.5 and NBTree know only the classes and categories that occur in training, where Weka also counts
those that an ARFF header declares. So Weka's trees can have more empty leaves, and other Laplace
probabilities. With many classes, the sizes of grafted trees can differ too. C4.5 stops at a depth
of 150, with a warning. In ``to_text``, a leaf shows its training weight and its errors.
"""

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
