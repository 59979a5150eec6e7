"""What a detector found in one image.

Coordinates are in the stored pixel grid: x is the column, y the row, the origin top-left, and a
whole number is the centre of that pixel. Boxes are ``(x0, y0, x1, y1)``, the far edges excluded.
"""

import os
import weakref
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from cad.errors import CadError

NOTICE = "For research, not for diagnosis."

PixelBox = tuple[int, int, int, int]
Row = dict[str, Any]

CLUSTER_COLUMNS = ("image", "rank", "score", "x", "y", "x0", "y0", "x1", "y1", "size_mm", "specks")


@dataclass(frozen=True)
class Block:
    """A square of tissue whose score reached the threshold."""

    box: PixelBox
    score: float


@dataclass(frozen=True)
class Cluster:
    """One suspected lesion.

    Attributes:
        x: The column of its point.
        y: The row of its point.
        box: Its extent.
        score: From 0 to 1. It ranks clusters, and is no probability of disease.
        size_mm: The longer side of the box.
        specks: The (x, y) of each suspected calcification. The paper's preset locates none.
    """

    x: float
    y: float
    box: PixelBox
    score: float
    size_mm: float
    specks: tuple[tuple[float, float], ...] = ()


@dataclass(frozen=True)
class Result:
    """The clusters and blocks of one image that score ``threshold`` or more, best first.

    In a notebook it shows as its overlay. ``nipple`` is the (x, y) from which ``cad.detect``
    measures clusters to pair them across views; it is no finding, and plays no part in equality.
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

    def rows(self) -> list[Row]:
        """Return a row for each cluster, as in ``clusters.csv``, for ``pandas.DataFrame``."""
        cells = (
            (self.image, rank, c.score, c.x, c.y, *c.box, c.size_mm, len(c.specks))
            for rank, c in enumerate(self.clusters, start=1)
        )
        return [dict(zip(CLUSTER_COLUMNS, row, strict=True)) for row in cells]

    def found_in(self, image: object) -> "Result":
        """Return an equal result that knows where its pixels are, and so can show its overlay.

        Args:
            image: Anything that ``read_mammogram`` takes, or a function that returns that.
        """
        result = replace(self)
        object.__setattr__(result, "_image", _Link(image))  # a field would get into asdict()
        return result

    def _repr_png_(self) -> bytes | None:
        # A notebook asks the value itself, so this one call goes up to the drawing code.
        overlay = import_module("cad.figures.drawing.overlay")
        try:
            image = getattr(self, "_image", _Link(None)).get()
            return None if image is None else bytes(overlay.overlay_png(image, self))
        except CadError:  # the file has gone or changed, and the notebook shows the text
            return None


class _Link:
    """Finds an image again. A list of results must not keep every image's pixels in memory."""

    _latest: ClassVar[object] = None  # kept alive, for an image that was read only to be passed in

    def __init__(self, image: object) -> None:
        self._lasting: object = None
        self._weak: weakref.ref[Any] | None = None
        if isinstance(image, str | os.PathLike):
            self._lasting = Path(image).absolute()
        elif image is None or callable(image):
            self._lasting = image
        else:
            self._weak, _Link._latest = weakref.ref(image), image

    def get(self) -> object:
        """Return what ``read_mammogram`` takes, or None if the image is gone."""
        source = self._weak or self._lasting
        return source() if callable(source) else source

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return _Link, (self._lasting,)
