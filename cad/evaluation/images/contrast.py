"""The paired comparison of two evaluations of the same patients."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cad.errors import ResultsError
from cad.evaluation.images.froc import CURVE_RATES, RATES, Cohort
from cad.evaluation.images.outcomes import ImageOutcome, Repeats
from cad.evaluation.images.roc import LEVELS, MEASURES, Ranking
from cad.evaluation.images.swapping import Sides, Study
from cad.evaluation.intervals import DIGITS, Floats, Weights
from cad.evaluation.permutation import FEWEST_PATIENTS, Paired, Tested, paired_test
from cad.training.calibration import MEAN_RATES


class Difference(NamedTuple):
    """A measure in A and in B, and B minus A with its 95% interval and two-sided P value.

    ``false_marks`` is the rate per image at which it is taken, where it has one.
    """

    measure: str
    false_marks: float | None
    a: float
    b: float
    difference: float
    low: float
    high: float
    p: float


@dataclass(frozen=True)
class Contrast:
    """How evaluation B differs from A, on the images that both scored.

    Attributes:
        measures: The table, with the mean sensitivity over 0.25 to 2 false positives first.
            A rate that either side never reaches has no row, nor has a mean over it.
        curve: The sensitivity along the FROC curves, as far as both exist.
        images: How many images were compared.
        clusters: The annotated clusters in them.
        patients_with_clusters: The positive patients. The intervals' width follows this number.
        false_marks_on: ``normal`` images, or ``marked`` ones if there are none.
        warnings: What was left out, and what makes the intervals unsure.
        unit: What each image is: an ``image``, or a tomosynthesis ``volume``.
    """

    measures: tuple[Difference, ...]
    curve: tuple[Difference, ...]
    images: int
    clusters: int
    patients_with_clusters: int
    false_marks_on: str
    warnings: tuple[str, ...]
    unit: str = "image"

    def rows(self) -> list[dict[str, Any]]:
        """Return the rows of ``contrast.csv``, for ``pandas.DataFrame``."""
        return [each._asdict() for each in self.measures]


def contrast_outcomes(a: Repeats, b: Repeats, seed: int = 0) -> Contrast:
    """Compare two evaluations, each averaged over its own repeats."""
    shared, warnings = _shared_images(a, b)
    a, b = ([_only(repeat, shared) for repeat in side] for side in (a, b))
    sides, first = Sides(a, b), Cohort(a[0])
    rows = partial(_rows, a, b, seed)
    measures: list[Difference] = []
    curve: list[Difference] = []
    if first.false_mark_images and len(first.lesion_patient):
        ends = [min(Cohort(repeat).highest_rate for repeat in side) for side in (a, b)]
        warnings += _early_ends(ends)
        if max(MEAN_RATES) <= min(ends):
            measures += rows(
                "mean sensitivity", Cohort, Cohort.mean_sensitivity, sides.mean_sensitivity
            )
        if rates := [rate for rate in CURVE_RATES if rate <= min(ends)]:
            along = partial(Cohort.sensitivity, rates=rates)
            curve += rows("sensitivity", Cohort, along, partial(sides.sensitivity, rates), rates)
            measures += [point for point in curve if point.false_marks in RATES]
    measures += rows("sensitivity at the threshold", Cohort, Cohort.sensitivity, sides.sensitivity)
    measures += rows("false marks at the threshold", Cohort, Cohort.false_marks, sides.false_marks)

    for level in LEVELS:
        for name in MEASURES:
            title, study = f"{level} {name.replace('auc', 'AUC')}", partial(Ranking, level=level)
            paired = partial(sides.of_units, level, name)
            measures += rows(title, study, getattr(Ranking, name), paired)

    warnings += _ties_for_last([a[0], b[0]])
    patients = len({each.patient for each in shared.values() if each.has_cluster})
    if 0 < patients < FEWEST_PATIENTS:
        warnings.append(
            f"The clusters are only {patients} patients'. It takes {FEWEST_PATIENTS} to show a "
            "difference in sensitivity at the operating point."
        )
    counts = sum(map(_is_labelled, shared.values())), len(first.lesion_patient), patients
    return Contrast(tuple(measures), tuple(curve), *counts, first.false_marks_on, tuple(warnings))


def _rows(
    a: Repeats,
    b: Repeats,
    seed: int,
    name: str,
    study: Callable[[Sequence[ImageOutcome]], Study],
    measure: Callable[[Study, Weights], Floats],
    paired: Callable[[], Paired],
    rates: Sequence[float | None] = (None,),
) -> list[Difference]:
    """Return a row for each of a measure's values, or none if the measure is undefined."""
    values = [
        np.mean([measure(each, each.everyone) for each in map(study, side)], axis=0)
        for side in (a, b)
    ]
    if np.isnan(values).any():
        return []
    # Sides that are equal in every score are one detector, and no patient could part them.
    tests = [Tested(0.0, 0.0, 0.0, 1.0)] * len(rates) if a == b else paired_test(paired(), seed)
    columns = zip(rates, *np.round(values, DIGITS).tolist(), tests, strict=True)
    return [Difference(name, rate, in_a, in_b, *tested) for rate, in_a, in_b, tested in columns]


