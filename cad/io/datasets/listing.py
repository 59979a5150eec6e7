"""What a layout says about its images, before the images are looked at."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from cad.core.geometry import Region
from cad.errors import CadError, DatasetError
from cad.io.annotations.labels import Label, Vocabulary
from cad.io.annotations.masks import MaskFile
from cad.io.annotations.shapes import Drawing
from cad.io.delimited import parse_number

UNPLACED_CALCIUM = "An outline of arterial or benign calcium is not understood, and is left out."

_EXAMPLES = 3
_PLAIN = Vocabulary()


@dataclass(frozen=True)
class Entry:
    """One statement about one image. With no label, it says only that the image is there.

    Attributes:
        path: Where the image is.
        where: The file and row that make the statement, for messages.
        size: The (width, height) that the region was drawn at, if the layout tells.
        file: The annotation file that makes the statement, if it is no table.
        table: The table that makes it, if it is one in our layout.
        is_answer: Whether that table is one that ``cad review`` wrote.
        vocabulary: What the names in a drawing or a mask mean.
        is_speck: Whether the region is a point or one calcification, yet to be grouped.
        is_blank: Whether it is a row that gives neither a label nor a region.
        doubts: What a user should know about how the statement was read.
        calcium: The outline of calcium that is no cluster, which has no bearing on the label.
        kind: Of that calcium: ``arterial`` or ``benign``.
        slice: In a volume, the number of the region's stored frame, from 1.
    """

    path: Path
    where: str = ""
    label: Label | None = None
    region: Region | MaskFile | Drawing | None = None
    patient: str = ""
    spacing_mm: float | None = None
    extra: Mapping[str, str] = field(default_factory=dict)
    size: tuple[int, int] | None = None
    file: Path | None = None
    table: Path | None = None
    is_answer: bool = False
    vocabulary: Vocabulary = _PLAIN
    is_speck: bool = False
    is_blank: bool = False
    doubts: tuple[str, ...] = ()
    calcium: Region | MaskFile | None = None
    kind: str = ""
    slice: int | None = None


@dataclass
class Listing:
    """The entries of one data set, and what was wrong with the others.

    ``strays`` are the files that look like annotations but were not read.
    """

    layout: str
    root: Path
    entries: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    strays: list[Path] = field(default_factory=list)

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        """Keep an error for later, so that the user sees all of them at once."""
        try:
            yield
        except CadError as error:
            self.problems.append(str(error))

    def warn(self, what: str, names: Sequence[str]) -> None:
        """Give one warning for all the names, if there are any."""
        self.warnings += warning_about(what, names)


def warning_about(what: str, names: Sequence[str]) -> list[str]:
    """Return one warning with the first few names, or none if there are no names."""
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _EXAMPLES:,} more" if len(names) > _EXAMPLES else ""
    return [f"{what}: {', '.join(names[:_EXAMPLES])}{more}."] if names else []


def gathered(said: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Yield each warning once, from pairs of a warning and a name that earned it."""
    names = defaultdict(list)
    for warning, name in said:
        names[warning].append(name)
    for warning, earners in names.items():
        yield from warning_about(f"{warning} In", earners)


def number_in(record: Mapping[str, str], column: str, where: str) -> float:
    """Return the number in a cell, or raise an error that names the row and column."""
    cell = record.get(column, "")
    if (number := parse_number(cell)) is None:
        found = f"{cell!r} is not a number" if cell else "is empty"
        raise DatasetError(f"{where}, column {column}: {found}. Write one such as 120 or 0.07.")
    return number
