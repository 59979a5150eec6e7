"""Saved detection results, each paired with its image and marks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cad.core.findings import Cluster, Result
from cad.core.mammogram import Mammogram
from cad.core.marks import Case
from cad.core.volume import Volume
from cad.detection.matching import DEFAULT_HIT, HitRule
from cad.errors import ImageError, ResultsError
from cad.io.datasets.aliases import hidden
from cad.io.images import Source
from cad.io.results.folder import ResultsFolder, load_result
from cad.io.results.manifest import CHANGED, Filed
from cad.io.zip_folders import is_there


@dataclass(frozen=True)
class Picture:
    """An image, and what is known of the file that was searched."""

    case: Case
    searched: Result | None = None
    sha256: str = ""

    def read(self) -> Mammogram | Volume:
        """Read the image as it was searched, and refuse one that cannot be the same."""
        case, called = self.case, self.case.alias or self.case.path
        if not is_there(case.path):
            raise ResultsError(
                f"{called}: is no longer there. Name the images' new place with --marks."
            )
        if self.searched:
            case = case.read_with(self.searched.spacing_mm, self.searched.inverted)
        source = Source(case)
        if self.sha256 and source.key != self.sha256:
            raise ResultsError(f"{called}: {CHANGED}. Search it again.")
        try:
            image = source.volume if source.is_volume else source.image
        except ImageError as error:
            raise ImageError(hidden(str(error), case)) from error
        if self.searched:
            check_size(image, self.searched)
        return image


@dataclass(frozen=True)
class Entry:
    """One result, the stem of its file, and its image.

    Attributes:
        sha256: Of the image's file when it was searched, if that is on record.
        hit: The rule by which the result is judged.
        weaker: The detections that ``at`` took out of the result.
    """

    stem: str
    result: Result
    case: Case
    sha256: str = ""
    hit: HitRule = DEFAULT_HIT
    weaker: tuple[Cluster, ...] = ()

    @property
    def path(self) -> Path:
        """What messages call the entry."""
        return self.case.path

    @property
    def picture(self) -> Picture:
        """The image that was searched."""
        bare = replace(self.result, clusters=(), blocks=(), unclustered=None)
        return Picture(self.case, bare, self.sha256)

    def at(self, threshold: float | None) -> "Entry":
        """Return the entry without what scores below the threshold."""
        result = self.result
        if threshold is None or threshold <= result.threshold:
            return self
        kept = result.keeping(lambda cluster: cluster.score >= threshold)
        blocks = tuple(block for block in result.blocks if block.score >= threshold)
        kept = replace(kept, threshold=threshold, blocks=blocks)
        weaker = tuple(cluster for cluster in result.clusters if cluster.score < threshold)
        return replace(self, result=kept, weaker=weaker + self.weaker)


def check_size(image: Mammogram | Volume, result: Result) -> None:
    """Refuse to draw one image's result on another."""
    if (image.width, image.height) != (result.width, result.height):
        raise ResultsError(
            f"{image.name}: is {image.width} x {image.height} pixels, but its result is for "
            f"{result.width} x {result.height}. Detect on this image again."
        )


def with_annotations(folder: ResultsFolder, cases: Sequence[Case]) -> tuple[list[Filed], int]:
    """Return a folder's images with a data set's files and annotations, and how many it has."""
    images, found = list(folder.images), folder.find(cases)
    for number, index in found.items():
        own, theirs = images[index].case, cases[number]
        if images[index].search:  # only a manifest knows who she is here
            theirs = replace(
                theirs,
                patient=own.patient,
                pseudonym=own.pseudonym,
                exam=own.exam,
                copy_of=own.copy_of,
            )
        reading = {key: getattr(own, key) for key in own.reading}
        case = replace(theirs, name=own.name, alias=own.alias or theirs.alias, **reading)
        images[index] = replace(images[index], case=case)
    return images, len(found)


def read_entries(folder: Path, images: Sequence[Filed], problems: list[str]) -> Iterator[Entry]:
    """Yield the results of those ``images`` that have one, noting any that are damaged."""
    for filed in (each for each in images if each.is_done):
        try:
            yield Entry(filed.stem, load_result(folder, filed), filed.case, filed.sha256)
        except ResultsError as error:
            problems.append(str(error))
