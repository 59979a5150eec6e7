"""95% intervals over patients, which hold even when the patients are few.

Resampling alone never shows a kind of patient whom the study happened to miss, so nine of nine
would get 1.00 to 1.00. Each resample here weighs the patients at random (Rubin's Bayesian
bootstrap) beside one unseen patient, who has the worst outcome for the lower limit and the best for
the upper (Gaffke 2005; Learned-Miller and Thomas 2019). With one yes or no for each patient, this
is exactly Clopper and Pearson's interval.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Weights = Floats  # how much each patient counts
Measure = Callable[[Weights], Floats]
Estimate = dict[str, float]  # value, low, high

METHOD = "Bayesian bootstrap of patients, with one unseen patient at each extreme"
RESAMPLES = 1000
DIGITS = 4


class Unseen(NamedTuple):
    """The patient whom a study may have missed.

    Attributes:
        peers: The patient of each lesion or image that the measure counts. She is one more.
        most: Her highest outcome. Her lowest is 0.
    """

    peers: NDArray[np.intp]
    most: float = 1.0

    @property
    def patients(self) -> float:
        """Kish's effective number of her peers, which uneven shares lower."""
        counts = np.bincount(self.peers)
        return float(counts.sum() ** 2 / max(1, (counts**2).sum()))


def estimate(
    measure: Measure, patients: int, unseen: Unseen, count: int = RESAMPLES
) -> list[Estimate | None]:
    """Return each of a measure's values with its interval, or None where it is undefined."""
    values = measure(np.ones(patients))
    if np.isnan(values).all():
        return [None] * len(values)
    draws = _draws(measure, patients, count)
    share = _unseen_shares(unseen, count)[:, None]
    return _limits(values, *(draws * (1 - share) + share * end for end in (0, unseen.most)))


def estimate_from_shares(
    formula: Callable[..., Floats], shares: Measure, patients: int, unseen: Sequence[Unseen]
) -> list[Estimate | None]:
    """Return the values of a formula that rises with each of some shares, and their intervals.

    Args:
        formula: Takes each share's values, and returns its own along a last axis.
        shares: Such as a sensitivity and a specificity.
        patients: How many weights they take.
        unseen: What each of them allows for, independently of the others.
    """
    draws, random = _draws(shares, patients, RESAMPLES), np.random.default_rng(1)
    share = np.transpose([random.permutation(_unseen_shares(u, RESAMPLES)) for u in unseen])
    with np.errstate(invalid="ignore", divide="ignore"):
        worst, best = (formula(*(draws * (1 - share) + share * end).T) for end in (0, 1))
        return _limits(formula(*shares(np.ones(patients))), worst, best)


def _draws(measure: Measure, patients: int, count: int) -> Floats:
    # Every measure is a ratio of sums of the weights, so they need not add up to anything.
    random = np.random.default_rng(0)
    return np.array([measure(random.exponential(size=patients)) for _ in range(count)])


def _unseen_shares(unseen: Unseen, count: int) -> Floats:
    """The unseen patient's share of the weight is Beta(1, patients), taken at even quantiles."""
    levels = (np.arange(count) + 0.5) / count
    return np.asarray(1 - levels ** (1 / unseen.patients))


def _limits(values: Floats, worst: Floats, best: Floats) -> list[Estimate | None]:
    low = np.minimum(np.percentile(worst, 2.5, axis=0), values)
    high = np.maximum(np.percentile(best, 97.5, axis=0), values)
    return [
        None if np.isnan(value) else {"value": value, "low": lower, "high": upper}
        for value, lower, upper in np.round([values, low, high], DIGITS).T.tolist()
    ]


def ratio(part: ArrayLike, whole: float) -> Floats:
    """Return a share, which is NaN where there is no whole."""
    return np.asarray(np.divide(part, whole or np.nan), dtype=np.float64)
