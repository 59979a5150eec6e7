"""Simulated calcifications, drawn on a plane whose unit is the tissue's own noise."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cad.features.breast.tissue import Plane
from cad.features.specks.bands import as_plane, blur

_REACH_PX = 7
_WIDEST_PX = 2.6  # as a Gaussian sigma; a wider speck would not fit within the reach
_LONGEST_PX = 3.2
_COARSE_RADIUS_MM = (0.4, 1.4)
_ROD_SHARE = 0.3
_SHELL_SHARE = 0.3
_COARSE_SHARE = 0.12  # of clusters: a few large, dense, scattered calcifications
_LARGE_SHARE = 0.3  # of the others: dozens of specks rather than a handful


@dataclass(frozen=True)
class Grain:
    """What the specks of one lesion have in common.

    Attributes:
        contrast: A typical speck's peak, in units of noise.
        sigma_mm: A typical speck's size, as a Gaussian sigma.
        blur_px: The imaging system's own blur.
    """

    contrast: float
    sigma_mm: float
    blur_px: float

    @classmethod
    def draw(cls, random: np.random.Generator, contrast: float = 1, size: float = 1) -> "Grain":
        """Draw a grain, from barely visible to obvious, and scale it."""
        return cls(
            contrast * random.lognormal(np.log(8), 0.4),
            size * random.lognormal(np.log(0.1), 0.35),
            random.uniform(0.4, 0.65),
        )


def log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    """Draw a number whose logarithm is uniform."""
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def draw_cluster(random: np.random.Generator) -> tuple[NDArray[np.float64], Grain]:
    """Return the offsets of a cluster's specks from its centre, in mm, and their grain."""
    if random.random() < _COARSE_SHARE:
        count, gap_mm = int(random.integers(3, 9)), log_uniform(random, 0.6, 1.6)
        grain = Grain.draw(random, contrast=2.5, size=2)
    else:
        counts = (12, 90) if random.random() < _LARGE_SHARE else (4, 16)
        count, gap_mm = int(log_uniform(random, *counts)), log_uniform(random, 0.17, 1.1)
        grain = Grain.draw(random)
    spread_mm, stretch = 0.75 * gap_mm * count**0.45, random.uniform(1, 1.6)
    offsets = random.normal(size=(count, 2)) * [spread_mm * stretch, spread_mm / stretch]
    return offsets @ _rotation(random), grain


def draw_lone_grain(random: np.random.Generator) -> Grain:
    """Return the grain of a single benign calcification, which is no cluster."""
    return Grain.draw(random, contrast=1.8, size=1.3)


def add_speck(
    canvas: Plane,
    point: NDArray[np.float64],
    grain: Grain,
    spacing_mm: float,
    random: np.random.Generator,
) -> float:
    """Add one oval speck at (x, y), and return its sigma in pixels."""
    scale, stretch = random.lognormal(0, 0.35), np.exp(abs(random.normal(0, 0.4)))
    sigma_px = min(grain.sigma_mm * scale / spacing_mm, _WIDEST_PX)
    axes_px = np.hypot(
        [min(sigma_px * stretch, _LONGEST_PX), sigma_px / stretch**0.5], grain.blur_px
    )
    window, offsets = _window(canvas, point, _REACH_PX)
    falloff = (((offsets @ _rotation(random)) / axes_px) ** 2).sum(axis=2) / 2
    # A thicker speck stops more of the beam, and a wide one has a flatter top than a Gaussian.
    peak = grain.contrast * scale**0.9 * random.lognormal(0, 0.25)
    canvas[window] += peak * np.exp(-(falloff ** (1 + sigma_px / 4)))
    return float(sigma_px)


def add_coarse(
    canvas: Plane, point: NDArray[np.float64], spacing_mm: float, random: np.random.Generator
) -> None:
    """Add one large benign calcification at (x, y): a lump, a rod or a shell.

    Its rough surface has several peaks, which would otherwise pass for a tight cluster.
    """
    radius_px = log_uniform(random, *_COARSE_RADIUS_MM) / spacing_mm
    stretch = random.uniform(1.5, 2.8) if random.random() < _ROD_SHARE else random.uniform(1, 1.3)
    window, offsets = _window(canvas, point, int(1.5 * radius_px * stretch) + 3)
    roughness = blur(random.standard_normal(offsets.shape[:2], dtype=np.float32), 1.0)
    roughness /= roughness.std()
    turned = offsets @ _rotation(random) / [stretch, 1 / stretch]
    distance = np.linalg.norm(turned, axis=2) / radius_px + 0.08 * roughness
    hollow = random.uniform(0.3, 0.8) if random.random() < _SHELL_SHARE else 0
    body = (distance < 1) * (1 - hollow * (distance < 0.65)) * (1 + 0.15 * roughness)
    canvas[window] += log_uniform(random, 8, 45) * blur(as_plane(body), random.uniform(0.5, 0.8))


def _window(
    canvas: Plane, point: NDArray[np.float64], reach_px: int
) -> tuple[tuple[slice, ...], NDArray[np.float64]]:
    """Return the part of the canvas around a point, and its pixels' (x, y) from that point."""
    window = tuple(
        slice(max(0, centre - reach_px), min(length, centre + reach_px + 1))
        for centre, length in zip(np.rint(point[::-1]).astype(int), canvas.shape, strict=True)
    )
    return window, np.moveaxis(np.mgrid[window][::-1], 0, -1) - point


def _rotation(random: np.random.Generator) -> NDArray[np.float64]:
    angle = random.uniform(0, np.pi)
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