def _early_ends(highest_rates: Sequence[float]) -> Iterator[str]:
    for side, end in zip("AB", highest_rates, strict=True):
        if end < max(RATES):
            yield (
                f"{side}'s listed detections end at {end:.3g} false positives per image, so higher "
                "rates and the mean sensitivity are not compared. For those, list the detections "
                "of lower score too, as `cad detect --threshold 0` does."
            )


def _ties_for_last(sides: Sequence[Sequence[ImageOutcome]]) -> Iterator[str]:
    for side, outcomes in zip("AB", sides, strict=True):
        unlisted = [each for each in outcomes if each.may_be_cut and not each.scores]
        if any(each.has_cluster for each in unlisted) and any(each.is_normal for each in unlisted):
            yield (
                f"{side}'s table lists nothing for some positive and normal images, which tie for "
                "last place. If it was cut at a threshold, the tool's own AUC may be higher."
            )


def _shared_images(a: Repeats, b: Repeats) -> tuple[dict[str, ImageOutcome], list[str]]:
    """Return A's outcomes for the images that both have, once sure that the labels agree."""
    in_a, in_b = ({each.image: each for repeat in side[:1] for each in repeat} for side in (a, b))
    if not (in_a and in_b):
        raise ResultsError(
            f"{'B' if in_a else 'A'} has no results for whole images. Use --split patient."
        )
    shared = {
        name: outcome
        for name, outcome in in_a.items()
        if name in in_b and _is_labelled(outcome) == _is_labelled(in_b[name])
    }
    labelled = sum(map(_is_labelled, shared.values()))
    clusters = [any(each.has_cluster for each in side.values()) for side in (shared, in_a, in_b)]
    if not labelled or (any(clusters) and not clusters[0]):
        raise ResultsError("They share no image with a cluster. Evaluate both on one data set.")
    for name, outcome in shared.items():
        if _marking(outcome) != _marking(in_b[name]):
            raise ResultsError(
                f"{name} is marked differently. Evaluate both on the same annotations."
            )
    only_a, only_b = (sum(map(_is_labelled, side.values())) - labelled for side in (in_a, in_b))
    left_out = f"Images that only one side scored are left out: {only_a} of A's, {only_b} of B's."
    return shared, [left_out] if only_a or only_b else []


def _is_labelled(outcome: ImageOutcome) -> bool:
    return outcome.complete or outcome.has_cluster


def _marking(outcome: ImageOutcome) -> tuple[int, bool, bool]:
    return len(outcome.lesion_scores), outcome.complete, outcome.positive


def _only(repeat: Sequence[ImageOutcome], shared: dict[str, ImageOutcome]) -> list[ImageOutcome]:
    """Keep the shared images, ordered and grouped as A has them, so that one weight serves both."""
    own = {each.image: each for each in repeat}
    return [
        replace(own[name], patient=in_a.patient, breast=in_a.breast, exam=in_a.exam)
        for name, in_a in shared.items()
    ]
