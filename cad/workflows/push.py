"""``cad push``: from a results folder's DICOM objects to a hospital's archive."""

import os
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pydicom
from pydicom.dataelem import RawDataElement

from cad.batch.workers import Progress
from cad.errors import ImageError, ResultsError
from cad.io.datasets.listing import gathered
from cad.io.dicomweb import Access, require_client
from cad.io.dicomweb.access import TIMEOUT_S
from cad.io.images.opening import blaming
from cad.io.results.current import current_objects
from cad.io.results.folder import ResultsFolder
from cad.workflows.paths import AnyPath

_DAMAGED = "is damaged, and was not sent. Run `cad detect --dicom --force` to make it again"
_CONTENTS = ("PixelData", "ContentSequence", "PresentationLUTShape")  # each kind ends in one


class Refusal(NamedTuple):
    """An object that the archive does not have, and why."""

    file: Path
    reason: str


@dataclass
class PushSummary:
    """What a push did, or would do.

    Attributes:
        url: The archive.
        files: The objects to send.
        kinds: How many of them are of each SOP class, by its name.
        studies: How many studies they belong to.
        stored: Those that the archive has now.
        failures: The ``(file, reason)`` of each that it refused, or that is damaged.
        warnings: About the connection, and about outdated objects, which are never sent.
    """

    url: str
    files: list[Path] = field(default_factory=list)
    kinds: Counter[str] = field(default_factory=Counter)
    studies: int = 0
    stored: list[Path] = field(default_factory=list)
    failures: list[Refusal] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def push(
    results: AnyPath,
    url: str,
    *,
    dry_run: bool = False,
    ca_file: AnyPath | None = None,
    timeout_s: float = TIMEOUT_S,
) -> PushSummary:
    """Store a run's DICOM objects in an archive, as ``cad push`` does. It prints nothing.

    An object that is refused is listed in the summary's ``failures``, and the rest are sent.
    The secret is in ``CAD_PACS_TOKEN``, or in ``CAD_PACS_USER`` and ``CAD_PACS_PASSWORD``.

    Args:
        results: A folder that ``cad detect --dicom`` wrote.
        url: The archive's DICOMweb root.
        dry_run: Only list what would be sent.
        ca_file: The certificate of the authority that signed the archive's.
        timeout_s: How long the archive may stay silent.

    Raises:
        CadError: A setting is wrong, the folder has nothing to send, or the archive cannot be used.
    """
    run = Push(Path(results), Access.to(url, ca_file, timeout_s))
    return run.summary if dry_run else run.carry_out()


class Push:
    """One push. Making it lists what is to be sent, and sends nothing."""

    def __init__(self, results: Path, access: Access, progress: Progress | None = None) -> None:
        require_client()
        if not os.path.isdir(results):  # noqa: PTH112 - never raises
            raise ResultsError(f"{results}: is no folder. Name one that `cad detect` wrote.")
        files, outdated = current_objects(ResultsFolder.open(results, progress))
        held_back = (
            (f"Outdated objects are not sent: their image {why}. Run `cad detect` again.", name)
            for why, name in outdated
        )
        self._access = access
        self.summary = summary = PushSummary(access.url, warnings=[*gathered(held_back)])
        if not files:
            raise ResultsError(
                " ".join([f"{results}: has no DICOM objects to send.", *summary.warnings])
                + " `cad detect --dicom` writes them for DICOM images."
            )
        summary.warnings += access.warnings
        studies = set()
        for file in files:
            if (dataset := _whole(file)) is None:
                summary.failures.append(Refusal(file, _DAMAGED))
            else:
                summary.files.append(file)
                summary.kinds[dataset.SOPClassUID.name.removesuffix(" Storage")] += 1
                studies.add(dataset.StudyInstanceUID)
        summary.studies = len(studies)

    def carry_out(
        self,
        progress: Progress = lambda *_: nullcontext(lambda: None),
        report: Callable[[Refusal], None] = lambda _: None,
    ) -> PushSummary:
        """Send each object in a request of its own, so that each has its own answer."""
        from cad.io.dicomweb.connection import Connection
        from cad.io.dicomweb.store import store

        summary = self.summary
        with Connection(self._access) as line, progress("Sending", len(summary.files)) as advance:
            for file in summary.files:
                dataset = _whole(file)
                if reason := _DAMAGED if dataset is None else store(line, dataset):
                    summary.failures.append(Refusal(file, reason))
                    report(summary.failures[-1])
                else:
                    summary.stored.append(file)
                advance()
        return summary


def _whole(file: Path) -> pydicom.Dataset | None:
    """Read an object, unless it is cut short, which pydicom passes over."""
    try:
        with blaming(file):
            dataset = pydicom.dcmread(file)
            *_, last = dataset.elements()
            is_named = dataset.SOPClassUID and dataset.SOPInstanceUID and dataset.StudyInstanceUID
            is_cut = isinstance(last, RawDataElement) and last.length not in (
                len(last.value or b""),
                0xFFFFFFFF,
            )
            has_content = any(name in dataset for name in _CONTENTS)
    except ImageError:
        return None
    return dataset if is_named and has_content and not is_cut else None
