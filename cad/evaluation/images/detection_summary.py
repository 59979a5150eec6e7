"""The results for annotated clusters, as ``metrics.json`` and ``froc.csv`` hold them."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from statistics import median_low
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cad.evaluation.images.froc import CURVE_RATES, RATES, Cohort, unseen_false_marks
from cad.evaluation.images.outcomes import Repeats
from cad.evaluation.intervals import DIGITS, Estimate, Floats, Unseen, Weights, estimate
from cad.training.calibration import MEAN_RATES

MOST_GROUPS = 12  # a column with more values holds names or measurements, not groups


class DetectionSummary:
    """Means over the repeats of one evaluation, with their intervals."""

    def __init__(self, repeats: Repeats) -> None:
        self._cohorts = [Cohort(outcomes) for outcomes in repeats]
        self.first = self._cohorts[0]
        self._at_best = [Cohort(each, at_best=True) for each in repeats if self.first.may_be_cut]
        self.highest_rate = min(each.highest_rate for each in self._cohorts)
        self._threshold = median_low(each.threshold for outcomes in repeats for each in outcomes)
        self._has_curve = self.first.false_mark_images > 0 and len(self.first.lesion_patient) > 0

    def metrics(self, extras: Sequence[Mapping[str, str]]) -> dict[str, Any]:
        """Return every result. ``extras`` are each cluster's other columns, for subgroups."""
        results = {
            "false_marks_on": self.first.false_marks_on,
            "false_mark_images": self.first.false_mark_images,
            "at_rates": self._at_rates() if self._has_curve else [],
            "mean_sensitivity": self._over(Cohort.mean_sensitivity)[0] if self._has_curve else None,
            "at_threshold": self.operating_point(),
            "subgroups": list(self._subgroups(extras)),
        }
        return within_reach(results, self.highest_rate)

    def operating_point(self) -> dict[str, Any]:
        """Return the results with each image cut at its own threshold."""
        unseen = unseen_false_marks(self._cohorts)
        return {
            "threshold": self._threshold,
            **self._points(None)[0],
            "false_marks": self._over(Cohort.false_marks, unseen)[0],
        }

    def curve(self) -> list[dict[str, Any]]:
        """Return the rows of ``froc.csv``, up to the highest rate that the detections reach."""
        if not self._has_curve:
            return []
        points = self._over(partial(Cohort.sensitivity, rates=CURVE_RATES))
        return [
            {
                "false_marks": rate,
                "sensitivity": point["value"],
                "low": point["low"],
                "high": point["high"],
                "threshold": threshold,
            }
            for rate, point, threshold in zip(
                CURVE_RATES, points, self._thresholds(CURVE_RATES), strict=True
            )
            if point and rate <= self.highest_rate
        ]

    def of_some(self, among: NDArray[np.bool_]) -> dict[str, Any]:
        """Return the sensitivities for some of the clusters, at each rate and at the threshold."""
        share = partial(Cohort.sensitivity, rates=RATES, among=among)
        unseen = Unseen(self.first.lesion_patient[among])
        points = self._over(share, unseen) if self._has_curve else []
        return {
            **self._found_among(among),
            "at_rates": [
                point if rate <= self.highest_rate else None
                for rate, point in zip(RATES, points, strict=False)
            ],
        }

    def _at_rates(self) -> list[dict[str, Any]]:
        columns = zip(RATES, self._thresholds(RATES), self._points(RATES), strict=True)
        return [{"rate": rate, "threshold": cut, **point} for rate, cut, point in columns]

    def _points(self, rates: Sequence[float] | None) -> list[dict[str, Any]]:
        found = np.array([each.found(each.everyone, rates).sum(axis=1) for each in self._cohorts])
        spare = np.array([each.spare_marks(rates) for each in self._cohorts])
        by_lesion = self._over(partial(Cohort.sensitivity, rates=rates))
        patients = Unseen(np.unique(self.first.lesion_patient))
        by_patient = self._over(partial(Cohort.patient_sensitivity, rates=rates), patients)
        return [
            {
                "found": _mean(found[:, index], 2),
                "found_by_repeat": found[:, index].tolist(),
                "sensitivity": by_lesion[index],
                "patient_sensitivity": by_patient[index],
                "spare_marks": _mean(spare[:, index], DIGITS),
            }
            for index in range(found.shape[1])
        ]

    def _thresholds(self, rates: Sequence[float]) -> list[float | None]:
        """Return the median over repeats: unlike a mean, it is a score that occurs."""
        by_rate = np.array([each.thresholds(rates) for each in self._cohorts]).T
        known = [row[~np.isnan(row)].tolist() for row in by_rate]
        return [median_low(scores) if scores else None for scores in known]

    def _subgroups(self, extras: Sequence[Mapping[str, str]]) -> Iterator[dict[str, Any]]:
        for column in dict.fromkeys(column for extra in extras for column in extra):
            cells = np.array([extra.get(column, "") for extra in extras])
            values = sorted(set(cells.tolist()) - {""})
            for value in values if len(values) <= MOST_GROUPS else ():
                yield {"column": column, "value": value, **self._found_among(cells == value)}

    def _found_among(self, among: NDArray[np.bool_]) -> dict[str, Any]:
        owners = self.first.lesion_patient[among]
        found = [each.found(each.everyone)[0, among].sum() for each in self._cohorts]
        return {
            "clusters": len(owners),
            "patients": len(set(owners)),
            "found": _mean(found, 2),
            "sensitivity": self._over(partial(Cohort.sensitivity, among=among), Unseen(owners))[0],
        }

    def _over(
        self, measure: Callable[[Cohort, Weights], Floats], unseen: Unseen | None = None
    ) -> list[Estimate | None]:
        def of(cohorts: Sequence[Cohort]) -> list[Estimate | None]:
            def mean(weights: Weights) -> Floats:
                return np.asarray(np.mean([measure(each, weights) for each in cohorts], axis=0))

            return estimate(mean, len(self.first.patients), unseen or self.first.unseen_sensitivity)

        if not self._at_best:
            return of(self._cohorts)
        # Near the end of a cut list, some resamples run out of detections before the rate is met.
        bounds = zip(of(self._cohorts), of(self._at_best), strict=True)
        return [least and most and {**least, "high": most["high"]} for least, most in bounds]


def within_reach(results: Mapping[str, Any], highest_rate: float) -> dict[str, Any]:
    """Return the results for clusters with no value at a rate that the detections never reach."""
    points = [
        point if point["rate"] <= highest_rate else {**dict.fromkeys(point), "rate": point["rate"]}
        for point in results["at_rates"]
    ]
    has_mean = max(MEAN_RATES) <= highest_rate
    return {
        **results,
        "at_rates": points,
        "mean_sensitivity": results["mean_sensitivity"] if has_mean else None,
        "highest_rate": highest_rate if math.isfinite(highest_rate) else None,
    }


def _mean(values: Any, digits: int) -> float | None:
    mean = float(np.mean(values))
    return None if np.isnan(mean) else round(mean, digits)
