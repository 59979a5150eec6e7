"""From folders of results, data sets and plain folders to the images to review."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from cad.batch.workers import Progress
from cad.core.marks import Case
from cad.errors import DatasetError
from cad.io.datasets import Survey, problem_list, survey_dataset
from cad.io.datasets.folders import files_below, is_image
from cad.io.datasets.listing import gathered, warning_about
from cad.io.datasets.study import is_pseudonym
from cad.io.results.admission import admit
from cad.io.results.folder import CLUSTERS, ResultsFolder, revived
from cad.io.results.manifest import GONE, MANIFEST, Filed, Manifest, Status, stamp_of
from cad.reviewing.marks_file import MarksFile, is_marks_file
from cad.reviewing.shuffling import Visit, visit_of

_CHECKED_BYTES = 1 << 30  # of copied images, at the start. The rest are checked as they are opened


class Listed(NamedTuple):
    """An image to review.

    Attributes:
        case: What its data set says of it, or else its results folder.
        filed: What that folder has on record for it, with a stem that is a whole path.
        visit: What is known of its exam without any pseudonym, if its data set was read.
    """

    case: Case
    filed: Filed | None = None
    visit: Visit | None = None

    @property
    def why_unsearched(self) -> str:
        """Why it has no result to show, or nothing if it has one."""
        if self.filed is None or self.filed.status is Status.PENDING:
            return "It has not been searched."
        if self.filed.status is Status.STALE:
            return f"It {self.filed.error}, so its detections are not shown."
        return "" if self.filed.is_done else f"It could not be searched. {self.filed.error}"


@dataclass
class Sources:
    """The images, each once, and what the user should know about how they were found."""

    images: list[Listed] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def list_images(
    paths: Sequence[Path],
    marks: MarksFile,
    spacing_mm: float | None,
    invert: bool | None,
    progress: Progress,
    shown: Sequence[Listed] = (),
) -> Sources:
    """List what the paths hold. An image that is in a data set and has a result gets both.

    Args:
        paths: Folders that ``cad detect`` wrote, data sets, folders of images, or single files.
        marks: The answers so far, whose pseudonyms are kept where no results folder has its own.
        spacing_mm: The side of a pixel, which overrides all that is stated.
        invert: Likewise whether the images are negatives.
        progress: Told of the results and headers as they are read.
        shown: Those that the reader has been given meanwhile, whose pseudonyms are kept too.

    Raises:
        DatasetError: There is no image, or a data set's annotations cannot be understood.
    """
    runs = {path: ResultsFolder.holding(path, progress) for path in paths if _may_be_run(path)}
    runs = {path: run for path, run in runs.items() if run.images}
    results = _as_one(list(runs.values()))
    found = Sources([Listed(each.case, each) for each in results.images], results.problems)
    if (datasets := [path for path in paths if path not in runs]) or len(runs) > 1:
        survey = survey_dataset(*datasets, progress=progress, is_known=is_marks_file).anonymous()
        if datasets and survey.mark_problems:
            raise DatasetError(problem_list(survey.mark_problems))
        found.warnings += [*survey.dataset.warnings, *survey.image_problems]
        found.images = joined(results, survey, marks, progress, shown)
    elif alone := _unplaced(results):
        found.warnings += warning_about(
            "These results do not say whose images they are; name the data set as well, as in "
            "`cad review RESULTS DATASET`",
            alone,
        )
    images = _checked(found.images)
    gone = [each.filed is not None and each.filed.error == GONE for each in images]
    found.warnings += warning_about(
        "These images are no longer where they were searched; if they have moved, name them as "
        "well, as in `cad review RESULTS IMAGES`",
        [each.case.name for each, is_gone in zip(images, gone, strict=True) if is_gone],
    )
    if not all(gone):
        images = [each for each, is_gone in zip(images, gone, strict=True) if not is_gone]
    found.warnings += gathered(
        (f"{each.why_unsearched} Run `cad detect` again.", each.case.name)
        for each in images
        if each.filed and each.filed.status in (Status.STALE, Status.PENDING)
        if each.filed.error != GONE
    )
    found.images = [each._replace(case=each.case.read_with(spacing_mm, invert)) for each in images]
    return found


def _may_be_run(path: Path) -> bool:
    """Tell a run's folder by its manifest or its table, or by holding results and no image."""
    if not path.is_dir():
        return path.suffix == ".json"
    if any((path / name).is_file() for name in (MANIFEST, CLUSTERS)):
        return True
    return not any(map(is_image, files_below(path)))


