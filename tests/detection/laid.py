"""Blocks laid by hand, on an image of 1000 by 1000 pixels of 0.1 mm."""

import numpy as np

from cad.detection.methods.grid import GridBlocks
from cad.detection.methods.specks import SpeckBlocks
from cad.features.measurement import Frame
from cad.features.points import MeasuredPoints

FRAME = Frame("a.png", 1000, 1000, 0.1, "given", ())
STRONG = 9


def measured_points(points):
    points = np.array(points, float).reshape(-1, 2)
    return MeasuredPoints(points, np.float32(points * FRAME.spacing_mm), np.zeros((len(points), 5)))


def grid(cells):
    """Blocks of 100 pixels, each given as its (column, row)."""
    return GridBlocks(FRAME, measured_points(np.multiply(cells, 100) + 49.5), 100)


def on_specks(points, strength=STRONG):
    """Blocks of 120 pixels, each centred on a speck."""
    count = len(points)
    return SpeckBlocks(
        FRAME, measured_points(points), 120, np.arange(count), np.full(count, strength, np.float32)
    )
