"""Mean sensitivities and their paired differences, with intervals over patients and dealings."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cad.evaluation.images.froc import MEAN_RATES, Cohort
from cad.evaluation.images.outcomes import ImageOutcome

from .arms import DEFAULT, RANDOM, START, Arm, Repeat

# What each arm is compared with. The rest are compared with the start.
_BASELINES = {
    START: (),
    "co-forest": (START, "refit-forest"),
    RANDOM: (DEFAULT,),
    "suggested": (DEFAULT, RANDOM),
    "all-marks": (DEFAULT,),
}


class Row(NamedTuple):
    """An arm's mean sensitivity or, with ``minus``, its gain over that arm; and a 95% interval."""

    setting: str
    arm: str
    marked_patients: int
    minus: str | None
    value: float
    low: float
    high: float
    clusters_answered: float | None = None


def summarise(setting: str, repeats: Sequence[Repeat]) -> list[Row]:
    """Measure every arm on the same resamples of the test patients, and of the repeats."""
    arms = list(repeats[0].outcomes)
    cohort = Cohort(list(chain(*repeats[0].outcomes[arms[0]])))
    weights = np.vstack([cohort.everyone, cohort.resamples()])  # the first is the study as it is
    shares = np.random.default_rng(0).multinomial(
        len(repeats), np.full(len(repeats), 1 / len(repeats)), len(weights)
    )
    shares[0] = 1
    means = {
        arm: np.average(
            [_sensitivity(each.outcomes[arm], cohort.patients, weights) for each in repeats],
            axis=0,
            weights=shares.T,
        )
        for arm in arms
    }
    rows = []
    for arm in arms:
        answers = [count for each in repeats for count in each.clusters_answered.get(arm, ())]
        answered = round(float(np.mean(answers)), 1) if answers else None
        rows.append(Row(setting, *arm, None, *_with_interval(means[arm]), answered))
        for other in _BASELINES.get(arm.name, (START,)):
            gains = means[arm] - means[Arm(other, arm.size)]
            rows.append(Row(setting, *arm, other, *_with_interval(gains)))
    return rows


def _sensitivity(
    folds: Sequence[Sequence[ImageOutcome]], patients: Sequence[str], weights: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Return the share of clusters found, for each row of weights.

    Each fold's model is cut at its own false marks. Models fitted on so few patients score on
    different scales, and one cut for all would count that against them.
    """
    found, clusters = np.zeros((2, len(weights)))
    for cohort in map(Cohort, folds):
        own = weights[:, np.searchsorted(patients, cohort.patients)]
        counts = own[:, cohort.lesion_patient]
        hits = np.array([cohort.found(each, MEAN_RATES) for each in own]).mean(axis=1)
        found += (hits * counts).sum(axis=1)
        clusters += counts.sum(axis=1)
    return found / clusters


def _with_interval(values: NDArray[np.float64]) -> list[float]:
    return np.round([values[0], *np.percentile(values[1:], [2.5, 97.5])], 4).tolist()
