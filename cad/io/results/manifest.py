"""The manifest, which says what a results folder holds. docs/results.md describes its format."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from cad.core import NOTICE
from cad.core.findings import Result
from cad.core.marks import Case
from cad.errors import CadError, ResultsError
from cad.io.files import file_id, file_sha256, fingerprint, whole_file
from cad.io.places import Place
from cad.io.results.sources import add_sources, read_sources
from cad.io.zip_folders import is_there

MANIFEST = "manifest.jsonl"
REPLACED = "replaced"  # a folder for the files of an image whose place another study's has taken
FORMAT_VERSION = 1

_OF_THE_CASE = (
    *("patient", "pseudonym", "stated_patient", "exam", "stated_exam", "day"),
    *("laterality", "view", "kind", "copy_of", "alias", "spacing_mm", "spacing_source", "invert"),
)
_OF_THE_RESULT = (
    *("stem", "sha256", "search", "drawn", "study"),
    *("clusters", "score", "error", "report"),
)


class Status(StrEnum):
    """What became of an image."""

    PENDING = "pending"  # the run ended before it came to this one
    DONE = "done"
    FAILED = "failed"
    STALE = "stale"  # its file has gone or changed since


@dataclass(frozen=True)
class Filed:
    """An image as a results folder has filed it.

    Attributes:
        case: Its name, file, pseudonyms and how it was read, but none of its annotations.
        stem: Of the files about it, relative to the folder.
        status: Only one that is done has a result to be believed.
        search: What made the result: the code, the model, the threshold and the least count.
        sha256: Of the image's file, when it was searched. Empty in a folder from before manifests.
        stamp: That file's size and time, which spare reading it to know that it is the same.
        drawn: A digest of what its overlay shows beside the result.
        study: A digest of its study's UID, by which she is known once her earlier files are gone.
        clusters: How many the result has.
        score: Its best cluster's, or 0.
        arterial_mm2: Its area of calcium in arteries, if the model measures that.
        warnings: About the image.
        error: Why it has no result.
        partners: For each cluster that pairs, by index, the other view's name and cluster.
        report: If its exam's DICOM report is named after it, a digest of what that was made from.
    """

    case: Case
    stem: str
    status: Status = Status.PENDING
    search: Mapping[str, Any] = field(default_factory=dict)
    sha256: str = ""
    stamp: tuple[int, ...] = ()
    drawn: str = ""
    study: str = ""
    clusters: int = 0
    score: float = 0.0
    arterial_mm2: float | None = None
    warnings: tuple[str, ...] = ()
    error: str = ""
    partners: Mapping[int, tuple[str, int]] = field(default_factory=dict)
    report: str = ""

    @property
    def path(self) -> Path:
        """The image's file."""
        return self.case.path

    @property
    def is_done(self) -> bool:
        """Whether it has a result."""
        return self.status is Status.DONE

    @property
    def fingerprint(self) -> str:
        """A digest of all that goes into its result, which the result's file repeats."""
        image = [self.case.name, self.sha256, self.case.reading]
        return fingerprint({"search": dict(self.search), "image": image})

    def done(self, result: Result, warnings: Sequence[str] = ()) -> "Filed":
        """Return the image with what the manifest keeps of its ``result``."""
        scores = [cluster.score for cluster in result.clusters]
        return replace(
            self,
            status=Status.DONE,
            clusters=len(scores),
            score=max(scores, default=0.0),
            arterial_mm2=result.arterial_mm2,
            warnings=(*result.warnings, *warnings),
            error="",
        )

    def without_result(self, status: Status, error: str = "") -> "Filed":
        """Return the image with nothing that could pass for a finding, or for none."""
        blank: dict[str, Any] = {"clusters": 0, "score": 0.0, "warnings": (), "partners": {}}
        return replace(self, status=status, error=error, arterial_mm2=None, **blank)

    def checked(self, *, by_content: bool = True, trust_stamp: bool = False) -> "Filed":
        """Return the image as stale if its file is no longer the one that was searched.

        Args:
            by_content: Read the file, and not only its size.
            trust_stamp: Do not read one whose size and time are as they were.
        """
        stamp = stamp_of(self.path)
        if not self.is_done or (trust_stamp and stamp and stamp == self.stamp):
            return self
        if not stamp:
            return self.without_result(Status.STALE, GONE)
        is_resized = bool(self.stamp) and stamp[0] != self.stamp[0]
        if is_resized or (by_content and self.sha256 and file_sha256(self.path) != self.sha256):
            return self.without_result(Status.STALE, CHANGED)
        return replace(self, stamp=stamp) if by_content else self


GONE = "is no longer where it was searched"
CHANGED = "has changed since it was searched"


class Pseudonyms(NamedTuple):
    """Those of an image's patient and exam, after the digest of its study, which may be empty."""

    study: str
    patient: str
    exam: str

    @classmethod
    def of(cls, filed: Filed) -> "Pseudonyms":
        """Return an image's."""
        return cls(filed.study, filed.case.pseudonym, filed.case.exam)


