"""Sensitivity against false marks an image, with intervals from resampling patients."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cad.evaluation.images.outcomes import ImageOutcome

Floats = NDArray[np.float64]
Weights = NDArray[np.int64]  # how many times each patient is counted
Estimate = dict[str, float]  # value, low, high

RATES = (0.125, 0.25, 0.5, 1.0, 2.0)
MEAN_RATES = RATES[1:]
CURVE_RATES = tuple(np.unique(np.round(2.0 ** (np.arange(-52, 25) / 8), 4)).tolist())
RESAMPLES = 1000


class Cohort:
    """The outcomes of one pass over a set. Each measure takes a weight for each patient.

    False marks are counted on the normal images, or on the marked ones if there are none.
    """

    def __init__(self, outcomes: Sequence[ImageOutcome]) -> None:
        images = [each for each in outcomes if each.complete or each.lesion_scores]
        self.patients = sorted({each.patient for each in images})
        index = {patient: place for place, patient in enumerate(self.patients)}
        normal = [each for each in images if each.is_normal]
        counted = normal or [each for each in images if each.complete]
        self.false_marks_on = "normal" if normal else "marked"
        self.false_mark_images = len(counted)
        self._counted = np.array([index[each.patient] for each in counted], dtype=int)

        lesions = [
            (-np.inf if score is None else score, each.threshold, index[each.patient])
            for each in images
            for score in each.lesion_scores
        ]
        self._lesion, self._lesion_threshold, owners = np.reshape(lesions, (-1, 3)).T
        self.lesion_patient = owners.astype(int)
        marks = [
            (s, each.threshold, index[each.patient]) for each in counted for s in each.other_scores
        ]
        self._false, self._false_threshold, owners = np.reshape(
            sorted(marks, reverse=True), (-1, 3)
        ).T
        self._false_patient = owners.astype(int)
        self._spare = [each.other_scores for each in images if each.lesion_scores]

        self._is_marked = np.array([bool(each.lesion_scores) for each in images])
        self._image_patient = np.array([index[each.patient] for each in images], dtype=int)
        best = [max(filter(None, (*e.lesion_scores, *e.other_scores)), default=0) for e in images]
        self._image_rank = np.unique(best, return_inverse=True)[1]

    @property
    def everyone(self) -> Weights:
        """The weights of the set as it is."""
        return np.ones(len(self.patients), dtype=np.int64)

    def resamples(self, seed: int = 0, count: int = RESAMPLES) -> Weights:
        """Draw patients with replacement, keeping the number who have clusters."""
        random = np.random.default_rng(seed)
        has_clusters = np.isin(np.arange(len(self.patients)), self.lesion_patient)
        weights = np.zeros((count, len(self.patients)), dtype=np.int64)
        for stratum in (has_clusters, ~has_clusters):
            if size := int(stratum.sum()):
                weights[:, stratum] = random.multinomial(size, np.full(size, 1 / size), count)
        return weights

    def cuts(self, weights: Weights, rates: ArrayLike) -> Floats:
        """Return, for each rate, the score of the best false mark that it cannot afford."""
        allowed = np.floor(np.multiply(rates, weights[self._counted].sum()))
        spent = np.cumsum(weights[self._false_patient])
        first_refused = np.searchsorted(spent, allowed, side="right")
        return np.asarray(np.append(self._false, -np.inf)[first_refused])

    def found(self, weights: Weights, rates: ArrayLike | None = None) -> NDArray[np.bool_]:
        """Tell which lesions are found, rates by lesions. No rates means at the threshold."""
        if rates is None:
            return np.array([self._lesion >= self._lesion_threshold])
        return np.asarray(self._lesion > self.cuts(weights, rates)[:, None])

    def sensitivity(
        self, weights: Weights, rates: ArrayLike | None = None, among: ArrayLike = True
    ) -> Floats:
        """Return the share of the lesions found, or of those that ``among`` selects."""
        counts = weights[self.lesion_patient] * np.asarray(among)
        return _ratio(self.found(weights, rates) @ counts, counts.sum())

    def patient_sensitivity(self, weights: Weights, rates: ArrayLike | None = None) -> Floats:
        """Return the share of the patients with clusters in whom at least one is found."""
        marked = np.unique(self.lesion_patient)
        hit = self.found(weights, rates) @ (self.lesion_patient[:, None] == marked)
        return _ratio(hit @ weights[marked], weights[marked].sum())

    def false_marks(self, weights: Weights) -> Floats:
        """Return the false marks an image at the threshold."""
        reported = self._false_patient[self._false >= self._false_threshold]
        return _ratio([weights[reported].sum()], weights[self._counted].sum())

    def spare_marks(self, rates: ArrayLike) -> Floats:
        """Return the marks that find nothing, per image with clusters."""
        scores = np.array([score for image in self._spare for score in image])
        above = scores > self.cuts(self.everyone, rates)[:, None]
        return _ratio(above.sum(axis=1), len(self._spare))

    def image_auc(self, weights: Weights) -> Floats:
        """Return the chance that an image with clusters has a better best score than a normal."""
        counts = weights[self._image_patient]
        marked, normal = (
            np.bincount(self._image_rank, counts * side)
            for side in (self._is_marked, ~self._is_marked)
        )
        return _ratio([marked @ (np.cumsum(normal) - normal / 2)], marked.sum() * normal.sum())


def estimate(
    repeats: Sequence[Cohort], resamples: Weights, measure: Callable[[Cohort, Weights], Floats]
) -> list[Estimate | None]:
    """Return a measure's mean over repeats, with its 95% interval, or None where undefined."""

    def mean(weights: Weights) -> Floats:
        return np.asarray(np.mean([measure(cohort, weights) for cohort in repeats], axis=0))

    values, draws = mean(repeats[0].everyone), np.array([mean(each) for each in resamples])
    return [
        None if np.isnan(value) else _with_interval(value, column)
        for value, column in zip(values, draws.T, strict=True)
    ]


def froc_rows(*repeats: Sequence[ImageOutcome]) -> list[dict[str, float]]:
    """Return the curve, as rows of false_marks, sensitivity, low and high."""
    cohorts = [Cohort(outcomes) for outcomes in repeats]
    if not cohorts[0].false_mark_images:
        return []
    points = estimate(cohorts, cohorts[0].resamples(), lambda c, w: c.sensitivity(w, CURVE_RATES))
    return [
        {
            "false_marks": rate,
            "sensitivity": point["value"],
            "low": point["low"],
            "high": point["high"],
        }
        for rate, point in zip(CURVE_RATES, points, strict=True)
        if point
    ]


def _with_interval(value: float, draws: Floats) -> Estimate:
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    return {
        "value": round(float(value), 4),
        "low": round(float(low), 4),
        "high": round(float(high), 4),
    }


def _ratio(part: ArrayLike, whole: float) -> Floats:
    return np.asarray(np.divide(part, whole or np.nan), dtype=np.float64)
