"""Joining the files of a series of slices into one image of the study, and checking volumes."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from cad.core.study import PLAIN, VOLUME
from cad.errors import CadError
from cad.io.images import read_volume_header

if TYPE_CHECKING:
    from cad.io.datasets.joining import ImageFile

# Files that do not say that they are slices are so if one series has this many of one view.
LEAST_UNNAMED_SLICES = 12


def with_volumes(files: Sequence["ImageFile"]) -> list["ImageFile"]:
    """Return the files with each volume once, under its first slice, whichever were named."""
    groups: dict[Hashable, list[ImageFile]] = defaultdict(list)
    for file in files:
        if (identity := file.identity) and (identity.series or identity.is_slice):
            groups[(file.path.parent, identity.series) if identity.series else id(file)].append(
                file
            )
    joined: set[int] = set()
    for group in filter(_is_volume, groups.values()):
        _join(group)
        joined.update(map(id, group[1:]))
    return [file for file in files if id(file) not in joined]


def _is_volume(group: Sequence["ImageFile"]) -> bool:
    """An anonymiser may give one series to a whole archive, but then no view has many numbers."""
    identities = [file.identity for file in group if file.identity]
    numbers = {each.number for each in identities if each.laterality or each.view}
    return identities[0].is_slice or len(numbers) >= LEAST_UNNAMED_SLICES


def _join(group: Sequence["ImageFile"]) -> None:
    """Make the first of the files stand for them all."""
    home, entries = group[0], [entry for file in group for entry in file.entries]
    path, where = home.path, entries[0].where
    try:
        home.header, (path, *_) = read_volume_header(path)
        home.identity, home.unread = home.header, ""
    except CadError as error:
        home.header, home.unread = None, f"{where}: {error}" if where else str(error)
        if home.identity and home.identity.kind == PLAIN:
            home.identity = replace(home.identity, kind=VOLUME)
    home.name = home.name.removesuffix(home.path.name) + path.name
    stated = [each for each in entries if each.where or each.region is not None]
    home.entries = [replace(each, path=path) for each in stated or entries[:1]]
