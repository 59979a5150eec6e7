"""Joining the files of a series of slices into one image of the study, and checking volumes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cad.core.geometry import Region
from cad.core.study import PLAIN, VOLUME
from cad.errors import CadError
from cad.io.annotations.labels import Label
from cad.io.datasets.listing import Entry
from cad.io.images import Source, read_identity
from cad.io.images.header import Identity, StoredVolume

if TYPE_CHECKING:
    from cad.io.datasets.joining import ImageFile

# Files that do not say that they are slices are so if one series has this many of one view.
LEAST_UNNAMED_SLICES = 12
_LEAST_PLACED_SLICES = 3  # or this many, each at a position of its own


def with_volumes(files: Sequence["ImageFile"]) -> list["ImageFile"]:
    """Return the files with each volume once, under its first slice, whichever were named."""
    joined: set[int] = set()
    for indices in _volumes((file.path, file.identity) for file in files):
        _join([files[index] for index in indices])
        joined.update(indices[1:])
    return [file for index, file in enumerate(files) if index not in joined]


def rest_of_volumes(listed: Collection[Path], unlisted: Sequence[Path]) -> list[Path]:
    """Return those ``unlisted`` files that are slices of a volume of which a file is listed."""
    folders = {path.parent for path in unlisted}
    known = {path: read_identity(path) for path in listed if path.parent in folders}
    folders = {path.parent for path, identity in known.items() if identity and identity.series}
    known |= {path: read_identity(path) for path in unlisted if path.parent in folders}
    paths = list(known)
    volumes = ([paths[index] for index in indices] for indices in _volumes(known.items()))
    return [path for held in volumes if held[0] in listed for path in held if path not in listed]


def through_slices(entries: Sequence[Entry]) -> list[Entry]:
    """Keep once, on its middle slice, a cluster that a reader outlined on slice after slice."""
    runs: list[list[tuple[int, Region, Entry]]] = []
    for entry in sorted(entries, key=lambda each: each.slice or 0):
        if entry.slice and entry.label is Label.CLUSTER and isinstance(entry.region, Region):
            own = entry.slice, entry.region, entry
            above = (r for r in runs if r[-1][0] == own[0] - 1 and _meet(r[-1][1], own[1]))
            if run := next(above, None):
                run.append(own)
            else:
                runs.append([own])
    repeats = {id(e) for run in runs for n, (*_, e) in enumerate(run) if n != len(run) // 2}
    return [replace(e, label=None, region=None) if id(e) in repeats else e for e in entries]


def _meet(one: Region, other: Region) -> bool:
    return bool(one.bounds.contains(*other.centre) or other.bounds.contains(*one.centre))


def _volumes(files: Iterable[tuple[Path, Identity | None]]) -> list[list[int]]:
    """Return the indices of each volume's files."""
    groups: dict[Hashable, dict[int, Identity]] = defaultdict(dict)
    for index, (path, identity) in enumerate(files):
        if identity and (identity.series or identity.is_slice):
            groups[(path.parent, identity.series) if identity.series else index][index] = identity
    return [list(group) for group in groups.values() if _is_volume(list(group.values()))]


def _is_volume(identities: Sequence[Identity]) -> bool:
    """An anonymiser may give one series to a whole archive, but then no view has many numbers."""
    numbers = {each.number for each in identities if each.laterality or each.view}
    positions = {each.position for each in identities if each.laterality or each.view}
    is_many = len(numbers) >= LEAST_UNNAMED_SLICES or len(positions) >= _LEAST_PLACED_SLICES
    return identities[0].is_slice or is_many


def _join(group: Sequence["ImageFile"]) -> None:
    """Make the first of the files stand for them all."""
    home, entries = group[0], [entry for file in group for entry in file.entries]
    path, where = home.path, entries[0].where
    try:
        source = Source.of_volume(path)
        header, path = source.header, source.files[0]
        if source.stored:
            entries = _on_their_slices(group, source.stored)
        home.header, home.identity, home.unread = header, header, ""
    except CadError as error:
        home.header, home.unread = None, f"{where}: {error}" if where else str(error)
        if home.identity and home.identity.kind == PLAIN:
            home.identity = replace(home.identity, kind=VOLUME)
    home.name = home.name.removesuffix(home.path.name) + path.name
    stated = [each for each in entries if each.where or each.region is not None]
    home.entries = [replace(each, path=path) for each in stated or entries[:1]]


def _on_their_slices(group: Sequence["ImageFile"], stored: StoredVolume) -> list[Entry]:
    """Give what is said of one file of a series that file's slice, unless it states its own.

    The first file's name is the whole volume's too, so a table's row for it tells no slice.
    """
    frames = Counter(stored.files)
    by_name = {p.name: n for n, p in enumerate(stored.files, start=1) if frames[p] == 1}
    by_uid = {each.instance: each.number for each in stored.slices if not each.frame}
    entries = []
    for file in group:
        copied = by_uid.get(file.identity.instance) if file.identity else None
        number = by_name.get(file.path.name, copied)
        entries += [
            each if each.slice or (number == 1 and not each.file) else replace(each, slice=number)
            for each in file.entries
        ]
    return entries
