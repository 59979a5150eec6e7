"""Simulated fibres and calcified arteries, whose beads are the commonest false marks."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from cad.features.breast.tissue import Plane
from cad.features.specks.bands import as_plane, blur
from cad.simulation.calcium import log_uniform

Course = NDArray[np.float64]

_STEP_PX = 0.5
_LENGTH_MM = (12, 45)
_ARTERY_BEND = (0.03, 0.22)  # radians a millimetre
_FIBRE_BEND = (0.01, 0.1)
_ARTERY_RADIUS_MM = (0.25, 1.1)
_EDGE_PX = 5  # how far past its wall a strand can still be seen


def draw_course(
    centre: NDArray[np.float64], spacing_mm: float, random: np.random.Generator, *, artery: bool
) -> Course:
    """Return the (x, y) points of a wandering line through ``centre``."""
    step_mm = _STEP_PX * spacing_mm
    steps = int(random.uniform(*_LENGTH_MM) / step_mm)
    bend = random.uniform(*(_ARTERY_BEND if artery else _FIBRE_BEND))
    turning = bend * step_mm * _smooth_noise(random, (steps, 1), 2 / step_mm)[:, 0]
    heading = random.uniform(0, 2 * np.pi) + np.cumsum(turning)
    points = np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0) * _STEP_PX
    return np.asarray(points - points[steps // 2] + centre)


def add_strand(
    canvas: Plane, course: Course, spacing_mm: float, random: np.random.Generator, *, artery: bool
) -> None:
    """Add a grainy fibre, or an artery's patchy tram lines, in units of the tissue's noise."""
    radius_px = log_uniform(random, *_ARTERY_RADIUS_MM) / spacing_mm if artery else 0.0
    reach = int(radius_px) + _EDGE_PX
    corner = np.maximum(course.min(axis=0).astype(int) - reach, 0)
    x1, y1 = course.max(axis=0).astype(int) + reach
    window = canvas[corner[1] : y1, corner[0] : x1]
    near = np.zeros(window.shape, np.uint8)
    cv2.polylines(near, [np.rint(course - corner).astype(np.int32)], False, (1,), 2 * reach)
    rows, columns = np.nonzero(near)
    across, along = KDTree(course - corner).query(np.column_stack([columns, rows]))

    step_mm = _STEP_PX * spacing_mm
    swell = _smooth_noise(random, (len(course), 1), random.uniform(0.7, 3) / step_mm)[along, 0]
    grain = _smooth_noise(random, window.shape, random.uniform(0.7, 1.4))[rows, columns]
    if artery:
        walls = np.exp(-0.5 * ((across - radius_px) / random.uniform(0.5, 0.9)) ** 2)
        lumen = 1 / (1 + np.exp(2.5 * (across - radius_px)))
        section = random.uniform(0, 1) * walls + random.uniform(0.3, 1) * lumen
        height = log_uniform(random, 3, 16) * section / section.max()
        height *= np.maximum(1 + random.uniform(0.2, 0.7) * grain, 0)
        height *= np.clip(random.uniform(0.3, 1.5) + 0.6 * swell, 0.1, 1)
    else:
        height = log_uniform(random, 2.5, 8) * np.exp(
            -0.5 * (across / random.uniform(0.6, 1.3)) ** 2
        )
        height *= np.maximum(1 + 0.3 * grain, 0) * np.clip(0.7 + 0.3 * swell, 0, 1.3)
    to_end_mm = np.minimum(along, len(course) - 1 - along) * step_mm
    strand = np.zeros_like(window)
    strand[rows, columns] = height * np.minimum(to_end_mm / random.uniform(0.5, 4), 1)
    window += blur(strand, 0.45)


def _smooth_noise(random: np.random.Generator, shape: tuple[int, ...], sigma: float) -> Plane:
    white = random.standard_normal(shape, dtype=np.float32)
    noise = cv2.GaussianBlur(white, (0, 0), sigma)
    return as_plane(noise / noise.std())
