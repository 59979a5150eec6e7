"""The hit rule: which detection finds which annotated cluster."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from cad.core.findings import Cluster
from cad.core.geometry import Box, Region, edges_of, holds, middle_of
from cad.core.marks import Mark
from cad.core.volume import Slice
from cad.errors import SettingsError

NEAR_MM = 5.0
IN_SIGHT_MM = 3.0  # so far beyond its outermost slices, the viewer still shows a cluster as there
_USUAL_STEP_MM = 1.0  # between slices, for a rule that has not been given their depths
_ROUNDING_MM = 1e-3
_LEAST_OVERLAP = 0.1  # two readers' boxes around one cluster often share little more
_RULE = re.compile(r"(default|inside)|(distance|overlap)(?:[:= ](\d+\.?\d*|\.\d+))?")


@dataclass(frozen=True)
class HitRule:
    """When a detection counts as finding an annotation.

    Attributes:
        kind: ``default``, ``inside``, ``distance`` or ``overlap``.
        limit: The farthest distance in millimetres, or the least intersection over union.
        depths_mm: Of each slice by its number, where the rule is used in a volume.
    """

    kind: str = "default"
    limit: float = NEAR_MM
    depths_mm: Mapping[int, float] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def parse(cls, text: str) -> "HitRule":
        """Read what ``--hit`` takes, such as ``distance:10``."""
        if found := _RULE.fullmatch(text.strip().lower().removesuffix("mm").rstrip()):
            kind = found[1] or found[2]
            limit = float(found[3] or (_LEAST_OVERLAP if kind == "overlap" else NEAR_MM))
            if 0 < limit <= (1 if kind == "overlap" else math.inf):
                return cls(kind, limit)
        raise SettingsError(
            f"--hit is {text!r}; use default, inside, distance:MM such as distance:10, "
            "or overlap:SHARE with a share above 0 and up to 1, such as overlap:0.2."
        )

    def __str__(self) -> str:
        return self.kind if self.kind in ("default", "inside") else f"{self.kind}:{self.limit:g}"

    @property
    def in_words(self) -> str:
        """What a detection must do, to end the sentence "A cluster is found when ..."."""
        point, near = "a detection's point lies", f"within {self.limit:g} mm of"
        return {
            "default": f"{point} inside its annotation or {near} the annotation's centre",
            "inside": f"{point} inside its annotation",
            "distance": f"{point} {near} its annotation's centre",
            "overlap": "a detection's box and the box around its annotation have an intersection "
            f"over union of {self.limit:g} or more",
        }[self.kind]

    @property
    def depth_in_words(self) -> str:
        """The sentence that says what is asked of a detection's depth."""
        of_range, of_slice = self._reaches_mm
        return (
            "Where both give a slice, the annotation's must also lie within "
            f"{of_range:g} mm of the detection's range of slices, or within {of_slice:g} mm of "
            "its slice if it gives no range."
        )

    @property
    def _reaches_mm(self) -> tuple[float, float]:
        """How far in depth an annotation may lie from a range of slices, and from a bare slice."""
        return (self.limit, self.limit) if self.kind == "distance" else (IN_SIGHT_MM, NEAR_MM)

    def through(self, slices: Sequence[Slice]) -> "HitRule":
        """Return the rule for the volume that has these ``slices``."""
        return replace(self, depths_mm={each.number: each.depth_mm for each in slices})

    def gap(self, mark: Mark, cluster: Cluster, spacing_mm: float) -> float | None:
        """Return how far off a detection is, to choose between annotations; None if it misses."""
        across = self._across(mark.region, cluster, spacing_mm)
        if across is None or mark.slice is None or cluster.slice is None:
            return across
        marked, middle, *ends = (
            self.depths_mm.get(number, number * _USUAL_STEP_MM)
            for number in (mark.slice, cluster.slice, *(cluster.slice_range or [cluster.slice]))
        )
        of_range, of_slice = self._reaches_mm
        reach_mm = (of_range if cluster.slice_range else of_slice) + _ROUNDING_MM
        is_level = min(ends) - reach_mm <= marked <= max(ends) + reach_mm
        return math.hypot(across, marked - middle) if is_level else None

    def _across(self, region: Region, cluster: Cluster, spacing_mm: float) -> float | None:
        if self.kind == "overlap":
            shared = _intersection_over_union(Box(*cluster.box), edges_of(region))
            return 1 - shared if shared >= self.limit else None
        point = cluster.x, cluster.y
        offset_mm = math.dist(point, middle_of(region)) * spacing_mm
        near = self.kind != "inside" and offset_mm <= self.limit
        return offset_mm if near or (self.kind != "distance" and holds(region, point)) else None


DEFAULT_HIT = HitRule()


def match(
    marks: Sequence[Mark],
    clusters: Sequence[Cluster],
    spacing_mm: float,
    hit: HitRule = DEFAULT_HIT,
) -> list[int | None]:
    """Return, for each annotation, the index of the detection that finds it, or None.

    Detections choose best first, and each takes one annotation at most: the nearest that is free.
    """
    found: list[int | None] = [None] * len(marks)
    for index in sorted(range(len(clusters)), key=lambda i: -clusters[i].score):
        hits = [
            (gap, place)
            for place, mark in enumerate(marks)
            if found[place] is None
            and (gap := hit.gap(mark, clusters[index], spacing_mm)) is not None
        ]
        if hits:
            found[min(hits)[1]] = index
    return found


def _intersection_over_union(one: Box, other: Box) -> float:
    shared = Box(*map(max, one[:2], other[:2]), *map(min, one[2:], other[2:]))
    both, first, second = (max(0, b.x1 - b.x0) * max(0, b.y1 - b.y0) for b in (shared, one, other))
    return both and both / (first + second - both)
