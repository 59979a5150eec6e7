"""The marks file in which a reader's answers are kept. docs/review.md describes it."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from cad.core.mammogram import GIVEN
from cad.core.marks import Case
from cad.errors import DatasetError, ResultsError, SettingsError
from cad.io.datasets import problem_list
from cad.io.datasets.layouts import marks_csv
from cad.io.datasets.layouts.marks_paths import Files
from cad.io.datasets.listing import warning_about
from cad.io.datasets.moved import FILE_ID, Sought, find_moved
from cad.io.datasets.study import is_pseudonym
from cad.io.delimited import column_key, read_sheet, write_csv
from cad.io.files import file_id_of, file_sha256
from cad.io.lock import take_turn
from cad.io.path_matching import Image
from cad.io.places import relative_path
from cad.io.results.sources import add_sources
from cad.io.zip_folders import is_there
from cad.reviewing.answers import Answer
from cad.reviewing.modes import AIDED, UNAIDED, Mode
from cad.reviewing.rows import (
    ABOUT_IMAGE,
    COLUMNS,
    INVERT,
    SLICE,
    Loan,
    Row,
    answer_in,
    keyed,
    rows_for,
    understood,
)

UNNAMED_READER = "reader"
_REQUIRED = ("image", "label", *marks_csv.REVIEW_SIGNATURE)
_SET_ASIDE = "\0"  # follows the path in the key of answers whose image has been replaced
_READER = re.compile(r"\w[\w .'-]{0,59}")


def default_path(source: Path, reader: str, mode: Mode) -> Path:
    """Return where a reader's answers go: beside what is reviewed, or else in the current folder.

    Args:
        source: The first path that the user named.
        reader: The reader's name, or nothing.
        mode: Each way of reading has a file of its own.
    """
    if reader and not _READER.fullmatch(reader):
        raise SettingsError(
            f"--reader {reader!r} cannot be part of a file's name. Use up to 60 letters and digits."
        )
    folder = source if source.is_dir() else source.parent
    # In lower case, so that Ann and ann are one reader on every system.
    name = unicodedata.normalize("NFC", reader).lower()
    stem = "-".join(filter(None, [*mode.words, "review", name]))
    return (folder if os.access(folder, os.W_OK) else Path()).absolute() / f"{stem}.csv"


def is_marks_file(path: Path) -> bool:
    """Tell whether ``path`` holds the answers of any reader."""
    with suppress(DatasetError):
        return path.suffix.lower() == ".csv" and bool(read_sheet(path, required=_REQUIRED).header)
    return False


class MarksFile:
    """Answers by image, each change written at once.

    The file is read again whenever another program has changed it. Rows about other images, and
    columns that a user has added, are kept.

    Args:
        path: The file, which need not exist yet.
        reader: The name to write in each row. By default it is the one that the file has.
        mode: How she reads.
        fallback: Her name if neither says.

    Raises:
        CadError: The file was not written by ``cad review``, or is of another reader or mode.

    Attributes:
        is_missing: Whether it held answers, and has gone.
        is_all_listed: Until this is so, an answer stays with its file although a copy is listed.
    """

    def __init__(self, path: Path, reader: str, mode: Mode, fallback: str = UNNAMED_READER) -> None:
        self.path = path
        self.revision = 0
        self.reader = reader
        self.is_missing = False
        self._mode = mode.name
        self._columns = {name: name for name in COLUMNS}  # as they are headed, by key
        self._rows: dict[str, list[Row]] = {}
        self._loans: dict[str, list[Loan]] = defaultdict(list)
        self._answers: dict[str, Answer] = {}
        self._digest: str | None = None
        self._cases: dict[str, Case] = {}
        self.is_all_listed = True
        self._about: dict[str, Row] = {}
        self._is_replaced = cache(lambda sought: sought.is_replaced)
        self.refresh()
        self.reader = self.reader or fallback

    @property
    def answers(self) -> Mapping[str, Answer]:
        """What is saved, by the real path of the image."""
        return self._answers

    def refresh(self) -> None:
        """Read the file again if it has changed. If it has gone, the next answer restores it."""
        digest = file_sha256(self.path)  # two quick changes can leave one size and one time
        if digest is None and os.path.lexists(self.path):
            raise ResultsError(f"{self.path}: cannot be read. Check it, or choose another --out.")
        self.is_missing = digest is None and any(self._rows.values())
        if digest is not None and digest != self._digest:
            self._columns, rows = self._read()
            self._take(self._rehomed(rows, list(self._cases.values())))
            self._digest = digest

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Be up to date, and keep other reviews from writing. ``save`` belongs inside this."""
        with take_turn(self.path):
            self.refresh()
            yield

    def pseudonyms(self, cases: Sequence[Case]) -> tuple[dict[int, tuple[str, str]], set[str]]:
        """Return the pseudonyms of the patient and exam of each answered case, and all in use."""
        rows = self._rehomed(self._rows, cases)
        names = {image: _pseudonyms(own[0]) for image, own in rows.items() if own}
        files = enumerate(os.path.realpath(case.path) for case in cases) if names else ()
        answered = {number: names[file] for number, file in files if file in names}
        return answered, {name for both in names.values() for name in both}

    def attach(self, cases: Sequence[Case]) -> list[str]:
        """Take the images under review, follow those that have moved, and return any warning.

        A spacing or a polarity that the user has given goes into the rows that are there already.
        """
        self._cases, self._about = {os.path.realpath(case.path): case for case in cases}, {}
        before = self._rows
        self._take(self._rehomed(before, cases))
        is_corrected = any(
            row.get(key) != cell
            for image in self._rows.keys() & self._cases.keys()
            for key, cell in _given(self._cases[image]).items()
            for row in self._rows[image]
        )
        warnings = []
        if is_corrected or self._rows.keys() != before.keys():
            try:
                with self.editing():
                    self.save({})
            except ResultsError as error:
                warnings.append(str(error))
        return warnings + warning_about(
            f"{self.path}: has answers about images that have moved or changed, so they are kept "
            "but not shown; name the images' new folder as well, or if one is still the same "
            f"picture, empty its cells of {FILE_ID}",
            [rows[0]["image"] for i, rows in self._rows.items() if rows and not is_there(i)],
        )

    def save(self, changes: Mapping[str, Answer], file_ids: Mapping[str, str] = {}) -> None:
        """Write all of the changes or none.

        Args:
            changes: The new answers, by the real path of an attached image.
            file_ids: What those files held when they were shown.
        """
        rows, loans = dict(self._rows), {}
        for image, answer in changes.items():
            rows[image], loans[image] = rows_for(answer, rows.get(image, []), self._loans[image])
        rows = {i: self._described(i, own, file_ids.get(i)) for i, own in rows.items() if own}
        add_sources(
            self.path.parent, (self._cases[image] for image in rows if image in self._cases)
        )
        for key in (INVERT, SLICE):
            if any(row.get(key) for own in rows.values() for row in own):
                self._columns.setdefault(key, key)
        cells = ([row.get(key) for key in self._columns] for own in rows.values() for row in own)
        write_csv(self.path, list(self._columns.values()), cells)
        self._rows, self._digest, self.is_missing = rows, file_sha256(self.path), False
        self._loans |= loans
        self._answers = self._answers | {i: answer_in(rows.get(i, [])) for i in changes}
        self.revision += 1

    def _take(self, rows: dict[str, list[Row]]) -> None:
        self._rows, self._answers = rows, {image: answer_in(own) for image, own in rows.items()}
        self.revision += 1

    def _described(self, image: str, rows: list[Row], file_id: str | None) -> list[Row]:
        """Fill in the cells that let the file stand alone. What a user typed stays."""
        signature = {"reader": self.reader, "mode": self._mode}
        rows = [row | {key: row.get(key) or signature[key] for key in signature} for row in rows]
        if not (case := self._cases.get(image)):
            return rows
        if image not in self._about:
            self._about[image] = {
                "image": case.alias or relative_path(case.path, self.path.parent),
                **{key: getattr(case, key) for key in ("patient", "exam", "laterality", "view")},
                "spacing_mm": str(case.spacing_mm or ""),
            }
        typed = {
            key: row[key]
            for row in rows
            for key in (*ABOUT_IMAGE[1:], INVERT, FILE_ID)
            if row.get(key) and not is_pseudonym(row[key])
        }
        cells = self._about[image] | typed | _given(case)
        cells[FILE_ID] = cells.get(FILE_ID) or file_id or file_id_of(case.path)
        return [row | cells for row in rows]

    def _rehomed(self, rows: dict[str, list[Row]], cases: Sequence[Case]) -> dict[str, list[Row]]:
        """Give the rows about an image that has moved, or was copied, to the one that is listed."""
        files = [os.path.realpath(case.path) for case in cases] if rows else []
        images = [Image(case.path, case.own_name or case.name) for case in cases] if rows else []
        strays = {
            Sought(image.partition(_SET_ASIDE)[0], rows[image][0].get(FILE_ID, "")): image
            for image in rows.keys() - set(files)
            if rows[image] and (self.is_all_listed or not is_there(image))
        }
        moved = find_moved(strays, images, [case.alias for case in cases])
        # Where two could go to one image, the other stays as it is, so that nothing is lost.
        firsts = {
            files[i]: strays[old] for old, i in sorted(moved.items()) if not rows.get(files[i])
        }
        homes = {old: new for new, old in firsts.items()}
        return {homes.get(image, image): own for image, own in rows.items() if image not in firsts}

    def _read(self) -> tuple[dict[str, str], dict[str, list[Row]]]:
        try:
            sheet = read_sheet(self.path, required=_REQUIRED)
        except DatasetError as error:
            raise SettingsError(
                f"{self.path}: is not a file of `cad review`, so it is left alone. Save the "
                f"answers elsewhere, with --out or --reader. ({error})"
            ) from error
        if problems := marks_csv.read(self.path).problems:
            raise DatasetError(problem_list(problems))
        rows: dict[str, list[Row]] = {}
        files = Files(self.path.parent)
        columns, records = keyed(sheet)
        for number, row in records:
            where = f"{self.path}, row {number}"
            self._check_signature(row, where)
            known = row.get(FILE_ID, "")
            sought = Sought(os.path.realpath(files.find(row["image"], "images", known)[0]), known)
            aside = _SET_ASIDE + known if self._is_replaced(sought) else ""
            held = rows.setdefault(sought.path + aside, [])
            held.append(understood(row, where, held))
        return columns, rows

    def _check_signature(self, row: Row, where: str) -> None:
        """Refuse another reader's answer, and one of her own that was given in the other mode."""
        self.reader = self.reader or row["reader"]
        if row["reader"] and column_key(row["reader"]) != column_key(self.reader):
            raise SettingsError(
                f"{where}: is an answer of {row['reader']}. "
                "Give that name as --reader, or choose another --out."
            )
        mode = row.get("mode", "").lower()
        if not mode and self.path.name.startswith("blind-"):
            mode = UNAIDED
        elif not mode and row["origin"].startswith(("detection", "annotation")):
            mode = AIDED
        if mode in (AIDED, UNAIDED) and mode != self._mode:
            raise SettingsError(
                f"{where}: was answered {'with' if mode == UNAIDED else 'without'} --blind, and a "
                "file holds one way of reading. Read it that way, or choose another --out."
            )


def _given(case: Case) -> Row:
    """Return the cells on which the user's flags have the last word."""
    cells = {} if case.invert is None else {INVERT: "yes" if case.invert else "no"}
    return cells | ({"spacing_mm": str(case.spacing_mm)} if case.spacing_source == GIVEN else {})


def _pseudonyms(row: Row) -> tuple[str, str]:
    patient, exam = (row.get(key, "") for key in ("patient", "exam"))
    return patient * is_pseudonym(patient), exam * is_pseudonym(exam)
