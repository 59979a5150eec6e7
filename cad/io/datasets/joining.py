"""Gathering what several listings say about each image file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from cad.errors import CadError
from cad.io.datasets.aliases import find_aliases
from cad.io.datasets.listing import Entry, warning_about
from cad.io.datasets.moved import FILE_ID, Sought, find_moved
from cad.io.datasets.progress import Progress, tracked
from cad.io.datasets.slice_files import with_volumes
from cad.io.images import read_header, read_identity
from cad.io.images.header import Header, Identity
from cad.io.path_matching import Image
from cad.io.zip_folders import is_there

_MOVED = "An image is not where its table says, so the one of that name in another input is used."
_REPLACED = (
    "Answers are left out where another file has taken their image's place. Name the image's new "
    f"place as well; or, if it is still the same picture, empty the cells of {FILE_ID}. In"
)


@dataclass
class ImageFile:
    """A file that something lists as an image.

    Attributes:
        name: Its path within the input that held it.
        entries: All that is said about it.
        header: What it says, if it is an image that can be searched.
        identity: Whose it is, which a file that is refused may still say.
        unread: Why it is refused.
        alias: Its pseudonym, if its path names a patient.
    """

    name: str
    entries: list[Entry] = field(default_factory=list)
    header: Header | None = None
    identity: Identity | None = None
    unread: str = ""
    alias: str = ""

    @property
    def path(self) -> Path:
        """Where it is."""
        return self.entries[0].path.absolute()


def gather_files(
    named: Sequence[tuple[Entry, str]], progress: Progress | None
) -> tuple[list[ImageFile], list[str]]:
    """Return each image once, with its header, from entries and the names that they give.

    The warning that comes with them is of answers whose image has been replaced.
    """
    by_file: dict[Sought, ImageFile] = {}
    is_replaced = cache(lambda sought: sought.is_replaced)
    for entry, name in tracked(named, "Listing", progress):
        sought = Sought(os.path.realpath(entry.path), entry.extra.get(FILE_ID, ""))
        key = sought if is_replaced(sought) else Sought(sought.path)
        file = by_file.setdefault(key, ImageFile(name))
        if not entry.is_answer and all(each.is_answer for each in file.entries):
            file.name = name  # the input that holds an image knows its name better
        file.entries.append(entry)
    files = list(by_file.values())
    for file in tracked(files, "Reading headers", progress):
        _read(file)
    aliases = find_aliases([each.path for each in files], [each.identity for each in files])
    for file, alias in zip(files, aliases, strict=True):
        file.alias = alias
    _follow_moved(by_file)
    replaced = [by_file.pop(key).entries[0].where for key in list(by_file) if key.file_id]
    return with_volumes(list(by_file.values())), warning_about(_REPLACED, replaced)


def _read(file: ImageFile) -> None:
    first = file.entries[0]
    try:
        file.header = file.identity = read_header(first.path)
    except CadError as error:
        file.unread = f"{first.where}: {error}" if first.where else str(error)
        file.identity = read_identity(first.path)


def _follow_moved(by_file: dict[Sought, ImageFile]) -> None:
    """Give the rows about an image that has moved, or was copied, to the one that is named now."""
    strays = {key: file for key, file in by_file.items() if _may_have_moved(file)}
    homes = [file for key, file in by_file.items() if key not in strays and file.identity]
    keys = {
        Sought(str(file.path), file.entries[0].extra.get(FILE_ID, "")): key
        for key, file in strays.items()
    }
    images = [Image(each.path, each.name) for each in homes]
    found = find_moved(keys if homes else (), images, [each.alias for each in homes])
    for sought, index in found.items():
        entries, home = by_file.pop(keys[sought]).entries, homes[index]
        doubts = () if entries[0].extra.get(FILE_ID) else (_MOVED,)
        home.entries += [replace(e, path=home.path, doubts=(*e.doubts, *doubts)) for e in entries]


def _may_have_moved(file: ImageFile) -> bool:
    """Our answers name images outside their own folder, and so may any table by a whole path."""
    if all(entry.is_answer for entry in file.entries):
        return True
    place = Path(os.path.normpath(file.path))
    is_alias = place.name.startswith("image-") and not place.suffix
    return not is_there(file.path) and all(
        entry.table and (is_alias or not place.is_relative_to(entry.table.absolute().parent))
        for entry in file.entries
    )
