"""The network's input: each pixel's height above its surroundings, in units of the local noise.

Unless tissue is clipped, nothing here looks farther than about a centimetre. So a crop gives what
the whole image gives, and a scanner's gain, offset and most of its tone curve cancel out.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.float32]
Noise = Callable[[Plane], Plane]  # from a plane that has been halved to the noise at each place

SPACING_MM = 0.07
CELL_PX = 16  # the side of a cell of the cluster map; a plane's sides are multiples of it

_BACKGROUND_SIGMA_MM = 1.1
_BAND_SIGMA_MM = 0.21
_NOISE_SIGMA_MM = 1.7
_NOISE_CELL_PX = 8
_LOUDEST = 1.5  # times the neighbourhood's noise: more than this is calcium or an edge
# In steps of the grey scale. Below the first, the picture is clipped or blank and says nothing
# of the noise; the second keeps a single step in smooth tissue from looking like calcium.
_FLAT = 0.02
_LEAST_NOISE = 0.12
BLANK_STEPS = 1.5  # grey steps within which pixels are alike, as lossy compression leaves black
_CLIPPED_SHARE = 0.2  # with this share of black pixels around it, a place's own noise says nothing
_PILED_UP = (0.001, 0.01)  # a grey that spans these quantiles is black, whatever strays are darker
_KNEE = 4.0  # contrasts beyond this grow as their square root


def resample(pixels: Plane, size: tuple[int, int]) -> Plane:
    """Return the picture at a new (width, height): averaged down, or interpolated up."""
    if size == pixels.shape[::-1]:
        return pixels
    how = cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, size, interpolation=how), np.float32)


def blur(plane: Plane, sigma_px: float) -> Plane:
    """Return a Gaussian blur, cut off at three sigmas."""
    side = 2 * int(np.ceil(3 * sigma_px)) + 1
    return np.asarray(cv2.GaussianBlur(plane, (side, side), sigma_px), np.float32)


def shrink(plane: Plane, factor: int) -> Plane:
    """Return the mean of each square of ``factor`` pixels, a power of two."""
    while factor > 1:  # OpenCV halves much faster than it divides by anything else
        plane, factor = resample(plane, (plane.shape[1] // 2, plane.shape[0] // 2)), factor // 2
    return plane


def enlarge(plane: Plane, factor: int) -> Plane:
    """Undo ``shrink`` by linear interpolation."""
    return np.asarray(cv2.resize(plane, None, fx=factor, fy=factor), np.float32)


def band(half: Plane) -> Plane:
    """Return the detail of the size of a fine calcification, in a plane that has been halved."""
    return half - blur(half, _BAND_SIGMA_MM / (2 * SPACING_MM))


def local_noise(half: Plane) -> Plane:
    """Return the usual swing of the band around each place, at the size of the halved plane."""
    factor = _NOISE_CELL_PX // 2
    sigma = _NOISE_SIGMA_MM / (_NOISE_CELL_PX * SPACING_MM)
    swing = shrink(np.abs(band(half)), factor)
    weight = np.where(swing > _FLAT, np.float32(1), np.float32(1e-3))

    def mean(cells: Plane, sigma: float) -> Plane:
        return blur(cells * weight, sigma) / blur(weight, sigma)

    # A mean of logarithms hardly moves for one dense calcification.
    typical = np.exp(mean(np.log(np.maximum(swing, _FLAT)), 2 * sigma))
    noise = mean(np.minimum(swing, _LOUDEST * typical), sigma)
    return enlarge(np.maximum(noise, _LEAST_NOISE), factor)


def unclipped_noise(half: Plane) -> Plane:
    """Return the local noise, raised to the usual one where tissue is partly clipped to black.

    Clipping removes the dark half of the grain. Against so little noise, the peaks that are left
    would stand out like calcium.
    """
    noise, cell = local_noise(half), CELL_PX // 2
    low, high = np.quantile(half[::4, ::4], _PILED_UP)
    is_black = half < (low if high - low < _FLAT else 0) + BLANK_STEPS
    clipped = blur(shrink(is_black.astype(np.float32), cell), 1) / _CLIPPED_SHARE
    intact = noise[::cell, ::cell][clipped < 0.1]
    if not intact.size:
        return noise
    return np.maximum(noise, enlarge(np.median(intact) * clipped.clip(max=1), cell))


def local_contrast(plane: Plane, noise: Noise = local_noise) -> Plane:
    """Return the contrast of a plane whose unit is one step of its grey scale."""
    half = shrink(plane, 2)
    background = blur(shrink(half, 2), _BACKGROUND_SIGMA_MM / (4 * SPACING_MM))
    contrast = enlarge(background, 4)
    np.subtract(plane, contrast, out=contrast)
    contrast /= enlarge(noise(half), 2)
    return contrast


def compress(contrast: Plane) -> Plane:
    """Return contrasts of about unit size, with the dense calcifications reined in."""
    divisor = np.abs(contrast)
    divisor += _KNEE
    divisor *= _KNEE
    np.sqrt(divisor, out=divisor)
    return np.divide(contrast, divisor, out=divisor)


def grey_step(pixels: NDArray[np.integer]) -> float:
    """Return the usual gap between an image's grey levels: 257 if 8 bits were stretched to 16."""
    stride = max(1, round(np.sqrt(pixels.size) / 300))
    gaps = np.diff(np.flatnonzero(np.bincount(pixels[::stride, ::stride].ravel())))
    return float(np.percentile(gaps, 25)) if len(gaps) else 1.0
