"""95% intervals and P values over patients, which hold even when the patients are few.

Resampling alone never shows a kind of patient whom the study happened to miss, so nine of nine
would get 1.00 to 1.00. Each resample here weighs the patients at random (Rubin's Bayesian
bootstrap) beside one unseen patient, who has the worst outcome for the lower limit and the best for
the upper (Gaffke 2005; Learned-Miller and Thomas 2019). With one yes or no for each patient, this
is exactly Clopper and Pearson's interval, and for a paired difference McNemar's exact test.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Weights = Floats  # how much each patient counts
Measure = Callable[[Weights], Floats]
Estimate = dict[str, float]  # value, low, high

METHOD = "Bayesian bootstrap of patients, with one unseen patient at each extreme"
_RESAMPLES = 1000
DIGITS = 4
_ALONE = 1e10  # a weight beside which the other patients count for nothing
_TIE = 1e-12  # a difference this small is rounding


class Unseen(NamedTuple):
    """The patient whom a study may have missed.

    Attributes:
        peers: The patient of each lesion or image that the measure counts. She is one more.
        least: Her worst outcome, for all the measure's values or for each.
        most: Her best.
    """

    peers: NDArray[np.intp]
    least: float | Floats = 0.0
    most: float | Floats = 1.0

    @property
    def patients(self) -> float:
        """Kish's effective number of her peers, which uneven shares lower."""
        counts = np.bincount(self.peers)
        return float(counts.sum() ** 2 / max(1, (counts**2).sum()))


def unseen_difference(difference: Measure, patients: int, unseen: Unseen) -> Unseen:
    """Return the unseen patient of a paired difference: as discordant as her peers, either way.

    The sides seldom differ on one patient by all that they could, and to allow for that would hide
    most true differences. Only where no peer differs at all is nothing less assumed.
    """
    sizes = [
        np.abs(difference(np.where(np.arange(patients) == peer, _ALONE, 1.0))).round(DIGITS)
        for peer in np.unique(unseen.peers)[:_RESAMPLES]
    ]
    # The mean of the sizes, each weighed by itself, so that patients who do not differ drop out.
    total, squares = np.sum(sizes, axis=0), np.sum(np.square(sizes), axis=0)
    reach = np.where(total > 0, squares / np.maximum(total, _TIE), unseen.most)
    return Unseen(unseen.peers, -reach, reach)


def estimate(measure: Measure, patients: int, unseen: Unseen) -> list[Estimate | None]:
    """Return each of a measure's values with its interval, or None where it is undefined."""
    tested = estimate_and_test(measure, patients, unseen)
    return [each[0] if each else None for each in tested]


def estimate_and_test(
    measure: Measure, patients: int, unseen: Unseen, seed: int = 0, count: int = _RESAMPLES
) -> list[tuple[Estimate, float] | None]:
    """Return each estimate with the two-sided P value for a true value of 0."""
    values = measure(np.ones(patients))
    if np.isnan(values).all():
        return [None] * len(values)
    # Every measure is a ratio of sums of the weights, so they need not add up to anything.
    random = np.random.default_rng(seed)
    draws = np.array([measure(random.exponential(size=patients)) for _ in range(count)])
    # The unseen patient's share of the weight is Beta(1, patients), taken at even quantiles.
    levels = (np.arange(len(draws)) + 0.5) / len(draws)
    share = (1 - levels ** (1 / unseen.patients))[:, None]
    worst, best = (draws * (1 - share) + share * end for end in (unseen.least, unseen.most))
    low = np.minimum(np.percentile(worst, 2.5, axis=0), values)
    high = np.maximum(np.percentile(best, 97.5, axis=0), values)
    beyond = np.minimum((worst <= _TIE).sum(axis=0), (best >= -_TIE).sum(axis=0))
    p_values = np.minimum(1, 2 * (beyond + 1) / (len(draws) + 1))
    rounded = np.round([values, low, high, p_values], DIGITS) + 0  # adding 0 turns -0.0 into 0.0
    return [
        None if np.isnan(value) else ({"value": value, "low": lower, "high": upper}, p)
        for value, lower, upper, p in rounded.T.tolist()
    ]


def ratio(part: ArrayLike, whole: float) -> Floats:
    """Return a share, which is NaN where there is no whole."""
    return np.asarray(np.divide(part, whole or np.nan), dtype=np.float64)
