"""Finding the data sets, and the loose images, in what a user names."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from cad.errors import DatasetError
from cad.io.annotations.formats import format_of, volumes
from cad.io.datasets import annotation_files
from cad.io.datasets.annotation_files.pairing import is_annotation_folder, is_reader_folder
from cad.io.datasets.folders import TABLE_SUFFIXES, children, files_below, is_hidden, is_image
from cad.io.datasets.layouts import cbis_ddsm, inbreast, marks_csv, mias, vindr
from cad.io.datasets.listing import Entry, Listing
from cad.io.datasets.progress import Progress, tracked
from cad.io.datasets.slice_files import rest_of_volumes
from cad.io.zip_folders import is_folder, through_zips


class DatasetReader(Protocol):
    """A module that reads one layout, known by one file or folder: its source."""

    NAME: str

    def is_source(self, path: Path, /) -> bool:
        """Tell whether a path is such a source."""

    def read(self, source: Path, progress: Progress | None, /) -> Listing:
        """List what a source says."""


# Of two in one folder, the first is read.
_READERS: tuple[DatasetReader, ...] = (marks_csv, mias, inbreast, cbis_ddsm, vindr)


@dataclass
class Contents:
    """What a path holds.

    Attributes:
        listings: The data sets that have a table or a public layout.
        loose: The images outside those, with any annotation files of theirs.
        passed_over: The number of files that are neither.
        problems: The folders and tables that could not be read.
    """

    listings: list[Listing] = field(default_factory=list)
    loose: Listing | None = None
    passed_over: int = 0
    problems: list[str] = field(default_factory=list)


@dataclass
class _Walk:
    sources: list[tuple[DatasetReader, list[Path]]] = field(default_factory=list)
    pictures: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)
    hidden: int = 0
    problems: list[str] = field(default_factory=list)


def is_dataset_file(path: Path) -> bool:
    """Tell whether a file that a user named is the table, or the annotations, of a data set."""
    return _is_table(path) or _is_annotation_file(path)


def read_file(path: Path, progress: Progress | None = None) -> Listing:
    """Read a file that a user named as a data set. Our table may have any name."""
    if _is_table(path) or not _is_annotation_file(path):
        reader = next((each for each in _READERS if each.is_source(path)), marks_csv)
        listing = reader.read(path, progress)
        if marks_csv.is_source(path) and not listing.problems and _left_blank(listing):
            _add_the_rest(listing, path, progress)
        return listing
    path = through_zips(os.path.abspath(path))  # noqa: PTH100 - a link keeps its own folder
    above = [up for up in path.parents[:2] if is_annotation_folder(up.name)]
    above += [up for up in path.parents[:1] if is_reader_folder(up.name)]
    root = above[0].parent if above else path.parent
    listing = annotation_files.read(root, _walk(root, (), progress, ()).pictures, [path], progress)
    listing.entries = [entry for entry in listing.entries if entry.file == path and entry.region]
    is_cause = not listing.entries and not any(str(path) in each for each in listing.problems)
    listing.problems = [each for each in listing.problems if is_cause or str(path) in each]
    return listing


def scan(
    folder: Path, exclude: Collection[Path] = (), progress: Progress | None = None
) -> Contents:
    """Walk a folder. Each folder in it that holds a data set is read as one."""
    walk = _walk(folder, exclude, progress, _READERS)
    contents = Contents(passed_over=walk.hidden, problems=walk.problems)
    for reader, sources in walk.sources:
        try:
            if reader is marks_csv:
                table = min(sources, key=lambda path: path.suffix.lower() != ".csv")
                listing = reader.read(table, progress)
                contents.passed_over += _add_the_rest(listing, table, progress)
                contents.listings.append(listing)
            else:
                contents.listings += [reader.read(source, progress) for source in sources]
        except DatasetError as error:
            contents.problems.append(str(error))
    contents.loose = annotation_files.read(folder, walk.pictures, walk.others, progress)
    used = {entry.file for entry in contents.loose.entries if entry.region is not None}
    contents.passed_over += len(set(walk.others) - used)
    return contents


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES or any(each.is_source(path) for each in _READERS)


def _is_annotation_file(path: Path) -> bool:
    return volumes.is_volume(path) or format_of(path) is not None


def _walk(
    root: Path,
    exclude: Collection[Path],
    progress: Progress | None,
    readers: Sequence[DatasetReader],
) -> _Walk:
    """Go a level at a time, so that the progress display has a total. Links are followed once."""
    walk, level, seen = _Walk(), [root], set()
    excluded = {path.resolve() for path in exclude} - {root.resolve()}
    while level:
        held: list[Path] = []
        for folder in tracked(level, "Listing folders", progress):
            if (real := folder.resolve()) not in seen:
                seen.add(real)
                held += _open(folder, walk, readers, is_excluded=real in excluded)
        level = []
        for path in tracked(held, "Listing", progress):
            if is_hidden(path):
                walk.hidden += 1
            elif is_folder(path):
                level.append(path)
            else:
                (walk.pictures if is_image(path) else walk.others).append(path)
    walk.pictures.sort(key=lambda path: (path.parts[:-1], path.name))
    walk.sources.sort(key=lambda found: found[1][0].parts[:-1])
    return walk


def _open(
    folder: Path, walk: _Walk, readers: Sequence[DatasetReader], *, is_excluded: bool
) -> list[Path]:
    """Return what a folder holds, or nothing if it is a data set or is not to be entered."""
    try:
        if is_excluded:
            walk.hidden += sum(1 for _ in files_below(folder))
            return []
        held = children(folder)
        for reader in readers:
            if sources := [path for path in held if reader.is_source(path)]:
                walk.sources.append((reader, sources))
                return []
        return held
    except DatasetError as error:
        walk.problems.append(str(error))
    except OSError as error:  # its names can be listed, but not looked at
        walk.problems.append(f"{folder}: {error.strerror}. Check its permissions.")
    return []


def _left_blank(listing: Listing) -> set[Path]:
    """Return the images of which a table gives neither a label nor a region."""
    labelled = {entry.path for entry in listing.entries if entry.label and not entry.is_blank}
    return {entry.path for entry in listing.entries} - labelled


def _add_the_rest(listing: Listing, table: Path, progress: Progress | None) -> int:
    """Look at the other files in a table's folder, and return how many are passed over.

    An annotation file speaks for an image whose rows give no label. Otherwise the table does.
    """
    walk = _walk(listing.root, (), progress, ())
    listed = {entry.path for entry in listing.entries}
    used = listed | {getattr(entry.region, "path", entry.path) for entry in listing.entries}
    pictures = [path for path in walk.pictures if path in listed or path not in used]
    others = [path for path in walk.others if path not in used and path != table]
    files = annotation_files.read(listing.root, pictures, others, progress)
    silent = _left_blank(listing)
    drawn = [entry for entry in files.entries if entry.region is not None]
    taken = [entry for entry in drawn if entry.path in silent]
    omitted = [e.path for e in files.entries if e.region is None and e.path not in listed]
    slices = rest_of_volumes(listed, omitted)
    listed.update(slices)
    unlisted = [path.name for path in omitted if path not in listed]
    name = table.name
    if not listing.problems:
        listing.warn(f"{listing.root}: images that {name} does not list are left out", unlisted)
    listing.warn(
        f"{listing.root}: annotation files are not read for images that {name} labels or omits",
        [entry.where for entry in drawn if entry.path not in silent],
    )
    if taken or not all(entry.label for entry in listing.entries):
        listing.problems += files.problems
    else:
        listing.warnings += files.problems
    listing.strays += files.strays
    strays = set(files.strays)
    spoken_for = {entry.path for entry in taken}
    listing.entries = [
        replace(entry, label=None) if entry.path in spoken_for else entry
        for entry in listing.entries
    ]
    listing.entries += [*taken, *map(Entry, slices)]
    listing.entries += [e for e in files.entries if e.file in strays and e.path in silent]
    listing.layout += f" and {files.layout}" if taken else ""
    unused = len(others) + sum(path not in listed for path in pictures)
    return walk.hidden + unused - len({entry.file for entry in taken})
