"""Which annotations of an image come from one reader in one mode, and what that reader says."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from cad.core.geometry import Mask, Region
from cad.core.marks import Mark
from cad.io.annotations.labels import Label
from cad.io.annotations.readers import READER_WORDS, reader_in
from cad.io.datasets.listing import Entry
from cad.io.delimited import column_key
from cad.io.names import image_stem

DATA_SET = "data set"  # the reader of a data set's own annotations, where they name none
UNAIDED, AIDED = "unaided", "aided"

_NAMES_A_READER = re.compile(rf"{READER_WORDS}|(?<![a-z])r[0-9]", re.IGNORECASE)
_READER_IN_PATH = re.compile(rf"(?<![a-z])({READER_WORDS})[-_ ]?[^\W_]+", re.IGNORECASE)
_SERIAL = re.compile(r"[-_ ]*[0-9]+")
_OF_THE_VIEWER = re.compile(r"^((blind|aided|disputed)-)*(review-)?", re.IGNORECASE)
_UNNAMED = "reader"  # what the viewer calls one who gives no name


class Sitting(NamedTuple):
    """A reader's name, as it is compared, and the mode in which she read, if that is known."""

    reader: str
    mode: str


@dataclass(frozen=True)
class Reading:
    """All that one reader said of one image in one mode.

    Attributes:
        reader: Her name as it is written, or the name of a table that gives none.
        mode: ``unaided``, ``aided``, or empty if nothing says.
        entries: Her statements, placed on the image.
    """

    reader: str
    mode: str
    entries: Sequence[Entry]

    @property
    def sitting(self) -> Sitting:
        """What her readings of other images share with this one."""
        return Sitting(reader_id(self.reader), self.mode)

    @cached_property
    def clusters(self) -> tuple[Mark, ...]:
        """The clusters that she outlined."""
        return self._marks(Label.CLUSTER)

    @cached_property
    def clear(self) -> tuple[Mark, ...]:
        """The regions that she rejected."""
        return self._marks(Label.CLEAR)

    @property
    def positive(self) -> bool:
        """Whether she says that it holds a cluster, without its place."""
        return Label.POSITIVE in self._labels

    @property
    def has_cluster(self) -> bool:
        """Whether she says that it holds one, with its place or without."""
        return self.positive or bool(self.clusters)

    @property
    def is_in_doubt(self) -> bool:
        """Whether something that she may have drawn was not understood."""
        return any(e.label is Label.UNMARKED and (e.file or e.doubts) for e in self.entries)

    @cached_property
    def complete(self) -> bool:
        """Whether she says that the image holds no cluster but those that she outlined."""
        labels = self._labels
        was_all_read = bool(labels & {Label.CLUSTER, Label.OTHER}) and Label.UNMARKED not in labels
        return (was_all_read or Label.NORMAL in labels) and not (self.positive or self.is_in_doubt)

    @property
    def is_silent(self) -> bool:
        """Whether she says nothing of clusters."""
        return not (self.complete or self.has_cluster or self.clear)

    @property
    def unsigned_tables(self) -> set[Path]:
        """Those of her tables that name no reader, and are not the viewer's."""
        rows = (e for e in self.entries if e.label and not (e.is_answer or _signature(e)))
        return {e.table for e in rows if e.table and e.label is not Label.UNMARKED}

    @cached_property
    def _labels(self) -> set[Label | None]:
        return {entry.label for entry in self.entries}

    def _marks(self, label: Label) -> tuple[Mark, ...]:
        reader = "" if self.reader == DATA_SET else self.reader
        marks = {  # a row given twice is one mark
            (identity(e.region), e.slice): Mark(e.region, _of_a_mark(e), reader, slice=e.slice)
            for e in self.entries
            if e.label is label and isinstance(e.region, Region)
        }
        return tuple(marks.values())


def identity(region: Region) -> object:
    """Return what equal regions share."""
    return (region.bounds, region.inside.tobytes()) if isinstance(region, Mask) else region


def reader_id(name: str) -> str:
    """Return what is compared of a reader's name: ``Reader 1`` is ``reader1``."""
    return re.sub(r"(?<![0-9])_|_(?![0-9])", "", column_key(name)) or name


def source_of(entry: Entry) -> str:
    """Return the table or the run of files that an entry comes from.

    Tools that save each shape by itself number the files, so ``a_1.roi`` goes with ``a_2.roi``.
    """
    if file := entry.file:
        name = file.name if _NAMES_A_READER.search(file.name) else _SERIAL.sub("", file.name)
        return str(file.parent / name)
    return str(entry.table or "")


