"""The figures of whole-image detection, as ``metrics.json`` holds them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from cad.evaluation.images.froc import (
    MEAN_RATES,
    RATES,
    Cohort,
    Estimate,
    Floats,
    Weights,
    estimate,
)
from cad.evaluation.images.outcomes import ImageOutcome
from cad.marks import Case

_MOST_SUBGROUPS = 12  # a column with more values holds names or measurements, not groups

Estimator = Callable[[Callable[[Cohort, Weights], Floats]], list[Estimate | None]]


def lesion_extras(cases: Sequence[Case]) -> list[Mapping[str, str]]:
    """Return the other columns of every marked cluster, in order."""
    return [{**case.extra, **mark.extra} for case in cases for mark in case.clusters]


def summarise_detection(
    repeats: Sequence[Sequence[ImageOutcome]], cases: Sequence[Case]
) -> dict[str, Any]:
    """Summarise outcomes, which are in the order of the cases."""
    cohorts = [Cohort(outcomes) for outcomes in repeats]
    first = cohorts[0]
    over = partial(estimate, cohorts, first.resamples())
    countable = first.false_mark_images > 0
    mean = over(lambda c, w: c.sensitivity(w, MEAN_RATES).mean(keepdims=True))[0]
    return {
        "false_marks_on": first.false_marks_on,
        "false_mark_images": first.false_mark_images,
        "at_rates": list(_at_rates(cohorts, over)) if countable else [],
        "mean_sensitivity": mean if countable else None,
        "at_threshold": {
            "found": _mean([cohort.found(cohort.everyone).sum() for cohort in cohorts]),
            "sensitivity": over(Cohort.sensitivity)[0],
            "patient_sensitivity": over(Cohort.patient_sensitivity)[0],
            "false_marks": over(Cohort.false_marks)[0],
        },
        "image_auc": over(Cohort.image_auc)[0],
        "subgroups": list(_subgroups(cohorts, over, lesion_extras(cases))),
    }


def _at_rates(cohorts: Sequence[Cohort], over: Estimator) -> Iterator[dict[str, Any]]:
    found = np.array([cohort.found(cohort.everyone, RATES).sum(axis=1) for cohort in cohorts])
    spare = np.array([cohort.spare_marks(RATES) for cohort in cohorts])
    by_lesion = over(partial(Cohort.sensitivity, rates=RATES))
    by_patient = over(partial(Cohort.patient_sensitivity, rates=RATES))
    for index, rate in enumerate(RATES):
        yield {
            "rate": rate,
            "found": _mean(found[:, index]),
            "found_by_repeat": found[:, index].tolist(),
            "sensitivity": by_lesion[index],
            "patient_sensitivity": by_patient[index],
            "spare_marks": _mean(spare[:, index]),
        }


def _subgroups(
    cohorts: Sequence[Cohort], over: Estimator, extras: Sequence[Mapping[str, str]]
) -> Iterator[dict[str, Any]]:
    for column in dict.fromkeys(column for extra in extras for column in extra):
        cells = np.array([extra.get(column, "") for extra in extras])
        values = sorted(set(cells.tolist()) - {""})
        for value in values if len(values) <= _MOST_SUBGROUPS else ():
            among = cells == value
            yield {
                "column": column,
                "value": value,
                "clusters": int(among.sum()),
                "patients": len(set(cohorts[0].lesion_patient[among])),
                "found": _mean([c.found(c.everyone)[0, among].sum() for c in cohorts]),
                "sensitivity": over(partial(Cohort.sensitivity, among=among))[0],
            }


def _mean(values: Any) -> float:
    return round(float(np.mean(values)), 2)
