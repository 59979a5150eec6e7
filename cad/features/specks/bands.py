"""Band-pass filters at the sizes of calcifications, and the noise in each.

Every speck feature is a contrast divided by noise. That, and sizes in pixels of the working
plane, is what carries a model between film and digital images.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.features.breast.tissue import Plane, Tissue

CELL_PX = 4  # noise and context vary slowly, so they are kept on a grid this much coarser
_BLURS_PX = (0.6, 1.1, 1.9, 3.6)  # their differences pass specks of about 1, 3 and 6 pixels
_RIM_CELLS = 2.5  # the step at the skin or the film's edge is no noise
_SIGMA_PER_MEAN_ABS = 1.25  # for a normal distribution
_QUIETEST = 0.3  # of the breast's median: saturated film has no noise to divide by
_LEAST_NOISE = 1e-5  # of the breast's range, for a picture with none at all
_GREY_LEVELS = 16


@dataclass(frozen=True, eq=False)
class Bands:
    """One breast, filtered. The first five are planes; the rest are on cells of ``CELL_PX``.

    Attributes:
        plane: The tissue's plane, padded to whole cells.
        blurs: Ever smoother copies of it.
        fine: The band of single pixels, where film dust is strongest.
        middle: The band of typical calcifications.
        coarse: The band of large ones.
        noise: The local noise of the fine, middle and coarse bands.
        fine_noise_at_level: The fine band's usual noise at each cell's grey level.
        noise_at_level: The same for the middle band. Unlike local noise, no cluster raises it.
        level: The grey level.
        depth: The distance to the breast's edge in cells, and 0 outside.
        weight: 1 where a cell says something about noise.
        spacing_mm: The side of a plane's pixels.
    """

    plane: Plane
    blurs: tuple[Plane, ...]
    fine: Plane
    middle: Plane
    coarse: Plane
    noise: tuple[Plane, Plane, Plane]
    fine_noise_at_level: Plane
    noise_at_level: Plane
    level: Plane
    depth: Plane
    weight: Plane
    spacing_mm: float

    def cells(self, length_mm: float) -> float:
        """Return a length in cells."""
        return length_mm / self.spacing_mm / CELL_PX

    def average(self, cells: Plane, sigma: float) -> Plane:
        """Return a local mean of a cell map that ignores the breast's rim."""
        return _weighted_blur(cells, self.weight, sigma)


def split_bands(tissue: Tissue) -> Bands:
    """Filter the tissue, and measure its noise."""
    height, width = tissue.plane.shape
    plane = np.pad(tissue.plane, ((0, -height % CELL_PX), (0, -width % CELL_PX)), mode="edge")
    breast = tissue.mask([length // CELL_PX for length in plane.shape]).astype(np.uint8)
    depth = as_plane(cv2.distanceTransform(np.pad(breast, 1), cv2.DIST_L2, 3)[1:-1, 1:-1])
    inner = depth > min(_RIM_CELLS, float(depth.max()) / 2)
    weight = as_plane(inner + 1e-4 * breast)  # far from any inner cell, the rim must do

    blurs = tuple(blur(plane, sigma) for sigma in _BLURS_PX)
    fine, middle, coarse = plane - blurs[1], blurs[0] - blurs[2], blurs[1] - blurs[3]
    level = to_cells(blurs[3])
    noise = (
        _local_noise(fine, weight, sigma=3),
        _local_noise(middle, weight, sigma=3),
        _local_noise(coarse, weight, sigma=4),
    )
    at_level = _noise_at_level(noise[:2], level, inner)
    return Bands(
        plane,
        blurs,
        fine,
        middle,
        coarse,
        noise,
        at_level[0],
        at_level[1],
        level,
        depth,
        weight,
        tissue.spacing_mm,
    )


def as_plane(array: NDArray[np.generic]) -> Plane:
    """Return 32-bit floats, without a copy where they already are."""
    return np.asarray(array, dtype=np.float32)


def blur(plane: Plane, sigma: float) -> Plane:
    """Return a Gaussian blur."""
    return as_plane(cv2.GaussianBlur(plane, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE))


def to_cells(plane: Plane) -> Plane:
    """Average a padded plane into cells."""
    size = (plane.shape[1] // CELL_PX, plane.shape[0] // CELL_PX)
    return as_plane(cv2.resize(plane, size, interpolation=cv2.INTER_AREA))


def to_pixels(cells: Plane) -> Plane:
    """Interpolate a cell map to the padded plane."""
    return as_plane(cv2.resize(cells, None, fx=CELL_PX, fy=CELL_PX))


def _weighted_blur(cells: Plane, weight: Plane, sigma: float) -> Plane:
    return as_plane(blur(cells * weight, sigma) / (blur(weight, sigma) + 1e-9))


def _local_noise(band: Plane, weight: Plane, sigma: float) -> Plane:
    """Return the band's standard deviation nearby, with specks clipped so that they add little."""
    swing = to_cells(np.abs(band))
    clipped = np.minimum(swing, 2 * _weighted_blur(swing, weight, 2 * sigma))
    floor = max(_QUIETEST * float(np.median(clipped[weight >= 1])), _LEAST_NOISE)
    return as_plane(_SIGMA_PER_MEAN_ABS * np.maximum(_weighted_blur(clipped, weight, sigma), floor))


def _noise_at_level(
    noises: tuple[Plane, ...], level: Plane, inner: NDArray[np.bool_]
) -> list[Plane]:
    """Equalise noise: return, for each cell, the median noise of the cells as bright as it is."""
    cells = np.flatnonzero(inner)[::3]
    ranked = cells[np.argsort(level.take(cells), kind="stable")]
    groups = np.array_split(ranked, min(_GREY_LEVELS, len(ranked)))
    levels = [level.take(group).mean() for group in groups]
    return [
        as_plane(np.interp(level, levels, [np.median(noise.take(group)) for group in groups]))
        for noise in noises
    ]
