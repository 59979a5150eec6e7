"""What a candidate itself looks like: calcium is a compact peak that falls away on every side."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from cad.features.grid import five
from cad.features.specks.candidates import Candidates, Column

_REACH_PX = 7
_SIDE_PX = 2 * _REACH_PX + 1
_RADIUS_PX = np.hypot(*np.mgrid[-_REACH_PX : _REACH_PX + 1, -_REACH_PX : _REACH_PX + 1]).ravel()
_RINGS_PX = ((1.9, 2.9), (3.5, 4.6), (5.5, 7.1))
_LINES = ((3, 8, 2), (6, 12, 4))  # half a length in pixels, angles, and the pixels of an arm's tip
_CORE_PX = 3  # the reach of the pixels that are passed on as they are
_CORE = np.hypot(*np.mgrid[-_CORE_PX : _CORE_PX + 1, -_CORE_PX : _CORE_PX + 1]) < _CORE_PX + 0.5
_TINY = 1e-9

SHAPE_FEATURES = (
    *(f"{band}_contrast" for band in ("fine", "middle", "coarse")),
    *(f"{band}_contrast_at_level" for band in ("fine", "middle")),
    *(f"middle_contrast_in_{place}" for place in ("region", "breast")),
    "coarse_height",
    "sharpness",
    "breadth",
    *(f"{name}_{blur}" for blur in range(3) for name in ("curvature", "roundness")),
    "slope",
    *(
        f"{name}_{half}"
        for half, _, _ in _LINES
        for name in ("above_line", "share_above_line", "above_both_arms", "above_one_arm")
    ),
    *(
        f"ring_{ring}_{name}"
        for ring in range(len(_RINGS_PX))
        for name in ("clearance", "spread", "contrast", "dip")
    ),
    *(f"core_{name}" for name in five.NAMES),
    *(f"core_pixel_{pixel}" for pixel in range(_CORE.sum())),
)


def shape_features(specks: Candidates) -> Iterator[Column]:
    """Yield the columns of ``SHAPE_FEATURES``."""
    yield from _contrasts(specks)
    yield from _curvatures(specks)
    around = specks.patches(specks.bands.blurs[0], _REACH_PX).reshape(-1, _SIDE_PX**2)
    around = np.ascontiguousarray(around.T)  # pixels by specks: reductions then run along memory
    yield from _heights_above_lines(around, specks.pixel(specks.bands.middle) / specks.noise)
    yield from _heights_above_rings(around)
    yield from _core(specks.patches(specks.bands.plane, _CORE_PX))


def _contrasts(specks: Candidates) -> Iterator[Column]:
    bands = specks.bands
    fine, middle, coarse = (specks.pixel(b) for b in (bands.fine, bands.middle, bands.coarse))
    for peak, noise in zip((fine, middle, coarse), bands.noise, strict=True):
        yield peak / specks.cell(noise)
    yield fine / specks.cell(bands.fine_noise_at_level)
    yield middle / specks.cell(bands.noise_at_level)
    yield middle / specks.cell(bands.average(bands.noise[1], sigma=10))
    yield middle / np.median(bands.noise[1][bands.weight >= 1])
    yield coarse / specks.noise
    yield fine / middle  # dust lies on the film, and so is sharper than anything in the breast
    yield coarse / middle


def _curvatures(specks: Candidates) -> Iterator[Column]:
    """Yield the Hessian's weaker eigenvalue, which is near 0 along a fibre, and its share."""
    for plane, step in zip(specks.bands.blurs, (1, 1, 2), strict=False):
        near = {
            (dx, dy): specks.pixel(plane, dx * step, dy * step)
            for dx in (-1, 0, 1)
            for dy in (-1, 0, 1)
        }
        across = 2 * near[0, 0] - near[1, 0] - near[-1, 0]
        down = 2 * near[0, 0] - near[0, 1] - near[0, -1]
        skew = (near[1, 1] + near[-1, -1] - near[1, -1] - near[-1, 1]) / 4
        mean, spread = (across + down) / 2, np.hypot((across - down) / 2, skew)
        yield (mean - spread) / specks.noise
        yield (mean - spread) / (np.abs(mean) + spread + _TINY)
    yield np.hypot(near[1, 0] - near[-1, 0], near[0, 1] - near[0, -1]) / specks.noise  # the slope


def _heights_above_lines(around: NDArray[np.float32], contrast: Column) -> Iterator[Column]:
    """Yield the height above the brightest line through the peak, which a fibre or edge lacks."""
    peak = around[len(around) // 2]
    for half, angles, tip in _LINES:
        lines = around[_line_pixels(half, angles)]  # angles by steps by specks
        opened = np.max([lines[:, i : i + half + 2].min(axis=1) for i in range(half)], axis=(0, 1))
        one_arm, other_arm = lines[:, :tip].mean(axis=1), lines[:, -tip:].mean(axis=1)
        yield peak - opened
        yield (peak - opened) / contrast
        yield peak - (one_arm + other_arm).max(axis=0) / 2
        yield peak - np.maximum(one_arm, other_arm).max(axis=0)


def _line_pixels(half: int, angles: int) -> NDArray[np.intp]:
    angle = np.arange(angles)[:, None] * np.pi / angles
    # Slanted steps are stretched, or two of them would often land on one pixel.
    steps = np.arange(-half, half + 1) / np.maximum(abs(np.sin(angle)), abs(np.cos(angle))) ** 0.5
    rows, columns = (np.rint(steps * f(angle)).astype(np.intp) for f in (np.sin, np.cos))
    return np.asarray((rows + _REACH_PX) * _SIDE_PX + columns + _REACH_PX)


def _heights_above_rings(around: NDArray[np.float32]) -> Iterator[Column]:
    peak = around[len(around) // 2]
    for inner, outer in _RINGS_PX:
        ring = around[(inner < _RADIUS_PX) & (outer > _RADIUS_PX)]
        mean, spread = ring.mean(axis=0), ring.std(axis=0)
        yield peak - ring.max(axis=0)
        yield spread
        yield (peak - mean) / (spread + 0.3)  # a perfectly flat ring must not make it infinite
        yield ring.min(axis=0) - mean


def _core(patches: NDArray[np.float32]) -> Iterator[Column]:
    """Yield the paper's five features of the core, then its pixels, turned bright side first."""
    yield from five.five_features(patches).T.astype(np.float32)
    c = _CORE_PX

    def where(turn: NDArray[np.bool_], turned: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.where(turn[:, None, None], turned, patches)

    patches = where(patches[:, c, c + 1] < patches[:, c, c - 1], patches[:, :, ::-1])
    patches = where(patches[:, c + 1, c] < patches[:, c - 1, c], patches[:, ::-1])
    patches = where(patches[:, c, c + 1] < patches[:, c + 1, c], patches.swapaxes(1, 2))
    yield from patches[:, _CORE].T / 2