@dataclass(frozen=True)
class Manifest:
    """The images of a results folder.

    Attributes:
        images: In the order in which they joined it.
        command: ``detect`` or ``evaluate``, whichever made the folder.
        finished: Whether the last run came to its end.
        datasets: Those that an evaluation read.
        retired: The pseudonyms that no image has any longer, which nobody else may be given.
    """

    images: Sequence[Filed] = ()
    command: str = "detect"
    finished: bool = True
    datasets: Sequence[Path] = ()
    retired: Sequence[Pseudonyms] = ()

    @property
    def pseudonyms(self) -> list[Pseudonyms]:
        """All that the folder has ever given."""
        return list(dict.fromkeys([*self.retired, *map(Pseudonyms.of, self.images)]))

    def succeeded_by(self, images: Sequence[Filed], *, finished: bool) -> "Manifest":
        """Return the manifest of the folder once it holds these ``images``."""
        in_use = set(map(Pseudonyms.of, images))
        in_use |= {each._replace(study="") for each in in_use}
        retired = [each for each in self.pseudonyms if each not in in_use]
        return Manifest(images, self.command, finished, retired=retired)


def stamp_of(path: Path) -> tuple[int, ...]:
    """Return a file's size and time, or nothing if it is not there."""
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return ()


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Write a folder's manifest, whole or not at all, with any sources.csv that it needs."""
    cases = [each.case for each in manifest.images]
    datasets = {f"data-set-{n}": path for n, path in enumerate(manifest.datasets, start=1)}
    is_hidden = any(case.alias for case in cases)
    add_sources(folder, cases, datasets.items() if is_hidden else ())
    heading = {
        "format_version": FORMAT_VERSION,
        "notice": NOTICE,
        "command": manifest.command,
        "finished": manifest.finished,
        "images": len(manifest.images),
        "retired": manifest.retired,
        "datasets": {
            name: None if is_hidden else Place.of(path, folder)._asdict()
            for name, path in datasets.items()
        },
    }
    with whole_file(folder / MANIFEST) as file:
        file.write(f"{json.dumps(heading)}\n".encode())
        file.writelines(f"{json.dumps(_line(each, folder))}\n".encode() for each in manifest.images)


def read_manifest(folder: Path) -> Manifest:
    """Read a folder's manifest, and find each image from where the folder is now."""
    path = folder / MANIFEST
    try:
        heading, *lines = _lines(path)
        if heading["format_version"] > FORMAT_VERSION:
            raise ResultsError(
                f"{path}: is in format {heading['format_version']}, and this version of cad reads "
                f"up to {FORMAT_VERSION}. Upgrade mammo-cad."
            )
        if len(lines) != heading["images"]:
            raise ValueError("it is cut off")
        sources = read_sources(folder)
        return Manifest(
            [_filed(line, folder, sources) for line in lines],
            heading["command"],
            heading["finished"],
            [_found(name, at, folder, sources) for name, at in heading["datasets"].items()],
            [Pseudonyms(*each) for each in heading["retired"]],
        )
    except OSError as error:
        raise ResultsError(f"{path}: cannot be read ({error.strerror or error}).") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ResultsError(
            f"{path}: is damaged, or is not a manifest of cad. Move it away, and the same command "
            "makes it again from the results beside it."
        ) from error


def recorded_paths(folder: Path) -> dict[str, Path]:
    """Return the images that a folder has on record, by each spelling and by ``file_id``."""
    found = read_sources(folder)
    with suppress(CadError, OSError, ValueError, LookupError, TypeError):  # it is only an aid
        for line in list(_lines(folder / MANIFEST))[1:]:
            if line["place"]:
                place = Place(**line["place"])
                found |= dict.fromkeys((line["image"], *place), place.find(folder))
            if line["status"] == Status.DONE and line["stamp"] and line["image"] in found:
                found[file_id(line["stamp"][0], line["sha256"])] = found[line["image"]]
    return {spelling: path for spelling, path in found.items() if is_there(path)}


def _lines(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        yield from (json.loads(line) for line in file if line.strip())


def _line(filed: Filed, folder: Path) -> dict[str, Any]:
    case = filed.case
    return {
        "image": case.name,
        "status": filed.status,
        "place": None if case.alias else Place.of(case.path, folder)._asdict(),
        **{name: getattr(case, name) for name in _OF_THE_CASE},
        **case.reading,
        **{name: getattr(filed, name) for name in _OF_THE_RESULT},
        "arterial_mm2": filed.arterial_mm2,
        "stamp": filed.stamp,
        "warnings": filed.warnings,
        "partners": [[own, *other] for own, other in sorted(filed.partners.items())],
    }


def _found(
    name: str, place: Mapping[str, str] | None, folder: Path, sources: Mapping[str, Path]
) -> Path:
    return Place(**place).find(folder) if place else sources.get(name, folder.absolute() / name)


def _filed(line: dict[str, Any], folder: Path, sources: Mapping[str, Path]) -> Filed:
    name, stem = line["image"], Path(line["stem"])
    if stem.anchor or ".." in stem.parts:
        raise ValueError("a stem leaves the folder")
    about = {key: line[key] for key in _OF_THE_CASE if line[key] is not None}
    return Filed(
        Case(_found(name, line["place"], folder, sources), name, **about),
        status=Status(line["status"]),
        arterial_mm2=line.get("arterial_mm2"),
        stamp=tuple(line["stamp"]),
        warnings=tuple(line["warnings"]),
        partners={own: (image, other) for own, image, other in line["partners"]},
        **{key: line[key] for key in _OF_THE_RESULT},
    )
