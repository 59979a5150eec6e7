"""A results folder: where each of its files lies, and which of them are to be believed."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from cad.core.findings import Result
from cad.core.marks import Case
from cad.errors import ResultsError
from cad.io.datasets.progress import Progress, tracked
from cad.io.files import file_sha256
from cad.io.path_matching import Image, is_commonplace, match_paths
from cad.io.results.json_file import read_result
from cad.io.results.manifest import MANIFEST, Filed, Manifest, Status, read_manifest, stamp_of
from cad.io.results.unlisted import read_unlisted
from cad.io.zip_folders import is_there

CLUSTERS = "clusters.csv"
TABLES = (CLUSTERS, "calcifications.csv", "others.csv", "images.csv", "breasts.csv", "exams.csv")
FAILURES = "failures.csv"
INDEX = "index.html"
SUFFIXES = (
    ".json",
    ".overlay.png",
    ".sr.dcm",
    ".pr.dcm",
    ".calcifications.nrrd",
    ".seg.dcm",
    ".sc.dcm",
)
EXAMS, EXAM_SUFFIX, BOXES_SUFFIX = "exams", ".cad.dcm", ".boxes.dcm"


class ImageFiles(NamedTuple):
    """All that may be written about one image."""

    result: Path
    overlay: Path
    report: Path
    presentation: Path
    mask: Path
    segmentation: Path
    capture: Path
    exam_report: Path  # only an exam's first image has these two
    exam_boxes: Path

    @classmethod
    def at(cls, out: Path, stem: str) -> "ImageFiles":
        """Name the files of a stem in the results folder."""
        own = [out / f"{stem}{end}" for end in SUFFIXES]
        exams = [out / EXAMS / f"{stem}{end}" for end in (EXAM_SUFFIX, BOXES_SUFFIX)]
        return cls._make([*own, *exams])

    @property
    def exam_dicom(self) -> tuple[Path, ...]:
        """The DICOM objects about its exam."""
        return self.exam_report, self.exam_boxes


def load_result(folder: Path, filed: Filed) -> Result:
    """Read an image's result, and refuse a file that is not the one on the manifest."""
    path = ImageFiles.at(folder, filed.stem).result
    saved = read_result(path)
    if filed.search and saved.fingerprint != filed.fingerprint:
        raise ResultsError(
            f"{path}: is not the result that {MANIFEST} lists. Run `cad detect` to make it again."
        )
    return saved.result


def revived(folder: Path, filed: Filed) -> Filed:
    """Return an image as done if its result is there, to be checked against its file anew."""
    try:
        result = load_result(folder, filed)
    except ResultsError as error:
        return filed.without_result(Status.FAILED, str(error)) if filed.is_done else filed
    return filed if filed.is_done else filed.done(result)


@dataclass
class ResultsFolder:
    """The images of a folder that ``cad detect`` or ``cad evaluate`` wrote.

    Attributes:
        path: The folder.
        manifest: What it holds. A folder with no manifest is listed from its results.
        problems: The results that could not be listed.
    """

    path: Path
    manifest: Manifest = field(default_factory=Manifest)
    problems: list[str] = field(default_factory=list)

    @property
    def images(self) -> Sequence[Filed]:
        """Those on the manifest."""
        return self.manifest.images

    @classmethod
    def open(cls, path: Path, progress: Progress | None = None) -> "ResultsFolder":
        """Read what a folder holds, which may be nothing."""
        folder = cls(path.absolute())
        if not os.path.lexists(path / MANIFEST):
            folder.manifest = Manifest(read_unlisted(folder.path, folder.problems, progress))
            return folder
        manifest = read_manifest(path)
        images = [folder._settled(each) for each in tracked(manifest.images, "Listing", progress)]
        folder.manifest = replace(manifest, images=images)
        return folder

    @classmethod
    def holding(cls, path: Path, progress: Progress | None = None) -> "ResultsFolder":
        """Read the results at or below a path, which may be one file or a part of a folder."""
        path = Path(os.path.abspath(path))  # noqa: PTH100 - links stay
        listed = (each for each in (path, *path.parents) if os.path.lexists(each / MANIFEST))
        folder = cls.open(next(listed, path if path.is_dir() else path.parent), progress)
        if folder.path != path:
            own = [e for e in folder.images if folder.files(e).result.is_relative_to(path)]
            folder.manifest, folder.problems = replace(folder.manifest, images=own), []
        return folder

    def files(self, filed: Filed) -> ImageFiles:
        """Name the files about an image."""
        return ImageFiles.at(self.path, filed.stem)

    def find(self, cases: Sequence[Case]) -> dict[int, int]:
        """Return, by index, the image here that each of some cases is, though it may have moved.

        Failing its content elsewhere, the file in its place is the same image, though changed.
        """
        by_file = {os.path.realpath(each.path): index for index, each in enumerate(self.images)}
        in_place = ((n, by_file.get(os.path.realpath(case.path))) for n, case in enumerate(cases))
        placed = {number: index for number, index in in_place if index is not None}
        found = {n: index for n, index in placed.items() if not _is_replaced(self.images[index])}
        free = set(range(len(self.images))) - set(found.values())
        others = {number: case for number, case in enumerate(cases) if number not in found}
        for number, index in (*self._elsewhere(others, sorted(free)), *placed.items()):
            if number not in found and index in free:
                found[number] = index
                free.remove(index)
        return found

    def _elsewhere(self, cases: dict[int, Case], free: list[int]) -> Iterator[tuple[int, int]]:
        """Yield the pairs that may be one image, the surest first."""
        if not (cases and free):
            return
        numbers, images = list(cases), [Image(c.path, c.own_name or c.name) for c in cases.values()]
        moved = match_paths((str(self.images[index].path) for index in free), images).found
        by_name = {case.name: place for place, case in enumerate(cases.values())}
        gone = defaultdict(list)
        for index in free:
            filed = self.images[index]
            is_telling = filed.sha256 or not is_commonplace(filed.case.name)
            namesake = by_name.get(filed.case.name) if is_telling else None
            for place in (moved.get(str(filed.path)), namesake):
                if place is not None and _is_same_file(filed, images[place]):
                    yield numbers[place], index
            if filed.stamp and (not is_there(filed.path) or _is_replaced(filed)):
                gone[filed.stamp[0]].append(index)
        by_content = {self.images[index].sha256: index for each in gone.values() for index in each}
        for number, case in cases.items():  # under another name
            is_alike = next(iter(stamp_of(case.path)), None) in gone
            if is_alike and (digest := file_sha256(case.path)) and digest in by_content:
                yield number, by_content[digest]

    def _settled(self, filed: Filed) -> Filed:
        """Take in a result that a run wrote before it was stopped."""
        if filed.status is Status.PENDING:
            with suppress(ResultsError):
                saved = read_result(self.files(filed).result)
                searched = replace(filed, sha256=saved.sha256, stamp=())
                if saved.fingerprint == searched.fingerprint:
                    return searched.done(saved.result)
        return filed


def _is_replaced(filed: Filed) -> bool:
    stamp = stamp_of(filed.path)
    return (
        bool(filed.sha256 and stamp)
        and stamp != filed.stamp
        and (file_sha256(filed.path) != filed.sha256)
    )


def _is_same_file(filed: Filed, image: Image) -> bool:
    """Where no digest was kept and the old file is gone, the name must do."""
    if filed.stamp and filed.stamp[:1] != stamp_of(image.path)[:1]:
        return False
    if known := filed.sha256 or file_sha256(filed.path):
        return known == file_sha256(image.path)
    return filed.case.name == image.name or filed.path.name == image.path.name