def table_readers(images: Sequence[Sequence[Entry]]) -> dict[Path, str]:
    """Return whose the unsigned rows of each table are, from the entries of every image.

    A table goes by its name, and also by its folder's if a namesake speaks of the same image.
    """
    signers: dict[Path, set[str]] = defaultdict(set)
    for entry in (each for entries in images for each in entries):
        if entry.table:
            signers[entry.table] |= {_signature(entry) * entry.is_answer} - {""}
    names = {
        table: min(own) if len(own) == 1 else _plain_name(table) for table, own in signers.items()
    }
    namesakes: set[Path] = set()
    for entries in images:
        tables = defaultdict(set)
        for entry in entries:
            if entry.table and entry.label and not (signers[entry.table] or _signature(entry)):
                tables[names[entry.table], _mode(entry)].add(entry.table)
        for same in tables.values():
            if len(same) > 1 and len(set(map(os.path.realpath, same))) > 1:
                namesakes |= same
    folders = {table: Path(os.path.realpath(table)).parent.name for table in namesakes}
    return names | {table: f"{folder}/{_stem(table)}" for table, folder in folders.items()}


def readings_of(entries: Sequence[Entry], tables: Mapping[Path, str]) -> list[Reading]:
    """Divide the entries of one image by reader and mode.

    Args:
        entries: All that is said about it.
        tables: What ``table_readers`` gave.
    """
    signed = [(entry, _signature(entry)) for entry in entries]
    sources = {entry.table or "files" for entry, name in signed if name}
    names: dict[Sitting, str] = {}
    own: dict[Sitting, list[Entry]] = defaultdict(list)
    for entry, name in signed:
        is_beside_signed = not name and (entry.table or (entry.file and "files")) in sources
        # An unsigned mass beside signed clusters is no further reader's word that there are none.
        is_aside = is_beside_signed and entry.label is Label.OTHER and not entry.is_answer
        reader = name or (tables[entry.table] if entry.table else DATA_SET)
        sitting = Sitting(reader_id(reader), _mode(entry))
        names.setdefault(sitting, reader)
        own[sitting].append(replace(entry, label=None) if is_aside else entry)
    # An unsigned `unmarked` holds for its whole table, and for all else that nobody signed.
    unsigned = {id(entry) for entry, name in signed if not (name or entry.is_answer)}
    for row in (e for e in entries if id(e) in unsigned and e.table and e.label is Label.UNMARKED):
        for said in own.values():
            if any(e.table == row.table or id(e) in unsigned for e in said):
                said += [row] * all(e is not row for e in said)
    return [Reading(names[sitting], sitting.mode, said) for sitting, said in own.items()]


def names_of(readers: Iterable[str]) -> str:
    """Return what a mark of several readers calls them."""
    return " + ".join(sorted(set(readers)))


def _of_a_mark(entry: Entry) -> dict[str, str]:
    """The viewer repeats an exam's time on every row, but it describes no lesion."""
    return {k: cell for k, cell in entry.extra.items() if not (entry.is_answer and k == "seconds")}


def _signature(entry: Entry) -> str:
    """Return the reader whom a row, a shape, or a file's name or folder names."""
    if (name := reader_in(entry.extra)) or not entry.file:
        return "" if entry.is_answer and name == _UNNAMED else name
    folders = (part for part in entry.file.parts[-2::-1] if part not in entry.path.parts)
    for part in (entry.file.name.replace(image_stem(entry.path.name), "", 1), *folders):
        if found := _READER_IN_PATH.search(part):
            return found[0]
    return ""


def _stem(table: Path) -> str:
    return _OF_THE_VIEWER.sub("", table.stem)


def _plain_name(table: Path) -> str:
    stem = _stem(table)
    return {"marks": DATA_SET, "review": _UNNAMED}.get(stem.lower(), stem)


def _mode(entry: Entry) -> str:
    """In another table than the viewer's, a ``mode`` may be anything, such as a drawing tool's."""
    stated = entry.extra.get("mode", "").lower()
    if not (entry.is_answer and entry.table):
        return stated if stated in (UNAIDED, AIDED) else ""
    return stated or (UNAIDED if entry.table.name.lower().startswith("blind-") else AIDED)
