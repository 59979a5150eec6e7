"""Undoing the shoulder of a sigmoid display window, which flattens calcium against white.

Dividing by the local noise undoes a tone curve's slope, but not its bend above the tissue.
"""

import numpy as np

from cad.features.maps.contrast import Plane

_STEPS = (200, 256)  # the range of an 8-bit picture whose window runs from black to white
# As shares of that range. A sigmoid is a third as steep at the second as at the first.
_MIDDLE, _SHOULDER = (0.39, 0.61), (0.88, 0.97)
_FLATTENED = 0.6  # the grain in the shoulder, as a share of that in the middle
_LEAST_CM2 = 2.0  # of tissue at each of those levels, to compare its grain
_EVERY_ROW = 8


def without_shoulder(plane: Plane, spacing_mm: float) -> Plane:
    """Return a plane of grey steps as it is, or with its upper half straightened."""
    white = float(plane.max())
    if not (
        _STEPS[0] < white < _STEPS[1] and _is_flattened(plane[::_EVERY_ROW], white, spacing_mm)
    ):
        return plane
    span = np.float32(white + 2)  # leaves white itself finite
    upper = np.maximum(plane, span / 2)
    return np.asarray(np.minimum(plane, span / 2) + span / 4 * np.log(upper / (span - upper)))


def _is_flattened(rows: Plane, white: float, spacing_mm: float) -> bool:
    levels, grain = (rows[:, 1:] + rows[:, :-1]) / (2 * white), np.abs(np.diff(rows))
    middle, shoulder = (
        grain[(low < levels) & (levels < high)] for low, high in (_MIDDLE, _SHOULDER)
    )
    least = _LEAST_CM2 * 100 / spacing_mm**2 / _EVERY_ROW
    return min(len(middle), len(shoulder)) > least and bool(
        shoulder.mean() < _FLATTENED * middle.mean()
    )
