"""Detection's work on one image: what a worker does, and what a resumed run skips."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from cad.batch.code import code_digest
from cad.core.findings import Result
from cad.core.geometry import Mask, Region
from cad.core.marks import Case
from cad.core.study import VOLUME
from cad.detection.matching import DEFAULT_HIT
from cad.detection.pipeline import beyond_the_model, check_min_calcifications
from cad.detection.volumes import SlabPictures
from cad.errors import ResultsError, SettingsError
from cad.io.files import fingerprint
from cad.io.images import Source
from cad.io.images.spacing import given_spacing
from cad.io.results import SavedResult, read_result, write_result
from cad.io.results.folder import ImageFiles
from cad.io.results.manifest import Filed, stamp_of
from cad.io.results.mask_file import write_mask, write_volume_mask
from cad.workflows.detect_files import remove, stopping_when_full
from cad.workflows.detector import Detector, detect_in_volume, getting_ready


@dataclass(frozen=True)
class Settings:
    """The choices that hold for every image of a run; ``cad.detect`` describes them."""

    out: Path
    spacing_mm: float | None = None
    threshold: float | None = None
    overlay: bool = True
    invert: bool | None = None
    dicom: bool = False
    force: bool = False
    identifiers: bool = False
    masks: bool = False
    min_calcifications: int = 0
    names: bool = False

    def __post_init__(self) -> None:
        given_spacing(self.spacing_mm)
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise SettingsError(f"A threshold of {self.threshold} is not a score from 0 to 1.")
        check_min_calcifications(self.min_calcifications)


class Done(NamedTuple):
    """An image's record and result, and whether an earlier run had found that."""

    filed: Filed
    result: Result
    reused: bool


class ImageWork:
    """Brings one image's files up to date.

    Outdated files go first, then the result is written, then what is drawn from it. So wherever
    a run stops, each file that exists belongs to the result beside it.

    Attributes:
        search: All that decides a result, but for the image and how it is read.
        threads: How many cores may work on each volume.
    """

    def __init__(self, detector: Detector, settings: Settings) -> None:
        if settings.masks and not detector.outlines_calcifications:
            raise beyond_the_model(detector.name, "outline", "--masks")
        if settings.min_calcifications and not detector.counts_calcifications:
            raise beyond_the_model(detector.name, "count", "--min-calcifications")
        self._detector = detector
        self._settings = settings
        chosen = settings.threshold
        self.threshold = float(detector.threshold if chosen is None else chosen)
        self.volume_threshold = float(detector.volume_threshold if chosen is None else chosen)
        self.threads = 1
        self.search = {
            "code": code_digest()[:16],
            "model": detector.sha256,
            "threshold": self.threshold,
            "volume_threshold": self.volume_threshold,
            "min_calcifications": int(settings.min_calcifications),
        }

    def __call__(self, filed: Filed) -> Done:
        with stopping_when_full():
            return self._update(filed, ImageFiles.at(self._settings.out, filed.stem))

    def drawn(self, case: Case) -> str:
        """Return a digest of what an image's overlay shows beside its result."""
        marks = [case.complete, *(_outline(mark.region) for mark in case.clusters)]
        return fingerprint({"title": self._title(case), "marks": marks})[:16]

    def _title(self, case: Case) -> str:
        return case.name if self._settings.names else case.caption

    def _update(self, filed: Filed, files: ImageFiles) -> Done:
        case, source = filed.case, Source(filed.case)
        filed = replace(filed, stamp=stamp_of(case.path), sha256=source.key or "")
        saved = _saved_result(files.result, case.path)
        pictures = None
        is_current = saved and saved.fingerprint == filed.fingerprint and not self._settings.force
        if saved and is_current and _has_same_files(saved, source):
            result, reused = saved.result, True
        else:
            # Neither an unmounted disk nor a wrong spacing is a reason to lose results.
            if source.key and saved and self._is_of_another(saved, source.key):
                self._discard(files)
            result, pictures = self._detect(source)
            self._discard(files)
            result, reused = result.with_at_least(self._settings.min_calcifications), False
        path = None if case.alias else case.path
        if not (reused and saved and saved.source == path):
            key = filed.fingerprint
            write_result(files.result, result, path, fingerprint=key, sha256=filed.sha256)

        if self._settings.overlay and not files.overlay.is_file():
            from cad.figures.drawing.overlay import write_overlay

            titled = replace(result, image=self._title(case))
            shown = pictures or (source.volume if result.slices else source.image)
            hit = DEFAULT_HIT.through(source.volume.slices) if result.slices else DEFAULT_HIT
            write_overlay(
                files.overlay, shown, titled, case.clusters, complete=case.complete, hit=hit
            )
        warnings = self._extras(source, result, files, pictures)
        return Done(filed.done(result, warnings), replace(result), reused)

    def _detect(self, source: Source) -> tuple[Result, SlabPictures | None]:
        if not source.is_volume:
            with getting_ready(self._detector):
                image = source.image
            return self._detector.detect(image, threshold=self.threshold), None
        chosen = None if self._settings.threshold is None else self.volume_threshold
        result, pictures = detect_in_volume(self._detector, source.volume, chosen, self.threads)
        return replace(result, series_sha256=source.series_key), pictures

    def _extras(
        self, source: Source, result: Result, files: ImageFiles, pictures: SlabPictures | None
    ) -> tuple[str, ...]:
        """Write any mask and DICOM objects that are wanted, and say why any cannot be."""
        settings = self._settings
        if settings.masks and not files.mask.is_file():
            if result.slices and source.stored:
                write_volume_mask(files.mask, result, source.stored)
            else:
                write_mask(files.mask, result, source.case.path)
        return _export(source, result, files, settings, pictures) if settings.dicom else ()

    def _is_of_another(self, saved: SavedResult, sha256: str) -> bool:
        """Tell a result of another image, model or threshold."""
        made_by = saved.result.model_sha256, saved.result.threshold
        threshold = self.volume_threshold if saved.result.slices else self.threshold
        return saved.sha256 not in ("", sha256) or made_by != (self._detector.sha256, threshold)

    def _discard(self, files: ImageFiles) -> None:
        """Remove an earlier result's files; with no result there, only those about to be made."""
        ours = os.path.lexists(files.result)
        if ours or self._settings.overlay:
            remove([files.overlay])
        if ours or self._settings.dicom:
            remove([files.report, files.presentation, files.capture, *files.exam_dicom])
        if ours or self._settings.masks:
            remove([files.mask])
        if ours or (self._settings.masks and self._settings.dicom):
            remove([files.segmentation])
        remove([files.result])


