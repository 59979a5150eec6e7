"""Between an image's answer and its rows in the marks file, keeping all that a user has typed."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from cad.core.geometry import Box
from cad.errors import DatasetError
from cad.io.datasets.layouts.marks_csv import REVIEW_SIGNATURE
from cad.io.datasets.listing import number_in
from cad.io.datasets.moved import FILE_ID
from cad.io.delimited import Sheet, column_key, parse_number
from cad.reviewing.answers import (
    BIRADS,
    CLEAR,
    CLUSTER,
    MOST_CONFIDENT,
    UNRATED,
    Answer,
    Rating,
    Verdict,
)

Row = dict[str, str]

ABOUT_IMAGE = ("image", "patient", "exam", "laterality", "view", "spacing_mm")
INVERT = "invert"  # a column only where a user has said whether the images are negatives
SLICE = "slice"  # likewise, only where a box lies in a volume
_OF_EXAM = "exam_"
COLUMNS = (
    *(*ABOUT_IMAGE, "label", *Box._fields, *REVIEW_SIGNATURE, FILE_ID, "mode"),
    *(*Rating._fields, *(_OF_EXAM + key for key in Rating._fields), "seconds"),
)
_OURS = frozenset((*COLUMNS, INVERT, SLICE))
_NORMAL, _UNMARKED = "normal", "unmarked"
_LONGEST_SLICE = 6  # digits


class Loan(NamedTuple):
    """A row that has had to go, and the text by which its notes now end the cells of ``host``."""

    row: Row
    host: str
    added: Row


def keyed(sheet: Sheet) -> tuple[dict[str, str], list[tuple[int, Row]]]:
    """Return the headings by key, with any of ours that are missing, and each row by its number.

    A user's column has a key of its own whatever its heading: a sign, a namesake's, or none.
    """
    width = max(len(each) for each in (sheet.header, *(row.cells for row in sheet.rows)))
    columns: dict[str, str] = {}
    namesakes: Counter[str] = Counter()
    for name in (*sheet.header, *[""] * (width - len(sheet.header))):
        key = column_key(name)
        if key not in _OURS or key in columns or (name != key and key in sheet.header):
            namesakes[name] += 1
            key = f"{name}\0{namesakes[name]}"
        columns[key] = name
    rows = [(row.number, dict(zip(columns, row.cells, strict=False))) for row in sheet.rows]
    return columns | {key: key for key in COLUMNS if key not in columns}, rows


def understood(row: Row, where: str, earlier: Sequence[Row]) -> Row:
    """Check a row, and give a box that was typed in an origin that no ``earlier`` box has."""
    label = row["label"].lower() or _UNMARKED
    if label in (_NORMAL, _UNMARKED):
        return {**row, "label": label}
    if label not in (CLUSTER, CLEAR):
        raise DatasetError(
            f"{where}, column label: `cad review` cannot show {label!r}. "
            "Use cluster, clear, normal or unmarked, or move the row to another file."
        )
    edges = {key: f"{number_in(row, key, where):g}" for key in Box._fields}
    origin = row["origin"] or " ".join(["drawn", *edges.values()])
    while origin in {each["origin"] for each in earlier if _is_box(each)}:
        origin += "+"
    return {**row, **edges, "label": label, "origin": origin}


def answer_in(rows: Sequence[Row]) -> Answer:
    """Return what an image's rows say."""
    boxes = {
        row["origin"]: Verdict(
            row["label"], Box(*(float(row[key]) for key in Box._fields)), _rating(row), _slice(row)
        )
        for row in filter(_is_box, rows)
    }
    labels = {row["label"] for row in rows}
    exams = (_rating(row, _OF_EXAM) for row in rows)
    return Answer(
        _UNMARKED not in labels if CLUSTER in labels else _NORMAL in labels,
        boxes,
        next((each for each in exams if each != UNRATED), UNRATED),
        max((parse_number(row.get("seconds", "")) or 0.0 for row in rows), default=0.0),
    )


