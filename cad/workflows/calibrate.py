"""``cad calibrate``: set a model's threshold on the user's own normal images."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cad.batch.workers import Workers, map_images
from cad.core.marks import Case
from cad.detection.model import Model
from cad.errors import DatasetError, SettingsError
from cad.evaluation.images.froc import Cohort
from cad.evaluation.images.outcomes import ImageOutcome
from cad.evaluation.intervals import Estimate, estimate
from cad.io.datasets import problem_list, read_dataset
from cad.training.calibration import Detections, DetectionScorer, calibrated
from cad.training.fingerprints import is_among
from cad.training.pool import Notes
from cad.workflows.detector import Detector
from cad.workflows.model_out import check_model_out
from cad.workflows.paths import AnyPath, as_paths

_FEW_FALSE_POSITIVES = 10  # a threshold that rests on fewer moves the rate by over a third


@dataclass(frozen=True)
class Calibrated:
    """What calibration gave.

    Attributes:
        detector: The model with its new threshold, as read back from its file.
        false_positives: Per image at that threshold: its ``value``, and the ``low`` and ``high``
            limits of its 95% interval over patients.
        upper_bound: Whether the images were unmarked, so that some detections may be true.
        images: How many were used.
        patients: Whose they are.
        failures: The ``(image, error)`` of each image that could not be used.
        warnings: About the data sets and their images.
    """

    detector: Detector
    false_positives: Estimate
    upper_bound: bool
    images: int
    patients: int
    failures: list[tuple[str, str]]
    warnings: list[str]


def calibrate(
    datasets: AnyPath | Sequence[AnyPath],
    *,
    fp_per_image: float,
    out: AnyPath,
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
        model: The model's file. By default, the shipped model.
        spacing_mm: The side of a pixel, which overrides the files' and the data set's.
        invert: Whether the images are negatives. By default, those with a bright background are.
        jobs: How many processes to use. By default, one a core.
        scheduler: The address of a Dask cluster that sees the same files.
    """
    start, workers = Path(model or "default"), Workers(jobs, scheduler)
    return run_calibration(
        as_paths(datasets), fp_per_image, Path(out), start, spacing_mm, invert, workers
    )


def run_calibration(
    paths: Sequence[Path],
    rate: float,
    out: Path,
    model_path: Path,
    spacing_mm: float | None,
    invert: bool | None,
    workers: Workers,
) -> Calibrated:
    """Do the work of ``calibrate``."""
    if not 0 < rate < math.inf:
        raise SettingsError(f"--fp-per-image is {rate}; give a rate above 0, such as 0.5.")
    check_model_out(out)
    start, dataset = (
        Model.load(model_path),
        read_dataset(*paths, spacing_mm=spacing_mm, invert=invert),
    )
    kind, cases = _without_clusters(paths, dataset.cases)
    outcomes = list(map_images(DetectionScorer(start), cases, workers=workers, title="Scoring"))
    failures = [(each.item.name, each.error) for each in outcomes if each.error]
    scored = [(each.item, each.value) for each in outcomes if each.value]
    if not scored:
        raise DatasetError(problem_list([error for _, error in failures]))

    model = calibrated(start, [found for _, found in scored], rate, kind)
    replace(model, name=out.stem).save(out)
    reached = false_positive_rate(scored, model.threshold)
    warnings = [*dataset.warnings, *_doubts(scored, start, rate, reached)]
    counts = len(scored), len({case.patient for case, _ in scored})
    return Calibrated(Detector.load(out), reached, kind != "normal", *counts, failures, warnings)


def _without_clusters(paths: Sequence[Path], cases: Sequence[Case]) -> tuple[str, list[Case]]:
    """Return the normal images, or else the unmarked ones, and which of the two they are."""
    if normal := [case for case in cases if case.is_normal]:
        return "normal", normal
    if unmarked := [case for case in cases if not (case.has_cluster or case.is_disputed)]:
        return "unmarked", unmarked
    raise DatasetError(
        f"{', '.join(map(str, paths))}: every image holds a cluster. "
        "Add images labelled `normal`, or a folder of unmarked ones."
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
    scored: Sequence[tuple[Case, Detections]], start: Model, rate: float, reached: Estimate
) -> Iterator[str]:
    notes = Notes()
    for case, found in scored:
        notes.add(case.name, (), found.warnings)
    yield from notes.lines()
    known = start.seen
    if seen := sum(is_among(known, case.patient, found.fingerprint) for case, found in scored):
        yield (
            f"The model has learnt from {seen:,} of these images, so other images are likely to "
            "give more false positives. Calibrate on other patients."
        )
    if reached["value"] > rate + 1e-4:
        yield f"No threshold gives a rate as low as {rate:g}: too many detections score 1."
    if rate * len(scored) < _FEW_FALSE_POSITIVES:
        yield (
            f"So few images set the threshold only roughly. For a rate of {rate:g}, "
            f"use {math.ceil(_FEW_FALSE_POSITIVES / rate):,} or more."
        )
