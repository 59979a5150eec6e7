"""From the paths that a user names to the images to process."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from cad.errors import DatasetError
from cad.io.datasets.reading import survey_listings
from cad.io.datasets.recognise import Contents, is_dataset_file, read_table_of, scan
from cad.io.names import distinct_names, output_stems
from cad.marks import Case


class Input(NamedTuple):
    """An image for ``read_case``, and the relative stem of the files to write about it.

    An image outside any data set is a case with no marks.
    """

    case: Case
    stem: str


@dataclass
class Discovery:
    """What was found.

    Attributes:
        inputs: The images, in a fixed order. Those that are missing or broken are among them,
            and fail when they are read.
        passed_over: The number of other files in the folders.
        problems: What could not be listed or understood: a table, a row, an empty folder.
        warnings: What a user should know about how data sets were read.
    """

    inputs: list[Input] = field(default_factory=list)
    passed_over: int = 0
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def discover(paths: Iterable[Path], *, exclude: Collection[Path] = ()) -> Discovery:
    """Find the images in files, folders and data sets, each once. Nothing is raised.

    Folders in ``exclude``, such as the one for results, are not entered unless named.
    """
    found = Discovery()
    cases: dict[tuple[str, str], Case] = {}
    for path in paths:
        for case in _cases(path, exclude, found):
            key = os.path.realpath(case.path.parent), case.path.name
            if key not in cases or not cases[key].patient:  # a data set knows more
                cases[key] = case
    unique = list(cases.values())
    names = distinct_names([case.name for case in unique], [case.path for case in unique])
    found.inputs = [
        Input(replace(case, name=name), stem)
        for case, name, stem in zip(unique, names, output_stems(names), strict=True)
    ]
    return found


def _cases(path: Path, exclude: Collection[Path], found: Discovery) -> list[Case]:
    is_folder = os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises for a name too long
    if not is_folder and not is_dataset_file(path):
        return [Case(path.absolute(), path.name, patient="")]
    try:
        contents = scan(path, exclude) if is_folder else Contents([read_table_of(path)])
    except DatasetError as error:
        contents = Contents(problems=[str(error)])
    base = path if is_folder else path.parent
    cases = [
        Case(image.absolute(), image.relative_to(base).as_posix(), patient="")
        for image in contents.images
    ]
    for listing in contents.listings:
        survey = survey_listings([listing])
        below = listing.root.relative_to(base) if listing.root.is_relative_to(base) else Path()
        cases += [
            replace(case, name=(below / case.name).as_posix()) for case in survey.dataset.cases
        ]
        contents.problems += survey.mark_problems
        found.warnings += listing.warnings
    if not cases and not contents.problems:
        contents.problems.append(f"{path}: has no images. Check the path.")
    found.passed_over += contents.passed_over
    found.problems += contents.problems
    return cases
