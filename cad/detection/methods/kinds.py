"""The default method: that of ``maps``, with arteries and benign calcium told from clusters."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.core.findings import Result
from cad.core.mammogram import Mammogram
from cad.detection.blocks import Blocks
from cad.detection.methods.base import SCORE_DIGITS, Arrays
from cad.detection.methods.maps import LesionBlocks, MapMeasurement, Mapped, Maps
from cad.detection.methods.others import Arteries, benign_findings
from cad.features.breast.outline import Outline
from cad.features.breast.tissue import Tissue
from cad.features.maps import description
from cad.features.maps.arteries import Artery, find_arteries
from cad.features.maps.candidates import NO_LESION
from cad.features.maps.contrast import CELL_PX, Plane, unclipped_noise
from cad.features.maps.layers import WITH_KINDS
from cad.features.maps.network import Maps as NetworkMaps
from cad.features.maps.plane import padded_contrast, searched_cells, skin_cells
from cad.features.maps.second_look import look_again
from cad.features.measurement import Frame, Measurement
from cad.features.morphometry.outlines import Outlines
from cad.features.morphometry.parting import parted
from cad.features.morphometry.segmentation import segment
from cad.features.morphometry.strays import strays
from cad.features.morphometry.summits import summits_in_clusters

# The log odds of calcium at which a candidate is outlined: where the network sees a cluster, in
# which a faint spot is most likely one more calcification, and anywhere else.
_AMONG_OTHERS, _ALONE = -2.0, 0.5
_LEAST_CONTRAST = 2.0  # a spot that the network doubts must stand out at least so far
_PLAIN_CONTRAST = 3.0
_LARGE_MM, _KNOWN = 1.0, -1.5
_IN_SKIN = -5.0
_ARRAYS = ("benign", "outside")
# The ranks of the candidates that make a crowd, and the most that one counts for. The fullest
# crowd divides every candidate's odds by three.
_CROWD, _DOUBTFUL, _CROWD_WEIGHT = slice(5, 15), 0.5, 4.0
_VOUCHING_PLACES = 2  # an outline may lie this far from the network's calcium: 0.3 mm


@dataclass(frozen=True, eq=False)
class KindsMeasurement(MapMeasurement):
    """What telling kinds apart adds.

    Attributes:
        arteries: Those that were found.
        benign: For each outlined calcification, the log odds that it is benign.
        outside: For each block, whether it lies beyond the breast's outline.
    """

    arteries: Arteries
    benign: NDArray[np.float32]
    outside: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class KindsBlocks(LesionBlocks):
    """Blocks whose clusters hold exactly the calcifications that were outlined."""

    arteries: Arteries
    benign: NDArray[np.float32]
    outside: NDArray[np.bool_]

    def ranked(self, scores: NDArray[np.float64]) -> list[int]:
        """Beyond the outline, a block with no plain calcification is skin, air or a film's edge."""
        is_plain = self.outlines.column("contrast") >= _PLAIN_CONTRAST
        calcified, ranked = set(self.outlines.owners[is_plain].tolist()), super().ranked(scores)
        return [index for index in ranked if index in calcified or not self.outside[index]]

    def _calcium_of(self, index: int) -> tuple[NDArray[np.float64], NDArray[np.floating]]:
        outlines, own = self.outlines, self.outlines.owners == index
        centres = np.column_stack([outlines.column("x")[own], outlines.column("y")[own]])
        corners = outlines.corners.reshape(-1, 2)
        return centres, corners[own.repeat(np.diff(outlines.ends, prepend=0))]


