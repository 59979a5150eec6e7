"""The canonical pose: chest wall on the left, the breast sloping down and away from it.

Grids and filters are laid only after this turn, so a mirrored or turned image gives the same
findings.
"""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Scalar = TypeVar("_Scalar", bound=np.generic)
Points = tuple[NDArray[np.float64], NDArray[np.float64]]

_WALL_DEPTH = 0.1  # the share of the breast's bounding box in which its flat side is looked for


@dataclass(frozen=True)
class Pose:
    """A transposition, then two mirrorings, of an image of the given stored size."""

    width: int
    height: int
    transpose: bool = False
    mirror_x: bool = False
    mirror_y: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns of the posed image."""
        return (self.width, self.height) if self.transpose else (self.height, self.width)

    def apply(self, stored: NDArray[_Scalar]) -> NDArray[_Scalar]:
        """Return a view of a stored-grid array, of any size, in the canonical pose."""
        return self._mirrored(stored.T if self.transpose else stored)

    def undo(self, posed: NDArray[_Scalar]) -> NDArray[_Scalar]:
        """Return a view of a posed array, of any size, as it was stored."""
        unmirrored = self._mirrored(posed)
        return unmirrored.T if self.transpose else unmirrored

    def to_stored(self, x: ArrayLike, y: ArrayLike) -> Points:
        """Map posed pixel centres to the stored grid."""
        x, y = self._mirrored_points(x, y)
        return (y, x) if self.transpose else (x, y)

    def from_stored(self, x: ArrayLike, y: ArrayLike) -> Points:
        """Map stored pixel centres to the posed grid."""
        return self._mirrored_points(y, x) if self.transpose else self._mirrored_points(x, y)

    def _mirrored(self, array: NDArray[_Scalar]) -> NDArray[_Scalar]:
        return array[:: -1 if self.mirror_y else 1, :: -1 if self.mirror_x else 1]

    def _mirrored_points(self, x: ArrayLike, y: ArrayLike) -> Points:
        rows, columns = self.shape
        x, y = np.asarray(x, dtype=np.float64), np.asarray(y, dtype=np.float64)
        return (columns - 1 - x if self.mirror_x else x), (rows - 1 - y if self.mirror_y else y)


def choose_pose(tissue: NDArray[np.float32], width: int, height: int) -> Pose:
    """Choose the pose from a small picture of the breast's brightness, zero outside it.

    Brightness, unlike an outline, breaks the ties of a symmetric or frame-filling breast.
    """
    rows, columns = np.flatnonzero(tissue.any(axis=1)), np.flatnonzero(tissue.any(axis=0))
    box = tissue[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].astype(np.float64)
    across, down = box.sum(axis=0), box.sum(axis=1)
    sides = [_wall_strength(profile) for profile in (across, across[::-1], down, down[::-1])]
    wall = int(np.argmax(sides))
    transpose, mirror_x = wall >= 2, wall % 2 == 1
    x, y = (np.arange(len(p)) - np.average(np.arange(len(p)), weights=p) for p in (across, down))
    slopes_up = (y @ box @ x < 0) != mirror_x  # a covariance: only mirroring changes its sign
    return Pose(width, height, transpose, mirror_x, mirror_y=bool(slopes_up))


def _wall_strength(profile: NDArray[np.float64]) -> float:
    return float(profile[: max(1, round(_WALL_DEPTH * len(profile)))].mean())
