"""The paired comparison of two evaluations: both are measured on each resample of the patients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cad.errors import ResultsError
from cad.evaluation.images.froc import (
    CURVE_RATES,
    MEAN_RATES,
    RATES,
    Cohort,
    Floats,
    Weights,
    estimate,
)
from cad.evaluation.images.outcomes import ImageOutcome

Repeats = Sequence[Sequence[ImageOutcome]]

FEW_PATIENTS = 10  # with fewer, resampling gives intervals that are too narrow


class Difference(NamedTuple):
    """A measure in A and in B, and B minus A with its 95% interval.

    ``false_marks`` is the rate per image at which it is taken, where it has one.
    """

    measure: str
    false_marks: float | None
    a: float
    b: float
    difference: float
    low: float
    high: float


@dataclass(frozen=True)
class Contrast:
    """How evaluation B differs from A, on the images that both scored.

    Attributes:
        measures: The table, with the mean sensitivity over 0.25 to 2 false marks first.
        curve: The sensitivity all along the FROC curve.
        images: How many images were compared.
        clusters: The marked clusters in them.
        patients_with_clusters: Whose those are; the width of the intervals follows this number.
        false_marks_on: ``normal`` images, or ``marked`` ones if there are none.
        warnings: What was left out, and what makes the intervals unsure.
    """

    measures: tuple[Difference, ...]
    curve: tuple[Difference, ...]
    images: int
    clusters: int
    patients_with_clusters: int
    false_marks_on: str
    warnings: tuple[str, ...]


def contrast_outcomes(a: Repeats, b: Repeats, seed: int = 0) -> Contrast:
    """Compare two evaluations, each averaged over its own repeats."""
    shared, warnings = _shared_images(a, b)
    sides = [[Cohort(_only(repeat, shared)) for repeat in side] for side in (a, b)]
    cohort = sides[0][0]
    names = [("sensitivity at the threshold", None), ("false marks at the threshold", None)]
    names += [("image AUC", None)]
    rated = [("mean sensitivity", None), *(("sensitivity", rate) for rate in RATES)]
    resamples = cohort.resamples(seed)
    measures, curve = _differences(sides, resamples, names, _at_threshold), []
    if cohort.false_mark_images:
        measures = _differences(sides, resamples, rated, _at_rates) + measures
        along = [("sensitivity", rate) for rate in CURVE_RATES]
        curve = _differences(sides, resamples, along, lambda c, w: c.sensitivity(w, CURVE_RATES))

    patients = len(set(cohort.lesion_patient))
    if patients < FEW_PATIENTS:
        warnings.append(f"The clusters are only {patients} patients', so the intervals are unsure.")
    counts = len(shared), len(cohort.lesion_patient), patients
    return Contrast(tuple(measures), tuple(curve), *counts, cohort.false_marks_on, tuple(warnings))


def _at_rates(cohort: Cohort, weights: Weights) -> Floats:
    found = cohort.sensitivity(weights, RATES)
    return np.append(found[np.isin(RATES, MEAN_RATES)].mean(), found)


def _at_threshold(cohort: Cohort, weights: Weights) -> Floats:
    measures = cohort.sensitivity, cohort.false_marks, cohort.image_auc
    return np.concatenate([measure(weights) for measure in measures])


def _differences(
    sides: Sequence[Sequence[Cohort]],
    resamples: Weights,
    names: Sequence[tuple[str, float | None]],
    measure: Callable[[Cohort, Weights], Floats],
) -> list[Difference]:
    """Return a row for each of the measure's values that is defined."""

    def on_both(weights: Weights) -> list[Floats]:
        return [np.mean([measure(cohort, weights) for cohort in side], axis=0) for side in sides]

    a, b = on_both(sides[0][0].everyone)
    gains = estimate(sides[0][:1], resamples, lambda _, w: np.diff(on_both(w), axis=0)[0])
    return [
        Difference(*name, round(in_a, 4), round(in_b, 4), gain["value"], gain["low"], gain["high"])
        for name, in_a, in_b, gain in zip(names, a.tolist(), b.tolist(), gains, strict=True)
        if gain
    ]


def _shared_images(a: Repeats, b: Repeats) -> tuple[dict[str, ImageOutcome], list[str]]:
    """Return A's outcomes for the images that both score, once sure that the marks agree."""
    in_a, in_b = (
        {
            each.image: each
            for repeat in side[:1]
            for each in repeat
            if each.complete or each.lesion_scores
        }
        for side in (a, b)
    )
    if not (in_a and in_b):
        raise ResultsError(
            f"{'B' if in_a else 'A'} has no results for whole images. Use --split patient."
        )
    shared = {name: outcome for name, outcome in in_a.items() if name in in_b}
    if not any(outcome.lesion_scores for outcome in shared.values()):
        raise ResultsError("They share no image with a cluster. Evaluate both on one data set.")
    for name, outcome in shared.items():
        if _marking(outcome) != _marking(in_b[name]):
            raise ResultsError(f"{name} is marked differently. Evaluate both on the same marks.")
    only_a, only_b = len(in_a) - len(shared), len(in_b) - len(shared)
    left_out = f"Images that only one side scored are left out: {only_a} of A's, {only_b} of B's."
    return shared, [left_out] if only_a or only_b else []


def _marking(outcome: ImageOutcome) -> tuple[int, bool]:
    return len(outcome.lesion_scores), outcome.complete


def _only(repeat: Sequence[ImageOutcome], shared: dict[str, ImageOutcome]) -> list[ImageOutcome]:
    """Keep the shared images, under A's names for the patients, so that one weight serves both."""
    kept = (each for each in repeat if each.image in shared)
    return [replace(each, patient=shared[each.image].patient) for each in kept]
