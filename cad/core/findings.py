"""What a detector found in one image. ``geometry`` says how points and boxes are counted."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

from cad.core.geometry import PixelBox, Point

ClusterIndex = tuple[int, int]  # of an image among several, and of one of its clusters
Row = dict[str, Any]

CLUSTER_MEASURES = ("extent_mm", "hull_area_mm2", "per_cm2", "linearity")
DESCRIPTORS = ("morphology", "distribution", "suspicion")
DEPTH_COLUMNS = ("slice", "first_slice", "last_slice", "from_depth_mm", "to_depth_mm")
CLUSTER_COLUMNS = (
    *("image", "rank", "score", "x", "y", "x0", "y0", "x1", "y1", "size_mm", "specks"),
    *CLUSTER_MEASURES,
    *DESCRIPTORS,
    *DEPTH_COLUMNS,
)
ARTERIAL, BENIGN = "arterial", "benign"  # the kinds of calcium that is no cluster
OTHER_COLUMNS = ("image", "kind", "score", "x0", "y0", "x1", "y1", "area_mm2", "slice")
CALCIFICATION_MEASURES = ("x", "y", "area_mm2", "diameter_mm", "length_mm", "width_mm", "contrast")
CALCIFICATION_COLUMNS = ("image", "cluster", *CALCIFICATION_MEASURES, "label", "slice")


@dataclass(frozen=True)
class Block:
    """A square of tissue whose score reached the threshold."""

    box: PixelBox
    score: float


@dataclass(frozen=True)
class Calcification:
    """One suspected calcification. docs/results.md defines its measures.

    Attributes:
        x: The column of its centre.
        y: The row of its centre.
        area_mm2: The area of its pixels.
        diameter_mm: That of a circle of the same area.
        length_mm: The long axis of the ellipse that has its second moments.
        width_mm: The short axis of that ellipse.
        contrast: Its peak above the surrounding tissue, in deviations of that tissue.
        outline: The (x, y) corners of the closed path along the outer sides of its pixels.
        slice: In a volume, the number of the slice in which it is sharpest.
    """

    x: float
    y: float
    area_mm2: float
    diameter_mm: float
    length_mm: float
    width_mm: float
    contrast: float
    outline: tuple[Point, ...] = field(repr=False)
    slice: int | None = None


@dataclass(frozen=True)
class Cluster:
    """One suspected lesion. What follows ``specks`` is empty or None if the model gives none.

    Attributes:
        x: The column of its point.
        y: The row of its point.
        box: Around it, with a margin.
        score: From 0 to 1. It ranks clusters, and is no probability of disease.
        size_mm: The longer side of the box.
        specks: The (x, y) of each suspected calcification. The paper's preset locates none.
        calcifications: The same, outlined and measured.
        extent_mm: The longest distance across them, from edge to edge.
        hull_area_mm2: The area of the smallest convex shape that holds them.
        per_cm2: Their number over that area, if there are three or more.
        linearity: From 0 to 1, for centres that lie on a line, if there are three or more.
        morphology: A suggested BI-RADS term for their shape.
        distribution: A suggested BI-RADS term for their arrangement.
        suspicion: From 0 to 1. It ranks clusters by their likeness to malignant ones, and is no
            probability of cancer.
        slice: In a volume, the number of the slice at its middle, as ``Slice.number`` counts.
        slice_range: The numbers of the outermost slices that hold its calcifications.
        depth_range_mm: The depths of those two.
    """

    x: float
    y: float
    box: PixelBox
    score: float
    size_mm: float
    specks: tuple[Point, ...] = ()
    calcifications: tuple[Calcification, ...] = field(default=(), repr=False)
    extent_mm: float | None = None
    hull_area_mm2: float | None = None
    per_cm2: float | None = None
    linearity: float | None = None
    morphology: str | None = None
    distribution: str | None = None
    suspicion: float | None = None
    slice: int | None = None
    slice_range: tuple[int, int] | None = None
    depth_range_mm: tuple[float, float] | None = None

    def described_if_outlined(self) -> "Cluster":
        """Return it with no descriptors if it has no calcification, since they describe those."""
        if self.calcifications:
            return self
        return replace(self, morphology=None, distribution=None, suspicion=None)


@dataclass(frozen=True)
class Other:
    """Calcium that is no cluster.

    Attributes:
        kind: ``arterial``, or ``benign`` for calcium that is single, scattered, coarse, rimmed,
            rod-like or in the skin.
        box: Around it, with a margin.
        score: From 0 to 1. It ranks the findings of one kind.
        area_mm2: The area of its calcium.
        outlines: Around each piece of that calcium, as a calcification's outline is.
        slice: In a volume, the number of the slice in which it is sharpest.
    """

    kind: str
    box: PixelBox
    score: float
    area_mm2: float = 0.0
    outlines: tuple[tuple[Point, ...], ...] = field(default=(), repr=False)
    slice: int | None = None


@dataclass(frozen=True)
class Result:
    """The clusters and blocks of one image that score ``threshold`` or more, best first.

    In a notebook it shows as its overlay. ``nipple`` is the (x, y) from which ``cad.detect``
    measures clusters to pair them across views; it is no finding, and plays no part in equality.
    ``unclustered`` holds the calcifications outside these clusters, or None if the model outlines
    no calcifications. ``inverted`` says whether the image was turned from a negative, and is None
    in a stored result that does not say. ``others`` holds the calcium that is no cluster, or None
    if the model does not tell kinds apart. ``slices`` is the number of a volume's slices, or None
    for a 2D image; a volume's ``spacing_mm`` is that of its middle slice. ``series_sha256`` is
    a digest of a volume's files, if it has several.
    """

    image: str
    width: int
    height: int
    spacing_mm: float
    spacing_source: str
    model_name: str
    model_sha256: str
    threshold: float
    clusters: tuple[Cluster, ...]
    blocks: tuple[Block, ...]
    warnings: tuple[str, ...] = ()
    nipple: tuple[float, float] | None = field(default=None, compare=False)
    unclustered: tuple[Calcification, ...] | None = field(default=None, repr=False)
    inverted: bool | None = None
    others: tuple[Other, ...] | None = None
    slices: int | None = None
    series_sha256: str = field(default="", compare=False, repr=False)

    @property
    def arterial_mm2(self) -> float | None:
        """The area of calcium in arteries, or None if the model does not look for it.

        A volume has none either: there the area depends on the arc, and on the artery's course.
        """
        if self.others is None or self.slices:
            return None
        return round(sum((each.area_mm2 for each in self.others if each.kind == ARTERIAL), 0.0), 2)

    def rows(self) -> list[Row]:
        """Return a row for each cluster, as in ``clusters.csv``, for ``pandas.DataFrame``."""
        return [
            {"image": self.image, "rank": rank, "score": cluster.score}
            | _cells(cluster, ("x", "y"))
            | dict(zip(("x0", "y0", "x1", "y1"), cluster.box, strict=True))
            | {"size_mm": cluster.size_mm, "specks": len(cluster.specks)}
            | _cells(cluster, (*CLUSTER_MEASURES, *DESCRIPTORS))
            | _depth_cells(cluster)
            for rank, cluster in enumerate(self.clusters, start=1)
        ]

    def other_rows(self) -> list[Row]:
        """Return a row for each finding that is no cluster, as in ``others.csv``."""
        return [
            {"image": self.image, "kind": other.kind, "score": other.score}
            | dict(zip(("x0", "y0", "x1", "y1"), other.box, strict=True))
            | {"area_mm2": other.area_mm2, "slice": other.slice}
            for other in self.others or ()
        ]

    def calcifications(self) -> Iterator[tuple[int | None, Calcification]]:
        """Yield every calcification after its cluster's rank, which is None outside them all."""
        for rank, cluster in enumerate(self.clusters, start=1):
            yield from ((rank, each) for each in cluster.calcifications)
        yield from ((None, each) for each in self.unclustered or ())

    def calcification_rows(self) -> list[Row]:
        """Return a row for each calcification, as in ``calcifications.csv``."""
        return [
            {"image": self.image, "cluster": rank}
            | _cells(each, CALCIFICATION_MEASURES)
            | {"label": label, "slice": each.slice}
            for label, (rank, each) in enumerate(self.calcifications(), start=1)
        ]

    def keeping(self, wanted: Callable[[Cluster], bool]) -> "Result":
        """Return the result with fewer clusters. The others' calcifications become unclustered.

        Args:
            wanted: Tells whether to keep a cluster.
        """
        result = replace(self, clusters=tuple(filter(wanted, self.clusters)))
        if self.unclustered is None:
            return result
        freed = (each for c in self.clusters if not wanted(c) for each in c.calcifications)
        return replace(result, unclustered=in_reading_order((*self.unclustered, *freed)))

    def with_at_least(self, calcifications: int) -> "Result":
        """Return the result without the clusters that have fewer ``calcifications``."""
        return self.keeping(lambda cluster: len(cluster.specks) >= calcifications)

    def shown_by(self, draw: Callable[[Self], bytes | None]) -> Self:
        """Return an equal result that a notebook shows as a picture.

        Args:
            draw: Returns the picture of a result as a PNG file's bytes, or None if it cannot.
        """
        result = replace(self)
        object.__setattr__(result, "_draw", draw)  # a field would get into asdict()
        return result

    def _repr_png_(self) -> bytes | None:
        draw = getattr(self, "_draw", None)
        return draw(self) if draw else None


def in_reading_order(calcifications: Iterable[Calcification]) -> tuple[Calcification, ...]:
    """Return the ``calcifications`` from the top of the image down."""
    return tuple(sorted(calcifications, key=lambda each: (each.y, each.x)))


def _depth_cells(cluster: Cluster) -> Row:
    unknown = None, None
    cells = cluster.slice, *(cluster.slice_range or unknown), *(cluster.depth_range_mm or unknown)
    return dict(zip(DEPTH_COLUMNS, cells, strict=True))


def _cells(finding: object, names: Iterable[str]) -> Row:
    return {name: getattr(finding, name) for name in names}
