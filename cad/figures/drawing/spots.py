"""The things that a picture points at: clusters, and with marks, the found, missed and false."""

from collections.abc import Sequence
from dataclasses import dataclass

from cad.core.findings import Cluster, Result
from cad.core.geometry import Box, Region
from cad.core.marks import Mark
from cad.detection.matching import DEFAULT_HIT, HitRule, match
from cad.figures import style


@dataclass(frozen=True)
class Spot:
    """A detection, a mark that was missed, or a detection with the mark that it finds.

    Attributes:
        stroke: How it is outlined, which tells its outcome.
        label: The cluster's rank from 1, or M1, M2... for missed marks.
        region: What is outlined.
        cluster: The detection, unless it is a missed mark.
        mark: The region that the reader marked, when a detection finds it.
        slice: In a volume, that of what is outlined.
    """

    stroke: style.Stroke
    label: str
    region: Region
    cluster: Cluster | None = None
    mark: Region | None = None
    slice: int | None = None

    @property
    def focus(self) -> tuple[float, float]:
        """The point around which a close-up's window is set."""
        return (self.cluster.x, self.cluster.y) if self.cluster else self.region.centre

    @property
    def bounds(self) -> Box:
        """The box around all that is outlined."""
        ours, theirs = self.region.bounds, (self.mark or self.region).bounds
        return Box(*map(min, ours[:2], theirs[:2]), *map(max, ours[2:], theirs[2:]))


def find_spots(
    result: Result, marks: Sequence[Mark] = (), complete: bool = False, hit: HitRule = DEFAULT_HIT
) -> list[Spot]:
    """Return a spot for each cluster, best first, then for each missed mark.

    A cluster is false only if ``complete`` says that there is nothing to find beyond the marks,
    and it is no second detection of one of them.
    """
    finders = match(marks, result.clusters, result.spacing_mm, hit)
    found = {index: mark.region for mark, index in zip(marks, finders, strict=True)}
    spots = []
    for index, cluster in enumerate(result.clusters):
        stroke = style.DETECTED
        if index in found:
            stroke = style.FOUND
        elif complete and 0 not in match(marks, [cluster], result.spacing_mm, hit):
            stroke = style.FALSE
        box = Box(*cluster.box)
        spots.append(Spot(stroke, str(index + 1), box, cluster, found.get(index), cluster.slice))
    missed = (mark for mark, index in zip(marks, finders, strict=True) if index is None)
    return spots + [
        Spot(style.MISSED, f"M{n}", mark.region, slice=mark.slice)
        for n, mark in enumerate(missed, 1)
    ]
