"""From a seed in each calcification to its pixels in the stored grid."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.core.geometry import Mask, Point
from cad.core.mammogram import Mammogram
from cad.features.maps.contrast import Plane, blur, grey_step

_SMOOTHING_MM = 0.05  # quietens film grain, and hardly widens the smallest calcification
# The edge, as a share of the peak. A sphere's shadow is still half as bright at 87% of its
# radius, so the usual half maximum would make every grain too small.
_EDGE = 0.3
_HIGHEST_EDGE = 0.85  # what cannot be parted from its neighbour even here is one with it
_EDGE_STEP = 0.1
_RIM_EDGES = (0.2, 0.12)  # at which the faint side of an eggshell may close
_ARC_SOLIDITY, _DISC_SOLIDITY = 0.75, 0.88
_ABOVE_NOISE = 2.0  # below this many deviations, an outline would wander into the tissue
_BRIGHTER = 1.3  # times a seed's peak: an outline that takes this in has run into something else
_SURROUND_MM = 0.7
_FARTHEST_MM = 10.0  # a window grows no further from its seed
_FULLEST = 0.15  # of a window: any more calcium would raise its level of tissue
_SEED_ERROR_MM = 0.1
_ROUNDING_NOISE = 12**-0.5  # in steps of the grey scale
_LEAST_VOUCHED = 0.8  # the share of an outline that must lie on what the network takes for calcium
_PLAIN = 3.0  # by so many deviations a summit must stand out, since it has no seed of its own
_FINE_MM = 0.7  # levelling leaves only what is narrower than this

# Each is an (x, y) of the stored grid, with the index of the seed beside which it lies.
Summits = Iterable[tuple[Point, int]]
# Tells which (x, y) of the stored grid lie on calcium, or right beside it.
Voucher = Callable[[NDArray[np.intp], NDArray[np.intp]], NDArray[np.bool_]]


@dataclass(frozen=True, eq=False)
class Segment:
    """One calcification's pixels.

    Attributes:
        seed: The index of the seed from which it grew.
        mask: Its pixels, which join by their sides and enclose no hole.
        contrast: Its peak above the surrounding tissue, in deviations of that tissue.
        heights: Each pixel of its mask's box, likewise.
    """

    seed: int
    mask: Mask
    contrast: float
    heights: Plane = field(repr=False)


def segment(
    image: Mammogram,
    points: NDArray[np.float64],
    areas_mm2: NDArray[np.float64],
    voucher: Voucher | None = None,
    summits: Summits | None = None,
) -> Iterator[Segment]:
    """Yield calcifications that share no pixel, the brightest first. Seeds in one give one.

    Args:
        image: The mammogram.
        points: The (x, y) of each seed, in the stored grid.
        areas_mm2: A rough area for each.
        voucher: Keeps outlines from running on along a fibre, a fold or the skin.
        summits: Where to look again, once the seeds have grown. What is found there comes last.
    """
    least_noise = _ROUNDING_NOISE * grey_step(image.pixels)
    windows = [
        _Window(image, x, y, math.sqrt(area_mm2 / math.pi), least_noise)
        for (x, y), area_mm2 in zip(points.tolist(), areas_mm2.tolist(), strict=True)
    ]
    taken = np.zeros(image.pixels.shape, bool)
    for seed in sorted(range(len(windows)), key=lambda index: -windows[index].peak):
        if (inside := _grow(windows[seed], taken, voucher)) is not None:
            yield windows[seed].take(inside, taken, seed)
    for (x, y), seed in summits or ():
        # Levelling comes second, since it would cut up a coarse calcification.
        for kind, reach_mm in (_Window, windows[seed].reach_mm), (_LevelledWindow, None):
            if not taken[round(y), round(x)]:
                window = kind(image, x, y, _SEED_ERROR_MM / 2, least_noise, reach_mm)
                is_plain = window.height >= _PLAIN * window.noise
                if is_plain and (inside := _grow(window, taken, voucher)) is not None:
                    yield window.take(inside, taken, seed)


class _Window:
    """The smoothed pixels around a seed, the peak nearest to it, and the tissue's level there."""

    def __init__(
        self,
        image: Mammogram,
        x: float,
        y: float,
        radius_mm: float,
        least_noise: float,
        reach_mm: float | None = None,
    ) -> None:
        self._image, self._x, self._y, self._least_noise = image, x, y, least_noise
        self.open(reach_mm or _SURROUND_MM + 3 * radius_mm)
        rows, columns = self._around(radius_mm + _SEED_ERROR_MM)
        top, left = rows.start - self.box[0].start, columns.start - self.box[1].start
        near = self.grey[top : top + rows.stop - rows.start, left:][
            :, : columns.stop - columns.start
        ]
        _, self.peak, _, (column, row) = cv2.minMaxLoc(near)
        self.summit = rows.start + row, columns.start + column

    def open(self, reach_mm: float) -> None:
        """Look this far from the seed."""
        self.reach_mm, self.box = reach_mm, self._around(reach_mm)
        pixels = self._image.pixels[self.box].astype(np.float32)
        self.grey = self._smoothed(pixels)
        # Calcium only brightens, so the darker half of the pixels is tissue even in a crowd.
        ranked = np.sort(self.grey, axis=None)
        self.tissue = float(ranked[len(ranked) // 2])
        self.noise = max(self.tissue - float(ranked[len(ranked) // 6]), self._least_noise)

    @property
    def height(self) -> float:
        """The peak above the tissue."""
        return self.peak - self.tissue

    def above(self, share: float) -> NDArray[np.bool_]:
        """Return the patch around the peak that exceeds a share of its height, holes filled."""
        level = self.tissue + share * self.height
        patch = np.zeros(np.add(self.grey.shape, 2), np.uint8)
        patch[1:-1, 1:-1] = self.grey >= level
        row, column = (at - side.start + 1 for at, side in zip(self.summit, self.box, strict=True))
        cv2.floodFill(patch, None, (column, row), (2,), flags=4)
        cv2.floodFill(patch, None, (0, 0), (3,), (0,), (1,), 4 | cv2.FLOODFILL_FIXED_RANGE)
        return np.asarray(patch[1:-1, 1:-1] != 3)

    def cuts(self, inside: NDArray[np.bool_]) -> bool:
        """Tell whether a patch reaches a side of the window beyond which the image goes on."""
        (rows, columns), (height, width) = self.box, self._image.pixels.shape
        return bool(
            (rows.start > 0 and inside[0].any())
            or (rows.stop < height and inside[-1].any())
            or (columns.start > 0 and inside[:, 0].any())
            or (columns.stop < width and inside[:, -1].any())
        )

    def is_vouched(self, inside: NDArray[np.bool_], voucher: Voucher) -> bool:
        """Tell whether nearly all of a patch's rim lies on calcium."""
        (rim,), _ = cv2.findContours(
            inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
        )
        x, y = np.asarray(rim[:, 0], np.intp).T
        return bool(voucher(x + self.box[1].start, y + self.box[0].start).mean() >= _LEAST_VOUCHED)

    def take(self, inside: NDArray[np.bool_], taken: NDArray[np.bool_], seed: int) -> Segment:
        """Return a patch as a calcification, and mark its pixels as ``taken``."""
        taken[self.box] |= inside
        x, y, width, height = cv2.boundingRect(inside.view(np.uint8))
        rows, columns = self.box
        mask = Mask(columns.start + x, rows.start + y, inside[y : y + height, x : x + width])
        heights = (self.grey[y : y + height, x : x + width] - self.tissue) / self.noise
        return Segment(seed, mask, self.height / self.noise, heights)

    def _smoothed(self, pixels: Plane) -> Plane:
        return blur(pixels, _SMOOTHING_MM / self._image.spacing_mm)

    def _around(self, reach_mm: float) -> tuple[slice, slice]:
        reach = reach_mm / self._image.spacing_mm
        rows, columns = (
            slice(max(math.floor(at - reach + 0.499), 0), min(math.ceil(at + reach - 0.499) + 1, n))
            for at, n in zip((self._y, self._x), self._image.pixels.shape, strict=True)
        )
        return rows, columns


class _LevelledWindow(_Window):
    """Without the slope of the tissue, which hides a fine calcification at the gland's edge."""

    def _smoothed(self, pixels: Plane) -> Plane:
        grey, side = super()._smoothed(pixels), round(_FINE_MM / 2 / self._image.spacing_mm) * 2 + 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
        # An opening runs through the noise's dips, so left sharp it would hide some of the noise.
        tissue = np.asarray(cv2.morphologyEx(grey, cv2.MORPH_OPEN, disc), np.float32)
        return grey - blur(tissue, side / 3)


def _grow(
    window: _Window, taken: NDArray[np.bool_], voucher: Voucher | None
) -> NDArray[np.bool_] | None:
    """Return a calcification's pixels in its window, or None if it has none of its own."""
    share = _EDGE
    while share <= _HIGHEST_EDGE and window.height > 0 and not taken[window.summit]:
        quiet = min(_ABOVE_NOISE * window.noise / window.height, _HIGHEST_EDGE)
        share = max(share, quiet)
        inside = window.above(share)
        brightest = window.grey[inside].max() - window.tissue
        if taken[window.box][inside].any() or brightest > _BRIGHTER * window.height:
            share += _EDGE_STEP
            continue
        is_cut = window.cuts(inside)
        if voucher and not window.is_vouched(inside, voucher):
            share += _EDGE_STEP
        elif (is_cut or inside.mean() > _FULLEST) and 2 * window.reach_mm <= _FARTHEST_MM:
            window.open(2 * window.reach_mm)
            share = _EDGE
        elif is_cut:
            share += _EDGE_STEP
        else:
            return _closed(window, inside, taken)
    return None


def _closed(window: _Window, arc: NDArray[np.bool_], taken: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return the whole of a rim calcification if a patch is its brightest arc, else the patch."""
    shares = [share for share in _RIM_EDGES if share * window.height > _ABOVE_NOISE * window.noise]
    if shares and _solidity(arc) < _ARC_SOLIDITY:
        for whole in map(window.above, shares):
            if window.cuts(whole) or taken[window.box][whole].any():
                break
            if _solidity(whole) > _DISC_SOLIDITY:
                return whole
    return arc


def _solidity(inside: NDArray[np.bool_]) -> float:
    """Return the share of its convex hull that a patch fills, by the centres of its pixels."""
    (rim,), _ = cv2.findContours(inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return (cv2.contourArea(rim) + 1) / (cv2.contourArea(cv2.convexHull(rim)) + 1)
