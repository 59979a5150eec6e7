"""The crops: who is marked in each draw, and how a fit does on the `check` women."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cad.training.measured_cases import MeasuredCase
from scripts.measure_on_crops import PER_100_CM2, crop_cohort, crop_share

Floats = NDArray[np.float64]
Scoring = Callable[[NDArray[np.floating]], Floats]

PREVALENCES = {"own": 1.0, "rare": 0.01}  # the most unmarked women with a lesion, for each without
_RESAMPLES = 1000


@dataclass(frozen=True)
class Draw:
    """The crops of the marked women, and those of the others with their labels still on."""

    marked: list[MeasuredCase]
    others: list[MeasuredCase]


def draw_women(crops: Sequence[MeasuredCase], count: int, prevalence: str, seed: int) -> Draw:
    """Mark ``count`` women, half of them with a lesion. A seed's draws are nested."""
    random = np.random.default_rng(seed)
    ill = {crop.case.patient for crop in crops if crop.case.clusters}
    clear = {crop.case.patient for crop in crops} - ill
    with_lesion, without = (random.permutation(sorted(each)).tolist() for each in (ill, clear))
    first, second = count - count // 2, count // 2
    kept = max(1, round(PREVALENCES[prevalence] * len(without[second:])))
    marked = {*with_lesion[:first], *without[:second]}
    others = {*with_lesion[first:][-kept:], *without[second:]}
    return Draw(*([c for c in crops if c.case.patient in women] for women in (marked, others)))


class Check:
    """Measures on the test crops. A lesion is found if its crop holds a detection."""

    def __init__(self, crops: Sequence[MeasuredCase]) -> None:
        self._cases = [crop.case for crop in crops]
        tables = [crop.measurement.measured_points.features for crop in crops]
        self._features, self._ends = np.vstack(tables), np.cumsum([len(each) for each in tables])
        self._per_crop = np.multiply(PER_100_CM2, crop_share(self._cases))
        women = len({case.patient for case in self._cases})
        self._weights = np.random.default_rng(0).exponential(size=(1 + _RESAMPLES, women))
        self._weights[0] = 1

    def sensitivity(self, scoring: Scoring) -> Floats:
        """Return the mean sensitivity, and then that in each resample of the women."""
        scores = np.split(scoring(self._features), self._ends[:-1])
        cohort = crop_cohort(self._cases, scores, 0)
        return np.array([cohort.sensitivity(each, self._per_crop).mean() for each in self._weights])


def summarise(by_draw: Floats) -> tuple[float, float, float]:
    """Return a mean over draws with its 95% interval, which resamples the draws and the women."""
    draws, resampled = len(by_draw), by_draw[:, 1:]
    shares = np.random.default_rng(0).dirichlet(np.ones(draws), resampled.shape[1]).T
    low, high = np.percentile((shares * resampled).sum(axis=0), [2.5, 97.5])
    return float(by_draw[:, 0].mean()), float(low), float(high)
