"""The default method: that of ``maps``, with arteries and benign calcium told from clusters."""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from cad.core.findings import Result
from cad.core.mammogram import Mammogram
from cad.detection.blocks import Blocks
from cad.detection.methods.base import SCORE_DIGITS, Arrays
from cad.detection.methods.maps import LesionBlocks, MapMeasurement, Maps
from cad.detection.methods.others import Arteries, benign_findings
from cad.detection.methods.outlining import AMONG_OTHERS, outline_calcium
from cad.features.breast.outline import Outline
from cad.features.breast.tissue import Tissue
from cad.features.maps import description
from cad.features.maps.arteries import find_arteries
from cad.features.maps.contrast import Plane, unclipped_noise
from cad.features.maps.layers import WITH_KINDS
from cad.features.maps.network import Maps as NetworkMaps
from cad.features.maps.plane import padded_contrast, searched_cells, skin_cells
from cad.features.maps.second_look import look_again
from cad.features.measurement import Frame, Measurement

_PLAIN_CONTRAST = 3.0  # deviations of the tissue, which its own grain seldom reaches
_MOST_IN_SKIN = -5.0  # the log odds of a cluster or an artery there
_ARRAYS = ("benign", "outside")
# The ranks of the candidates that make a crowd, and the most that one counts for. The fullest
# crowd divides every candidate's odds by three.
_CROWD, _DOUBTFUL, _CROWD_WEIGHT = slice(5, 15), 0.5, 4.0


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
        mapped = self._mapped(image, AMONG_OTHERS)
        points, arteries = mapped.measurement.measured_points, find_arteries(mapped.maps)
        kinds = description.describe_kinds(mapped.lesions, mapped.maps)
        outlines, benign = outline_calcium(image, mapped, arteries)
        within = replace(mapped.measurement, breast_mask=image.derived(Outline).breasts)
        return KindsMeasurement(
            mapped.measurement.frame,
            replace(points, features=np.hstack([points.features, kinds])),
            mapped.measurement.breast_mask,
            mapped.calcifications,
            outlines,
            Arteries.of(arteries, mapped.tissue),
            benign,
            ~within.contains(*points.points.T),
        )

    def _contrast(self, plane: Plane) -> Plane:
        return padded_contrast(plane, unclipped_noise)

    def _maps(self, contrast: Plane, tissue: Tissue) -> NetworkMaps:
        """Nothing in the skin is a cluster, and its thin bright line is no artery.

        What is doubtful elsewhere gets a second look.
        """
        maps, skin = super()._maps(contrast, tissue), skin_cells(tissue)
        for logits in (maps.clusters, maps.kinds["arterial"]):
            np.minimum(logits, _MOST_IN_SKIN, out=logits, where=skin)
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
