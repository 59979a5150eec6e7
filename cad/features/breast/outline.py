"""Finding the breast: not the background, film labels or borders.

An image is outlined once. Detection, its pictures and the nipple all read that one ``Outline``.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from cad.core.mammogram import Mammogram, Pixels
from cad.errors import ImageError
from cad.features.breast.pose import Pose, choose_pose

Mask = NDArray[np.bool_]

_CELL_MM = 1.0  # fine enough for an outline, and coarse enough to cost nothing
_SAMPLES_PER_CELL = 4  # along each side: averaging 16 pixels quiets the noise

# Sizes are in cells.
_SMALLEST_CROP, _SMALLEST_BREAST = 3, 8  # along the shorter side
_LARGEST_CROP = 6_000  # a picture smaller than this is searched whole: its dark parts may be fat
_LEAST_SHARE = 0.2  # of the largest part's area, for another part to be a breast too
_BEYOND_SKIN = 5  # the diameter of the disc by which the outline grows, as fat fades into air

# Levels are shares of the range from the image's darkest cells to its brightest.
_DARK = 0.3  # background, even fogged film, stays below this
_FLAT = 0.015  # and varies less than this within 3 mm, which tissue does not
_ABOVE_BACKGROUND = 0.05
_WHITE = 0.85  # clear film: labels and unexposed borders
_MIN_BACKGROUND_SHARE = 0.01  # with less, the breast fills the frame
_MIN_FILM_BASE_SHARE = 0.04  # with less, the only background is the padding
_NECK_MM = 9  # tape, lettering and the film's edge are thinner than this


@dataclass(frozen=True, eq=False)
class Breast:
    """Where the breast lies in an image.

    Attributes:
        pose: The turn that puts the chest wall on the left.
        posed_mask: Cells of about 1 mm that span the whole posed image.
        dark: The level of the darkest tissue, in the image's own values.
        bright: The level of the brightest, calcium aside.
    """

    pose: Pose
    posed_mask: NDArray[np.bool_]
    dark: float
    bright: float

    @property
    def mask(self) -> NDArray[np.bool_]:
        """Cells of about 1 mm that span the whole stored image."""
        return np.ascontiguousarray(self.pose.undo(self.posed_mask))

    def without_margin(self) -> "Breast":
        """Return a search area cut back to the skin."""
        return replace(self, posed_mask=morph(self.posed_mask, cv2.MORPH_ERODE, _BEYOND_SKIN))

    def contains(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.bool_]:
        """Tell which points of the stored grid lie in the breast."""
        return self.contains_posed(*self.pose.from_stored(x, y))

    def contains_posed(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.bool_]:
        """Tell which points of the posed grid lie in the breast."""
        (height, width), (rows, columns) = self.pose.shape, self.posed_mask.shape
        column = np.floor(np.add(x, 0.5) * columns / width).astype(int)
        row = np.floor(np.add(y, 0.5) * rows / height).astype(int)
        within = (column >= 0) & (column < columns) & (row >= 0) & (row < rows)
        cells = self.posed_mask[np.clip(row, 0, rows - 1), np.clip(column, 0, columns - 1)]
        return np.asarray(within & cells)

    def posed_bounds(self) -> tuple[int, int, int, int]:
        """Return the posed pixel box (x0, y0, x1, y1) around the breast."""
        (height, width), (rows, columns) = self.pose.shape, self.posed_mask.shape
        x, y, w, h = cv2.boundingRect(self.posed_mask.astype(np.uint8))
        return (
            x * width // columns,
            y * height // rows,
            (x + w) * width // columns,
            (y + h) * height // rows,
        )


def find_search_area(image: Mammogram) -> Breast:
    """Return every breast in the picture, or the whole of a crop.

    A blank picture is refused, and so is a large one with no tissue, such as a scanned form.
    """
    if area := image.derived(Outline).search_area:
        return area
    raise no_breast(image)


def find_breast(image: Mammogram) -> Breast:
    """Return the largest breast alone, cut at its skin, or refuse a picture that shows none."""
    if breast := image.derived(Outline).largest_breast:
        return breast
    raise no_breast(image)


class Outline:
    """An image's cells, told into tissue and the rest. Its offset and gain play no part.

    Attributes:
        level: Each cell, from 0 at the darkest to 1 at the brightest.
    """

    def __init__(self, image: Mammogram) -> None:
        self._size, self._cells = (image.width, image.height), _mean_cells(image)
        darkest, brightest = np.percentile(self._cells, [0.5, 99])
        if brightest <= darkest:
            darkest, brightest = self._cells.min(), self._cells.max()
        if brightest <= darkest:
            raise no_breast(image)
        self.level = np.asarray((self._cells - darkest) / (brightest - darkest), np.float32)
        tissue = (self.level > _tissue_level(self.level)) & ~_white_border(self.level)
        self._tissue = tissue & ~_labels(self.level, tissue)
        self._thick_parts = morph(self._tissue, cv2.MORPH_OPEN, _NECK_MM)

    @cached_property
    def breasts(self) -> Mask:
        """The cells of the parts that are large enough to be a breast; or all of a crop."""
        if self.level.size <= _LARGEST_CROP:
            return np.ones(self.level.shape, bool)
        return self._filled(_large(self._thick_parts))

    @cached_property
    def search_area(self) -> Breast | None:
        """Those parts, with a margin."""
        mask = morph(self.breasts, cv2.MORPH_DILATE, _BEYOND_SKIN)
        return self._posed(mask) if mask.any() else None

    @cached_property
    def largest_breast(self) -> Breast | None:
        """The largest part, if there is one."""
        mask = self._filled(_largest(self._thick_parts))
        if min(mask.shape) < _SMALLEST_BREAST or not mask.any():
            return None
        breast = self._posed(mask)
        return breast if breast.bright > breast.dark else None

    def _filled(self, parts: Mask) -> Mask:
        # Growing the opened shape back a little restores the corners at the chest wall.
        return _without_holes(morph(parts, cv2.MORPH_DILATE, 3) & self._tissue)

    def _posed(self, mask: Mask) -> Breast:
        pose = choose_pose(np.where(mask, 1 + self.level, 0).astype(np.float32), *self._size)
        dark, bright = np.percentile(self._cells[mask], [1, 99])
        return Breast(pose, np.ascontiguousarray(pose.apply(mask)), float(dark), float(bright))


def no_breast(image: Mammogram) -> ImageError:
    """Return the error for an image in which nothing can be searched."""
    return ImageError(
        f"{image.name}: no breast can be found in it at {image.spacing_mm:.3g} mm a pixel. "
        "Check that it is a mammogram; if so, give the true spacing with --spacing, "
        "or for a negative use --invert."
    )


def _mean_cells(image: Mammogram) -> NDArray[np.float64]:
    """Return the mean level of each cell, sampled so that a mirrored image gives the mirror."""
    rows, columns = (round(side * image.spacing_mm / _CELL_MM) for side in image.pixels.shape)
    if min(rows, columns) < _SMALLEST_CROP:
        raise no_breast(image)
    samples: Pixels = image.pixels[_symmetric_samples(image.height, rows)]
    samples = samples[:, _symmetric_samples(image.width, columns)]
    cells = samples.reshape(rows, _SAMPLES_PER_CELL, columns, _SAMPLES_PER_CELL)
    sums = cells.sum(axis=1, dtype=np.uint32).sum(axis=2)
    return np.asarray(sums / _SAMPLES_PER_CELL**2)


def _symmetric_samples(length: int, cells: int) -> NDArray[np.intp]:
    count = cells * _SAMPLES_PER_CELL
    first_half = ((np.arange(count // 2) + 0.5) * length / count).astype(np.intp)
    return np.concatenate([first_half, length - 1 - first_half[::-1]])


def flat_cells(level: NDArray[np.float32]) -> Mask:
    """Tell which cells vary less from their neighbours than tissue does."""
    spread = cv2.morphologyEx(level, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return np.asarray(spread < _FLAT)


def _tissue_level(level: NDArray[np.float32]) -> float:
    """Return the level above which a cell is not background."""
    background = level[(level < _DARK) & flat_cells(level)]
    if background.size < _MIN_BACKGROUND_SHARE * level.size:
        return -np.inf
    film_base = background[background > 0]  # a scanned film lies on padding that is darker still
    if film_base.size < _MIN_FILM_BASE_SHARE * level.size:
        return _ABOVE_BACKGROUND / 2
    return float(np.percentile(film_base, 75)) + _ABOVE_BACKGROUND


def _white_border(level: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Return the rows and columns that are white from end to end, and their blurred rims."""
    white = level > _WHITE
    flat_rows, flat_columns = (
        (white.mean(axis) > 0.95) & (np.subtract(*np.percentile(level, [80, 20], axis)) < _FLAT * 2)
        for axis in (1, 0)
    )
    return morph(flat_rows[:, None] | flat_columns[None, :], cv2.MORPH_DILATE, 3)


