"""The crops: who is marked in each draw, and how a fit does on the `check` women."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cad.batch.workers import Workers
from cad.core.marks import Case
from cad.detection.model import Model
from cad.training.calibration import DetectionScorer
from cad.training.pool import gather_pool
from cad.training.presets import choose_preset
from cad.training.trainer import train_model
from scripts.make_default_model.recipe import over_all
from scripts.measure_on_crops import PER_100_CM2, crop_cohort, crop_share

Floats = NDArray[np.float64]

PREVALENCES = {"own": 1.0, "rare": 0.01}  # the most unmarked women with a lesion, for each without
_RESAMPLES = 1000


@dataclass(frozen=True)
class Draw:
    """The crops of the marked women, and those of the others with their labels still on."""

    marked: list[Case]
    others: list[Case]


def draw_women(crops: Sequence[Case], count: int, prevalence: str, seed: int) -> Draw:
    """Mark ``count`` women, half of them with a lesion. A seed's draws are nested."""
    random = np.random.default_rng(seed)
    ill = {crop.patient for crop in crops if crop.clusters}
    clear = {crop.patient for crop in crops} - ill
    with_lesion, without = (random.permutation(sorted(each)).tolist() for each in (ill, clear))
    first, second = count - count // 2, count // 2
    kept = max(1, round(PREVALENCES[prevalence] * len(without[second:])))
    marked = {*with_lesion[:first], *without[:second]}
    others = {*with_lesion[first:][-kept:], *without[second:]}
    return Draw(*([c for c in crops if c.patient in women] for women in (marked, others)))


class Check:
    """Measures on the test crops. A lesion is found if its crop holds a detection."""

    def __init__(self, cases: Sequence[Case], workers: Workers) -> None:
        self._cases, self._workers = cases, workers
        self._per_crop = np.multiply(PER_100_CM2, crop_share(cases))
        women = len({case.patient for case in cases})
        self._weights = np.random.default_rng(0).exponential(size=(1 + _RESAMPLES, women))
        self._weights[0] = 1

    def sensitivity(self, model: Model) -> Floats:
        """Return the mean sensitivity, and then that in each resample of the women."""
        found = over_all(DetectionScorer(model), self._cases, self._workers)
        cohort = crop_cohort(self._cases, [each.scores for each in found], 0)
        return np.array([cohort.sensitivity(each, self._per_crop).mean() for each in self._weights])


def train_network(cases: Sequence[Case], start: Path, seed: int, workers: Workers) -> Model:
    """Do what ``cad train --network --from START`` does."""
    preset = choose_preset(None, start=start, network=True)
    pool = gather_pool(cases, preset, seed, workers)
    return train_model(pool.measured_cases, preset, seed, "trained", workers)


def summarise(by_draw: Floats) -> tuple[float, float, float]:
    """Return a mean over draws with its 95% interval, which resamples the draws and the women."""
    draws, resampled = len(by_draw), by_draw[:, 1:]
    shares = np.random.default_rng(0).dirichlet(np.ones(draws), resampled.shape[1]).T
    low, high = np.percentile((shares * resampled).sum(axis=0), [2.5, 97.5])
    return float(by_draw[:, 0].mean()), float(low), float(high)
