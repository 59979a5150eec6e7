"""Which of the network's calcium is outlined, and how likely each piece is to be benign."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.core.mammogram import Mammogram
from cad.detection.methods.maps import Mapped
from cad.features.maps.arteries import Artery
from cad.features.maps.candidates import NO_LESION
from cad.features.maps.contrast import CELL_PX
from cad.features.maps.plane import skin_cells
from cad.features.morphometry.outlines import Outlines
from cad.features.morphometry.parting import parted
from cad.features.morphometry.pellets import is_pellet
from cad.features.morphometry.segmentation import Segment, Voucher, segment
from cad.features.morphometry.strays import strays
from cad.features.morphometry.summits import summits_in_clusters

# The log odds of calcium that a candidate needs, by where it lies.
AMONG_OTHERS = -2.0  # in a cluster, a faint spot is most likely one more calcification
_LIKELY = 0.5  # where there may be a cluster. Below it, a spot is a doubtful one anywhere
_ALONE = 2.5  # far from clusters, weaker ones are mostly grain
_IN_SKIN = 4.0  # its bright line passes for calcium
_DENSE = 7.0  # a vein seen end on seldom reaches this

_MAYBE, _SURELY = -1.5, 1.5  # log odds of a cluster, or of benign calcium
_LEAST_CONTRAST = 2.0  # a doubtful spot must stand out at least so far
_LARGE_MM, _COARSE_MM2 = 1.0, 12.0
_VOUCHING_PLACES = 2  # an outline may lie this far from the network's calcium: 0.3 mm


def outline_calcium(
    image: Mammogram, mapped: Mapped, arteries: Sequence[Artery]
) -> tuple[Outlines, NDArray[np.float32]]:
    """Outline what lies in no artery, with its log odds of being benign if it is in no cluster."""
    maps, seeds, points = mapped.maps, mapped.calcifications, mapped.calcium.points
    cells = tuple((points[:, ::-1] // CELL_PX).astype(int).T)
    clusters, benign = (
        cv2.dilate(each, np.ones((3, 3), np.uint8))[cells]
        for each in (maps.clusters, maps.kinds["benign"])
    )
    in_skin = skin_cells(mapped.tissue)[cells]
    places = [clusters > 0, in_skin, clusters > _MAYBE]
    least = np.select(places, [AMONG_OTHERS, _IN_SKIN, _LIKELY], _ALONE)
    for artery in arteries:
        least[artery.holds(points)] = np.inf
    listed = np.flatnonzero(seeds.logits > least)
    logits, benign = seeds.logits[listed], benign[listed]
    in_group = ((clusters > _MAYBE) & ~in_skin)[listed]

    if darkest := image.pixels.min():  # an offset would use up the digits that place an edge
        image = replace(image, pixels=image.pixels - darkest)
    summits = summits_in_clusters(maps, mapped.tissue, points[listed], arteries)
    grown = segment(image, seeds.points[listed], seeds.areas_mm2[listed], _voucher(mapped), summits)
    segments = [
        part
        for each in grown
        if _is_calcium(
            each, image.spacing_mm, logits[each.seed], benign[each.seed], in_group[each.seed]
        )
        for part in parted(each, image.spacing_mm)
    ]
    outlines = Outlines.of(segments, seeds.owners[listed], image.spacing_mm)
    logits, benign = (each[[part.seed for part in segments]] for each in (logits, benign))
    return _without_strays(outlines, logits, image.spacing_mm), np.minimum(benign, logits)


def _is_calcium(
    grown: Segment, spacing_mm: float, logit: float, benign: float, in_group: bool
) -> bool:
    """Judge an outline by its size, its seed's log odds, and whether that may be in a cluster.

    From close by, a stretch of skin, a fold, a clip or a vein seen end on looks like a rod or a
    lump of calcium. So a large outline needs the word of a map that sees more.
    """
    if max(grown.heights.shape) * spacing_mm < _LARGE_MM:
        return logit > _LIKELY or grown.contrast >= _LEAST_CONTRAST
    is_lump = benign > (_MAYBE if logit > _DENSE else _SURELY)
    is_member = in_group and grown.mask.inside.sum() * spacing_mm**2 < _COARSE_MM2
    return logit > _LIKELY and (is_lump or is_member) and not is_pellet(grown, spacing_mm)


def _voucher(mapped: Mapped) -> Voucher:
    square = np.ones((2 * _VOUCHING_PLACES + 1,) * 2, np.uint8)
    calcium = cv2.dilate((mapped.maps.calcium > AMONG_OTHERS).view(np.uint8), square)

    def is_on_calcium(x: NDArray[np.intp], y: NDArray[np.intp]) -> NDArray[np.bool_]:
        column, row = (((each + 0.5) // 2).astype(int) for each in mapped.tissue.from_stored(x, y))
        places = np.ravel_multi_index((row, column), calcium.shape, "clip")
        return np.asarray(calcium.take(places) > 0)

    return is_on_calcium


def _without_strays(outlines: Outlines, logits: NDArray[np.float32], spacing_mm: float) -> Outlines:
    points_mm = np.column_stack([outlines.column("x"), outlines.column("y")]) * spacing_mm
    owners = outlines.owners.copy()
    for lesion in set(owners.tolist()) - {NO_LESION}:
        own = np.flatnonzero(owners == lesion)
        apart = strays(points_mm[own], outlines.column("contrast")[own], logits[own])
        owners[own[apart]] = NO_LESION
    return replace(outlines, owners=owners)
