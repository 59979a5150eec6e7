"""The marks file in which a reader's answers are kept. docs/review.md describes it."""

import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from cad.core.geometry import Box
from cad.core.mammogram import GIVEN
from cad.core.marks import Case
from cad.errors import DatasetError, ResultsError, SettingsError
from cad.io.datasets import problem_list
from cad.io.datasets.layouts import marks_csv
from cad.io.datasets.layouts.marks_paths import Files
from cad.io.datasets.listing import number_in, warning_about
from cad.io.datasets.moved import FILE_ID, Sought, find_moved
from cad.io.datasets.study import is_pseudonym
from cad.io.delimited import column_key, read_sheet, write_csv
from cad.io.files import file_id_of
from cad.io.path_matching import Image
from cad.io.places import relative_path
from cad.io.results.sources import add_sources
from cad.io.zip_folders import is_there
from cad.reviewing.answers import CLEAR, CLUSTER, Answer, Verdict

Row = dict[str, str]

ABOUT_IMAGE = ("image", "patient", "exam", "laterality", "view", "spacing_mm")
_INVERT = "invert"  # a column only where a user has said whether the images are negatives
COLUMNS = (*ABOUT_IMAGE, "label", *Box._fields, *marks_csv.REVIEW_SIGNATURE, FILE_ID)
_REQUIRED = ("image", "label", *marks_csv.REVIEW_SIGNATURE)
_SET_ASIDE = "\0"  # follows the path in the key of answers whose image has been replaced
_NORMAL, _UNMARKED = "normal", "unmarked"
_READER = re.compile(r"\w[\w .'-]{0,59}")


