"""Merging the calcium that is no cluster across slabs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.core.findings import ARTERIAL, Other, Result
from cad.core.geometry import PixelBox, Point
from cad.core.volume import Volume
from cad.detection.volumes.sightings import (
    Grain,
    Seen,
    apart_mm,
    box_around,
    is_echo,
    overlap,
    pixels_within,
    together,
)
from cad.detection.volumes.slabs import SLAB_MM, Focus


class OtherSighting(NamedTuple):
    """A finding as one slab shows it, with only those of its outlines that are in focus."""

    other: Other
    focus: Focus
    outlines: list[tuple[Point, ...]]


def other_sightings(
    slab: Seen, result: Result, stands_for: dict[int, Grain]
) -> Iterator[OtherSighting]:
    """Yield what a slab shows beside the clusters of a volume's ``result``, at its threshold."""
    echoes = {each.calcification.outline for each in slab.grains if id(each) not in stands_for}
    clustered = np.reshape([place for each in result.clusters for place in each.specks], (-1, 2))

    def is_own(outline: tuple[Point, ...], kind: str) -> bool:
        box = pixels_within(outline)
        is_clustered = ((clustered >= box[:2]) & (clustered < box[2:])).all(axis=1).any()
        return outline in slab.sharp and (
            kind == ARTERIAL or not (is_clustered or outline in echoes)
        )

    for other in slab.search.result(result.threshold).others or ():
        if own := [outline for outline in other.outlines if is_own(outline, other.kind)]:
            yield OtherSighting(other, together([slab.sharp[each] for each in own]), own)


def merge_others(volume: Volume, sightings: Sequence[OtherSighting]) -> Iterator[Other]:
    """Arteries wind through the depth, so those that meet as seen from above are taken as one."""

    def is_same(one: OtherSighting, two: OtherSighting) -> bool:
        is_near = apart_mm(volume, [one.focus.at], [two.focus.at]) <= SLAB_MM
        return (
            one.other.kind == two.other.kind
            and overlap(one.other.box, two.other.box)
            and (one.other.kind == ARTERIAL or is_near or is_echo(one.focus, two.focus))
        )

    free = sorted(sightings, key=lambda each: -each.other.score)
    while free:
        members = [free.pop(0)]
        for member in members:
            members += [each for each in free if is_same(member, each)]
            free = [each for each in free if not is_same(member, each)]
        yield _other(volume, members)


def _other(volume: Volume, members: Sequence[OtherSighting]) -> Other:
    """Join the sightings of one finding. Each adds the share of its area that is new from above."""
    sharpest_first = sorted(members, key=lambda each: -each.focus.height)
    box = box_around([each.other.box for each in members])
    covered, area_mm2 = _painted((), box), 0.0
    outlines: list[tuple[Point, ...]] = []
    for other, _, sharp in sharpest_first:
        new = _painted(sharp, box) & ~covered
        area_mm2 += other.area_mm2 * new.sum() / max(_painted(other.outlines, box).sum(), 1)
        outlines += [each for each in sharp if _is_mostly_in(each, new, box)]
        covered |= new
    return replace(
        members[0].other,
        box=box,
        area_mm2=round(float(area_mm2), 2),
        outlines=tuple(outlines),
        slice=volume.slices[sharpest_first[0].focus.at].number,
    )


def _painted(outlines: Sequence[tuple[Point, ...]], box: PixelBox) -> NDArray[np.bool_]:
    """Outlines follow the pixels' sides, so on a grid twice as fine the odd cells are centres."""
    x0, y0, x1, y1 = box
    fine = np.zeros((2 * (y1 - y0), 2 * (x1 - x0)), np.uint8)
    for outline in outlines:
        corners = np.rint(2 * np.subtract(outline, (x0, y0)) + 1).astype(np.int32)
        cv2.fillPoly(fine, [corners], (1,))
    return fine[1::2, 1::2] > 0


def _is_mostly_in(outline: tuple[Point, ...], area: NDArray[np.bool_], box: PixelBox) -> bool:
    x0, y0, x1, y1 = np.clip(pixels_within(outline), box[:2] * 2, box[2:] * 2).tolist()
    if x0 == x1 or y0 == y1:
        return False
    near = area[y0 - box[1] : y1 - box[1], x0 - box[0] : x1 - box[0]]
    inside = near[_painted([outline], (x0, y0, x1, y1))]
    return bool(2 * inside.sum() > inside.size)
