"""What a way to detect must supply."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from cad.core.findings import Result
from cad.core.mammogram import Mammogram
from cad.detection.blocks import Blocks
from cad.features.measurement import Frame, Measurement
from cad.features.points import MeasuredPoints
from cad.features.settings import FeatureSettings

Arrays = dict[str, NDArray[Any]]

SCORE_DIGITS = 5


@dataclass(frozen=True, eq=False)
class Method(ABC):
    """Measures an image and lays blocks on it, which trees score and which then group themselves.

    Workers receive it by pickling.

    Attributes:
        settings: Its kind and version, and the sizes that a user may choose.
        feature_names: The columns of its blocks' features.
        lead_feature: The one by which training chooses among an annotation's blocks.
        locates: Whether its clusters list their calcifications.
        outlines: Whether it also outlines and measures them.
    """

    settings: FeatureSettings
    feature_names: ClassVar[tuple[str, ...]]
    lead_feature: ClassVar[str]
    locates: ClassVar[bool] = True
    outlines: ClassVar[bool] = False

    @classmethod
    def from_arrays(cls, settings: FeatureSettings, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Build it from a model file's arrays, or raise ``KeyError`` or ``ValueError``."""
        return cls(settings)

    def to_arrays(self) -> Arrays:
        """Return its part of a model file."""
        return {}

    @abstractmethod
    def measure(self, image: Mammogram) -> Measurement:
        """Find the breast, and do all the work that needs pixels."""

    @abstractmethod
    def blocks(self, measurement: Measurement) -> Blocks:
        """Return an image's blocks."""

    def beliefs(self, features: NDArray[np.floating]) -> NDArray[np.float64] | None:
        """Return its own probabilities of the two classes for each block, if it has any."""
        return None

    def in_context(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the trees' scores, iterations by blocks, as judged beside the image's others."""
        return scores

    def characterise(self, result: Result, blocks: Blocks, scores: NDArray[np.float64]) -> Result:
        """Add the measures and descriptors to the ``result`` of an image's scored blocks."""
        return result

    @property
    def measuring_digest(self) -> str:
        """A digest of those of its arrays that ``measure`` depends on; empty if there are none."""
        return ""

    @property
    def cache_key(self) -> dict[str, object]:
        """All that a measurement depends on besides the image, as JSON values."""
        return {**asdict(self.settings), "digest": self.measuring_digest}

    def pack(self, measurement: Measurement) -> Arrays:
        """Return a measurement, less its frame, as arrays for the cache."""
        return {**vars(measurement.measured_points), "breast_mask": measurement.breast_mask}

    def unpack(self, frame: Frame, arrays: Arrays) -> Measurement:
        """Undo ``pack``."""
        points = MeasuredPoints(arrays["points"], arrays["posed_mm"], arrays["features"])
        return Measurement(frame, points, arrays["breast_mask"])
