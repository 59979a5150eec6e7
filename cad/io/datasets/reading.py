"""Reading data sets: images with their marks and patients, in any known layout."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from cad.core.marks import MAJORITY, Case, Dataset, Mark
from cad.errors import DatasetError
from cad.io.datasets.aliases import Redactor
from cad.io.datasets.annotation_files import UNMARKED
from cad.io.datasets.annotation_files.strays import stray_warnings
from cad.io.datasets.cases import Joined, join
from cad.io.datasets.joining import ImageFile, gather_files
from cad.io.datasets.listing import Entry, Listing, gathered, warning_about
from cad.io.datasets.patients import patient_warnings
from cad.io.datasets.progress import Progress
from cad.io.datasets.readings import Reading, table_readers
from cad.io.datasets.recognise import Contents, is_dataset_file, read_file, scan
from cad.io.datasets.study import Sighting, resolve_study
from cad.io.datasets.visit_dates import read_dates
from cad.io.datasets.votes import checked_rule, dispute_warnings, settled
from cad.io.images.header import Header, Identity
from cad.io.images.spacing import given_spacing
from cad.io.names import distinct_names
from cad.io.own_objects import holds_our_object
from cad.io.zip_folders import is_file, is_folder, through_zips

_PROBLEMS_SHOWN = 50


@dataclass(frozen=True)
class Survey:
    """A study as far as it could be read, with all that is wrong with it.

    Attributes:
        dataset: Every image that is listed, readable or not, with those marks that are sound.
        headers: For each case, what its file says, or None if that could not be read.
        sightings: For each case, what was said of it before patients and exams were resolved.
        mark_problems: What is wrong with folders, tables, rows and masks, one line each.
        image_problems: Why each of the images that could not be read could not.
        loose_problems: Those of the ``mark_problems`` that only files beside loose images have.
        annotation_doubts: Those of the warnings that matter only to training and evaluation.
        passed_over: The number of other files in the folders.
        redact: Takes patients' names out of a message, once the survey is ``anonymous``.
        readings: For each case, what each of its readers says.
    """

    dataset: Dataset
    headers: tuple[Header | None, ...]
    sightings: tuple[Sighting, ...]
    mark_problems: tuple[str, ...]
    image_problems: tuple[str, ...]
    loose_problems: tuple[str, ...]
    annotation_doubts: tuple[str, ...]
    passed_over: int
    redact: Callable[[str], str] = field(default=str, repr=False)
    readings: tuple[tuple[Reading, ...], ...] = field(default=(), repr=False)

    @property
    def problems(self) -> tuple[str, ...]:
        """All that is wrong."""
        return self.mark_problems + self.image_problems

    def anonymous(self) -> "Survey":
        """Return the survey for writing out: an image whose path names her goes by its alias."""
        cases = self.dataset.cases
        redact = Redactor(cases, [each.identity for each in self.sightings])
        aliases = {case.name: case.alias for case in cases if case.alias}

        def cleaned(marks: Sequence[Mark]) -> tuple[Mark, ...]:
            return tuple(
                replace(mark, extra={key: redact(cell) for key, cell in mark.extra.items()})
                for mark in marks
            )

        def renamed(case: Case) -> Case:
            copy_of = aliases.get(case.copy_of, case.copy_of)
            extra = {key: redact(cell) for key, cell in case.extra.items()}
            case = replace(case, clusters=cleaned(case.clusters), others=cleaned(case.others))
            case = replace(case, disputed=cleaned(case.disputed), outvoted=cleaned(case.outvoted))
            name = case.alias or case.name
            case = replace(case, own_name=case.name)
            return replace(case, name=name, copy_of=copy_of, extra=extra)

        def redacted(lines: Sequence[str]) -> tuple[str, ...]:
            return tuple(map(redact, lines))

        if not aliases:
            return self
        return Survey(
            Dataset(
                tuple(map(renamed, cases)), self.dataset.layout, redacted(self.dataset.warnings)
            ),
            self.headers,
            tuple(each._replace(case=renamed(each.case)) for each in self.sightings),
            redacted(self.mark_problems),
            redacted(self.image_problems),
            redacted(self.loose_problems),
            redacted(self.annotation_doubts),
            passed_over=self.passed_over,
            redact=redact,
            readings=self.readings,
        )


def read_dataset(
    *paths: str | os.PathLike[str],
    spacing_mm: float | None = None,
    invert: bool | None = None,
    readers: str = MAJORITY,
) -> Dataset:
    """Read one or more data sets as one. Rows about the same image file are joined.

    Every image's header is checked.

    Args:
        *paths: Each is a ``marks.csv``, or a folder that holds one, a public layout, images with
            annotation files, or only images, which are then unmarked.
        spacing_mm: The side of a pixel, which overrides the files' and the data set's.
        invert: Whether the images are negatives, which overrides the data set's word.
        readers: Whose word is the truth: ``majority``, ``any``, ``all`` or a reader's name.

    Raises:
        DatasetError: With all the problems that were found.
    """
    survey = survey_dataset(*paths, spacing_mm=spacing_mm, invert=invert, readers=readers)
    if survey.problems:
        raise DatasetError(problem_list(survey.problems))
    return survey.dataset


def problem_list(problems: Sequence[str]) -> str:
    """Return one message for all the problems of a data set."""
    if len(problems) == 1:
        return problems[0]
    lines = [f"The data set has {len(problems):,} problems:", *problems[:_PROBLEMS_SHOWN]]
    if len(problems) > _PROBLEMS_SHOWN:
        lines.append(f"and {len(problems) - _PROBLEMS_SHOWN:,} more, which `cad info` lists.")
    return "\n  ".join(lines)


def survey_dataset(
    *paths: str | os.PathLike[str],
    spacing_mm: float | None = None,
    invert: bool | None = None,
    readers: str = MAJORITY,
    exclude: Collection[Path] = (),
    progress: Progress | None = None,
    is_known: Callable[[Path], bool] = lambda _: False,
) -> Survey:
    """Read as ``read_dataset`` does, but return the problems instead of raising them.

    Args:
        *paths: Images, folders and data sets.
        spacing_mm: The side of a pixel, which overrides the files' and the data set's.
        invert: Whether the images are negatives, which overrides the data set's word.
        readers: Whose word is the truth.
        exclude: Folders, such as the one for results, that are not entered unless named.
        progress: Given a title and a total, opens a display and yields what to call at each step.
        is_known: Tells of a file that looks like annotations that it needs no warning.
    """
    given_spacing(spacing_mm)
    inputs = [(path, _contents(path, exclude, progress)) for path in map(through_zips, paths)]
    listed = [
        (path, each) for path, held in inputs for each in (*held.listings, held.loose) if each
    ]
    listings = [listing for _, listing in listed]
    files, about_answers = gather_files([p for each in listed for p in _named(*each)], progress)
    names = distinct_names([file.name for file in files], [file.path for file in files])
    joined = _joined(names, files, spacing_mm, readers)
    sightings, about_dates = _sightings(files, joined, invert)
    cases, headers = resolve_study(sightings), tuple(file.header for file in files)

    named = set(map(os.path.realpath, paths))
    strays = (p for each in listings for p in each.strays if os.path.realpath(p) not in named)
    annotation_doubts = [
        *stray_warnings(path for path in strays if not is_known(path)),
        *dispute_warnings(cases),
        *patient_warnings(cases, headers),
        *warning_about(
            "Copies of one view, as raw beside processed or synthetic beside 2D, count once",
            [f"{case.name} with {case.copy_of}" for case in cases if case.copy_of],
        ),
    ]
    warnings = [
        *(warning for listing in listings for warning in listing.warnings),
        *gathered(doubt for each in joined for doubt in each.doubts),
        *about_dates,
        *about_answers,
        *annotation_doubts,
    ]
    loose = [problem for _, held in inputs if held.loose for problem in held.loose.problems]
    problems = [] if paths else ["No data set was named."]
    problems += [problem for _, held in inputs for problem in held.problems]
    problems += [problem for listing in listings for problem in listing.problems]
    in_sets = {id(e) for _, held in inputs for each in held.listings for e in each.entries}
    for file, each in zip(files, joined, strict=True):
        problems += each.problems
        loose += each.problems * in_sets.isdisjoint(map(id, file.entries))
    layout = " and ".join(dict.fromkeys(each.layout for each in listings if each.entries))
    return Survey(
        Dataset(tuple(cases), layout, tuple(dict.fromkeys(warnings))),
        headers,
        tuple(sightings),
        mark_problems=tuple(dict.fromkeys(problems)),
        image_problems=tuple(file.unread for file in files if file.unread),
        loose_problems=tuple(dict.fromkeys(loose)),
        annotation_doubts=tuple(annotation_doubts),
        passed_over=sum(held.passed_over for _, held in inputs),
        readings=tuple(each.readings for each in joined),
    )


def _joined(
    names: Sequence[str], files: Sequence[ImageFile], spacing_mm: float | None, readers: str
) -> list[Joined]:
    tables = table_readers([file.entries for file in files])
    joined = [
        join(name, file.entries, file.header, spacing_mm, tables)
        for name, file in zip(names, files, strict=True)
    ]
    if not any(file.header for file in files):
        readers = MAJORITY  # what is wrong with the images is the first thing to say
    rule = checked_rule(readers, (reading for each in joined for reading in each.readings))
    return [each._replace(case=settled(each.case, each.readings, rule)) for each in joined]


def _contents(path: Path, exclude: Collection[Path], progress: Progress | None) -> Contents:
    try:
        if is_folder(path):
            held = scan(path, exclude, progress)
        elif holds_our_object(path):  # as a shell's * names it, beside the images
            return Contents(passed_over=1)
        elif is_dataset_file(path) or _is_text(path):
            held = Contents([read_file(path, progress)])
        else:  # if it is no image either, reading it says what it is
            held = Contents(loose=Listing(UNMARKED, path.parent, [Entry(path)]))
    except DatasetError as error:
        return Contents(problems=[str(error)])
    listings = filter(None, (*held.listings, held.loose))
    if not (held.problems or any(each.entries or each.problems for each in listings)):
        held.problems.append(
            f"{path}: has no images. Name a marks.csv with rows, or a folder with images in it."
        )
    return held


def _is_text(path: Path) -> bool:
    """Our table may have any name."""
    return path.suffix.lower() == ".txt" and is_file(path)


def _named(path: Path, listing: Listing) -> Iterator[tuple[Entry, str]]:
    """Yield each entry with its image's path within the input; for one outside, the file's name."""
    roots = [path, listing.root] if is_folder(path) else [listing.root]
    bases = [os.path.abspath(root).rstrip(os.sep) + os.sep for root in roots]  # noqa: PTH100
    for entry in listing.entries:
        whole = os.path.abspath(entry.path)  # noqa: PTH100 - links stay
        below = (whole.removeprefix(base) for base in bases if whole.startswith(base))
        yield entry, next(below, entry.path.name).replace(os.sep, "/")


def _sightings(
    files: Sequence[ImageFile], joined: Sequence[Joined], invert: bool | None
) -> tuple[list[Sighting], list[str]]:
    tables = [next((e.table for e in file.entries if e.table), None) for file in files]
    cells: dict[Path | None, list[str]] = defaultdict(list)
    for table, each in zip(tables, joined, strict=True):
        cells[table] += filter(None, [each.date])
    dates: dict[Path | None, dict[str, date | str]] = {}
    warnings = []
    for table, own in cells.items():
        dates[table], doubts = read_dates(own)
        warnings += doubts
    sightings = [
        Sighting(
            replace(each.case, alias=file.alias).read_with(None, invert),
            file.identity or Identity(),
            dates[table].get(each.date, ""),
            next((str(entry.table) for entry in file.entries if entry.is_answer), ""),
            is_listed=any(entry.where and not entry.is_answer for entry in file.entries),
        )
        for file, table, each in zip(files, tables, joined, strict=True)
    ]
    return sightings, warnings
