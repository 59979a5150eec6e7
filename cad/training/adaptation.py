"""How many of the votes new trees earn, beside those of the model that training starts from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cad.training.calibration import MEAN_RATES
from cad.training.comparison import compare
from cad.training.held_out import Fold, showing_false_positives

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
    best, gain = max(
        ((share, compare(scored[0], scored[share], MEAN_RATES)) for share in _SHARES),
        key=lambda pair: pair[1].after,
    )
    # However alike the patients are, less than one whole lesion is no evidence.
    is_clear = gain.after - gain.before > max(_STANDARD_ERRORS * gain.error, 1 / gain.lesions)
    return Adaptation(start, best * is_clear, *np.round(gain[:3], 4).tolist())
