"""Blocks on the lesions that a convolutional network suspects. ``kinds`` builds on it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cad.core.findings import Cluster, Result, in_reading_order
from cad.core.mammogram import Mammogram
from cad.detection.blocks import Blocks
from cad.detection.methods.base import Arrays, Method
from cad.detection.methods.lesions import make_cluster
from cad.features.breast import find_search_area
from cad.features.breast.clipping import clipping_warnings
from cad.features.breast.tissue import Tissue
from cad.features.maps import description
from cad.features.maps.candidates import (
    LEAST_CALCIUM,
    LIKELY_CALCIUM,
    Calcium,
    Candidates,
    find_calcium,
    find_candidates,
)
from cad.features.maps.contrast import Plane, shrink
from cad.features.maps.layers import CLUSTERS_ONLY, Design
from cad.features.maps.network import MapNetwork
from cad.features.maps.network import Maps as NetworkMaps
from cad.features.maps.plane import cut_plane, padded_contrast, searched_cells
from cad.features.measurement import Frame, Measurement
from cad.features.morphometry.descriptors import PREFIX, Descriptors
from cad.features.morphometry.measures import measure_cluster
from cad.features.morphometry.outlines import Outlines
from cad.features.morphometry.profile import NEAR_MM, profile
from cad.features.points import MeasuredPoints
from cad.features.settings import FeatureSettings

_MARGIN_MM = 1.0  # keeps a box's line off the outermost calcifications


@dataclass(frozen=True, eq=False)
class Calcifications:
    """Every candidate calcification of an image.

    Attributes:
        points: Each one's (x, y) in the stored grid.
        logits: The network's log odds that it is calcium.
        areas_mm2: The area of its patch in the network's map.
        owners: The index of its lesion's block, or a negative number if it has none.
        traits: The network's features of shape there.
    """

    points: NDArray[np.float64]
    logits: NDArray[np.float32]
    areas_mm2: NDArray[np.float64]
    owners: NDArray[np.intp]
    traits: NDArray[np.float32]

    def outlined(self, image: Mammogram) -> Outlines:
        """Return those that are listed, measured in the image's own pixels."""
        listed = self.logits > LIKELY_CALCIUM
        seeds = self.points[listed], self.areas_mm2[listed], self.owners[listed]
        return Outlines.around(image, *seeds)

    def profiles(self, result: Result) -> list[NDArray[np.float64]]:
        """Return the profile of each cluster of a ``result`` whose calcifications are outlined."""
        everywhere = [each for _, each in result.calcifications()]
        beliefs, profiles = 1 / (1 + np.exp(-self.logits.astype(float))), []
        for cluster in result.clusters:
            distances_px = np.hypot(*(self.points - (cluster.x, cluster.y)).T)
            near = distances_px * result.spacing_mm < NEAR_MM
            traits = beliefs[near] @ self.traits[near]
            profiles.append(profile(cluster, everywhere, traits, result.spacing_mm))
        return profiles


@dataclass(frozen=True, eq=False)
class MapMeasurement(Measurement):
    """A block for each candidate lesion, and the calcifications."""

    calcifications: Calcifications
    outlines: Outlines


class Mapped(NamedTuple):
    """An image's blocks and calcifications, and the plane and maps on which they were found."""

    measurement: Measurement
    calcifications: Calcifications
    tissue: Tissue
    maps: NetworkMaps
    calcium: Calcium
    lesions: Candidates


