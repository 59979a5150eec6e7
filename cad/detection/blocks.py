"""From a measurement to the blocks that trees can score."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cad.detection.network import SpeckNetwork
from cad.features.grid import five
from cad.features.measurement import Frame, Measurement
from cad.features.points import MeasuredPoints, block_boxes
from cad.features.settings import FeatureSettings
from cad.features.specks.groups import N_GROUP_FEATURES, above_background, group_specks


@dataclass(frozen=True, eq=False)
class Blocks:
    """The blocks of one image.

    Attributes:
        frame: The image that they belong to.
        measured_points: Their centres and features.
        side_px: Their side in the stored grid.
        specks: The index of the speck at each one's centre, or None for a grid.
        strength: That speck's strength, likewise.
    """

    frame: Frame
    measured_points: MeasuredPoints
    side_px: int
    specks: NDArray[np.intp] | None = None
    strength: NDArray[np.float32] | None = None

    @property
    def boxes(self) -> NDArray[np.int64]:
        """Their (x0, y0, x1, y1) in the stored grid, cut to the image."""
        return np.clip(
            block_boxes(self.measured_points.points, self.side_px),
            0,
            [self.frame.width, self.frame.height] * 2,
        )

    @property
    def side_mm(self) -> float:
        """Their side."""
        return self.side_px * self.frame.spacing_mm


@dataclass(frozen=True, eq=False)
class BlockProposer:
    """Proposes the blocks to score: on a grid, or on the specks that its network believes."""

    settings: FeatureSettings
    network: SpeckNetwork | None = None

    @property
    def n_features(self) -> int:
        """The number of features that a block has."""
        return len(five.NAMES) if self.network is None else N_GROUP_FEATURES

    def blocks(self, measurement: Measurement) -> Blocks:
        """Return an image's blocks."""
        frame, measured_points = measurement.frame, measurement.measured_points
        side_px = self.settings.block_side_px(frame.spacing_mm)
        if self.network is None:
            return Blocks(frame, measured_points, side_px)
        strength = above_background(
            measured_points, self.network.log_odds(measured_points.features)
        )
        groups, centres = group_specks(measured_points, strength, side_px * frame.spacing_mm)
        return Blocks(frame, groups, side_px, centres, strength[centres])
