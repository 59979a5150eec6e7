"""How many of the votes new trees earn, beside those of the model that training starts from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cad.training.calibration import MEAN_RATES, threshold_for
from cad.training.held_out import Fold, Scored, showing_false_positives

_SHARES = (0.25, 0.5, 0.75)
_STANDARD_ERRORS = 2.0  # about one-sided 5%, allowing for the choice among three shares


@dataclass(frozen=True)
class Adaptation:
    """The best mix of old and new trees against the start, on held-out patients.

    Attributes:
        start: The name of the model that training started from.
        new_share: The new trees' share of the votes: 0 unless the mix clearly beats the start.
        start_sensitivity: The start's mean sensitivity, or None if it could not be measured.
        mixed_sensitivity: The best mix's.
        standard_error: Of their difference, over patients.
    """

    start: str
    new_share: float = 0.0
    start_sensitivity: float | None = None
    mixed_sensitivity: float | None = None
    standard_error: float | None = None


def adapt(folds: Sequence[Fold], start: str) -> Adaptation:
    """Choose the new trees' share."""
    scored = {
        share: [image for fold in folds for image in fold.scored(share)] for share in (0, *_SHARES)
    }
    if not showing_false_positives(scored[0]):
        return Adaptation(start)
    lesions = _by_patient(scored[0], np.full(1, -np.inf))
    found = {share: _by_patient(images, _thresholds(images)) for share, images in scored.items()}
    best = max(_SHARES, key=lambda share: found[share].sum())
    before, after = (found[share].sum() / lesions.sum() for share in (0, best))
    residuals = found[best] - found[0] - (after - before) * lesions
    error = residuals.std(ddof=1) * np.sqrt(len(lesions)) / lesions.sum()
    # However alike the patients are, less than one whole lesion is no evidence.
    is_clear = after - before > max(_STANDARD_ERRORS * error, 1 / lesions.sum())
    return Adaptation(start, best * bool(is_clear), *np.round([before, after, error], 4).tolist())


def _thresholds(images: Sequence[Scored]) -> NDArray[np.float64]:
    false_scores = [image.false_scores for image in showing_false_positives(images)]
    return np.array([threshold_for(false_scores, rate) for rate in MEAN_RATES])


def _by_patient(images: Sequence[Scored], thresholds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return how many lesions of each marked patient are found, as a mean over thresholds."""
    found: dict[str, float] = defaultdict(float)
    for image in images:
        for score in image.lesion_scores:
            found[image.case.patient] += float(np.mean(score >= thresholds))
    return np.array(list(found.values()))