def _labels(level: NDArray[np.float32], tissue: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return white patches that stand apart from the breast, even if its faint rim meets them."""
    solid = morph(tissue & (level > _DARK), cv2.MORPH_OPEN, 3)
    count, parts = cv2.connectedComponents(solid.astype(np.uint8), connectivity=4)
    area = np.bincount(parts[solid], minlength=count)
    white_area = np.bincount(parts[solid & (level > _WHITE)], minlength=count)
    is_label = white_area > area / 2
    is_label[np.argmax(area - white_area / 2)] = False
    return morph(is_label[np.asarray(parts, np.intp)], cv2.MORPH_DILATE, 5)


def morph(mask: NDArray[np.bool_], operation: int, diameter: int) -> NDArray[np.bool_]:
    """Open, close, grow or shrink a mask by a disc of so many cells."""
    offsets = np.arange(diameter) - diameter // 2
    disc = np.hypot(offsets[:, None], offsets) <= diameter / 2  # OpenCV's own is not symmetric
    return np.asarray(cv2.morphologyEx(mask.astype(np.uint8), operation, disc.astype(np.uint8)) > 0)


def _largest(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    count, parts = cv2.connectedComponents(mask.astype(np.uint8), connectivity=4)
    return np.asarray(mask & (parts == np.argmax(np.bincount(parts[mask], minlength=count))))


def _large(mask: Mask) -> Mask:
    parts, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    areas = [cv2.contourArea(part) for part in parts]
    large = [
        part for part, area in zip(parts, areas, strict=True) if area >= _LEAST_SHARE * max(areas)
    ]
    return np.asarray(cv2.fillPoly(np.zeros(mask.shape, np.uint8), large, (1,)) > 0)


def _without_holes(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    outside: NDArray[Any] = np.pad(~mask, 1, constant_values=True).astype(np.uint8)
    _, parts = cv2.connectedComponents(outside, connectivity=4)
    return np.asarray(parts[1:-1, 1:-1] != parts[0, 0])
