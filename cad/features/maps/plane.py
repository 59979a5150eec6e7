"""The search area at the network's spacing, and its contrast."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.core.mammogram import Mammogram
from cad.features.breast import Breast
from cad.features.breast.outline import morph
from cad.features.breast.tissue import Tissue
from cad.features.maps.contrast import (
    BLANK_STEPS,
    CELL_PX,
    SPACING_MM,
    Noise,
    Plane,
    grey_step,
    local_contrast,
    local_noise,
    resample,
)
from cad.features.maps.shoulder import without_shoulder

_SKIN_CELLS = 2  # from the nearest cell that is all air, which makes 1 to 2 mm of the breast


def cut_plane(image: Mammogram, area: Breast) -> Tissue:
    """Return the box around the search area, posed and resampled, in steps of its grey scale."""
    x0, y0, x1, y1 = area.posed_bounds()
    pixels = np.ascontiguousarray(area.pose.apply(image.pixels)[y0:y1, x0:x1])
    plane = np.subtract(pixels, pixels.min(), dtype=np.float32)
    plane /= np.float32(grey_step(pixels))
    plane = without_shoulder(plane, image.spacing_mm)
    width, height = (round(n * image.spacing_mm / SPACING_MM) for n in (x1 - x0, y1 - y0))
    step = (x1 - x0) / width, (y1 - y0) / height
    return Tissue(resample(plane, (width, height)), SPACING_MM, area, (x0, y0), step)


def padded_contrast(plane: Plane, noise: Noise = local_noise) -> Plane:
    """Return a plane's contrast, with zeros after it up to a whole number of cells."""
    height, width = plane.shape
    padded = np.pad(plane, [(0, -n % CELL_PX) for n in plane.shape], "reflect")
    contrast = local_contrast(padded, noise)
    contrast[height:] = contrast[:, width:] = 0
    return contrast


def searched_cells(tissue: Tissue) -> NDArray[np.bool_]:
    """Tell which cells of the cluster map lie in the search area."""
    y, x = (
        np.minimum(np.arange(0, n, CELL_PX) + (CELL_PX - 1) / 2, n - 1) for n in tissue.plane.shape
    )
    return tissue.contains(x[None, :], y[:, None])


def skin_cells(tissue: Tissue) -> NDArray[np.bool_]:
    """Tell which cells lie beside the blank air of a digital image. On film the skin is dark."""
    rows, columns = (np.arange(0, n + -n % CELL_PX, 2) for n in tissue.plane.shape)
    half = tissue.plane.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")
    cells = half.reshape(2 * len(half) // CELL_PX, CELL_PX // 2, -1, CELL_PX // 2)
    is_blank = cells.max(axis=1).max(axis=2) - cells.min(axis=1).min(axis=2) < BLANK_STEPS
    in_breast = searched_cells(replace(tissue, breast=tissue.breast.without_margin()))
    return morph(is_blank & ~in_breast, cv2.MORPH_DILATE, 2 * _SKIN_CELLS + 1)
