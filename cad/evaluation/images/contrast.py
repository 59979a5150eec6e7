"""The paired comparison of two evaluations: both are measured on each resample of the patients."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cad.errors import ResultsError
from cad.evaluation.images.froc import CURVE_RATES, RATES, Cohort, unseen_false_marks
from cad.evaluation.images.outcomes import ImageOutcome, Repeats
from cad.evaluation.images.roc import LEVELS, MEASURES, Ranking
from cad.evaluation.intervals import (
    DIGITS,
    Floats,
    Unseen,
    Weights,
    estimate_and_test,
    unseen_difference,
)

Pass = TypeVar("Pass", Cohort, Ranking)  # one repeat of one side

_RESAMPLES = 4000  # enough to tell a P value below 0.001
_FEW_PATIENTS = 10


class _Measured(NamedTuple):
    measure: str
    false_marks: float | None
    a: float
    b: float
    difference: float
    low: float
    high: float


class Difference(_Measured):
    """A measure in A and in B, and B minus A with its 95% interval and two-sided P value.

    ``false_marks`` is the rate per image at which it is taken, where it has one. ``p`` is no item
    of the tuple, which programs unpack into seven.
    """

    p: float = float("nan")


@dataclass(frozen=True)
class Contrast:
    """How evaluation B differs from A, on the images that both scored.

    Attributes:
        measures: The table, with the mean sensitivity over 0.25 to 2 false positives first.
        curve: The sensitivity all along the FROC curve.
        images: How many images were compared.
        clusters: The annotated clusters in them.
        patients_with_clusters: The positive patients. The intervals' width follows this number.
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

    def rows(self) -> list[dict[str, Any]]:
        """Return the rows of ``contrast.csv``, for ``pandas.DataFrame``."""
        return [{**each._asdict(), "p": each.p} for each in self.measures]


def contrast_outcomes(a: Repeats, b: Repeats, seed: int = 0) -> Contrast:
    """Compare two evaluations, each averaged over its own repeats."""
    shared, warnings = _shared_images(a, b)
    sides = [[_only(repeat, shared) for repeat in side] for side in (a, b)]
    pairing = _Pairing(seed, identical=sides[0] == sides[1])
    cohorts = [[Cohort(repeat) for repeat in side] for side in sides]
    first = cohorts[0][0]
    compare = partial(pairing.differences, cohorts, len(first.patients))
    unseen = first.unseen_sensitivity
    measures: list[Difference] = []
    curve: list[Difference] = []
    if first.false_mark_images:
        measures += compare("mean sensitivity", Cohort.mean_sensitivity, unseen)
        measures += compare("sensitivity", partial(Cohort.sensitivity, rates=RATES), unseen, RATES)
        along = partial(Cohort.sensitivity, rates=CURVE_RATES)
        curve += compare("sensitivity", along, unseen, CURVE_RATES)
    measures += compare("sensitivity at the threshold", Cohort.sensitivity, unseen)
    worst = unseen_false_marks(each for side in cohorts for each in side)
    measures += compare("false marks at the threshold", Cohort.false_marks, worst)

    for level in LEVELS:
        rankings = [[Ranking(repeat, level) for repeat in side] for side in sides]
        ranked = rankings[0][0]
        for name in MEASURES:
            title, measure = f"{level} {name.replace('auc', 'AUC')}", getattr(Ranking, name)
            measures += pairing.differences(
                rankings, ranked.n_patients, title, measure, ranked.unseen(name)
            )

    patients = len({each.patient for each in shared.values() if each.has_cluster})
    if 0 < patients <= _FEW_PATIENTS:
        warnings.append(
            f"The clusters are only {patients} patients', so the intervals and P values are rough."
        )
    counts = sum(map(_is_labelled, shared.values())), len(first.lesion_patient), patients
    return Contrast(tuple(measures), tuple(curve), *counts, first.false_marks_on, tuple(warnings))


@dataclass(frozen=True)
class _Pairing:
    seed: int
    identical: bool  # in every score, so that they are one detector and no patient could part them

    def differences(
        self,
        sides: Sequence[Sequence[Pass]],
        patients: int,
        name: str,
        measure: Callable[[Pass, Weights], Floats],
        unseen: Unseen,
        rates: Sequence[float | None] = (None,),
    ) -> Iterator[Difference]:
        """Yield a row for each of the measure's values that is defined."""

        def on_both(weights: Weights) -> list[Floats]:
            return [np.mean([measure(each, weights) for each in side], axis=0) for side in sides]

        def gain_of(weights: Weights) -> Floats:
            in_a, in_b = on_both(weights)
            return in_b - in_a

        if self.identical:
            unseen = Unseen(unseen.peers, 0, 0)
        else:
            unseen = unseen_difference(gain_of, patients, unseen)
        gains = estimate_and_test(gain_of, patients, unseen, self.seed, _RESAMPLES)
        a, b = np.round(on_both(np.ones(patients)), DIGITS).tolist()
        for rate, in_a, in_b, tested in zip(rates, a, b, gains, strict=True):
            if tested:
                gain, p = tested
                row = Difference(name, rate, in_a, in_b, gain["value"], gain["low"], gain["high"])
                row.p = p
                yield row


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
