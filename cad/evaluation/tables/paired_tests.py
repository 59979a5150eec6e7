"""Whether two learners' errors differ, given their differences on the same test sets."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats


class PValues(NamedTuple):
    """Two-tailed p-values of one mean difference.

    Attributes:
        plain: The paired t-test, as Li and Zhou use it. It takes the folds to be independent,
            which they are not, so more repeats make any difference look significant.
        corrected: With Nadeau and Bengio's (2003) allowance for overlapping training sets.
    """

    plain: float
    corrected: float


def paired_tests(differences: NDArray[np.float64], test_to_training: float) -> PValues:
    """Test the mean difference against 0. ``test_to_training`` is the ratio of the sets' sizes."""
    n = len(differences)
    if n < 2 or not differences.any():
        return PValues(1.0, 1.0)
    variances = differences.var(ddof=1) * np.array([1 / n, 1 / n + test_to_training])
    with np.errstate(divide="ignore"):  # the same difference in every fold
        t = abs(differences.mean()) / np.sqrt(variances)
    return PValues(*(2 * stats.t.sf(t, n - 1)).tolist())