def default_path(source: Path, reader: str, *, blind: bool) -> Path:
    """Return where a reader's answers go: beside what is reviewed, or else in the current folder.

    Args:
        source: The first path that the user named.
        reader: The reader's name, or nothing.
        blind: Blind answers are kept apart from those given with the detections in view.
    """
    if reader and not _READER.fullmatch(reader):
        raise SettingsError(
            f"--reader {reader!r} cannot be part of a file's name. Use up to 60 letters and digits."
        )
    folder = source if source.is_dir() else source.parent
    # In lower case, so that Ann and ann are one reader on every system.
    name = unicodedata.normalize("NFC", reader).lower()
    stem = "-".join(filter(None, ["blind" * blind, "review", name]))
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
        reader: The name to write in each new row.

    Raises:
        CadError: The file was not written by ``cad review``, or is another reader's.
    """

    def __init__(self, path: Path, reader: str) -> None:
        self.path = path
        self.revision = 0
        self.reader = reader
        self._columns: Sequence[str] = COLUMNS
        self._rows: dict[str, list[Row]] = {}
        self._answers: dict[str, Answer] = {}
        self._stamp: tuple[int, ...] | None = None
        self._cases: dict[str, Case] = {}
        self._about: dict[str, Row] = {}
        self._is_replaced = cache(lambda sought: sought.is_replaced)
        self.refresh()

    @property
    def answers(self) -> Mapping[str, Answer]:
        """What is saved, by the real path of the image."""
        return self._answers

    def refresh(self) -> None:
        """Read the file again if it has changed. If it has gone, the next answer restores it."""
        stamp = self._stamp_now()
        if stamp is not None and stamp != self._stamp:
            self._columns, rows = self._read()
            self._rows = self._rehomed(rows, list(self._cases.values()))
            self._answers = {image: _answer(rows) for image, rows in self._rows.items()}
            self._stamp = stamp
            self.revision += 1

    def pseudonyms(self, cases: Sequence[Case]) -> tuple[dict[int, tuple[str, str]], set[str]]:
        """Return the pseudonyms of the patient and exam of each answered case, and all in use."""
        rows = self._rehomed(self._rows, cases)
        names = {image: _pseudonyms(own[0]) for image, own in rows.items() if own}
        files = enumerate(os.path.realpath(case.path) for case in cases) if names else ()
        answered = {number: names[file] for number, file in files if file in names}
        return answered, {name for both in names.values() for name in both}

    def attach(self, cases: Sequence[Case]) -> list[str]:
        """Take the images under review, follow those that have moved, and return any warning."""
        self._cases = {os.path.realpath(case.path): case for case in cases}
        before, self._rows = self._rows, self._rehomed(self._rows, cases)
        self._answers = {image: _answer(rows) for image, rows in self._rows.items()}
        if self._rows.keys() != before.keys():
            with suppress(ResultsError):  # the next answer says why
                self.save({})
        return warning_about(
            f"{self.path}: has answers about images that have moved or changed, so they are kept "
            "but not shown; name the images' new folder as well, or if one is still the same "
            f"picture, empty its cells of {FILE_ID}",
            [rows[0]["image"] for i, rows in self._rows.items() if rows and not is_there(i)],
        )

    def save(self, changes: Mapping[str, Answer]) -> None:
        """Write all of the changes or none.

        Args:
            changes: The new answers, by the real path of an attached image.
        """
        rows = self._rows | {
            image: self._rows_for(answer, self._rows.get(image, []))
            for image, answer in changes.items()
        }
        rows = {image: self._described(image, own) for image, own in rows.items()}
        add_sources(
            self.path.parent, (self._cases[image] for image in rows if image in self._cases)
        )
        columns = list(self._columns)
        has_polarity = any(row.get(_INVERT) for own in rows.values() for row in own)
        columns += [_INVERT] * (has_polarity and _INVERT not in map(column_key, columns))
        keys = list(map(column_key, columns))
        cells = ([row.get(key) for key in keys] for each in rows.values() for row in each)
        write_csv(self.path, columns, cells)
        self._rows, self._stamp = rows, self._stamp_now()
        self._answers = {**self._answers, **changes}
        self.revision += 1

    def _described(self, image: str, rows: list[Row]) -> list[Row]:
        """Fill in the cells that let the file stand alone. What a user typed stays."""
        if not (case := self._cases.get(image)):
            return rows
        if image not in self._about:
            self._about[image] = {
                "image": case.alias or relative_path(case.path, self.path.parent),
                **{key: getattr(case, key) for key in ("patient", "exam", "laterality", "view")},
                FILE_ID: file_id_of(case.path),
                "spacing_mm": str(case.spacing_mm or ""),
                _INVERT: "" if case.invert is None else "yes" if case.invert else "no",
            }
        about = self._about[image]
        typed = {
            key: row[key]
            for row in rows
            for key in (*ABOUT_IMAGE[1:], _INVERT, FILE_ID)
            if row.get(key) and not is_pseudonym(row[key])
        }
        ours = [_INVERT] + ["spacing_mm"] * (
            case.spacing_source == GIVEN
        )  # the flags' word is last
        cells = about | typed | {key: about[key] for key in ours if about[key]}
        return [row | cells for row in rows]

    @staticmethod
    def _rehomed(rows: dict[str, list[Row]], cases: Sequence[Case]) -> dict[str, list[Row]]:
        """Give the rows about an image that has moved, or was copied, to the one that is listed."""
        files = [os.path.realpath(case.path) for case in cases] if rows else []
        images = [Image(case.path, case.own_name or case.name) for case in cases] if rows else []
        strays = {
            Sought(image.partition(_SET_ASIDE)[0], rows[image][0].get(FILE_ID, "")): image
            for image in rows.keys() - set(files)
            if rows[image]
        }
        moved = find_moved(strays, images, [case.alias for case in cases])
        # Where two could go to one image, the other stays as it is, so that nothing is lost.
        firsts = {
            files[i]: strays[old] for old, i in sorted(moved.items()) if not rows.get(files[i])
        }
        homes = {old: new for new, old in firsts.items()}
        return {homes.get(image, image): own for image, own in rows.items() if image not in firsts}

    def _stamp_now(self) -> tuple[int, ...] | None:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise ResultsError(
                f"{self.path}: cannot be read ({error.strerror}). Choose another --out."
            ) from error
        return status.st_ino, status.st_mtime_ns, status.st_size

    def _read(self) -> tuple[Sequence[str], dict[str, list[Row]]]:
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
        for number, row in sheet.records():
            where = f"{self.path}, row {number}"
            if row["reader"] and column_key(row["reader"]) != column_key(self.reader):
                raise SettingsError(
                    f"{where}: is an answer of {row['reader']}. "
                    "Give that name as --reader, or choose another --out."
                )
            known = row.get(FILE_ID, "")
            sought = Sought(os.path.realpath(files.find(row["image"], "images", known)[0]), known)
            aside = _SET_ASIDE + known if self._is_replaced(sought) else ""
            held = rows.setdefault(sought.path + aside, [])
            held.append(_understood(row, where, {each["origin"] for each in held}))
        present = set(map(column_key, sheet.header))
        return [*sheet.header, *(name for name in COLUMNS if name not in present)], rows

    def _rows_for(self, answer: Answer, old: Sequence[Row]) -> list[Row]:
        """Return an image's rows. What a user typed into its old ones stays."""
        typed = {
            key: row[key] for row in old for key in (*ABOUT_IMAGE, _INVERT, FILE_ID) if row.get(key)
        }
        common = {**typed, "reader": self.reader}
        by_origin = {row["origin"]: row for row in old}
        rows = []
        if answer.complete and not answer.clusters:
            rows.append({**by_origin.get("", {}), **common, "label": _NORMAL, "origin": ""})
        elif answer.boxes and not answer.complete:  # or the rest would be taken as free of clusters
            rows.append({**by_origin.get("", {}), **common, "label": _UNMARKED, "origin": ""})
        for origin, (label, box) in answer.boxes.items():
            edges = {key: f"{edge:g}" for key, edge in box._asdict().items()}
            said = {**edges, "label": label, "origin": origin}
            rows.append({**by_origin.get(origin, {}), **common, **said})
        return rows


def _pseudonyms(row: Row) -> tuple[str, str]:
    patient, exam = (row.get(key, "") for key in ("patient", "exam"))
    return patient * is_pseudonym(patient), exam * is_pseudonym(exam)


def _understood(row: Row, where: str, taken: set[str]) -> Row:
    """Check a row, and give a box that was typed in an origin of its own."""
    label = row["label"].lower() or _UNMARKED
    if label in (_NORMAL, _UNMARKED):
        return {**row, "label": label, "origin": ""}
    if label not in (CLUSTER, CLEAR):
        raise DatasetError(
            f"{where}, column label: `cad review` cannot show {label!r}. "
            "Use cluster, clear, normal or unmarked, or move the row to another file."
        )
    edges = {key: f"{number_in(row, key, where):g}" for key in Box._fields}
    origin = row["origin"] or " ".join(["drawn", *edges.values()])
    while origin in taken:
        origin += "+"
    return {**row, **edges, "label": label, "origin": origin}


def _answer(rows: Sequence[Row]) -> Answer:
    boxes = {
        row["origin"]: Verdict(row["label"], Box(*(float(row[key]) for key in Box._fields)))
        for row in rows
        if row["origin"]
    }
    labels = {row["label"] for row in rows}
    return Answer(_UNMARKED not in labels if CLUSTER in labels else _NORMAL in labels, boxes)
