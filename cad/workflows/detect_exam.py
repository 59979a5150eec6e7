"""Detection's work on exams, once their images are done: the DICOM reports of each."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from cad.batch.workers import Workers, map_images
from cad.core.study import MAX_EXAM_IMAGES, VOLUME, group_exams
from cad.errors import ResultsError
from cad.exams.stage import counting
from cad.io.files import fingerprint
from cad.io.results.dicom_export import (
    ExamImage,
    is_whole_report,
    write_cad_report,
    write_exam_boxes,
)
from cad.io.results.folder import ImageFiles, load_result
from cad.io.results.manifest import Filed
from cad.workflows.detect_files import remove, stopping_when_full
from cad.workflows.detect_image import Settings


class ExamTask(NamedTuple):
    """An exam: the image that its reports are named after, those that count, and the others.

    ``series`` has the digest of each series of slices, which is otherwise known by its first file.
    """

    first: Filed
    members: tuple[Filed, ...]
    others: tuple[Filed, ...]
    series: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        """A digest of all that the reports are made from."""
        images, others = (
            [[e.is_done and e.fingerprint, e.case.laterality, e.case.view] for e in group]
            for group in (self.members, self.others)
        )
        more = {"others": others, "series": self.series}
        return fingerprint({"images": images} | {name: each for name, each in more.items() if each})


def report_exams(
    images: Sequence[Filed], settings: Settings, workers: Workers
) -> tuple[list[Filed], list[str]]:
    """Remove outdated reports and write those that are asked for.

    Returns:
        The images, of which each exam's first knows its report; and any warnings.
    """
    files = [ImageFiles.at(settings.out, each.stem) for each in images]
    counts, warnings, tasks = counting(images), [], {}
    for exam in group_exams([each.case for each in images]):
        own = [index for index in exam.images if counts[index]]
        if len(exam.images) > MAX_EXAM_IMAGES:
            warnings.append(
                f"{images[exam.images[0]].case.name} and {len(exam.images) - 1:,} other images "
                "are all in one exam, which is too many to pair clusters or to write a CAD "
                "report. Tell them apart with patient and exam columns in a marks.csv."
            )
        elif any(images[index].is_done for index in exam.images):
            first = (own or exam.images)[0]
            others = tuple(images[index] for index in exam.images if not counts[index])
            members = tuple(images[index] for index in own)
            series = _series_digests(settings.out, (*members, *others))
            tasks[first] = ExamTask(images[first], members, others, series)

    is_wanted = settings.dicom
    keys = {i: task.key for i, task in tasks.items() if is_wanted or images[i].report == task.key}
    remove(path for i, each in enumerate(files) if i not in keys for path in each.exam_dicom)
    if is_wanted:
        outcomes = map_images(
            ExamWork(settings), tasks.values(), workers=workers, title="Reporting"
        )
        with closing(outcomes):
            for outcome in outcomes:
                warnings += filter(None, [outcome.error])
                reports = ImageFiles.at(settings.out, outcome.item.first.stem).exam_dicom
                remove(path for path in reports if path not in (outcome.value or ()))
    keys = {index: key for index, key in keys.items() if files[index].exam_report.is_file()}
    return [replace(each, report=keys.get(i, "")) for i, each in enumerate(images)], warnings


def _series_digests(out: Path, images: Sequence[Filed]) -> tuple[str, ...]:
    digests = []
    for each in images:
        with suppress(ResultsError):  # whoever needs the result says what is wrong with it
            if each.is_done and each.case.kind == VOLUME:
                digests.append(load_result(out, each).series_sha256)
    return tuple(filter(None, digests))


@dataclass(frozen=True)
class ExamWork:
    """Brings one exam's reports up to date, and returns those that the exam has."""

    settings: Settings

    def __call__(self, task: ExamTask) -> list[Path]:
        files = ImageFiles.at(self.settings.out, task.first.stem)
        is_current = task.first.report == task.key and not self.settings.force
        made = [path for path in files.exam_dicom if is_current and is_whole_report(path)]
        everyone = (*task.members, *task.others)
        if files.exam_report in made and (files.exam_boxes in made or len(everyone) == 1):
            return made
        images = list(map(self._image, everyone))
        place = {each.case.name: number for number, each in enumerate(task.members)}
        partners = {
            (number, cluster): (place[other], partner)
            for number, each in enumerate(task.members)
            for cluster, (other, partner) in each.partners.items()
        }
        with stopping_when_full():
            written = (
                files.exam_report in made
                or write_cad_report(files.exam_report, images[: len(task.members)], partners),
                files.exam_boxes in made or write_exam_boxes(files.exam_boxes, images),
            )
        return list(compress(files.exam_dicom, written))

    def _image(self, filed: Filed) -> ExamImage:
        result = load_result(self.settings.out, filed) if filed.is_done else None
        side, view = filed.case.laterality, filed.case.view
        return ExamImage(filed.path, result, side, view, self.settings.min_calcifications)