def _saved_result(path: Path, image: Path) -> SavedResult | None:
    try:
        return read_result(path)
    except ResultsError:
        # Converters put a JSON file of their own beside an image, under this very name.
        if os.path.lexists(path) and path.parent.resolve() == image.parent.resolve():
            raise ResultsError(
                f"{path}: is damaged, or is not a result of cad. It lies beside the image, so it "
                "is left alone. Remove it, or choose another --out."
            ) from None
        return None


def _has_same_files(saved: SavedResult, source: Source) -> bool:
    """The manifest knows a series by its first file, and the others may have come or gone."""
    is_of_volume = saved.result.slices or source.case.kind == VOLUME
    return not is_of_volume or saved.result.series_sha256 == source.series_key


def _outline(region: Region) -> list[object]:
    inside = hashlib.sha256(region.inside.tobytes()).hexdigest() if isinstance(region, Mask) else ""
    return [type(region).__name__, *map(float, region.bounds), inside]


def _export(
    source: Source,
    result: Result,
    files: ImageFiles,
    settings: Settings,
    pictures: SlabPictures | None,
) -> tuple[str, ...]:
    """Write the DICOM objects if they are missing, or return why this image can have none."""
    from cad.io.results.dicom_export import (
        NotReferableError,
        write_capture,
        write_dicom_objects,
        write_segmentation,
    )

    def draw(titled: Result) -> bytes:
        from cad.figures.drawing.overlay import overlay_png

        return overlay_png(pictures or (source.volume if result.slices else source.image), titled)

    least = settings.min_calcifications
    try:
        if not files.capture.is_file():
            write_capture(source, result, files.capture, draw, min_calcifications=least)
        if settings.masks and not files.segmentation.is_file():
            write_segmentation(source, result, files.segmentation, min_calcifications=least)
        # The state comes last, since it alone cannot be made of an image in colour.
        if not (files.report.is_file() and files.presentation.is_file()):
            paths, sample = (files.report, files.presentation), source.stored_sample
            write_dicom_objects(
                source, result, *paths, stored_sample=sample, min_calcifications=least
            )
    except NotReferableError as error:
        return (str(error).removeprefix(f"{result.image}: "),)  # whoever shows it names the image
    return ()
