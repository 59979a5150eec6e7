"""The breast cut out, posed and resampled: the picture that every feature is measured on."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from cad.core.mammogram import Mammogram
from cad.features.breast.outline import Breast, find_breast
from cad.features.breast.pose import Points

Plane = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Tissue:
    """The box around the breast, in the canonical pose.

    Attributes:
        plane: Brightness, from 0 at the darkest tissue to 1 at the brightest.
        spacing_mm: The side of the plane's pixels.
        breast: The outline and pose that it was cut by.
        origin: The plane's corner (x, y), in posed pixels.
        step: The side of the plane's pixels along (x, y), in posed pixels.
    """

    plane: Plane
    spacing_mm: float
    breast: Breast
    origin: tuple[int, int]
    step: tuple[float, float]

    def to_stored(self, x: ArrayLike, y: ArrayLike) -> Points:
        """Map the plane's pixel centres to the stored grid."""
        return self.breast.pose.to_stored(*self._to_posed(x, y))

    def from_stored(self, x: ArrayLike, y: ArrayLike) -> Points:
        """Undo ``to_stored``."""
        x, y = self.breast.pose.from_stored(x, y)
        return (
            (x + 0.5 - self.origin[0]) / self.step[0] - 0.5,
            (y + 0.5 - self.origin[1]) / self.step[1] - 0.5,
        )

    def mask(self, shape: Sequence[int]) -> NDArray[np.bool_]:
        """Return the breast on a grid of the given rows and columns that spans the plane."""
        y, x = (
            (np.arange(cells) + 0.5) * pixels / cells - 0.5
            for cells, pixels in zip(shape, self.plane.shape, strict=True)
        )
        return self.contains(x[None, :], y[:, None])

    def contains(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.bool_]:
        """Tell which points of the plane lie in the breast."""
        return self.breast.contains_posed(*self._to_posed(x, y))

    def _to_posed(self, x: ArrayLike, y: ArrayLike) -> Points:
        return (
            np.add(x, 0.5) * self.step[0] - 0.5 + self.origin[0],
            np.add(y, 0.5) * self.step[1] - 0.5 + self.origin[1],
        )


def cut_tissue(image: Mammogram, finest_mm: float = 0.0) -> Tissue:
    """Cut out the breast, averaging pixels finer than ``finest_mm`` down to that size."""
    breast = find_breast(image)
    x0, y0, x1, y1 = breast.posed_bounds()
    plane = breast.pose.apply(image.pixels)[y0:y1, x0:x1].astype(np.float32, order="C")
    # Levelling first makes the rounding in the resize the same for every bit depth and offset.
    plane -= np.float32(breast.dark)
    plane /= np.float32(breast.bright - breast.dark)
    spacing_mm = max(image.spacing_mm, finest_mm)
    width, height = (max(1, round(n * image.spacing_mm / spacing_mm)) for n in (x1 - x0, y1 - y0))
    if (height, width) != plane.shape:
        plane = np.asarray(
            cv2.resize(plane, (width, height), interpolation=cv2.INTER_AREA), np.float32
        )
    return Tissue(plane, spacing_mm, breast, (x0, y0), ((x1 - x0) / width, (y1 - y0) / height))
