"""Copies of a real breast with simulated clusters, and things that look like them, placed in it.

Nothing here is taken from a marked cluster, so a copy holds only its own patient's tissue.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from cad.features.breast.tissue import Plane, Tissue
from cad.features.specks.bands import CELL_PX, Bands, as_plane, blur, to_pixels
from cad.simulation.calcium import Grain, add_coarse, add_speck, draw_cluster, draw_lone_grain
from cad.simulation.strands import add_strand, draw_course

SIMULATION_VERSION = 2  # part of the cache's key: raise it when a copy would come out differently
LONE = -1  # in place of a cluster's number, for a single calcification

_OBJECTS = ("cluster",) * 4 + ("lone", "coarse") * 2 + ("artery",)
_FIBRES = 2
_APART_MM = 16.0
_ARTERY_CLEARANCE_MM = 8.0
_PLACES_TRIED = 80
_SKIN_MM = 2.0

# A digital look: finer pixels, white noise, and the sharp fibres and arteries that film blurs.
_DIGITAL_SPACING_MM = (0.11, 0.16)
_DIGITAL_NOISE = (0.5, 3.0)  # times the middle band's own
_DIGITAL_FIBRES = 8
_WHITE_IN_MIDDLE_BAND = 0.42  # the share of white noise's deviation that the band passes


@dataclass(frozen=True, eq=False)
class Simulated:
    """A changed copy of a breast.

    Attributes:
        tissue: The copy. With a digital look, it claims a finer spacing than the original.
        specks: A row for each speck added: x and y on the plane, its sigma in pixels, and the
            number of its cluster or ``LONE``.
        coarse: The x and y of each large benign calcification added.
    """

    tissue: Tissue
    specks: NDArray[np.float64]
    coarse: NDArray[np.float64]


def simulate(
    tissue: Tissue, bands: Bands, random: np.random.Generator, *, digital: bool
) -> Simulated:
    """Return a copy of the tissue, whose bands are given, with new objects in it."""
    if digital:
        spacing_mm = min(tissue.spacing_mm, random.uniform(*_DIGITAL_SPACING_MM))
        tissue = replace(tissue, spacing_mm=spacing_mm)
    scene = _Scene(np.zeros_like(tissue.plane), tissue.spacing_mm, bands.depth, random)
    fibres = _DIGITAL_FIBRES if digital else _FIBRES
    places = _places(bands, tissue, fibres + _PLACES_TRIED, random)
    for place in places[:fibres]:
        course = draw_course(place, scene.spacing_mm, random, artery=False)
        add_strand(scene.canvas, course, scene.spacing_mm, random, artery=False)
    waiting = list(random.permutation([*_OBJECTS, *["artery"] * digital]))
    for place in places[fibres:]:
        if waiting and scene.try_to_add(waiting[-1], place):
            waiting.pop()

    added = scene.canvas
    if digital:
        white = random.uniform(*_DIGITAL_NOISE)
        added *= np.hypot(1, _WHITE_IN_MIDDLE_BAND * white)
        added += white * random.standard_normal(added.shape, dtype=np.float32)
    height, width = added.shape
    unit = to_pixels(blur(bands.noise_at_level, 2))[:height, :width]
    changed = replace(tissue, plane=as_plane(tissue.plane + added * unit))
    return Simulated(
        changed, np.array(scene.specks).reshape(-1, 4), np.reshape(scene.coarse, (-1, 2))
    )


def _places(
    bands: Bands, tissue: Tissue, count: int, random: np.random.Generator
) -> NDArray[np.float64]:
    """Draw (x, y) points under the skin, more often in dense tissue, where lesions arise."""
    rows, columns = np.nonzero(bands.depth * CELL_PX * tissue.spacing_mm > _SKIN_MM)
    if not len(rows):
        return np.empty((0, 2))
    density = np.clip(bands.level[rows, columns].astype(np.float64), 0.05, 1)
    drawn = random.choice(len(rows), count, p=density / density.sum())
    return (np.column_stack([columns[drawn], rows[drawn]]) * CELL_PX).astype(np.float64)


@dataclass
class _Scene:
    """What has been placed so far, in units of noise."""

    canvas: Plane
    spacing_mm: float
    depth: Plane
    random: np.random.Generator
    specks: list[tuple[float, float, float, int]] = field(default_factory=list)
    taken: list[NDArray[np.float64]] = field(default_factory=list)
    coarse: list[NDArray[np.float64]] = field(default_factory=list)
    clusters: int = 0

    def try_to_add(self, kind: str, place: NDArray[np.float64]) -> bool:
        if not self._is_clear(place[None], _APART_MM):
            return False
        if kind == "artery":
            course = draw_course(place, self.spacing_mm, self.random, artery=True)
            if not self._is_clear(course[::10], _ARTERY_CLEARANCE_MM):
                return False
            add_strand(self.canvas, course, self.spacing_mm, self.random, artery=True)
            self.taken.extend(course[::10])
        elif kind == "coarse":
            add_coarse(self.canvas, place, self.spacing_mm, self.random)
            self.taken.append(place)
            self.coarse.append(place)
        elif kind == "lone":
            self._add_specks(place[None], draw_lone_grain(self.random), LONE)
        else:
            offsets_mm, grain = draw_cluster(self.random)
            self._add_specks(place + offsets_mm / self.spacing_mm, grain, self.clusters)
            self.clusters += 1
        return True

    def _is_clear(self, points: NDArray[np.float64], gap_mm: float) -> bool:
        gaps_px = np.linalg.norm(np.reshape(self.taken, (-1, 1, 2)) - points, axis=2)
        return bool((gaps_px * self.spacing_mm >= gap_mm).all())

    def _add_specks(self, points: NDArray[np.float64], grain: Grain, cluster: int) -> None:
        height, width = self.canvas.shape
        for point in points:
            x, y = point
            within = 0 <= x < width - 1 and 0 <= y < height - 1
            if within and self.depth[int(y) // CELL_PX, int(x) // CELL_PX] > 0:
                sigma_px = add_speck(self.canvas, point, grain, self.spacing_mm, self.random)
                self.specks.append((x, y, sigma_px, cluster))
                self.taken.append(point)
