"""``cad calibrate``: set a model's threshold on the user's own normal images."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from cad.batch.threads import threads_for
from cad.batch.workers import Workers, map_images
from cad.core.marks import Case
from cad.detection.model import Model
from cad.errors import DatasetError, SettingsError
from cad.evaluation.images.froc import Cohort
from cad.evaluation.images.outcomes import ImageOutcome
from cad.evaluation.intervals import Estimate, estimate
from cad.io.datasets import Survey, problem_list, survey_dataset
from cad.training.calibration import Detections, DetectionScorer, VolumeScorer, calibrated
from cad.training.fingerprints import is_among
from cad.training.pool import Notes
from cad.workflows.detector import Detector
from cad.workflows.model_out import check_model_out
from cad.workflows.paths import AnyPath, as_paths

_FEW_FALSE_POSITIVES = 10  # a threshold that rests on fewer moves the rate by over a third


class Reached(NamedTuple):
    """A threshold that was set for images or for volumes. ``Calibrated`` explains the rest."""

    threshold: float
    false_positives: Estimate
    upper_bound: bool
    images: int
    patients: int


@dataclass(frozen=True)
class Calibrated:
    """What calibration gave. Its figures are those of the 2D images, or with none of the volumes.

    Attributes:
        detector: The model with its new threshold, as read back from its file.
        false_positives: Per image at that threshold: its ``value``, and the ``low`` and ``high``
            limits of its 95% interval over patients.
        upper_bound: Whether the images were unmarked, so that some detections may be true.
        images: How many were used.
        patients: Whose they are.
        failures: The ``(image, error)`` of each image that could not be used.
        warnings: About the data sets and their images.
        reached: The ``threshold`` and those figures for ``image`` and for ``volume``, where set.
    """

    detector: Detector
    false_positives: Estimate
    upper_bound: bool
    images: int
    patients: int
    failures: list[tuple[str, str]]
    warnings: list[str]
    reached: dict[str, Reached]


def calibrate(
    datasets: AnyPath | Sequence[AnyPath],
    *,
    fp_per_image: float | None = None,
    out: AnyPath,
    fp_per_volume: float | None = None,
    model: AnyPath | None = None,
    spacing_mm: float | None = None,
    invert: bool | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Calibrated:
    """Write a copy of a model whose threshold gives a rate of false positives. It prints nothing.

    Args:
        datasets: One data set or several. Their normal images are used, or else the unmarked ones.
        fp_per_image: The wanted number of false positives per image.
        out: The model file to write.
        fp_per_volume: The same for tomosynthesis, which has a threshold of its own. By default,
            ``fp_per_image``.
        model: The model's file. By default, the shipped model.
        spacing_mm: The side of a pixel, which overrides the files' and the data set's.
        invert: Whether the images are negatives. By default, those with a bright background are.
        jobs: How many processes to use. By default, one a core.
        scheduler: The address of a Dask cluster that sees the same files.
    """
    start, workers = Path(model or "default"), Workers(jobs, scheduler)
    rates = wanted_rates(fp_per_image, fp_per_volume)
    return run_calibration(as_paths(datasets), rates, Path(out), start, spacing_mm, invert, workers)


def wanted_rates(per_image: float | None, per_volume: float | None) -> dict[str, float]:
    """Return the rate for each of ``image`` and ``volume`` that is to have its threshold set."""
    rates = {"image": per_image, "volume": per_image if per_volume is None else per_volume}
    if rates["volume"] is None:
        raise SettingsError("No rate was given. Give --fp-per-image, such as 0.5.")
    for unit, rate in rates.items():
        if rate is not None and not 0 < rate < math.inf:
            raise SettingsError(f"--fp-per-{unit} is {rate}; give a rate above 0, such as 0.5.")
    return {unit: rate for unit, rate in rates.items() if rate is not None}


def run_calibration(
    paths: Sequence[Path],
    rates: Mapping[str, float],
    out: Path,
    model_path: Path,
    spacing_mm: float | None,
    invert: bool | None,
    workers: Workers,
) -> Calibrated:
    """Do the work of ``calibrate``."""
    check_model_out(out)
    model = start = Model.load(model_path)
    survey = survey_dataset(*paths, spacing_mm=spacing_mm, invert=invert)
    if survey.problems:
        raise DatasetError(problem_list(survey.problems))
    failures: list[tuple[str, str]] = []
    warnings, reached = list(survey.dataset.warnings), {}
    for unit, (kind, cases) in _without_clusters(paths, survey, rates).items():
        scorer: Callable[[Case], Detections] = DetectionScorer(start)
        if unit == "volume":
            scorer = VolumeScorer(start, threads_for(len(cases), workers))
        outcomes = list(map_images(scorer, cases, workers=workers, title="Scoring"))
        failures += [(each.item.name, each.error) for each in outcomes if each.error]
        if scored := [(each.item, each.value) for each in outcomes if each.value]:
            model = calibrated(model, [found for _, found in scored], rates[unit], kind, unit)
            threshold = (unit == "volume" and model.volume_threshold) or model.threshold
            rate = false_positive_rate(scored, threshold)
            warnings += _doubts(scored, start, rates[unit], rate, unit)
            counts = len(scored), len({case.patient for case, _ in scored})
            reached[unit] = Reached(threshold, rate, kind != "normal", *counts)
    if not reached:
        raise DatasetError(problem_list([error for _, error in failures]))
    replace(model, name=out.stem).save(out)
    first = next(iter(reached.values()))
    return Calibrated(Detector.load(out), *first[1:], failures, warnings, reached)


def _without_clusters(
    paths: Sequence[Path], survey: Survey, units: Collection[str]
) -> dict[str, tuple[str, list[Case]]]:
    """Return each unit's normal cases, or else its unmarked ones, and which of the two they are."""
    held: dict[str, list[Case]] = {"image": [], "volume": []}
    for case, header in zip(survey.dataset.cases, survey.headers, strict=True):
        held["volume" if header and header.frames > 1 else "image"].append(case)
    chosen = {}
    for unit in units:
        if normal := [case for case in held[unit] if case.is_normal]:
            chosen[unit] = "normal", normal
        elif unmarked := [
            case for case in held[unit] if not (case.has_cluster or case.is_disputed)
        ]:
            chosen[unit] = "unmarked", unmarked
    if chosen:
        return chosen
    names, wanted = ", ".join(map(str, paths)), [unit for unit in units if held[unit]]
    if not wanted:
        raise DatasetError(
            f"{names}: has no tomosynthesis volume. For images, give --fp-per-image."
        )
    raise DatasetError(
        f"{names}: every {wanted[0]} holds a cluster. "
        f"Add {wanted[0]}s labelled `normal`, or a folder of unmarked ones."
    )


