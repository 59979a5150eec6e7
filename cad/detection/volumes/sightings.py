"""What one slab shows, with the depth of each finding. The blur of other depths is left out."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from cad.core.findings import Calcification, Cluster, Result
from cad.core.geometry import PixelBox, Point
from cad.core.volume import Volume
from cad.detection.pipeline import Search
from cad.detection.volumes.slabs import Focus, Slab, weighted_median

_ECHO = 0.5  # what lies over something brighter may be its blur, if it has under this of its height
_BRIGHTEST_OF_A_BOX = 12  # pixels, by which a finding with no calcifications is placed


class Grain(NamedTuple):
    """A calcification, and the spacing at which it was measured."""

    calcification: Calcification
    focus: Focus
    spacing_mm: float


class Sighting(NamedTuple):
    """A cluster as the slab of some ``span`` shows it."""

    cluster: Cluster
    focus: Focus
    grains: list[Grain]
    span: range

    @property
    def indices(self) -> list[int]:
        """Those of the slices in which it has been seen."""
        return [self.focus.at, *(grain.focus.at for grain in self.grains)]


class Seen(NamedTuple):
    """All that a slab shows, which outlasts its pixels.

    Attributes:
        search: Of the slab as an image.
        result: That search's, at a threshold of 0.
        sightings: Its clusters that are in focus.
        grains: Its calcifications that are, in clusters or not.
        sharp: The focus of each outline that is, whatever it encloses.
    """

    search: Search
    result: Result
    sightings: list[Sighting]
    grains: list[Grain]
    sharp: dict[tuple[Point, ...], Focus]


def seen_in(slab: Slab, search: Search) -> Seen:
    """Give a depth to each finding of a slab's ``search``."""
    result = search.result()
    outlines = [each.outline for _, each in result.calcifications()]
    outlines += [outline for other in result.others or () for outline in other.outlines]
    focus_of = {outline: slab.focus(pixels_within(outline)) for outline in outlines}
    sharp = {outline: focus for outline, focus in focus_of.items() if slab.holds(focus)}
    grains = {
        each.outline: Grain(each, sharp[each.outline], result.spacing_mm)
        for _, each in result.calcifications()
        if each.outline in sharp
    }
    sightings = []
    for cluster in result.clusters:
        own = [each.outline for each in cluster.calcifications]
        parts = [focus_of[outline] for outline in own]
        focus = together(parts) if parts else slab.focus(cluster.box, _BRIGHTEST_OF_A_BOX)
        if slab.holds(focus):
            held = [grains[outline] for outline in own if outline in grains]
            sightings.append(Sighting(cluster, focus, held, slab.span))
    return Seen(search, result, sightings, list(grains.values()), sharp)


def together(parts: Sequence[Focus]) -> Focus:
    """Return the focus of a group: its middle slice, and the height of its brightest few."""
    indices, heights = zip(*parts, strict=True)
    return Focus(weighted_median(indices, heights), float(np.mean(sorted(heights)[-3:])))


def pixels_within(outline: Iterable[Point]) -> PixelBox:
    """Return the box of the pixels that an outline encloses."""
    xs, ys = zip(*outline, strict=True)
    return math.ceil(min(xs)), math.ceil(min(ys)), math.ceil(max(xs)), math.ceil(max(ys))


def apart_mm(volume: Volume, some: Sequence[int], others: Sequence[int]) -> float:
    """Return the depth that lies between two sets of slices. Neighbours have none."""
    steps = max(min(some) - max(others), min(others) - max(some))
    return steps * volume.step_mm if steps > 1 else 0.0


def is_echo(one: Focus, other: Focus) -> bool:
    """Tell whether either of two things in one place may be only the other's blur."""
    return min(one.height, other.height) < _ECHO * max(one.height, other.height)


def overlap(one: PixelBox, other: PixelBox) -> bool:
    """Tell whether two boxes share a pixel."""
    return all(max(one[n], other[n]) < min(one[n + 2], other[n + 2]) for n in (0, 1))


def box_around(boxes: Sequence[PixelBox]) -> PixelBox:
    """Return the least box that holds them all."""
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return min(x0), min(y0), max(x1), max(y1)
