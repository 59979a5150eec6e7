"""Reading data sets: images with their marks and patients, in any known layout."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from cad.errors import DatasetError
from cad.io.datasets.cases import Joined, join
from cad.io.datasets.folders import is_image
from cad.io.datasets.listing import Entry, Listing, gathered, warning_about
from cad.io.datasets.recognise import read_table_of, scan
from cad.io.images.header import Header
from cad.io.images.spacing import given_spacing
from cad.io.names import distinct_names
from cad.marks import Case, Dataset

LOOSE_IMAGES = "unmarked images"
_PROBLEMS_SHOWN = 50


class Survey(NamedTuple):
    """A data set as far as it could be read, with all that is wrong with it.

    Attributes:
        dataset: Every image that is listed, readable or not, with those marks that are sound.
        headers: For each case, what its file says, or None if that could not be read.
        mark_problems: What is wrong with tables, rows and masks, one line each.
        image_problems: Why each of the images that could not be read could not.
    """

    dataset: Dataset
    headers: tuple[Header | None, ...]
    mark_problems: tuple[str, ...]
    image_problems: tuple[str, ...]

    @property
    def problems(self) -> tuple[str, ...]:
        """All that is wrong."""
        return self.mark_problems + self.image_problems


def read_dataset(*paths: str | os.PathLike[str], spacing_mm: float | None = None) -> Dataset:
    """Read one or more data sets as one. Rows about the same image file are joined.

    Every image's header is checked.

    Args:
        *paths: Each is a ``marks.csv``, or a folder that holds one, a public layout, images with
            annotation files, or only images, which are then unmarked.
        spacing_mm: The side of a pixel, which overrides the files' and the data set's.

    Raises:
        DatasetError: With all the problems that were found.
    """
    survey = survey_dataset(*paths, spacing_mm=spacing_mm)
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


def survey_dataset(*paths: str | os.PathLike[str], spacing_mm: float | None = None) -> Survey:
    """Read as ``read_dataset`` does, but return the problems instead of raising them."""
    given_spacing(spacing_mm)
    listings, problems = [], [] if paths else ["No data set was named."]
    for path in map(Path, paths):
        try:
            listings += _listings(path)
        except DatasetError as error:
            problems.append(str(error))
    survey = survey_listings(listings, spacing_mm)
    return survey._replace(mark_problems=(*problems, *survey.mark_problems))


def survey_listings(listings: Sequence[Listing], spacing_mm: float | None = None) -> Survey:
    """Check what layouts say against their images, and merge it."""
    entries: dict[str, list[Entry]] = defaultdict(list)
    names: dict[str, str] = {}
    for listing in listings:
        for entry in listing.entries:
            file = os.path.realpath(entry.path)
            entries[file].append(entry)
            names.setdefault(file, _name(entry.path, listing.root))
    unique = distinct_names(list(names.values()), [rows[0].path for rows in entries.values()])
    joined = [
        join(name, rows, spacing_mm) for name, rows in zip(unique, entries.values(), strict=True)
    ]
    cases, alone = _with_patients(joined)
    warnings = [warning for listing in listings for warning in listing.warnings]
    warnings += warning_about(
        "Images with no known patient stand alone, so one woman may be on both sides of a fold; "
        "add a patient column",
        alone,
    )
    warnings += warning_about("Raw and processed copies of one exposure", list(_copies(joined)))
    warnings += gathered({each.case.name: each.doubts for each in joined})
    problems = [problem for listing in listings for problem in listing.problems]
    problems += [problem for each in joined for problem in each.problems]
    layout = " and ".join(dict.fromkeys(listing.layout for listing in listings))
    return Survey(
        Dataset(tuple(cases), layout, tuple(dict.fromkeys(warnings))),
        headers=tuple(each.header for each in joined),
        mark_problems=tuple(dict.fromkeys(problems)),
        image_problems=tuple(each.unread for each in joined if each.unread),
    )


def _listings(path: Path) -> list[Listing]:
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises for a name too long
        raise DatasetError(f"{path}: does not exist. Check the path.")
    if path.is_dir():
        contents = scan(path)
        listings = contents.listings
        if contents.images or contents.problems:
            entries = [Entry(image) for image in contents.images]
            listings.append(Listing(LOOSE_IMAGES, path, entries, contents.problems))
    elif is_image(path):
        listings = [Listing(LOOSE_IMAGES, path.parent, [Entry(path)])]
    else:
        listings = [read_table_of(path)]
    if not any(listing.entries or listing.problems for listing in listings):
        raise DatasetError(
            f"{path}: has no images. Name a marks.csv with rows, or a folder with images in it."
        )
    return listings


def _name(path: Path, root: Path) -> str:
    """Return an image's path within its data set; for one outside it, the file's name."""
    whole, base = (Path(os.path.normpath(each.absolute())) for each in (path, root))
    return whole.relative_to(base).as_posix() if base in whole.parents else whole.name


def _with_patients(joined: Sequence[Joined]) -> tuple[list[Case], list[str]]:
    """Give each case a patient, and return the names of those that had to stand alone.

    A header's ID is replaced by a running number: a hash of so short a value could be undone.
    """
    in_header = [each.header.patient if each.header else "" for each in joined]
    stated = [each.case.patient for each in joined]
    known = {key: patient for key, patient in zip(in_header, stated, strict=True) if patient}
    taken = set(stated)
    unused = (name for number in count(1) if (name := f"dicom-{number:03}") not in taken)
    cases, alone = [], []
    for (case, header, *_), key in zip(joined, in_header, strict=True):
        if not case.patient and key and key not in known:
            known[key] = next(unused)
        if not case.patient and not key and header:
            alone.append(case.name)
        patient = case.patient or (known[key] if key else case.name)
        cases.append(replace(case, path=case.path.absolute(), patient=patient))
    return cases, alone


def _copies(joined: Sequence[Joined]) -> Iterator[str]:
    read = [(case.name, header) for case, header, *_ in joined if header]
    raw = {key: name for name, header in read if header.raw for key in header.exposure}
    for name, header in read:
        if not header.raw and (shared := header.exposure & raw.keys()):
            yield f"{raw[min(shared)]} with {name}"
