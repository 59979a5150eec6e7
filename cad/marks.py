"""What a reader marked on a set of images.

Coordinates are in the stored pixel grid: x is the column, y the row, the origin top-left.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Box(NamedTuple):
    """The rectangle ``[x0, x1)`` by ``[y0, y1)``."""

    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def bounds(self) -> "Box":
        """The smallest box around the region."""
        return self

    @property
    def centre(self) -> tuple[float, float]:
        """The middle, as (x, y)."""
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    def contains(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.bool_]:
        """Tell which of the points lie inside."""
        x, y = np.asarray(x), np.asarray(y)
        return np.asarray((self.x0 <= x) & (x < self.x1) & (self.y0 <= y) & (y < self.y1))


@dataclass(frozen=True)
class Circle:
    """A disc, its edge included."""

    x: float
    y: float
    radius: float

    @property
    def bounds(self) -> Box:
        """The smallest box around the region."""
        reach = self.radius
        return Box(self.x - reach, self.y - reach, self.x + reach, self.y + reach)

    @property
    def centre(self) -> tuple[float, float]:
        """The middle, as (x, y)."""
        return self.x, self.y

    def contains(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.bool_]:
        """Tell which of the points lie inside."""
        return np.asarray(np.hypot(np.subtract(x, self.x), np.subtract(y, self.y)) <= self.radius)


@dataclass(frozen=True, eq=False)
class Mask:
    """A region of any shape: the true pixels of ``inside``, whose corner is at (x0, y0)."""

    x0: int
    y0: int
    inside: NDArray[np.bool_]

    @property
    def bounds(self) -> Box:
        """The smallest box around the region."""
        height, width = self.inside.shape
        return Box(self.x0, self.y0, self.x0 + width, self.y0 + height)

    @property
    def centre(self) -> tuple[float, float]:
        """The middle of the bounds, as (x, y)."""
        return self.bounds.centre

    def contains(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.bool_]:
        """Tell which of the points lie inside."""
        height, width = self.inside.shape
        columns = np.clip(np.floor(x).astype(int) - self.x0, 0, width - 1)
        rows = np.clip(np.floor(y).astype(int) - self.y0, 0, height - 1)
        return np.asarray(self.bounds.contains(x, y) & self.inside[rows, columns])


Region = Box | Circle | Mask


@dataclass(frozen=True)
class Mark:
    """A marked cluster, with the other columns of its row (pathology, density)."""

    region: Region
    extra: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    """One image of a data set, and what is known about it.

    Attributes:
        path: Where the image is.
        name: Its path within the data set, with forward slashes. Unique in the data set.
        patient: Shared by one woman's images. Safe to write out: never a header's value.
        spacing_mm: The data set's figure, which overrides the file's.
        clusters: The marked clusters.
        clear: Regions known to hold no cluster.
        complete: Whether the rest of the image is known to hold no cluster.
        extra: The other columns of the image's rows, such as ``age`` and ``density``.
        positive: Whether it is said to hold a cluster whose place is unknown. Such a case is
            never complete.
        exam: The visit, which is unique within the patient. Empty if the data set does not say.
        laterality: ``L``, ``R``, or empty if the data set does not say.
        view: ``CC``, ``MLO`` or another view in capitals. Empty if the data set does not say.
        spacing_source: Who states ``spacing_mm``: ``data set``, or ``given`` for the user.
        stated_patient: The name that a row or a layout gives. Empty where ``patient`` is our own
            stand-in, which holds only within one reading and so must not be stored.
    """

    path: Path
    name: str
    patient: str
    spacing_mm: float | None = None
    clusters: tuple[Mark, ...] = ()
    clear: tuple[Region, ...] = ()
    complete: bool = False
    extra: Mapping[str, str] = field(default_factory=dict)
    positive: bool = False
    exam: str = ""
    laterality: str = ""
    view: str = ""
    spacing_source: str = "data set"
    stated_patient: str = ""

    @property
    def has_cluster(self) -> bool:
        """Whether the image is known to hold a cluster, with its place or without."""
        return self.positive or bool(self.clusters)

    @property
    def is_normal(self) -> bool:
        """Whether the whole image is known to hold no cluster."""
        return self.complete and not self.clusters


@dataclass(frozen=True)
class Dataset:
    """Images with their marks, and what a user should know about how they were read."""

    cases: tuple[Case, ...]
    layout: str = "marks.csv"
    warnings: tuple[str, ...] = ()
