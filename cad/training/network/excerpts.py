"""The squares of a data set's images that the network learns from, of which any set gives few.

They lie on the annotations, and on the places that the start takes for clusters. The rest of a
breast is plain tissue, which teaches a trained network nothing.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cad.batch.workers import Workers, map_images
from cad.core.geometry import Point
from cad.core.marks import Case
from cad.detection.methods import Method
from cad.errors import DatasetError
from cad.features.breast import find_search_area
from cad.features.maps.contrast import CELL_PX
from cad.features.maps.plane import cut_plane
from cad.io.datasets.aliases import hidden
from cad.io.images import read_case
from cad.training.labels import NEGATIVE, UNLABELLED, in_region, label_blocks
from cad.training.measured_cases import MeasuredCase
from cad.training.network.pictures import Picture, annotated

Cell = NDArray[np.intp]  # a row and a column


class Quota(NamedTuple):
    """How many excerpts of a kind are cut at most, and their side in cells."""

    kind: str
    most: int
    side: int


# At most 520 MB in all. A window is 10 cells wide, and may be turned.
_LESIONS = Quota("lesions", 400, 22)
_OTHERS = Quota("other calcium", 100, 16)
_CANDIDATES = {NEGATIVE: Quota("clear", 600, 16), UNLABELLED: Quota("unread", 500, 16)}
_MOST_AN_IMAGE = 12  # of its candidates
_REPEAT_CELLS = 4  # an excerpt as near as this to another adds nothing


class Spot(NamedTuple):
    """The middle of an excerpt, in the stored grid, and its rank among its image's of that kind."""

    point: Point
    quota: Quota
    rank: int


class Excerpts(NamedTuple):
    """An image's case, and the squares that were cut from it."""

    case: Case
    pictures: list[Picture]


class _Order(NamedTuple):
    path: Path  # by which an error calls it
    case: Case
    spots: list[Spot]


def cut_excerpts(
    images: Sequence[MeasuredCase], method: Method, seed: int, workers: Workers
) -> list[Excerpts]:
    """Cut each image's best excerpts before any image's next best, until the quotas are full."""
    wanted: dict[Quota, list[tuple[int, Spot]]] = defaultdict(list)
    for index in np.random.default_rng(seed).permutation(len(images)).tolist():
        for spot in _spots(images[index], method):
            wanted[spot.quota].append((index, spot))
    orders = [_Order(image.case.path, image.case, []) for image in images]
    for quota in (_LESIONS, _OTHERS, *_CANDIDATES.values()):
        for index, spot in sorted(wanted[quota], key=lambda pair: pair[1].rank)[: quota.most]:
            orders[index].spots.append(spot)
    excerpts, orders = [], [order for order in orders if order.spots]
    for outcome in map_images(_cut, orders, workers=workers, title="Cutting excerpts"):
        if outcome.value is None:
            raise DatasetError(hidden(str(outcome.error), outcome.item.case))
        excerpts.append(Excerpts(outcome.item.case, outcome.value))
    return excerpts


def _spots(image: MeasuredCase, method: Method) -> Iterator[Spot]:
    """An outline is loose, so its excerpt lies on its best candidate. Those come best first."""
    blocks, case = method.blocks(image.measurement), image.case
    points = [(x, y) for x, y in blocks.measured_points.points.tolist()]
    for quota, marks in ((_LESIONS, case.clusters), (_OTHERS, case.others)):
        for rank, mark in enumerate(marks):
            inside = np.flatnonzero(in_region(blocks, mark.region))
            yield Spot(points[inside[0]] if len(inside) else mark.region.centre, quota, rank)
    labels = label_blocks(blocks, case)
    for label, quota in _CANDIDATES.items():
        for rank, index in enumerate(np.flatnonzero(labels == label)[:_MOST_AN_IMAGE]):
            yield Spot(points[index], quota, rank)


def _cut(order: _Order) -> list[Picture]:
    image = read_case(order.case)
    tissue = cut_plane(image, find_search_area(image))
    # A report's cluster may lie anywhere, so it is left to the committee to place.
    whole = annotated(replace(order.case, positive=False), image, tissue)
    shape, middles, pictures = np.array(whole.contents.shape), np.empty((0, 2)), []
    for point, quota, _ in order.spots:
        cell = (np.array(tissue.from_stored(*point))[::-1] // CELL_PX).astype(int)
        sides = np.minimum(quota.side, shape)
        corner = np.clip(cell - sides // 2, 0, shape - sides)
        middle, is_marked = corner + sides / 2, quota in (_LESIONS, _OTHERS)
        if not (np.abs(middles - middle).max(axis=1) < _REPEAT_CELLS).any():
            middles = np.vstack([middles, middle])
            pictures.append(_excerpt(whole, corner, sides, is_marked=is_marked))
    return pictures


def _excerpt(whole: Picture, corner: Cell, sides: Cell, *, is_marked: bool) -> Picture:
    """A candidate's excerpt may graze an annotation, and hold none of its calcium."""
    cells, pixels = (tuple(map(slice, corner * px, (corner + sides) * px)) for px in (1, CELL_PX))
    findings = [(content, own[cells].copy()) for content, own in whole.findings if is_marked]
    return replace(
        whole,
        plane=whole.plane[pixels].copy(),
        contents=whole.contents[cells].copy(),
        findings=tuple((content, own) for content, own in findings if own.any()),
        is_crop=False,
    )
