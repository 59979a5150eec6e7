"""Two detectors' mean sensitivity on the same held-out images."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cad.training.calibration import threshold_for
from cad.training.held_out import Scored, showing_false_positives


class Comparison(NamedTuple):
    """The sensitivities, the standard error over patients of their difference, and the lesions."""

    before: float
    after: float
    error: float
    lesions: int


def compare(
    before: Sequence[Scored], after: Sequence[Scored], rates: Sequence[float]
) -> Comparison:
    """Take each mean over these ``rates`` of false positives per image."""
    lesions = _by_patient(before, np.full(1, -np.inf))
    old, new = (_by_patient(each, _thresholds(each, rates)) for each in (before, after))
    first, second = (float(each.sum() / lesions.sum()) for each in (old, new))
    residuals = new - old - (second - first) * lesions
    error = residuals.std(ddof=1) * np.sqrt(len(lesions)) / lesions.sum()
    return Comparison(first, second, float(error), round(lesions.sum()))


def _thresholds(images: Sequence[Scored], rates: Sequence[float]) -> NDArray[np.float64]:
    """With no fully annotated image, whatever finds no annotation is presumed to be false."""
    false_scores = [image.false_scores for image in showing_false_positives(images) or images]
    return np.array([threshold_for(false_scores, rate) for rate in rates])


def _by_patient(images: Sequence[Scored], thresholds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return how many lesions of each marked patient are found, as a mean over thresholds."""
    found: dict[str, float] = defaultdict(float)
    for image in images:
        for score in image.lesion_scores:
            found[image.case.patient] += float(np.mean(score >= thresholds))
    return np.array([found[patient] for patient in sorted(found)])
