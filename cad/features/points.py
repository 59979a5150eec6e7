"""Measured points of an image, and the square blocks around them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cad.features.breast.tissue import Tissue


@dataclass(frozen=True, eq=False)
class MeasuredPoints:
    """Places in one image, each with a row of numbers.

    Attributes:
        points: Each one's (x, y) in the stored grid.
        posed_mm: The same in the canonical pose, so that distances survive mirroring exactly.
        features: A row for each point, and a column for each feature.
    """

    points: NDArray[np.float64]
    posed_mm: NDArray[np.float32]
    features: NDArray[np.floating]

    @classmethod
    def on(
        cls,
        tissue: Tissue,
        x: NDArray[np.number],
        y: NDArray[np.number],
        features: NDArray[np.floating],
    ) -> "MeasuredPoints":
        """Make points from their columns and rows on the tissue's plane."""
        posed_mm = (np.column_stack([x, y]) * tissue.spacing_mm).astype(np.float32)
        return cls(np.column_stack(tissue.to_stored(x, y)), posed_mm, features)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "MeasuredPoints":
        return MeasuredPoints(self.points[rows], self.posed_mm[rows], self.features[rows])


def block_boxes(centres: NDArray[np.float64], side_px: int) -> NDArray[np.int64]:
    """Return the (x0, y0, x1, y1) of the blocks around stored points."""
    corners = np.floor(centres - (side_px - 1) / 2 + 0.5).astype(np.int64)
    return np.hstack([corners, corners + side_px])


def distances_mm(these: NDArray[np.float32], those: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the distance from each of these places to each of those."""
    across, down = (these[:, axis, None] - those[:, axis] for axis in (0, 1))
    return np.asarray(np.sqrt(across * across + down * down))
