"""Breasts for simulated tomosynthesis: a 2D picture is parted into sheets, and calcium added."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.core.geometry import Box
from cad.core.mammogram import Mammogram
from cad.features.breast import find_search_area
from cad.simulation.phantom import MARK_MARGIN_MM, NOISE
from cad.simulation.phantom_anatomy import Plane, blur, draw_anatomy
from cad.simulation.tomosynthesis import Breast3D, Sheet

PLAIN = 1800.0  # grey levels for each mm of calcium, at which a cluster is plain
_SHEET_GAP_MM = 6.0
_PATCH_MM = 5.0  # tissue keeps to one sheet for about this far
_BULK_SIGMA_MM = 2.0
_GRAIN_MM, _SINGLE_MM = (0.18, 0.45), (0.2, 1.0)
_GRAINS = (6, 20)
_GRAIN_GAP_MM = 0.8  # as seen from above, so that each can be counted
_FINE = 5  # grains are drawn this much finer than the pixels
_CLEARANCE_MM = 10.0  # from the skin and the frame
_CLUSTER_GAP_MM = 25.0
_REAL_WHITE = 3000.0
_NOISE_SIGMA_PX, _STANDS_OUT, _MAD_TO_SD = 2.0, 3.5, 1.48
_LEFT_BY_BLUR = 0.75  # of white noise, by the simulated detector's


class Lesion(NamedTuple):
    """A cluster's box and depth, and the (x, y, depth_mm) of each grain that was drawn."""

    box: Box
    depth_mm: float
    grains: tuple[tuple[int, int, float], ...] = ()


def draw_breast(
    seed: int,
    *,
    clusters: int = 1,
    singles: int = 0,
    contrast: float = PLAIN,
    spacing_mm: float = 0.1,
    height_mm: float = 80.0,
    thickness_mm: float = 40.0,
) -> tuple[Breast3D, list[Lesion]]:
    """Draw a left breast from above.

    Args:
        seed: The same seed gives the same tissue, whatever the calcium.
        clusters: How many to place, as far as there is room.
        singles: How many lone calcifications to place, of which half lie in the skin.
        contrast: The grey levels that a millimetre of calcium adds.
        spacing_mm: The side of a pixel.
        height_mm: Of the frame, with which the breast scales. A detector has 240.
        thickness_mm: Under compression.
    """
    tissue_random, random = np.random.default_rng(seed).spawn(2)
    anatomy = draw_anatomy(tissue_random, height_mm, spacing_mm, "CC")
    breast = _parted(anatomy.grey, anatomy.depth_mm > 0, spacing_mm, thickness_mm, tissue_random)
    free = np.argwhere(anatomy.depth_mm > _CLEARANCE_MM)[:, ::-1]
    free = free[free[:, 0] * spacing_mm > _CLEARANCE_MM]
    lesions = []
    for _ in range(clusters):
        if len(free):
            x, y = random.choice(free).tolist()
            depth_mm = random.uniform(0.15, 0.85) * thickness_mm
            breast, lesion = with_cluster(breast, (x, y, depth_mm), random, contrast)
            lesions.append(lesion)
            free = free[np.hypot(*(free - (x, y)).T) * spacing_mm > _CLUSTER_GAP_MM]
    lone = []
    for x, y in random.choice(free, singles).tolist() if len(free) else ():
        share = random.choice([random.uniform(), random.choice([0.02, 0.98])])
        size_mm = float(np.exp(random.uniform(*np.log(_SINGLE_MM))))
        lone.append(_grain((x, y, share * thickness_mm), size_mm, contrast, spacing_mm))
    return breast._replace(sheets=[*breast.sheets, *lone]), lesions


def with_cluster(
    breast: Breast3D,
    centre: tuple[int, int, float],
    random: np.random.Generator,
    contrast: float = PLAIN,
) -> tuple[Breast3D, Lesion]:
    """Scatter grains through a ball around an (x, y, depth_mm)."""
    count, spacing_mm = int(random.integers(*_GRAINS, endpoint=True)), breast.spacing_mm
    offsets: list[NDArray[np.float64]] = []
    while len(offsets) < count:
        offset = random.uniform(-1, 1, 3) * np.sqrt(count)
        is_apart = all(np.hypot(*(offset - other)[:2]) > _GRAIN_GAP_MM for other in offsets)
        offsets += [offset] * bool(is_apart and offset @ offset < count)
    places = centre + (offsets - np.median(offsets, axis=0)) / (spacing_mm, spacing_mm, 1)
    grains = tuple((round(x), round(y), z) for x, y, z in places.tolist())
    sheets = [_grain(each, random.uniform(*_GRAIN_MM), contrast, spacing_mm) for each in grains]
    margin_px = MARK_MARGIN_MM / spacing_mm
    corners = np.r_[places.min(axis=0)[:2] - margin_px, places.max(axis=0)[:2] + margin_px + 1]
    lesion = Lesion(Box(*np.rint(corners).tolist()), centre[2], grains)
    return breast._replace(sheets=[*breast.sheets, *sheets]), lesion