def rows_for(
    answer: Answer, old: Sequence[Row], loans: Sequence[Loan]
) -> tuple[list[Row], list[Loan]]:
    """Return an image's rows, and the loans that its next change must know of.

    A row with notes outlives its answer, as one that has no box. A fully annotated image can have
    no such row, so there the notes join those of its first box until they can have their own again.
    """
    spare = _repaid(old, loans)
    typed = {
        key: row[key] for row in spare for key in (*ABOUT_IMAGE, INVERT, FILE_ID) if row.get(key)
    }
    rows = []
    for origin, (label, box, rating, at) in answer.boxes.items():
        own = max((row for row in spare if row["origin"] == origin), key=_is_box, default={})
        spare = [row for row in spare if row is not own]
        edges = {key: f"{edge:g}" for key, edge in box._asdict().items()}
        edges |= {SLICE: str(at)} if at else {}
        rows.append(_rated(own, rating) | edges | {"label": label, "origin": origin})
    no_box = dict.fromkeys(Box._fields, "") | {"label": _UNMARKED}
    spare = [(_emptied(row) if _is_box(row) else row) | no_box for row in spare]
    spare = [row for row in spare if _notes(row)]
    loans = []
    if answer.complete and answer.clusters:
        loans = [_lent(row, rows[0]) for row in spare]
    elif spare or not answer.is_blank:
        # Without an unmarked row, the rest of the image would be taken as free of clusters.
        label = _NORMAL if answer.complete else _UNMARKED
        rows = [row | {"label": label} for row in spare or [{"origin": ""}]] + rows
    seconds = {"seconds": f"{answer.seconds:.1f}"} if answer.seconds else {}
    return [_rated(row, answer.exam, _OF_EXAM) | typed | seconds for row in rows], loans


def _is_box(row: Row) -> bool:
    return row["label"] in (CLUSTER, CLEAR)


def _slice(row: Row) -> int | None:
    """A cell that holds no slice's number is a user's own."""
    cell = row.get(SLICE, "").removesuffix(".0")
    return int(cell) or None if cell.isdecimal() and len(cell) < _LONGEST_SLICE else None


def _emptied(row: Row) -> Row:
    """Return a box's row without what was said of that box."""
    return _rated(row, UNRATED) | ({SLICE: ""} if _slice(row) else {})


def _notes(row: Row) -> Row:
    """Return a user's cells in a row with no box, where we write no finding's rating either."""
    ours = _OURS.difference(Rating._fields, [SLICE])
    return {key: cell for key, cell in row.items() if cell and key not in ours}


def _lent(row: Row, host: Row) -> Loan:
    added = {}
    for key, note in _notes(row).items():
        own = host.get(key, "")
        if note != own and not (own and key in Rating._fields):  # which would spoil the rating
            added[key] = "; " * bool(own) + "deleted box: " * bool(row["origin"]) + note
            host[key] = own + added[key]
    return Loan(row, host["origin"], added)


def _repaid(rows: Sequence[Row], loans: Sequence[Loan]) -> list[Row]:
    """Give notes their own rows again, but for those that the user has edited meanwhile."""
    copies = [dict(row) for row in rows]
    for lender, origin, added in reversed(loans):
        host = next((row for row in copies if row["origin"] == origin), {})
        row = {"label": _UNMARKED, "origin": lender["origin"]}
        for key, note in _notes(lender).items():
            if key not in added and (host.get(key) == note or key in Rating._fields):
                row[key] = note
            elif key in added and host.get(key, "").endswith(added[key]):
                row[key], host[key] = note, host[key].removesuffix(added[key])
        copies.append(row)
    return copies


def _rating(row: Row, prefix: str = "") -> Rating:
    """A cell that holds no rating is a user's own, in a column that she named as we do."""
    birads = row.get(f"{prefix}birads", "").upper().replace(" ", "").removesuffix(".0")
    confidence = parse_number(row.get(f"{prefix}confidence", "").removesuffix("%"))
    is_in_range = confidence is not None and 0 <= confidence <= MOST_CONFIDENT
    return Rating(birads if birads in BIRADS else "", confidence if is_in_range else None)


def _rated(row: Row, rating: Rating, prefix: str = "") -> Row:
    """Write only the cells whose meaning changes."""
    cells = rating.birads, "" if rating.confidence is None else f"{rating.confidence:g}"
    changes = zip(Rating._fields, cells, rating, _rating(row, prefix), strict=True)
    return row | {prefix + key: cell for key, cell, new, old in changes if new != old}