def _as_one(runs: Sequence[ResultsFolder]) -> ResultsFolder:
    """Join folders. Each has its own pseudonyms, so a later one's that are taken are changed."""
    images: dict[str, Filed] = {}
    for run in runs:
        taken = {name for each in images.values() for name in (each.case.pseudonym, each.case.exam)}
        own = dict.fromkeys(name for e in run.images for name in (e.case.pseudonym, e.case.exam))
        numbers = count(len(taken) + len(own) + 1)
        new = {
            name: f"{name.partition('-')[0]}-{next(numbers):03}"
            for name in own
            if name in taken and is_pseudonym(name)
        }
        for filed in run.images:
            case = filed.case
            pseudonym, exam = (new.get(name, name) for name in (case.pseudonym, case.exam))
            filed = replace(
                filed,
                case=replace(case, pseudonym=pseudonym, exam=exam),
                stem=str(run.path / filed.stem),
            )
            images.setdefault(os.path.realpath(filed.path), filed)
    problems = [problem for run in runs for problem in run.problems]
    retired = [each for run in runs for each in run.manifest.retired]
    return ResultsFolder(Path(), Manifest(list(images.values()), retired=retired), problems)


def joined(
    results: ResultsFolder,
    survey: Survey,
    marks: MarksFile,
    progress: Progress | None = None,
    shown: Sequence[Listed] = (),
) -> list[Listed]:
    """Give a survey's images their results, and the pseudonyms that they have had so far."""
    answered, taken = marks.pseudonyms(survey.dataset.cases)
    early = {each.case.path: (each.case.pseudonym, each.case.exam) for each in shown}
    answered |= {n: early[c.path] for n, c in enumerate(survey.dataset.cases) if c.path in early}
    sightings = [
        each._replace(
            case=replace(each.case, pseudonym=names[0], exam=names[1]), named_in="answers"
        )
        if (names := answered.get(number))
        else each
        for number, each in enumerate(survey.sightings)
    ]
    study = admit(results, replace(survey, sightings=tuple(sightings)), progress, taken)
    listed = []
    for number, case in enumerate(each.case for each in study.named):
        if old := study.before.get(number):
            case = _read_as(case, old.case)
            old = replace(old, case=replace(old.case, path=case.path))
        listed.append(Listed(case, old, visit_of(survey.sightings[number])))
    return listed + [Listed(each.case, each) for each in study.earlier]


def _read_as(case: Case, searched: Case) -> Case:
    """A run's spacing and polarity are remembered."""
    if searched.spacing_mm:
        case = replace(case, spacing_mm=searched.spacing_mm, spacing_source=searched.spacing_source)
    return case.read_with(None, searched.invert)


def _unplaced(results: ResultsFolder) -> list[str]:
    """Return the images, of a folder with no manifest and no table, that stand alone."""
    patients = Counter(each.case.patient for each in results.images)
    unlisted = (each for each in results.images if not each.search and not each.case.stated_patient)
    return [each.case.name for each in unlisted if patients[each.case.patient] == 1]


def _checked(images: Iterable[Listed]) -> list[Listed]:
    checked, allowance = [], _CHECKED_BYTES
    for case, filed, visit in images:
        if filed and filed.status is Status.STALE:
            filed = revived(Path(), filed)
        if filed and filed.is_done:
            stamp = stamp_of(filed.path)
            allowance -= stamp[0] if stamp and stamp != filed.stamp else 0
            filed = filed.checked(by_content=allowance > 0, trust_stamp=True)
        checked.append(Listed(case, filed, visit))
    return checked