def lay_in(
    image: Mammogram, clusters: Sequence[Box], seed: int, thickness_mm: float = 50.0
) -> tuple[Breast3D, list[Lesion]]:
    """Give a real mammogram depth. Each of its ``clusters`` lies flat, at a depth of its own."""
    random, area = np.random.default_rng(seed), find_search_area(image)
    grey = image.pixels.astype(np.float32) * np.float32(_REAL_WHITE / area.bright)
    size = image.width, image.height
    inside = cv2.resize(area.mask.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST) > 0
    grey, noise = _without_noise(grey, inside)
    breast = _parted(grey, inside, image.spacing_mm, thickness_mm, random)
    lesions, own = [], []
    for box in clusters:
        x0, y0, x1, y1 = np.rint(box).clip(0).astype(int).tolist()
        parts = [sheet.levels[y0:y1, x0:x1] for sheet in breast.sheets]
        rows, columns = (np.minimum(np.arange(n), np.arange(n)[::-1]) for n in parts[0].shape)
        share = np.minimum((1 + np.minimum.outer(rows, columns)) * image.spacing_mm / 0.5, 1)
        lesions.append(Lesion(box, random.uniform(0.15, 0.85) * thickness_mm))
        own.append(Sheet(lesions[-1].depth_mm, (share * np.sum(parts, 0)).astype("f4"), x0, y0))
        for part in parts:
            part *= 1 - share
    return breast._replace(sheets=[*breast.sheets, *own], noise=noise), lesions


def _without_noise(grey: Plane, inside: NDArray[np.bool_]) -> tuple[Plane, float]:
    """Smooth all but what stands out, and return the noise that an exposure must put back.

    Noise that was left in would come into focus in patches, and pass for fine calcium.
    """
    smooth = blur(grey, _NOISE_SIGMA_PX)
    fine = grey - smooth
    spots = blur(fine, _NOISE_SIGMA_PX / 3)
    noise, of_spots = (_MAD_TO_SD * float(np.median(np.abs(f[inside]))) for f in (fine, spots))
    kept = cv2.dilate((spots > _STANDS_OUT * of_spots).astype(np.uint8), np.ones((3, 3), np.uint8))
    return smooth + fine * blur(kept.astype(np.float32), 0.6), noise / _LEFT_BY_BLUR


def _parted(
    grey: Plane,
    inside: NDArray[np.bool_],
    spacing_mm: float,
    thickness_mm: float,
    random: np.random.Generator,
) -> Breast3D:
    """Share a picture's detail among sheets, in patches, so that their sum is the picture."""
    bulk = blur(grey, _BULK_SIGMA_MM / spacing_mm)
    count = max(2, round(thickness_mm / _SHEET_GAP_MM))
    cells = [max(2, round(side * spacing_mm / _PATCH_MM)) for side in grey.shape]
    shares = random.dirichlet([0.3] * count, cells).astype(np.float32).transpose(2, 0, 1)
    depths_mm = (np.arange(count) + random.uniform(size=count)) * thickness_mm / count
    detail = (grey - bulk) * inside
    sheets = [
        Sheet(depth_mm, detail * np.asarray(cv2.resize(share, grey.shape[::-1]), np.float32))
        for depth_mm, share in zip(depths_mm.tolist(), shares, strict=True)
    ]
    return Breast3D(bulk, sheets, inside, spacing_mm, thickness_mm, NOISE)


def _grain(
    place: tuple[int, int, float], size_mm: float, contrast: float, spacing_mm: float
) -> Sheet:
    """Return the shadow of a ball."""
    reach = int(np.ceil(size_mm / 2 / spacing_mm))
    side = 2 * reach + 1
    axis_mm = ((np.arange(side * _FINE) + 0.5) / _FINE - side / 2) * spacing_mm
    chord_mm = 2 * np.sqrt(((size_mm / 2) ** 2 - axis_mm**2 - axis_mm[:, None] ** 2).clip(0))
    levels = contrast * chord_mm.reshape(side, _FINE, side, _FINE).mean(axis=(1, 3))
    x, y, depth_mm = place
    return Sheet(depth_mm, levels.astype(np.float32), x - reach, y - reach)
