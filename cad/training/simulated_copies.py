"""Simulated copies of a breast, measured, with the truth about each candidate speck."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from cad.batch.cache import Arrays
from cad.features.breast.tissue import Tissue
from cad.features.measurement import Measurement
from cad.features.points import MeasuredPoints
from cad.features.specks import find_specks
from cad.features.specks.bands import Bands
from cad.simulation.clusters import LONE, SIMULATION_VERSION, simulate

__all__ = ["COARSE", "NOT_ADDED", "SIMULATION_VERSION", "UNSURE", "SimulatedCopy", "measure_copy"]

NOT_ADDED = LONE - 1
UNSURE = LONE - 2  # beside an added speck: perhaps its shoulder, perhaps noise
COARSE = LONE - 3  # on a large benign calcification
_COARSE_REACH_MM = 2.5
_SAME_PX = 1.2
_BESIDE_PX = 4.0


@dataclass(frozen=True, eq=False)
class SimulatedCopy:
    """A measured copy. The arrays have one entry for each of its candidate specks.

    Attributes:
        measurement: Its numbers.
        owner: The number of the simulated cluster, or one of the negative codes above.
        native: Whether the real image has a candidate there too.
        gap_mm: The distance to the nearest speck of a simulated cluster.
        digital: Whether it was given the look of a digital image.
    """

    measurement: Measurement
    owner: NDArray[np.int8]
    native: NDArray[np.bool_]
    gap_mm: NDArray[np.float32]
    digital: bool

    @property
    def is_calcium(self) -> NDArray[np.bool_]:
        """Which candidates are added specks."""
        return self.owner >= LONE


def measure_copy(
    tissue: Tissue,
    bands: Bands,
    real: MeasuredPoints,
    random: np.random.Generator,
    *,
    digital: bool,
) -> Arrays:
    """Simulate a copy, and return the arrays of its points and of a ``SimulatedCopy``."""
    simulated = simulate(tissue, bands, random, digital=digital)
    measured_points, spacing_mm = find_specks(simulated.tissue), simulated.tissue.spacing_mm
    found = measured_points.posed_mm / spacing_mm
    added, sigma_px, cluster = simulated.specks[:, :2], *simulated.specks[:, 2:].T

    offset_px, nearest = KDTree(added).query(found)  # one past the end where nothing was added
    hit = offset_px < _SAME_PX + 0.6 * np.append(sigma_px, 0)[nearest]
    missed = np.where(offset_px < _BESIDE_PX, UNSURE, NOT_ADDED)
    to_coarse_px, _ = KDTree(simulated.coarse).query(found)
    missed[to_coarse_px * spacing_mm < _COARSE_REACH_MM] = COARSE
    gap_px, _ = KDTree(added[cluster != LONE]).query(found)
    to_real_px, _ = KDTree(real.posed_mm / tissue.spacing_mm).query(found)
    return {
        **vars(measured_points),
        "zoom": np.array(spacing_mm / tissue.spacing_mm),
        "owner": np.where(hit, np.append(cluster, 0)[nearest], missed).astype(np.int8),
        "native": to_real_px < 1.5,
        "gap_mm": (gap_px * spacing_mm).astype(np.float32),
    }
