"""Measure a model on the crops of the `check` women of CBIS-DDSM.

    python scripts/measure_on_crops.py CBIS [--model FILE]

A lesion is found if its crop holds a detection. False positives are counted on crops of masses.
"""

import argparse
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from cad.core.marks import Case
from cad.detection.model import Model
from cad.detection.pipeline import Search
from cad.evaluation.images.froc import Cohort
from cad.evaluation.images.outcomes import ImageOutcome
from cad.evaluation.intervals import Unseen, estimate
from cad.io import read_dataset
from cad.training.fingerprints import is_among
from cad.training.measured_cases import Measurer

PER_100_CM2 = (0.5, 1.0, 2.0, 4.0)
_GROUPS_AT = 2.0
_SHAPES = ("FINE_LINEAR_BRANCHING", "PLEOMORPHIC", "AMORPHOUS", "PUNCTATE")


def crop_cohort(cases: Sequence[Case], scores: Iterable[Collection[float]], cut: float) -> Cohort:
    """Return the crops' outcomes, given the scores of each one's blocks and a threshold."""
    return Cohort(
        [
            ImageOutcome(case.name, case.patient, True, (), tuple(own), cut)
            if case.is_normal
            else ImageOutcome(case.name, case.patient, True, (max(own),), (), cut)
            for case, own in zip(cases, scores, strict=True)
        ]
    )


def crop_share(cases: Sequence[Case]) -> float:
    """Return the mean area of a normal crop, as a share of 100 cm²."""
    return float(np.mean([float(c.extra["area_cm2"]) for c in cases if c.is_normal])) / 100


def groups(lesions: Sequence[Case]) -> Iterator[tuple[str, list[bool]]]:
    """Yield the publisher's kinds of lesion. One lesion may have several shapes."""
    for column in ("subtlety", "pathology"):
        for value in sorted({case.extra[column] for case in lesions}):
            yield f"{column} {value}", [case.extra[column] == value for case in lesions]
    for shape in _SHAPES:
        yield shape.lower(), [shape in case.extra["calc_type"] for case in lesions]


def show(title: str, cohort: Cohort, rate: float | None, among: Sequence[bool]) -> None:
    """Print a sensitivity with its interval: at a rate per crop, or at the threshold."""
    measure = partial(cohort.sensitivity, rates=None if rate is None else [rate], among=among)
    [found] = estimate(measure, len(cohort.patients), Unseen(cohort.lesion_patient[list(among)]))
    assert found is not None
    print(f"{title:34}{sum(among):4}  {{value:.3f}} ({{low:.2f}} to {{high:.2f}})".format(**found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cbis", type=Path)
    parser.add_argument("--model", type=Path, default=Path("default"))
    arguments = parser.parse_args()

    model, dataset = Model.load(arguments.model), read_dataset(arguments.cbis)
    cases = [case for case in dataset.cases if case.complete and case.extra["split"] == "check"]
    crops, seen = list(map(Measurer(model.method), cases)), model.seen
    if any(is_among(seen, crop.case.patient, crop.fingerprint) for crop in crops):
        raise SystemExit(f"{arguments.model}: has seen these women. Give a model that has not.")
    searches = [Search.of(crop.measurement, model) for crop in crops]
    scores = [each.scores.tolist() for each in searches]
    cohort, share = crop_cohort(cases, scores, model.threshold), crop_share(cases)
    lesions = [case for case in cases if case.clusters]
    every = [True] * len(lesions)

    for rate in PER_100_CM2:
        show(f"At {rate:g} per 100 cm²", cohort, rate * share, every)
    false = cohort.false_marks(cohort.everyone)[0] / share
    show(f"At the threshold, which gives {false:.2f}", cohort, None, every)
    auc = roc_auc_score([case.has_cluster for case in cases], list(map(max, scores)))
    print(f"AUC {auc:.3f}\nAt {_GROUPS_AT:g} per 100 cm²:")
    for title, among in groups(lesions):
        show(title, cohort, _GROUPS_AT * share, among)
    beliefs = (model.method.beliefs(each.blocks.measured_points.features) for each in searches)
    if alone := [each[:, 1] for each in beliefs if each is not None]:
        show("The network alone", crop_cohort(cases, alone, 0), _GROUPS_AT * share, every)


if __name__ == "__main__":
    main()
