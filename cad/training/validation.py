"""Folds within the training patients, which set a model's threshold and report its errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cad.detection.matching import match
from cad.errors import DatasetError
from cad.training.fitting import MAJORITY, Fit, fit
from cad.training.folds import deal_folds, marked_patients
from cad.training.labels import Labels, label_blocks
from cad.training.measured_cases import MeasuredCase
from cad.training.presets import Preset
from cad.training.rates import Rates, count_errors, rates_by_iteration

FALSE_POSITIVES_PER_IMAGE = 0.5
_FOLDS = 3


@dataclass(frozen=True)
class Validation:
    """A threshold, the block errors at it, and in words where each came from."""

    threshold: float
    threshold_rule: str
    rates: list[Rates]
    rates_on: str


@dataclass(frozen=True, eq=False)
class _Scored:
    measured_case: MeasuredCase
    labels: Labels
    scores: NDArray[np.float64]  # iterations by blocks
    false_scores: list[float]


def validate(
    measured_cases: Sequence[MeasuredCase], preset: Preset, final: Fit, seed: int
) -> Validation:
    """Fit everything again without each fold of patients, and score that fold."""
    folds = _out_of_fold(measured_cases, _like(final, preset), seed)
    source = f"held out in {len(folds)} folds by patient"
    if not folds:
        folds = [[_score(measured_case, final) for measured_case in measured_cases]]
        source = "the very ones trained on, as too few patients are marked to hold any out"
    threshold, rule = MAJORITY, "a majority of the trees' votes; a tie is negative"
    scored = [each for fold in folds for each in fold if each.measured_case.case.complete]
    if scored and not preset.as_in_paper:
        normal = [each for each in scored if each.measured_case.case.is_normal]
        threshold = threshold_for([each.false_scores for each in normal or scored])
        kind = "normal" if normal else "marked"
        images = f"{len(normal or scored)} {kind} images, {source}"
        rule = f"{FALSE_POSITIVES_PER_IMAGE} false positives per image on {images}"
    counts = [
        np.sum([count_errors(each.labels, each.scores >= threshold) for each in fold], axis=0)
        for fold in folds
    ]
    on = f"all labelled blocks of the training images, {source}"
    return Validation(threshold, rule, rates_by_iteration(counts), on)


def threshold_for(false_scores: Sequence[Sequence[float]]) -> float:
    """Return the lowest threshold that allows each image its share of false positives."""
    ranked = sorted((score for image in false_scores for score in image), reverse=True)
    allowed = int(FALSE_POSITIVES_PER_IMAGE * len(false_scores))
    first_refused = ranked[allowed] if allowed < len(ranked) else 0
    return min(1.0, round(first_refused + 1e-4, 4))


def _like(final: Fit, preset: Preset) -> Preset:
    """Return the preset of the first learner alone, bound to refine only if the final fit did."""
    name = preset.learners[0]
    parameters = dict(preset.parameters.get(name, {}))
    if hasattr(final.first, "refine"):
        parameters["refine"] = "always" if final.first.iteration_ else "never"
    return replace(preset, learners=(name,), parameters={name: parameters})


def _out_of_fold(
    measured_cases: Sequence[MeasuredCase], preset: Preset, seed: int
) -> list[list[_Scored]]:
    cases = [measured_case.case for measured_case in measured_cases]
    count = min(_FOLDS, len(marked_patients(cases)))
    if count < 2:
        return []
    fold_of = deal_folds(cases, count, np.random.default_rng(seed))
    folds = []
    for fold in range(count):
        try:
            fitted = fit(
                [s for s in measured_cases if fold_of[s.case.patient] != fold], preset, seed
            )
        except DatasetError:  # this fold holds all the examples of one class
            return []
        folds.append([_score(s, fitted) for s in measured_cases if fold_of[s.case.patient] == fold])
    return folds


def _score(measured_case: MeasuredCase, fitted: Fit) -> _Scored:
    blocks = fitted.method.blocks(measured_case.measurement)
    scores = next(iter(fitted.staged_scores(blocks.measured_points.features).values()))
    clusters = blocks.group(scores[-1])
    hits = match(measured_case.case.clusters, clusters, blocks.frame.spacing_mm)
    false_scores = [cluster.score for index, cluster in enumerate(clusters) if index not in hits]
    return _Scored(measured_case, label_blocks(blocks, measured_case.case), scores, false_scores)
