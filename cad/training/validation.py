"""What held-out training patients decide: which trees vote, and the threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cad.training.adaptation import Adaptation, adapt
from cad.training.calibration import FALSE_POSITIVES_PER_IMAGE, threshold_for
from cad.training.fitting import MAJORITY, Fit
from cad.training.held_out import Fold, Scored, hold_out, showing_false_positives
from cad.training.measured_cases import MeasuredCase
from cad.training.presets import Preset
from cad.training.rates import Rates, count_errors, rates_by_iteration


@dataclass(frozen=True)
class Validation:
    """The fit to use, its threshold, the block errors at it, and in words where each came from.

    Training from a start also has an ``adaptation``, which compares the two. ``held_out``
    has every image as the fit without its patient scored it, if there were folds.
    """

    fitted: Fit
    threshold: float
    threshold_rule: str
    rates: list[Rates]
    rates_on: str
    adaptation: Adaptation | None
    held_out: list[Scored]


def validate(images: Sequence[MeasuredCase], preset: Preset, final: Fit, seed: int) -> Validation:
    """Fit everything again without each fold of patients, and score that fold."""
    folds, start = hold_out(images, preset, final, seed), preset.start and preset.start.model
    adaptation = adapt(folds, start.name) if start else None
    if adaptation:
        final = replace(final, new_share=adaptation.new_share)
    source = f"held out in {len(folds)} folds by patient"
    if not (has_folds := bool(folds)):
        folds = [Fold(final, images)]
        source = "the very ones trained on, as too few patients are marked to hold any out"
    scored = [fold.scored(final.new_share) for fold in folds]

    threshold, rule = MAJORITY, "a majority of the trees' votes; a tie is negative"
    every = [image for fold in scored for image in fold]
    counted = showing_false_positives(every)
    if preset.tutored and not counted:  # no other threshold would suit a new network
        counted = [image for image in every if not image.case.clusters] or every
    if counted and not preset.as_in_paper:
        threshold = threshold_for([image.false_scores for image in counted])
        case = counted[0].case
        kind = "normal" if case.is_normal else "marked" if case.clusters else "unmarked"
        on = f"{len(counted)} {kind} images, {source}"
        rule = f"{FALSE_POSITIVES_PER_IMAGE} false positives per image on {on}"
    elif start:
        threshold, rule = start.threshold, f"that of the model {start.name}"
    counts = [
        np.sum([count_errors(image.labels, image.scores >= threshold) for image in fold], axis=0)
        for fold in scored
    ]
    on = f"all labelled blocks of the training images, {source}"
    return Validation(
        final, threshold, rule, rates_by_iteration(counts), on, adaptation, every * has_folds
    )
