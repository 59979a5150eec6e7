"""Folds within the training patients, on which every choice of training is made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cad.core.marks import Case
from cad.detection.matching import match
from cad.detection.pipeline import Search
from cad.errors import DatasetError
from cad.training.fitting import Fit, fit
from cad.training.folds import deal_folds, marked_patients
from cad.training.labels import Labels, label_blocks
from cad.training.measured_cases import MeasuredCase
from cad.training.presets import Preset

_FOLDS = 3


@dataclass(frozen=True, eq=False)
class Scored:
    """An image as a fit scored it.

    Attributes:
        case: What is known about it.
        labels: Of its blocks.
        scores: Iterations by blocks.
        lesion_scores: For each annotation, that of the detection which finds it, or -1.
        false_scores: Those of the other detections.
    """

    case: Case
    labels: Labels
    scores: NDArray[np.float64]
    lesion_scores: list[float]
    false_scores: list[float]


@dataclass(frozen=True, eq=False)
class Fold:
    """Some images, and the fit that is to score them."""

    fitted: Fit
    images: Sequence[MeasuredCase]

    def scored(self, new_share: float = 1.0) -> list[Scored]:
        """Score the images, giving the new trees this share of the votes beside a start's."""
        fitted = replace(self.fitted, new_share=new_share)
        return [_score(image, fitted) for image in self.images]


def training_folds(images: Sequence[MeasuredCase], seed: int) -> dict[str, int]:
    """Return each patient's fold, or nothing if too few are marked to hold any out."""
    cases = [image.case for image in images]
    count = min(_FOLDS, len(marked_patients(cases)))
    return deal_folds(cases, count, np.random.default_rng(seed)) if count > 1 else {}


def hold_out(images: Sequence[MeasuredCase], preset: Preset, final: Fit, seed: int) -> list[Fold]:
    """Fit again without each fold of patients. With too few marked ones, there are no folds."""
    fold_of, preset = training_folds(images, seed), _like(final, preset)
    folds = []
    for fold in sorted(set(fold_of.values())):
        held = [image for image in images if fold_of[image.case.patient] == fold]
        others = [image for image in images if fold_of[image.case.patient] != fold]
        try:
            folds.append(Fold(fit(others, preset, seed), held))
        except DatasetError:  # this fold holds all the examples of one class
            return []
    return folds


def showing_false_positives(images: Sequence[Scored]) -> list[Scored]:
    """Return the normal images, or if there are none the fully annotated ones."""
    complete = [image for image in images if image.case.complete]
    return [image for image in complete if image.case.is_normal] or complete


def _like(final: Fit, preset: Preset) -> Preset:
    """Return the preset of the first learner alone, bound to refine only if the final fit did."""
    name = preset.learners[0]
    parameters = dict(preset.parameters.get(name, {}))
    if getattr(final.first, "refine", None) == "validated":
        refined = any(verdict.supported for verdict in final.first.validation_)
        parameters["refine"] = "always" if refined else "never"
    return replace(preset, learners=(name,), parameters={name: parameters})


def _score(image: MeasuredCase, fitted: Fit) -> Scored:
    search = Search.of(image.measurement, fitted)
    blocks, clusters = search.blocks, search.candidates()
    hits = match(image.case.clusters, clusters, blocks.frame.spacing_mm)
    return Scored(
        image.case,
        label_blocks(blocks, image.case),
        search.staged,
        [-1.0 if index is None else clusters[index].score for index in hits],
        [cluster.score for index, cluster in enumerate(clusters) if index not in hits],
    )
