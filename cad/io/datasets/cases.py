"""Joining all that is said about one image into a case, and checking it against the image."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cad.core.findings import BENIGN
from cad.core.geometry import Region
from cad.core.mammogram import ASSUMED
from cad.core.marks import Case
from cad.errors import CadError
from cad.io.annotations.labels import SKIN, Label
from cad.io.annotations.regions import length_px
from cad.io.annotations.shapes import Target
from cad.io.datasets.exposure import DATE_KEYS, with_exposure
from cad.io.datasets.listing import Entry
from cad.io.datasets.moved import FILE_ID
from cad.io.datasets.pathology import cancer_cells, stated_columns
from cad.io.datasets.placing import grouped, placed, without_repeats
from cad.io.datasets.readings import Reading, identity, readings_of
from cad.io.datasets.slice_files import through_slices
from cad.io.datasets.study import is_pseudonym
from cad.io.images.header import Header
from cad.io.images.spacing import choose_spacing, given_spacing

_SKIN_CALCIUM_MM = 30.0  # an outline of the skin itself is far longer
_OF_ONE_READING = ("mode", "birads", "confidence", "exam_birads", "exam_confidence", "seconds")
_AS_READERS = (
    "A table that names no reader counts as one reader, and a cluster that several outline is "
    "counted once. If two tables are one reader's, give both a column named reader."
)
_BOTH_WAYS = "A region is labelled both cluster and clear, and counts as a cluster; remove one row."


class Joined(NamedTuple):
    """A case as far as its own entries make it.

    Attributes:
        case: The bare image. Its ``pseudonym`` and ``exam`` are any that answers gave.
        readings: What each reader says of it.
        date: Its rows' date, as written.
        problems: What is wrong with its annotations.
        doubts: Each warning, with the place that earned it.
    """

    case: Case
    readings: tuple[Reading, ...]
    date: str
    problems: list[str]
    doubts: Sequence[tuple[str, str]]


def join(
    name: str,
    entries: Sequence[Entry],
    header: Header | None,
    spacing_mm: float | None,
    tables: Mapping[Path, str],
) -> Joined:
    """Join the entries of one image.

    Args:
        name: What to call the image.
        entries: All that is said about it.
        header: What its file says, if that could be read.
        spacing_mm: The side of a pixel, which overrides theirs.
        tables: Whose the unsigned rows of each table are.
    """
    pseudonym = next((each.patient for each in entries if _has_pseudonym(each)), "")
    exam = next(filter(None, map(_exam_pseudonym, entries)), "")
    entries = [_without_stand_ins(each, header) for each in entries]
    case, date, doubts = with_exposure(_bare_case(name, entries), [each.extra for each in entries])
    case = replace(case, pseudonym=pseudonym, exam=exam).read_with(spacing_mm, None)
    entries = [replace(each, extra=_carried(each.extra)) for each in _with_own_pathology(entries)]
    problems = list(_contradictions(name, entries))
    if header:
        target = _target(case, header)
        entries = _on_the_image(entries, target, problems)
        readings = [_tidied(each, target.spacing_mm) for each in readings_of(entries, tables)]
    else:
        entries = [replace(e, calcium=None) if e.region is None else _unmarked(e) for e in entries]
        readings = readings_of(entries, tables)
    notes = [(doubt, name) for doubt in doubts]
    for reading in readings:
        problems += _normal_and_not(name, reading)
        notes += [(doubt, entry.where) for entry in reading.entries for doubt in entry.doubts]
        notes += [(_BOTH_WAYS, where) for where in _answered_both_ways(reading.entries)]
    if len(readings) > 1:
        unsigned = [own for each in readings if each.complete and (own := each.unsigned_tables)]
        notes += [(_AS_READERS, str(t)) for own in unsigned for t in own if len(unsigned) > 1]
    return Joined(case, tuple(readings), date, problems, notes)


def _bare_case(name: str, entries: Sequence[Entry]) -> Case:
    patient = next((entry.patient for entry in entries if entry.patient), "")
    spacing_mm = next((entry.spacing_mm for entry in entries if entry.spacing_mm), None)
    extra = {
        key: cell
        for entry in reversed(entries)
        for key, cell in entry.extra.items()
        if key != "slice" and not (entry.is_answer and key in _OF_ONE_READING)
    }
    extra |= cancer_cells(entry.extra for entry in entries)  # in whichever row it stands
    path = entries[0].path.absolute()
    return Case(path, name, patient, spacing_mm, extra=_carried(extra), stated_patient=patient)


def _with_own_pathology(entries: Sequence[Entry]) -> list[Entry]:
    """A cluster may take its image's pathology, but never a mass's or another lesion's."""
    others = [each.extra for each in entries if each.label is Label.OTHER]
    whole = [each.extra for each in entries if each.label not in (Label.OTHER, Label.CLUSTER)]
    of_others = {*cancer_cells(others), *(stated_columns(others) - stated_columns(whole))}
    unknown = dict.fromkeys(sorted(of_others), "unknown")
    return [
        replace(each, extra={**unknown, **each.extra}) if each.label is Label.CLUSTER else each
        for each in entries
    ]


