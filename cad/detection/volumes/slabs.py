"""Slabs: the sharpest detail of a few slices, over the mean of their smooth part.

A mean would dilute a calcification, and a plain maximum would follow the brightest tissue.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.core.geometry import PixelBox
from cad.core.mammogram import Mammogram
from cad.core.volume import Volume

Plane = NDArray[np.float32]

SLAB_MM = 10.0
MOST_DECODERS = 4  # each slice in hand takes memory, so further cores work within a slice
# Only just wider than a fine calcification. A fibre that comes into focus is wider still, and
# would pass for calcium if the maximum took all of it.
_SMOOTH_SIGMA_MM = 0.3
_SMOOTH_CELL_PX = 4
# A maximum takes each pixel's loudest noise, which buries faint calcium, and the more so the wider
# the arc, whose slices share less of their noise. So each is first blurred, by the lesser of these.
# More would leave so little grain that fibres and blots of noise pass for calcifications.
_QUIET_SIGMA_MM, _QUIET_SIGMA_PX = 0.05, 0.5


class Parts(NamedTuple):
    """A slice as its smooth part, on a coarse grid, and the detail that is left."""

    smooth: Plane
    detail: NDArray[np.int16]

    @classmethod
    def of(cls, volume: Volume, index: int, threads: int) -> "Parts":
        """Decode and part the slice at ``index`` in order of depth."""
        pixels = volume.read(volume.slices[index].number, threads).astype(np.uint16, copy=False)
        cell_px = _SMOOTH_CELL_PX
        columns, rows = volume.width // cell_px, volume.height // cell_px
        halved = cv2.resize(pixels, (2 * columns, 2 * rows))  # OpenCV averages fast only by halves
        coarse = cv2.resize(halved, (columns, rows), interpolation=cv2.INTER_AREA)
        sigma_px = _SMOOTH_SIGMA_MM / volume.middle.spacing_mm / cell_px
        smooth = np.asarray(cv2.GaussianBlur(coarse.astype(np.float32), (0, 0), sigma_px), "f4")
        quiet_px = min(_QUIET_SIGMA_MM / volume.middle.spacing_mm, _QUIET_SIGMA_PX)
        pixels = np.asarray(cv2.GaussianBlur(pixels, (3, 3), quiet_px), np.uint16)
        detail = cv2.subtract(pixels, _enlarged(smooth, volume), dtype=cv2.CV_16S)
        return cls(smooth, np.asarray(detail, np.int16))


def _enlarged(smooth: Plane, volume: Volume) -> cv2.typing.MatLike:
    return cv2.resize(np.rint(smooth).astype(np.uint16), (volume.width, volume.height))


class Focus(NamedTuple):
    """The index of the slice in which something is sharpest, and its height there."""

    at: int
    height: float


class Slab:
    """Takes in consecutive slices, and holds no more than one's worth of them.

    Attributes:
        span: The indices of its slices, in order of depth.
    """

    def __init__(self, volume: Volume, span: range, first: Parts) -> None:
        self._volume, self.span, self._taken = volume, span, 1
        self._smooth, self._detail = first.smooth.copy(), first.detail.copy()
        self._sharpest = np.zeros(first.detail.shape, np.uint8)

    @property
    def is_whole(self) -> bool:
        """Whether it has all its slices."""
        return self._taken == len(self.span)

    def add(self, parts: Parts) -> None:
        """Take in the next slice."""
        is_sharper = (parts.detail > self._detail).view(np.uint8)
        is_sharper *= np.uint8(min(self._taken, 255))
        np.maximum(self._sharpest, is_sharper, out=self._sharpest)
        np.maximum(self._detail, parts.detail, out=self._detail)
        self._smooth += parts.smooth
        self._taken += 1

    def picture(self) -> Mammogram:
        """Return it as an image, at the spacing of its middle slice."""
        volume = self._volume
        smooth = _enlarged(self._smooth / np.float32(self._taken), volume)
        pixels = np.asarray(cv2.add(smooth, self._detail, dtype=cv2.CV_16U), np.uint16)
        return volume.picture(volume.slices[self.span[len(self.span) // 2]], pixels)

    def focus(self, box: PixelBox, brightest: int = 4) -> Focus:
        """Return where the ``brightest`` few pixels of a box come from."""
        x0, y0, x1, y1 = box
        window = np.s_[max(y0, 0) : max(y1, y0 + 1), max(x0, 0) : max(x1, x0 + 1)]
        heights, sources = self._detail[window].ravel(), self._sharpest[window].ravel()
        best = np.argsort(heights, kind="stable")[-brightest:]
        at = weighted_median(sources[best].tolist(), heights[best].tolist())
        return Focus(self.span[at], float(heights[best].mean()))

    def holds(self, focus: Focus) -> bool:
        """Tell what is in focus here from the blur of something beyond the slab's faces."""
        faces = {self.span[0], self.span[-1]} - {0, len(self._volume.slices) - 1}
        return focus.at not in faces


def weighted_median(indices: Sequence[int], heights: Sequence[float]) -> int:
    """Return the middle one of some slices, of which the brighter count for more."""
    weights = np.clip(heights, 1e-6, None)
    return int(np.quantile(indices, 0.5, weights=weights, method="inverted_cdf"))


def slab_spans(volume: Volume) -> list[range]:
    """Return slabs that overlap by half, so that each slice lies well within one of them."""
    half, count = _half(volume), len(volume.slices)
    starts = range(0, max(count - 1 - half, 1), half)
    return [range(start, min(start + 2 * half + 1, count)) for start in starts]


def span_around(volume: Volume, number: int) -> range:
    """Return the slab that is centred on the slice of a ``number``."""
    index, half = volume.slices.index(volume.slice(number)), _half(volume)
    return range(max(index - half, 0), min(index + half + 1, len(volume.slices)))


def _half(volume: Volume) -> int:
    return max(1, round(SLAB_MM / 2 / volume.step_mm))


def make_slabs(
    volume: Volume, spans: Sequence[range], pool: Executor, threads: int
) -> Iterator[Slab]:
    """Yield each slab as it is completed. Each slice is decoded once, a little ahead of its use."""
    ahead, within = min(threads, MOST_DECODERS) + 1, -(-threads // MOST_DECODERS)
    indices = sorted({index for span in spans for index in span})
    waiting = iter(indices)
    decoding: deque[Future[Parts]] = deque()
    growing: list[Slab] = []
    for index in indices:
        while len(decoding) < ahead and (upcoming := next(waiting, None)) is not None:
            decoding.append(pool.submit(Parts.of, volume, upcoming, within))
        parts = decoding.popleft().result()
        for slab in growing:
            slab.add(parts)
        growing += [Slab(volume, span, parts) for span in spans if span[0] == index]
        del parts
        yield from (slab for slab in growing if slab.is_whole)
        growing = [slab for slab in growing if not slab.is_whole]
