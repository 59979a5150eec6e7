"""Windowed pictures of a breast and of spots in it. Whatever lies outside the breast is black."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.core.geometry import Box
from cad.core.mammogram import Mammogram
from cad.features.breast import find_search_area
from cad.figures.drawing.surface import Points

RIM_CELLS = 1  # of about 1 mm: the faint skin line lies a little outside the breast's mask
AIR_CELLS = 6  # shown around the breast
MEDIAN_GREY = 0.42  # where a whole breast's median lands, leaving the upper greys to the gland
GAMMA_RANGE = (0.75, 1.5)
CLOSE_UP_MM = 18.0  # the least that is shown, so that a cluster is seen in its surroundings
CLOSE_UP_ROOM = 1.35  # times the subject's longer side
LEAST_ROOM = 1.2  # likewise, where more would cost detail. It keeps the outline in the picture


@dataclass(frozen=True, eq=False)
class View:
    """Display greys for the part ``box`` of the stored grid."""

    grey: NDArray[np.uint8]
    box: Box
    spacing_mm: float

    def zoom(self, frame: Box) -> float:
        """Return how many pixels of the frame one stored pixel covers."""
        return (frame.x1 - frame.x0) / (self.box.x1 - self.box.x0)

    def place(self, points: Points, frame: Box) -> Points:
        """Return where points of the stored grid fall when the view fills the frame."""
        return np.asarray((points - self.box[:2]) * self.zoom(frame) + frame[:2])


class Viewer:
    """Makes the views of one image, never converting more pixels than a view shows."""

    def __init__(self, image: Mammogram) -> None:
        self._image = image
        self._mask = find_search_area(image).mask.astype(np.uint8)
        self._cell_px = np.divide(image.pixels.shape, self._mask.shape)[::-1]

    def whole(self, max_width: int, max_height: int) -> View:
        """Return the breast, scaled to fit."""
        x, y, width, height = cv2.boundingRect(self._mask)
        near = np.maximum((x - AIR_CELLS, y - AIR_CELLS), 0)
        far = np.minimum((x + width + AIR_CELLS, y + height + AIR_CELLS), self._mask.shape[::-1])
        x0, y0, x1, y1 = np.rint([near, far] * self._cell_px).astype(int).ravel().tolist()
        zoom = min(max_width / (x1 - x0), max_height / (y1 - y0))
        size = max(1, round((x1 - x0) * zoom)), max(1, round((y1 - y0) * zoom))
        method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
        small = cv2.resize(self._image.pixels[y0:y1, x0:x1], size, interpolation=method)

        box = Box(x0, y0, x1, y1)
        tissue = small[::3, ::3][self._coverage(self._mask, box, size)[::3, ::3] > 0.5]
        dark, median, bright = np.percentile(tissue if tissue.size else small, [0.5, 50, 99.8])
        dark, bright = dark - 0.08 * (bright - dark), bright + 0.06 * (bright - dark)
        middle = np.clip((median - dark) / max(bright - dark, 1), 0.01, 0.99)
        gamma = float(np.clip(np.log(MEDIAN_GREY) / np.log(middle), *GAMMA_RANGE))
        rim = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * RIM_CELLS + 1,) * 2)
        shown = self._coverage(cv2.dilate(self._mask, rim), box, size)
        return View(_windowed(small, dark, bright, gamma, shown), box, self._image.spacing_mm)

    def close_up(self, subject: Box, focus: tuple[float, float], max_side_px: int) -> View:
        """Return a square around the whole subject, reduced only if that alone is too big.

        Args:
            subject: What must be shown.
            focus: The point whose surroundings set the window, along with the subject.
            max_side_px: Of the picture.
        """
        image = self._image
        extent = max(subject.x1 - subject.x0, subject.y1 - subject.y0)
        wanted = max(CLOSE_UP_MM / image.spacing_mm, CLOSE_UP_ROOM * extent)
        side = round(max(min(wanted, max_side_px, image.width, image.height), LEAST_ROOM * extent))
        spare = np.subtract((image.width, image.height), side)
        corner = np.rint(np.subtract(subject.centre, side / 2))
        x0, y0 = np.clip(corner, spare.clip(max=0), spare.clip(min=0)).astype(int).tolist()
        box = Box(x0, y0, x0 + side, y0 + side)
        columns, rows = np.arange(x0, x0 + side), np.arange(y0, y0 + side)[:, None]
        inside = columns.clip(0, image.width - 1), rows.clip(0, image.height - 1)
        pixels = image.pixels[inside[::-1]]
        shown = self._coverage(self._mask, box, (side, side))
        shown *= (columns == inside[0]) & (rows == inside[1])

        near = np.hypot(columns - focus[0], rows - focus[1]) < 0.45 * side
        near |= (columns == columns.clip(*subject[::2])) & (rows == rows.clip(*subject[1::2]))
        near &= shown > 0.9
        size = (min(side, max_side_px),) * 2
        if not near.any():
            return View(np.zeros(size, np.uint8), box, image.spacing_mm)
        # The window runs past the brightest pixel nearby, so that no speck is clipped.
        dark, bright = np.percentile(pixels[near], [3, 100])
        dark, bright = dark - 0.2 * (bright - dark), bright + 0.03 * (bright - dark)
        grey = _windowed(pixels, dark, bright, 1.2, shown)
        fitted = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        return View(np.asarray(fitted, np.uint8), box, image.spacing_mm)

    def _coverage(
        self, mask: cv2.typing.MatLike, box: Box, size: tuple[int, int]
    ) -> NDArray[np.float32]:
        """Return the mask at a view's pixels, fading from 1 to 0 just inside its edge."""
        step = np.subtract(box[2:], box[:2]) / size / self._cell_px
        start = box[:2] / self._cell_px + step / 2 - 0.5
        smooth = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1.2)
        spread = cv2.warpAffine(
            smooth,
            np.column_stack([np.diag(step), start]),
            size,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return np.asarray(np.clip(2.5 * spread - 1.25, 0, 1), np.float32)


def _windowed(
    pixels: cv2.typing.MatLike, dark: float, bright: float, gamma: float, shown: NDArray[np.float32]
) -> NDArray[np.uint8]:
    levels = np.arange(int(pixels.max()) + 1, dtype=np.float32)
    table = 255 * np.clip((levels - float(dark)) / float(max(bright - dark, 1)), 0, 1) ** gamma
    return np.asarray(np.rint(table.take(pixels) * shown), np.uint8)