def _carried(extra: Mapping[str, str]) -> dict[str, str]:
    """The other columns reach tables and reports, where an exam's date would identify her."""
    return {key: cell for key, cell in extra.items() if key not in (*DATE_KEYS, FILE_ID)}


def _has_pseudonym(entry: Entry) -> bool:
    return entry.is_answer and is_pseudonym(entry.patient)


def _exam_pseudonym(entry: Entry) -> str:
    exam = entry.extra.get("exam", "")
    return exam if entry.is_answer and is_pseudonym(exam) else ""


def _without_stand_ins(entry: Entry, header: Header | None) -> Entry:
    """Forget the names that we made up, where ``cad review`` or ``cad suggest`` wrote them down."""
    is_numbered = entry.patient.startswith("dicom-") and is_pseudonym(entry.patient)
    if (
        _has_pseudonym(entry)
        or (is_numbered and header and header.patient)
        or entry.path.as_posix().endswith(f"/{entry.patient}")
    ):
        entry = replace(entry, patient="")
    if _exam_pseudonym(entry):
        entry = replace(entry, extra={k: cell for k, cell in entry.extra.items() if k != "exam"})
    return entry


def _target(case: Case, header: Header) -> Target:
    spacing, _ = choose_spacing(header, given_spacing(case.spacing_mm))
    size = header.width, header.height
    return Target(case.path, case.name, *size, spacing.mm, spacing.source == ASSUMED)


def _on_the_image(entries: Sequence[Entry], target: Target, problems: list[str]) -> list[Entry]:
    found: list[Entry] = []
    for entry in entries:
        try:
            found += placed(entry, target)
        except CadError as error:
            problems.append(str(error))
            found.append(_unmarked(entry))
    return found


def _unmarked(entry: Entry) -> Entry:
    """An annotation that cannot be placed is not absent: its image is not fully annotated."""
    return replace(entry, label=Label.UNMARKED, region=None)


def _tidied(reading: Reading, spacing_mm: float) -> Reading:
    """Group a reader's single calcifications, and keep each of her lesions once."""
    entries = reading.entries
    if any(entry.is_speck for entry in entries):
        entries = grouped(entries, spacing_mm)
    entries = [_of_skin(each, spacing_mm) if each.kind == SKIN else each for each in entries]
    return replace(reading, entries=without_repeats(through_slices(entries)))


def _of_skin(entry: Entry, spacing_mm: float) -> Entry:
    outline = entry.calcium
    is_small = isinstance(outline, Region) and length_px(outline) * spacing_mm <= _SKIN_CALCIUM_MM
    return replace(entry, kind=BENIGN, calcium=outline if is_small else None)


def _normal_and_not(name: str, reading: Reading) -> Iterator[str]:
    """One slice may be normal though another is not."""
    said = {e.label: e.where for e in reading.entries if not (e.slice and e.label is Label.NORMAL)}
    if Label.NORMAL in said and (found := said.get(Label.CLUSTER) or said.get(Label.POSITIVE)):
        yield (
            f"{said[Label.NORMAL]}: calls {name} normal, but {found} says that it holds a "
            "cluster. Remove one of the two; or, if two readers disagree, name them in a column "
            "reader, or give each a folder such as reader1."
        )


def _contradictions(name: str, entries: Sequence[Entry]) -> Iterator[str]:
    for column, plural in (("patient", "patients"), ("spacing_mm", "spacings")):
        stated = {getattr(entry, column): entry.where for entry in reversed(entries)}
        said = [(value, where) for value, where in stated.items() if value]
        if len(said) > 1:
            (second, second_where), (first, first_where) = said[-2:]
            yield (
                f"{second_where}, column {column}: {name} has two {plural}, {second} here and "
                f"{first} in {first_where}. Keep one."
            )


def _answered_both_ways(entries: Sequence[Entry]) -> Iterator[str]:
    regions = [((identity(e.region), e.slice), e) for e in entries if isinstance(e.region, Region)]
    clusters = {key: entry.where for key, entry in regions if entry.label is Label.CLUSTER}
    for key, entry in regions:
        if entry.label is Label.CLEAR and key in clusters:
            yield f"{clusters[key]} and {entry.where}"
