"""Shadows of known shapes on a noisy background."""

import numpy as np

from cad.core.geometry import Mask
from cad.core.mammogram import Mammogram
from cad.features.morphometry.measures import measure_calcification
from cad.features.morphometry.segmentation import Segment, segment

SPACING_MM = 0.07
Y, X = np.mgrid[:200, :240]


def sphere(x, y, diameter_mm, peak=400):
    share = np.hypot(X - x, Y - y) * SPACING_MM / (diameter_mm / 2)
    return peak * np.sqrt(np.clip(1 - share**2, 0, 1))


def picture(calcium):
    noise = np.random.default_rng(0).normal(0, 12, X.shape)
    return Mammogram((2000 + 0.5 * X + noise + calcium).astype(np.uint16), SPACING_MM)


def measured(image, seeds, area_mm2=0.08):
    """Return the calcifications that grow from these (x, y), in the seeds' order."""
    segments = segment(image, np.array(seeds, float), np.full(len(seeds), area_mm2))
    in_order = sorted(segments, key=lambda each: each.seed)
    return [measure_calcification(each, image.spacing_mm) for each in in_order]


def of_pixels(inside, x0=0, y0=0, spacing_mm=0.1):
    mask = Mask(x0, y0, np.array(inside, bool))
    return measure_calcification(Segment(0, mask, 5.0, heights=None), spacing_mm)
