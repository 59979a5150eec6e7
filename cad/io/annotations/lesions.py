"""Telling which of several readers' regions on one image are the same lesion."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cad.core.geometry import Box, Region
from cad.core.marks import Mark

LEAST_SHARE = 0.25  # of the smaller region: what two equal boxes share with a corner at the middle
LEAST_LIKENESS = 1 / 3  # intersection over union, for two files of one reading: half of each

_LOOK_ALIKE = 0.5  # intersection over union: more is seldom two lesions
_ROUNDING_PX = 1.5  # between a region's bounds and a box that was drawn around it
_SLICES_APART = 10  # about 1 cm, over which one cluster shows in a volume
_MOST_RIVALS = 20  # that one outline is measured against; no lesion has more readers
_SAMPLES = (np.arange(64) + 0.5) / 64  # along each side of a box, to measure an area within it


class Outline(NamedTuple):
    """A region, the reading that it comes from, and its file if the reading has several."""

    region: Region
    reading: Hashable
    file: Hashable = None
    slice: int | None = None

    @property
    def source(self) -> tuple[Hashable, Hashable]:
        """What the outlines that were drawn together share."""
        return self.reading, self.file


def all_lesions(outlines: Sequence[Outline]) -> list[list[int]]:
    """Return what ``same_lesions`` does, and each other outline alone, in the order drawn."""
    shared = same_lesions(outlines)
    alone = set(range(len(outlines))).difference(*shared)
    return sorted([*shared, *([index] for index in alone)], key=min)


def denied_by(clear: Mark, lesions: Sequence[Mark]) -> list[int]:
    """Return the indices of the lesions that a reader rejects by calling a region clear.

    The box of one lesion answers for that one alone. Any other region must cover half of a lesion.
    """
    level = {at: each.region for at, each in enumerate(lesions) if _are_level(each, clear)}
    offsets = {at: np.abs(np.subtract(level[at].bounds, clear.region.bounds)).max() for at in level}
    if offsets and min(offsets.values()) <= _ROUNDING_PX:
        return [min(offsets, key=offsets.__getitem__)]
    return [
        index
        for index, each in level.items()
        if 2 * _shared_area(each, clear.region) >= _area(each.bounds, each)
    ]


def _are_level(first: Mark | Outline, second: Mark | Outline) -> bool:
    return not (first.slice and second.slice) or abs(first.slice - second.slice) <= _SLICES_APART


def same_lesions(outlines: Sequence[Outline]) -> list[list[int]]:
    """Return the indices of each lesion that has several outlines, its most typical one first.

    The most alike are matched first, and a lesion never gets two outlines that one reader drew in
    one place. Ties go by position, so the order of the outlines does not matter.
    """
    if len({outline.source for outline in outlines}) < 2:
        return []
    areas = [_area(each.region.bounds, each.region) for each in outlines]
    ranks = [
        (-area, *at.region.bounds, str(at.source)) for area, at in zip(areas, outlines, strict=True)
    ]
    likeness = dict(_pairs(outlines, areas))
    lesions = {index: [index] for index in range(len(outlines))}
    for pair in sorted(likeness, key=lambda at: (-likeness[at], sorted(ranks[i] for i in at))):
        first, second = (lesions[index] for index in pair)
        sources = {outlines[index].source for index in first}
        is_free = sources.isdisjoint(outlines[index].source for index in second)
        if first is not second and (is_free or likeness[pair] == 1):  # as a row given twice is
            first += second
            lesions |= dict.fromkeys(second, first)

    def typical(index: int) -> tuple[object, ...]:
        pairs = (frozenset((index, other)) for other in lesions[index])
        return -round(sum(likeness.get(pair, 0) for pair in pairs), 9), ranks[index]

    firsts = (lesion for index, lesion in lesions.items() if len(lesion) > 1 and index == lesion[0])
    return [sorted(lesion, key=typical) for lesion in firsts]


def look_alikes(outlines: Sequence[Outline]) -> list[int]:
    """Return the indices of outlines whose box is nearly that of another from the same place."""
    found: set[int] = set()
    for pair in _rivals(outlines, _LOOK_ALIKE):
        first, second = (outlines[index] for index in pair)
        if first.source == second.source and first.region.bounds != second.region.bounds:
            found.update(pair)
    return sorted(found)


def _rivals(outlines: Sequence[Outline], above: float = 0) -> set[tuple[int, int]]:
    """Return the pairs whose boxes have more than some intersection over union."""
    boxes = np.array([each.region.bounds for each in outlines]).reshape(-1, 4)
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    pairs: set[tuple[int, int]] = set()
    for index, box in enumerate(boxes):
        sides = np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])
        shared = sides.clip(0).prod(axis=1)
        likeness = shared / (areas + areas[index] - shared)
        near = np.flatnonzero(likeness > above)
        nearest = near[np.argsort(-likeness[near], kind="stable")[: _MOST_RIVALS + 1]].tolist()
        pairs.update((max(index, at), min(index, at)) for at in nearest if at != index)
    return pairs


def _pairs(
    outlines: Sequence[Outline], areas: Sequence[float]
) -> Iterator[tuple[frozenset[int], float]]:
    """Yield each pair that may be one lesion, with its intersection over union."""
    for index, other in sorted(_rivals(outlines)):
        first, second = outlines[index], outlines[other]
        if not _are_level(first, second):
            continue
        shared = _shared_area(first.region, second.region)
        likeness = shared and round(shared / max(areas[index] + areas[other] - shared, shared), 9)
        if first.source == second.source:
            is_match = likeness == 1
        elif first.reading == second.reading:
            is_match = likeness >= LEAST_LIKENESS
        else:
            is_match = shared > 0 and shared >= LEAST_SHARE * min(areas[index], areas[other])
        if is_match:
            yield frozenset((index, other)), likeness


def _shared_area(first: Region, second: Region) -> float:
    boxes = np.array([first.bounds, second.bounds])
    both = Box(*boxes[:, :2].max(axis=0), *boxes[:, 2:].min(axis=0))
    return _area(both, first, second) if both.x0 < both.x1 and both.y0 < both.y1 else 0.0


def _area(box: Box, *regions: Region) -> float:
    """Return the area of a box that lies in all of some regions, whose bounds hold it."""
    width, height = box.x1 - box.x0, box.y1 - box.y0
    x, y = box.x0 + width * _SAMPLES, box.y0 + height * _SAMPLES[:, None]
    inside = [region.contains(x, y) for region in regions if not isinstance(region, Box)]
    return float(width * height * np.all(inside, axis=0).mean())
