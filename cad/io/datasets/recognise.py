"""Finding the data sets, and the loose images, in what a user names."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from cad.errors import DatasetError
from cad.io.datasets.folders import children, files_below, is_hidden, is_image
from cad.io.datasets.layouts import cbis_ddsm, inbreast, marks_csv, mask_folder, mias, vindr
from cad.io.datasets.listing import Listing

_TABLE_SUFFIXES = (".csv", ".tsv")


class DatasetReader(Protocol):
    """A module that reads one layout, known by one file or folder: its source."""

    NAME: str

    def is_source(self, path: Path, /) -> bool:
        """Tell whether a path is such a source."""

    def read(self, source: Path, /) -> Listing:
        """List what a source says."""


# Of two in one folder, the first is read.
_READERS: tuple[DatasetReader, ...] = (marks_csv, mias, inbreast, cbis_ddsm, vindr, mask_folder)


@dataclass
class Contents:
    """What a path holds."""

    listings: list[Listing] = field(default_factory=list)
    images: list[Path] = field(default_factory=list)
    passed_over: int = 0
    problems: list[str] = field(default_factory=list)


def is_dataset_file(path: Path) -> bool:
    """Tell whether a file that a user named is the table of a data set."""
    return path.suffix.lower() in _TABLE_SUFFIXES or any(each.is_source(path) for each in _READERS)


def read_table_of(path: Path) -> Listing:
    """Read a file that a user named as a data set. Ours may have any name."""
    return next((each for each in _READERS if each.is_source(path)), marks_csv).read(path)


def scan(folder: Path, exclude: Collection[Path] = ()) -> Contents:
    """Walk a folder. Each folder in it that holds a data set is read as one."""
    contents, pending, seen = Contents(), [folder], set()
    excluded = {path.resolve() for path in exclude} - {folder.resolve()}
    while pending:
        current = pending.pop()
        if (real := current.resolve()) in seen:
            continue
        seen.add(real)
        try:
            if real in excluded:
                contents.passed_over += sum(1 for _ in files_below(current))
            else:
                pending += reversed(_visit(current, contents))
        except DatasetError as error:
            contents.problems.append(str(error))
        except OSError as error:  # its names can be listed, but not looked at
            contents.problems.append(f"{current}: {error.strerror}. Check its permissions.")
    return contents


def _visit(folder: Path, contents: Contents) -> list[Path]:
    """Add what a folder holds itself, and return the folders in it that are still to visit."""
    held = children(folder)
    for reader in _READERS:
        if sources := [path for path in held if reader.is_source(path)]:
            listings = [reader.read(source) for source in sources]
            if reader is marks_csv:
                _note_unlisted(listings[0], contents)
            contents.listings += listings
            return []
    folders = []
    for path in held:
        if path.is_dir() and not is_hidden(path):
            folders.append(path)
        elif is_image(path):
            contents.images.append(path)
        else:
            contents.passed_over += 1
    return folders


def _note_unlisted(listing: Listing, contents: Contents) -> None:
    listed = {entry.path for entry in listing.entries}
    listed |= {getattr(entry.region, "path", entry.path) for entry in listing.entries}
    others = [path for path in files_below(listing.root) if path not in listed]
    contents.passed_over += sum(not marks_csv.is_source(path) for path in others)
    if not listing.problems:
        names = [path.name for path in others if is_image(path)]
        listing.warn(f"{listing.root}: images that marks.csv does not list are left out", names)