@dataclass(frozen=True, eq=False)
class Maps(Method):
    """Maps calcifications and clusters, and lays one block on each hill of the cluster map."""

    network: MapNetwork
    descriptors: Descriptors | None = None
    feature_names: ClassVar[tuple[str, ...]] = description.NAMES
    lead_feature = "cluster_logit"
    outlines = True
    design: ClassVar[Design] = CLUSTERS_ONLY

    @classmethod
    def from_arrays(cls, settings: FeatureSettings, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Build it around the stored network, with the descriptors that were learnt over it."""
        weights = {name: array for name, array in arrays.items() if not name.startswith(PREFIX)}
        return cls(settings, MapNetwork(cls.design, weights), Descriptors.from_arrays(arrays))

    def to_arrays(self) -> Arrays:
        """Return the weights of the network and of the descriptors."""
        return {**self.network.arrays, **(self.descriptors.to_arrays() if self.descriptors else {})}

    @property
    def measuring_digest(self) -> str:
        """A digest of the network's weights."""
        return self.network.digest

    def beliefs(self, features: NDArray[np.floating]) -> NDArray[np.float64]:
        """Return the network's own probabilities that each block is clear, and a cluster."""
        logits = features[:, self.feature_names.index(self.lead_feature)].astype(np.float64)
        return np.asarray(0.5 + 0.5 * np.tanh(logits[:, None] * [-0.5, 0.5]))

    def measure(self, image: Mammogram) -> MapMeasurement:
        """Run the network, and describe what it finds."""
        mapped = self._mapped(image, LEAST_CALCIUM)
        found, shared = mapped.calcifications, vars(mapped.measurement)
        return MapMeasurement(**shared, calcifications=found, outlines=found.outlined(image))

    def _contrast(self, plane: Plane) -> Plane:
        return padded_contrast(plane)

    def _maps(self, contrast: Plane, tissue: Tissue) -> NetworkMaps:
        return self.network.maps(contrast, searched_cells(tissue))

    def _mapped(self, image: Mammogram, least_calcium: float) -> Mapped:
        side_mm = self.settings.block_side_px(image.spacing_mm) * image.spacing_mm
        frame, area = Frame.of(image), find_search_area(image)
        tissue = cut_plane(image, area)
        contrast = self._contrast(tissue.plane)
        maps, half = self._maps(contrast, tissue), shrink(contrast, 2)
        calcium = find_calcium(maps, half, least_calcium)
        lesions = find_candidates(maps, calcium)
        features = description.describe(lesions, calcium, maps, half, side_mm)

        last = np.subtract(tissue.plane.shape[::-1], 1)  # the maps run on into the padding
        points = np.column_stack(tissue.to_stored(*np.minimum(calcium.points, last).T))
        x, y = np.minimum(lesions.points, last).T
        traits = maps.traits_at(calcium.points)
        found = Calcifications(points, calcium.logits, calcium.areas_mm2, lesions.owners, traits)
        frame = frame.warned(*clipping_warnings(image, area))
        measurement = Measurement(frame, MeasuredPoints.on(tissue, x, y, features), area.mask)
        return Mapped(measurement, found, tissue, maps, calcium, lesions)

    def blocks(self, measurement: Measurement) -> "LesionBlocks":
        """Return the blocks as they were measured."""
        assert isinstance(measurement, MapMeasurement)
        frame = measurement.frame
        side_px = self.settings.block_side_px(frame.spacing_mm)
        calcium = measurement.calcifications, measurement.outlines
        return LesionBlocks(frame, measurement.measured_points, side_px, *calcium)

    def characterise(self, result: Result, blocks: Blocks, scores: NDArray[np.float64]) -> Result:
        """Give each cluster its calcifications, then measure and describe it."""
        assert isinstance(blocks, LesionBlocks)
        owned = blocks.outlines.by_owner()
        clusters = tuple(
            measure_cluster(cluster, in_reading_order(owned.pop(index, ())), result.spacing_mm)
            for cluster, index in zip(result.clusters, blocks.ranked(scores), strict=False)
        )
        others = in_reading_order(each for own in owned.values() for each in own)
        result = replace(result, clusters=clusters, unclustered=others)
        if self.descriptors is None:
            return result
        described = map(self.descriptors.describe, clusters, blocks.calcifications.profiles(result))
        return replace(result, clusters=tuple(described))

    def pack(self, measurement: Measurement) -> Arrays:
        """Return the blocks and the calcifications as arrays for the cache."""
        assert isinstance(measurement, MapMeasurement)
        parts = {"calcium": measurement.calcifications, "outline": measurement.outlines}
        own = {
            f"{part}_{name}": array for part in parts for name, array in vars(parts[part]).items()
        }
        return super().pack(measurement) | own

    def unpack(self, frame: Frame, arrays: Arrays) -> MapMeasurement:
        """Undo ``pack``."""
        calcium = Calcifications(*(arrays[f"calcium_{f.name}"] for f in fields(Calcifications)))
        outlines = Outlines(*(arrays[f"outline_{f.name}"] for f in fields(Outlines)))
        shared = super().unpack(frame, arrays)
        return MapMeasurement(frame, shared.measured_points, shared.breast_mask, calcium, outlines)


@dataclass(frozen=True, eq=False)
class LesionBlocks(Blocks):
    """Blocks that each stand for a whole candidate lesion."""

    calcifications: Calcifications
    outlines: Outlines
    on_points = True

    def group(self, scores: NDArray[np.float64]) -> list[Cluster]:
        """Return a cluster for each block."""
        return [self._cluster(index, scores[index]) for index in self.ranked(scores)]

    def ranked(self, scores: NDArray[np.float64]) -> list[int]:
        """Return the indices of the blocks that make clusters, best first."""
        return [int(index) for index in np.argsort(-scores, kind="stable")]

    def _cluster(self, index: int, score: float) -> Cluster:
        point, (centres, extent) = self.measured_points.points[index], self._calcium_of(index)
        listed = tuple((x, y) for x, y in centres.round(1).tolist())
        box = box_around(np.vstack([extent, point]), self.frame)
        return make_cluster(self.frame, point, box, score, listed)

    def _calcium_of(self, index: int) -> tuple[NDArray[np.float64], NDArray[np.floating]]:
        """Return the centres of a block's calcifications, and the points that its box must hold."""
        calcium = self.calcifications
        own = calcium.points[(calcium.owners == index) & (calcium.logits > LIKELY_CALCIUM)]
        return own, own


def box_around(points: NDArray[np.floating], frame: Frame) -> NDArray[np.float64]:
    """Return the box that holds some (x, y) with a margin, cut to the image."""
    margin_px = _MARGIN_MM / frame.spacing_mm
    corners = np.hstack([points.min(axis=0) - margin_px, points.max(axis=0) + margin_px + 1])
    return np.asarray(np.clip(np.rint(corners), 0, [frame.width, frame.height] * 2))
