"""Simulated tomosynthesis: a breast is projected over an arc, with noise, and reconstructed.

The beam is parallel, and the tube travels along the columns. So a thin sheet of the breast only
slides from one projection to the next, which in the Fourier domain is a change of phase. There is
no scatter, motion or maker's processing, and what is found in it says nothing of accuracy.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cad.core.mammogram import Mammogram
from cad.core.volume import Slice, Volume
from cad.simulation.phantom import DETECTOR_BLUR_PX, WHITE
from cad.simulation.phantom_anatomy import Plane, blur

_EXTRA_NOISE = 1.15  # the detector adds its own to each of the faint projections
_RAMP_PER_MM, _RAMP_TOP = 1.0, 2.0  # the filter's gain rises to its top by so many cycles a mm
_SLICE_WHITE, _SLICE_GAIN = 1023, 0.2  # slices have 10 bits
_STRIP_PX = 64  # columns do not mix, so a few at a time are worked on


class Arc(NamedTuple):
    """The angle through which the tube travels, and the number of its exposures."""

    degrees: float
    projections: int


ARCS = {"narrow": Arc(15, 15), "wide": Arc(50, 25)}  # the two ends of what is sold


class Sheet(NamedTuple):
    """The grey levels that a thin part of the breast adds, from a corner of the grid."""

    depth_mm: float
    levels: Plane
    x0: int = 0
    y0: int = 0


class Breast3D(NamedTuple):
    """A compressed breast.

    Attributes:
        bulk: The levels of all that is too smooth to have a depth.
        sheets: Its finer tissue, and its calcium.
        inside: Its pixels.
        spacing_mm: Their side.
        thickness_mm: From the support to the paddle.
        noise: Of a 2D exposure, in grey levels. A sweep shares the same dose.
    """

    bulk: Plane
    sheets: Sequence[Sheet]
    inside: NDArray[np.bool_]
    spacing_mm: float
    thickness_mm: float
    noise: float


def expose(breast: Breast3D, seed: int) -> Mammogram:
    """Return the 2D mammogram."""
    grey = np.random.default_rng(seed).standard_normal(breast.bulk.shape, dtype=np.float32)
    grey = breast.bulk + np.float32(breast.noise) * grey
    for _, levels, x0, y0 in breast.sheets:
        grey[y0 : y0 + levels.shape[0], x0 : x0 + levels.shape[1]] += levels
    return Mammogram(_recorded(grey, breast, WHITE), breast.spacing_mm, name=f"phantom_{seed}")


def sweep(breast: Breast3D, arc: Arc, seed: int, step_mm: float = 1.0) -> Volume:
    """Return the slices, by filtered back-projection."""
    random, (height, width) = np.random.default_rng(seed), breast.bulk.shape
    depths_mm = np.arange(0, breast.thickness_mm + step_mm / 2, step_mm)
    slopes = np.tan(np.radians(np.linspace(-0.5, 0.5, arc.projections) * arc.degrees))
    reach_px = breast.thickness_mm * slopes[-1] / breast.spacing_mm
    rows = 128 * int(np.ceil((height + reach_px) / 128))  # so that nothing wraps around
    per_mm = np.fft.rfftfreq(rows, breast.spacing_mm)

    def slid(depths: Sequence[float] | NDArray[np.floating]) -> NDArray[np.complex64]:
        """Return the phases of sheets, by frequency, projection and sheet."""
        turns = per_mm[:, None, None] * np.outer(slopes, depths)
        return np.asarray(np.exp(-2j * np.pi * turns), np.complex64)

    gain = np.interp(per_mm, (0, _RAMP_PER_MM), (1, _RAMP_TOP)) / arc.projections
    back = (slid(depths_mm).conj().transpose(0, 2, 1) * gain[:, None, None]).astype(np.complex64)
    forward = slid([sheet.depth_mm for sheet in breast.sheets])
    noise = np.float32(_EXTRA_NOISE * breast.noise * np.sqrt(arc.projections * rows / 2))
    detail = np.empty((len(depths_mm), height, width), np.float16)
    for left in range(0, width, _STRIP_PX):
        right = min(left + _STRIP_PX, width)
        met, spectra = _spectra(breast.sheets, left, right, rows)
        white = random.standard_normal((len(per_mm), len(slopes), 2 * (right - left)), np.float32)
        projections = forward[:, :, met] @ spectra + noise * white.view(np.complex64)
        slices = np.fft.irfft((back @ projections).transpose(1, 2, 0), rows)
        detail[:, :, left:right] = slices[:, :, :height].transpose(0, 2, 1)

    def read(number: int, _threads: int) -> NDArray[np.uint16]:
        return _recorded((breast.bulk + detail[number - 1]) * _SLICE_GAIN, breast, _SLICE_WHITE)

    planes = (Slice(n, float(z), breast.spacing_mm) for n, z in enumerate(depths_mm, start=1))
    return Volume(tuple(planes), read, width, height, name=f"phantom_{seed}")


def _spectra(
    sheets: Sequence[Sheet], left: int, right: int, rows: int
) -> tuple[list[int], NDArray[np.complex64]]:
    """Return which sheets some columns meet, and their spectra by frequency, sheet and column."""
    met = [n for n, s in enumerate(sheets) if s.x0 < right and s.x0 + s.levels.shape[1] > left]
    columns = np.zeros((len(met), right - left, rows), np.float32)
    for own, (_, levels, x0, y0) in zip(columns, (sheets[n] for n in met), strict=True):
        part, start = levels[:, max(left - x0, 0) : right - x0].T, max(x0 - left, 0)
        own[start : start + len(part), y0 : y0 + len(levels)] = part
    return met, np.ascontiguousarray(np.fft.rfft(columns).transpose(2, 0, 1), np.complex64)


def _recorded(grey: Plane, breast: Breast3D, white: int) -> NDArray[np.uint16]:
    levels = np.rint(blur(grey, DETECTOR_BLUR_PX).clip(white // 100, white))
    return np.asarray(levels.astype(np.uint16) * breast.inside)