@dataclass(frozen=True, eq=False)
class Kinds(Maps):
    """Lays a block on each hill of the cluster map, and reports the other calcium beside them."""

    feature_names = (*description.NAMES, *description.KIND_NAMES)
    design = WITH_KINDS

    def measure(self, image: Mammogram) -> KindsMeasurement:
        """Run the network, describe what it finds, and outline the calcium."""
        mapped = self._mapped(image, _AMONG_OTHERS)
        points, arteries = mapped.measurement.measured_points, find_arteries(mapped.maps)
        kinds = description.describe_kinds(mapped.lesions, mapped.maps)
        outlined = replace(mapped.measurement, breast_mask=image.derived(Outline).breasts)
        return KindsMeasurement(
            mapped.measurement.frame,
            replace(points, features=np.hstack([points.features, kinds])),
            mapped.measurement.breast_mask,
            mapped.calcifications,
            *_outlined(image, mapped, arteries),
            ~outlined.contains(*points.points.T),
        )

    def _contrast(self, plane: Plane) -> Plane:
        return padded_contrast(plane, unclipped_noise)

    def _maps(self, contrast: Plane, tissue: Tissue) -> NetworkMaps:
        """Nothing in the skin is a cluster, and its thin bright line is no artery.

        What is doubtful elsewhere gets a second look.
        """
        maps, skin = super()._maps(contrast, tissue), skin_cells(tissue)
        for logits in (maps.clusters, maps.kinds["arterial"]):
            np.minimum(logits, _IN_SKIN, out=logits, where=skin)
        look_again(self.network, contrast, maps, searched_cells(tissue) & ~skin)
        return maps

    def blocks(self, measurement: Measurement) -> KindsBlocks:
        """Return the blocks as they were measured."""
        assert isinstance(measurement, KindsMeasurement)
        own = {name: getattr(measurement, name) for name in ("arteries", *_ARRAYS)}
        return KindsBlocks(**vars(super().blocks(measurement)), **own)

    def in_context(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """Ask more of a cluster in a breast that is crowded with doubtful candidates.

        Scattered benign calcium, or a scanner's artefact, makes groups by chance. The best few
        candidates are no part of the crowd, so that a woman's clusters do not hide each other.
        """
        crowd = np.sort(scores, axis=1)[:, ::-1][:, _CROWD].clip(max=_DOUBTFUL)
        divisor = 1 + _CROWD_WEIGHT * crowd.sum(axis=1, keepdims=True) / (
            _CROWD.stop - _CROWD.start
        )
        return np.asarray(scores / (scores + (1 - scores) * divisor)).round(SCORE_DIGITS)

    def characterise(self, result: Result, blocks: Blocks, scores: NDArray[np.float64]) -> Result:
        """Measure and describe each cluster, and list the calcium that is in none."""
        assert isinstance(blocks, KindsBlocks)
        result = super().characterise(result, blocks, scores)
        reported = np.flatnonzero(scores >= result.threshold)
        logits = np.where(np.isin(blocks.outlines.owners, reported), -np.inf, blocks.benign)
        others = (
            *blocks.arteries.findings(blocks.frame),
            *benign_findings(list(blocks.outlines), logits, blocks.frame),
        )
        clusters = tuple(each.described_if_outlined() for each in result.clusters)
        return replace(result, clusters=clusters, others=others)

    def pack(self, measurement: Measurement) -> Arrays:
        """Return the measurement as arrays for the cache."""
        assert isinstance(measurement, KindsMeasurement)
        own = {f"artery_{name}": array for name, array in vars(measurement.arteries).items()}
        return super().pack(measurement) | own | {n: getattr(measurement, n) for n in _ARRAYS}

    def unpack(self, frame: Frame, arrays: Arrays) -> KindsMeasurement:
        """Undo ``pack``."""
        arteries = Arteries(*(arrays[f"artery_{each.name}"] for each in fields(Arteries)))
        shared, (benign, outside) = (
            vars(super().unpack(frame, arrays)),
            (arrays[n] for n in _ARRAYS),
        )
        return KindsMeasurement(**shared, arteries=arteries, benign=benign, outside=outside)


def _outlined(
    image: Mammogram, mapped: Mapped, arteries: Sequence[Artery]
) -> tuple[Outlines, Arteries, NDArray[np.float32]]:
    """Outline the calcifications that lie in no artery, and the arteries."""
    maps, seeds = mapped.maps, mapped.calcifications
    cells = tuple((mapped.calcium.points[:, ::-1] // CELL_PX).astype(int).T)
    in_artery = np.zeros(len(seeds.points), bool)
    for artery in arteries:
        in_artery |= artery.holds(mapped.calcium.points)
    clusters, benign = (
        cv2.dilate(each, np.ones((3, 3), np.uint8))[cells]
        for each in (maps.clusters, maps.kinds["benign"])
    )
    least = np.where(clusters > 0, _AMONG_OTHERS, _ALONE)
    listed = np.flatnonzero((seeds.logits > least) & ~in_artery)

    square = np.ones((2 * _VOUCHING_PLACES + 1,) * 2, np.uint8)
    calcium = cv2.dilate((maps.calcium > _AMONG_OTHERS).view(np.uint8), square)

    def voucher(x: NDArray[np.intp], y: NDArray[np.intp]) -> NDArray[np.bool_]:
        column, row = (((each + 0.5) // 2).astype(int) for each in mapped.tissue.from_stored(x, y))
        return np.asarray(
            calcium.take(np.ravel_multi_index((row, column), calcium.shape, "clip")) > 0
        )

    summits = summits_in_clusters(maps, mapped.tissue, mapped.calcium.points[listed])
    grown = segment(image, seeds.points[listed], seeds.areas_mm2[listed], voucher, summits)
    # From close by, a stretch of skin, a fold or a pellet looks like a rod or a lump of calcium.
    # So a large outline needs the word of a map that sees more.
    is_known = np.maximum(clusters, benign)[listed] > _KNOWN
    largest_px = _LARGE_MM / image.spacing_mm
    kept = (each for each in grown if is_known[each.seed] or max(each.heights.shape) < largest_px)
    is_sure = seeds.logits[listed] > _ALONE
    segments = [
        part
        for each in kept
        if is_sure[each.seed] or each.contrast >= _LEAST_CONTRAST
        for part in parted(each, image.spacing_mm)
    ]
    outlines = Outlines.of(segments, seeds.owners[listed], image.spacing_mm)
    own_seeds = listed[[each.seed for each in segments]]
    return (
        _without_strays(outlines, image.spacing_mm),
        Arteries.of(arteries, mapped.tissue),
        np.minimum(benign, seeds.logits)[own_seeds],
    )


def _without_strays(outlines: Outlines, spacing_mm: float) -> Outlines:
    points_mm = np.column_stack([outlines.column("x"), outlines.column("y")]) * spacing_mm
    owners = outlines.owners.copy()
    for lesion in set(owners.tolist()) - {NO_LESION}:
        own = np.flatnonzero(owners == lesion)
        owners[own[strays(points_mm[own], outlines.column("contrast")[own])]] = NO_LESION
    return replace(outlines, owners=owners)
