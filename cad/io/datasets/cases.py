"""Joining all that is said about one image into a case, and checking it against the image."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from cad.errors import CadError, DatasetError
from cad.io.annotations.regions import MaskFile, mask_regions
from cad.io.datasets.exposure import with_exposure
from cad.io.datasets.listing import Entry, Label
from cad.io.images import read_header
from cad.io.images.header import Header
from cad.io.images.spacing import GIVEN, choose_spacing, given_spacing
from cad.marks import Case, Mark, Mask, Region


class Joined(NamedTuple):
    """A case as far as it could be made. Its patient is empty if no row names one."""

    case: Case
    header: Header | None
    problems: list[str]
    unread: str = ""
    doubts: Sequence[str] = ()


def join(name: str, entries: Sequence[Entry], spacing_mm: float | None = None) -> Joined:
    """Join the entries of one image. A ``spacing_mm`` overrides theirs."""
    patients = [entry.patient for entry in entries if entry.patient]
    spacings = [entry.spacing_mm for entry in entries if entry.spacing_mm]
    extra = {key: value for entry in reversed(entries) for key, value in entry.extra.items()}
    case = Case(
        entries[0].path, name, next(iter(patients), ""), next(iter(spacings), None), extra=extra
    )
    if spacing_mm:
        case = replace(case, spacing_mm=spacing_mm, spacing_source=GIVEN)
    case, doubts = with_exposure(case, [entry.extra for entry in entries])
    problems = list(_contradictions(name, entries))
    try:
        header = read_header(case.path)
    except CadError as error:
        is_row = entries[0].where and not isinstance(entries[0].region, MaskFile)
        unread = f"{entries[0].where}: {error}" if is_row else str(error)
        of_the_whole = [entry for entry in entries if entry.region is None]
        return Joined(_with_marks(case, of_the_whole), None, problems, unread, doubts)
    placed: list[Entry] = []
    for entry in entries:
        try:
            placed += [_checked(each, name, header) for each in _placed(entry, case, header)]
        except CadError as error:
            problems.append(str(error))
    said = {entry.label: entry.where for entry in placed}
    if Label.NORMAL in said and (found := said.get(Label.CLUSTER) or said.get(Label.POSITIVE)):
        problems.append(
            f"{said[Label.NORMAL]}: calls {name} normal, but {found} says that it holds a "
            "cluster. Remove one of the two."
        )
    return Joined(_with_marks(case, placed), header, problems, doubts=doubts)


def _with_marks(case: Case, entries: Sequence[Entry]) -> Case:
    marks = {  # a row given twice is one mark
        (entry.label, _identity(entry.region)): Mark(entry.region, entry.extra)
        for entry in entries
        if isinstance(entry.region, Region)
    }
    labels = {entry.label for entry in entries}
    is_all_marked = Label.CLUSTER in labels and not labels & {Label.UNMARKED, Label.POSITIVE}
    return replace(
        case,
        clusters=tuple(mark for (label, _), mark in marks.items() if label is Label.CLUSTER),
        clear=tuple(mark.region for (label, _), mark in marks.items() if label is Label.CLEAR),
        complete=is_all_marked or (Label.NORMAL in labels and Label.POSITIVE not in labels),
        positive=Label.POSITIVE in labels,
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


def _placed(entry: Entry, case: Case, header: Header) -> list[Entry]:
    """Check the size that a mark was drawn at, and replace a mask's file by its regions."""
    size = header.width, header.height
    if entry.size and entry.size != size:
        raise DatasetError(
            f"{entry.where}: marks an image of {entry.size[0]} x {entry.size[1]} pixels, but "
            f"{case.name} is {size[0]} x {size[1]}. Use the publisher's images, not resized ones."
        )
    if not isinstance(entry.region, MaskFile):
        return [entry]
    spacing, _ = choose_spacing(header, given_spacing(case.spacing_mm))
    if regions := mask_regions(entry.region, size, spacing.mm):
        return [replace(entry, region=region) for region in regions]
    if entry.region.empty_is_normal:
        return [replace(entry, label=Label.NORMAL, region=None)]
    raise DatasetError(
        f"{entry.where}: the mask {entry.region.path} is blank. "
        "Draw the mark, or label the row normal."
    )


def _checked(entry: Entry, name: str, header: Header) -> Entry:
    """A mark may hang over the edge, as at the chest wall, but its middle may not."""
    if isinstance(entry.region, Region):
        (x, y), (x0, y0, x1, y1) = entry.region.centre, entry.region.bounds
        fits = max(x1 - x0, y1 - y0) <= 2 * max(header.width, header.height)
        if not (fits and 0 <= x <= header.width and 0 <= y <= header.height):
            raise DatasetError(
                f"{entry.where}: the mark at ({x:g}, {y:g}) is outside {name}, which is "
                f"{header.width} x {header.height} pixels. "
                "Give x as the column and y as the row, from the top left."
            )
    return entry


def _identity(region: Region) -> object:
    return (region.bounds, region.inside.tobytes()) if isinstance(region, Mask) else region