def false_positive_rate(scored: Sequence[tuple[Case, Detections]], threshold: float) -> Estimate:
    """Return the detections per image at a threshold, with their interval over patients."""
    cohort = Cohort(
        [ImageOutcome(c.name, c.patient, True, (), found.scores, threshold) for c, found in scored]
    )
    [rate] = estimate(cohort.false_marks, len(cohort.patients), cohort.unseen_false_marks)
    assert rate is not None
    return rate


def _doubts(
    scored: Sequence[tuple[Case, Detections]],
    start: Model,
    rate: float,
    reached: Estimate,
    unit: str,
) -> Iterator[str]:
    notes = Notes()
    for case, found in scored:
        notes.add(case.name, (), found.warnings)
    yield from notes.lines()
    known = start.seen
    if seen := sum(is_among(known, case.patient, found.fingerprint) for case, found in scored):
        yield (
            f"The model has learnt from {seen:,} of these {unit}s, so other {unit}s are likely to "
            "give more false positives. Calibrate on other patients."
        )
    if reached["value"] > rate + 1e-4:
        yield f"No threshold gives a rate as low as {rate:g}: too many detections score 1."
    if rate * len(scored) < _FEW_FALSE_POSITIVES:
        yield (
            f"So few {unit}s set the threshold only roughly. For a rate of {rate:g}, "
            f"use {math.ceil(_FEW_FALSE_POSITIVES / rate):,} or more."
        )
