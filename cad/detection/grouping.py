"""Scored blocks to clusters, one for each lesion.

Grouping never sees the threshold, so raising it only shortens the list.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from cad.detection.blocks import Blocks
from cad.features.specks.groups import CLEAR, distances_mm, speck_weight
from cad.findings import Block, Cluster, PixelBox, Result

Indices = NDArray[np.intp]

_LINK_MM = 4.0  # specks this close belong to one lesion
_OWN_MM = 8.0  # two marks nearer than this would point at the same place
_GRID_LINK = 1.5  # in block sides: the eight neighbours
_MEMBER_SHARE = 0.5  # of the lesion's best score; a weaker block is only its outskirts
_FOCUS_MM = 3.0
_MARGIN_MM = 1.0


def report(
    blocks: Blocks,
    scores: NDArray[np.float64],
    threshold: float,
    model_name: str,
    model_sha256: str,
) -> Result:
    """Group scored blocks, and keep what reaches the threshold."""
    frame, boxes = blocks.frame, blocks.boxes
    best_first = np.argsort(-scores, kind="stable")
    reached = best_first[scores[best_first] >= threshold]
    return Result(
        image=frame.name,
        width=frame.width,
        height=frame.height,
        spacing_mm=frame.spacing_mm,
        spacing_source=frame.spacing_source,
        model_name=model_name,
        model_sha256=model_sha256,
        threshold=threshold,
        clusters=tuple(each for each in group_blocks(blocks, scores) if each.score >= threshold),
        blocks=tuple(Block(_pixel_box(boxes[i]), float(scores[i])) for i in reached),
        warnings=frame.warnings,
    )


def group_blocks(blocks: Blocks, scores: NDArray[np.float64]) -> list[Cluster]:
    """Return every candidate cluster, best first."""
    describe = _from_grid if blocks.strength is None else _from_specks
    return [describe(blocks, members, scores) for members in _lesions(blocks, scores)]


def _lesions(blocks: Blocks, scores: NDArray[np.float64]) -> Iterator[Indices]:
    """Grow each lesion from the best free block, through linked blocks that score near it."""
    places = blocks.measured_points.posed_mm
    on_grid = blocks.strength is None
    link_mm = _GRID_LINK * blocks.side_mm if on_grid else _LINK_MM
    free = scores > 0
    for seed in np.argsort(-scores, kind="stable"):
        if not free[seed]:
            continue
        members = edge = np.array([seed])
        free[seed] = False
        while len(edge):
            nearby = np.flatnonzero(free)
            linked = nearby[distances_mm(places[edge], places[nearby]).min(axis=0) <= link_mm]
            free[linked] = False
            edge = linked[scores[linked] > _MEMBER_SHARE * scores[seed]]
            members = np.concatenate([members, edge])
        free &= distances_mm(places[[seed]], places)[0] > _OWN_MM
        yield members


def _from_grid(blocks: Blocks, members: Indices, scores: NDArray[np.float64]) -> Cluster:
    best = members[scores[members] == scores[members[0]]]
    places = blocks.measured_points.posed_mm[best]
    middle = best[np.argmin(distances_mm(places.mean(axis=0, keepdims=True), places))]
    boxes = blocks.boxes[members]
    box = np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])
    return _cluster(blocks, blocks.measured_points.points[middle], box, scores[members[0]])


def _from_specks(blocks: Blocks, members: Indices, scores: NDArray[np.float64]) -> Cluster:
    assert blocks.strength is not None
    strength, points = blocks.strength[members], blocks.measured_points.points[members]
    places = blocks.measured_points.posed_mm[members]
    # The point is the centre of the densest part: the middle of a curved lesion can lie outside it.
    pull = np.exp(-0.5 * (distances_mm(places, places) / _FOCUS_MM) ** 2.0, dtype=np.float64)
    pull *= speck_weight(strength) + 1e-9
    point = np.average(points, axis=0, weights=pull[np.argmax(pull.sum(axis=1))])

    specks = points[strength >= min(CLEAR, float(np.median(strength)))]
    margin_px = _MARGIN_MM / blocks.frame.spacing_mm
    extent = np.vstack([specks, point])
    corners = np.concatenate([extent.min(axis=0) - margin_px, extent.max(axis=0) + margin_px + 1])
    box = np.clip(np.rint(corners), 0, [blocks.frame.width, blocks.frame.height] * 2)
    listed = tuple((x, y) for x, y in specks.round(1).tolist())
    return _cluster(blocks, point, box, scores[members[0]], listed)


def _cluster(
    blocks: Blocks,
    point: NDArray[np.float64],
    box: NDArray[np.number],
    score: float,
    specks: tuple[tuple[float, float], ...] = (),
) -> Cluster:
    x0, y0, x1, y1 = corners = _pixel_box(box)
    size_mm = round(max(x1 - x0, y1 - y0) * blocks.frame.spacing_mm, 1)
    x, y = point.round(1).tolist()
    return Cluster(x, y, corners, float(score), size_mm, specks)


def _pixel_box(box: NDArray[np.number]) -> PixelBox:
    x0, y0, x1, y1 = map(int, box)
    return x0, y0, x1, y1
