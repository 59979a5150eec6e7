"""A small canvas on which calcium and its mimics are drawn, in millimetres."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.features.maps.contrast import SPACING_MM, Plane, blur, shrink

Points = NDArray[np.float64]

_FINER = 2  # shapes are drawn on finer pixels, since the smallest are only two pixels wide
_FINE_MM = SPACING_MM / _FINER
_SHIFT = 3  # OpenCV's bits of sub-pixel position


@dataclass(frozen=True, eq=False)
class Deposit:
    """Something to add to a window of tissue.

    Attributes:
        layer: Its brightness, in units of the tissue's noise.
        points_px: The (x, y) of each calcification in it.
    """

    layer: Plane
    points_px: Points


class Sketch:
    """A square canvas whose origin is its centre."""

    def __init__(self, side_px: int, random: np.random.Generator) -> None:
        self.random = random
        self.side_mm = side_px * SPACING_MM
        self.canvas = np.zeros((side_px * _FINER,) * 2, np.float32)
        self._points: list[Points] = []

    def oval(self, centre: Points, width_mm: float, stretch: float, peak: float) -> None:
        """Draw an oval body, which is thickest in the middle."""
        angle = self.random.uniform(0, 180)
        for size, level in ((1.0, 0.6), (0.7, 1.0)):
            axes = np.array([stretch**0.5, stretch**-0.5]) * size * width_mm / 2 / _FINE_MM
            box = (self._fine(centre).tolist(), (2 * axes).tolist(), angle)
            cv2.ellipse(self.canvas, box, (level * peak,), cv2.FILLED)

    def line(self, course: Points, width_mm: float, peak: float) -> None:
        """Draw a stroke through some points."""
        corners = np.rint(self._fine(course) * 2**_SHIFT).astype(np.int32)
        width = max(1, round(width_mm / _FINE_MM))
        cv2.polylines(self.canvas, [corners], False, (peak,), width, cv2.LINE_8, _SHIFT)

    def count(self, centre: Points) -> None:
        """Note that a calcification lies here."""
        self._points.append(centre)

    def roughen(self, amount: float, grain_mm: float) -> None:
        """Make the thickness of all that has been drawn uneven."""
        cells = max(2, round(self.side_mm / grain_mm))
        noise = self.random.standard_normal((cells, cells), dtype=np.float32)
        smooth = cv2.resize(noise, self.canvas.shape, interpolation=cv2.INTER_CUBIC)
        self.canvas *= np.maximum(1 + amount * smooth, 0)

    def wander(self, through: Points, length_mm: float, bend: float) -> Points:
        """Return a winding line whose middle is at a point. ``bend`` is in radians a millimetre."""
        steps = max(3, min(40, round(length_mm / 0.2)))
        step_mm = length_mm / steps
        turning = np.convolve(self.random.normal(size=steps + 3), np.full(4, 0.5), "valid")
        heading = self.random.uniform(0, 2 * np.pi) + np.cumsum(turning * bend * step_mm)
        course = np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0) * step_mm
        return np.asarray(course - course[steps // 2] + through)

    def anywhere(self, share: float = 1.0) -> Points:
        """Return a point in the central share of the canvas."""
        return self.random.uniform(-0.5, 0.5, 2) * share * self.side_mm

    def finish(self, blur_mm: float) -> Deposit:
        """Return the drawing as a detector with this much blur would record it."""
        layer = blur(shrink(self.canvas, _FINER), blur_mm / SPACING_MM)
        points = (np.reshape(self._points, (-1, 2)) + self.side_mm / 2) / SPACING_MM - 0.5
        return Deposit(layer, points)

    def _fine(self, points_mm: Points) -> Points:
        return (points_mm + self.side_mm / 2) / _FINE_MM - 0.5


def log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    """Draw a number whose logarithm is uniform."""
    return float(np.exp(random.uniform(np.log(low), np.log(high))))
