"""The source image as new objects refer to it: by its UIDs, or by a mended copy of its tags."""

import re
from contextlib import suppress
from copy import deepcopy
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from pydicom import Dataset, uid
from pydicom.valuerep import DA, TM

from cad.core import NOTICE
from cad.core.findings import Result
from cad.core.mammogram import DATA_SET, GIVEN
from cad.core.volume import ACCURACY_UNKNOWN, Slice
from cad.errors import ResultsError
from cad.io.images import Source
from cad.io.images.dicom import exam, tags
from cad.io.images.dicom.file import open_dicom
from cad.io.images.formats import Format, first_bytes, image_format
from cad.io.images.header import Plane, StoredVolume
from cad.io.images.opening import open_object
from cad.io.own_objects import PRODUCT
from cad.io.results.dicom_export import NotReferableError, Referable
from cad.io.zip_folders import through_zips

_IDENTIFIERS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID")
_PRESENT_IF_EMPTY = ("PatientID", "AccessionNumber", "StudyID")
_EMPTY_NAME = "^^^^"  # five empty parts; DCMTK rejects a state whose name has no length
_LAST_GROUP = 0x0040  # past it there is nothing of the patient or study, but the pixels
_PICTURE_GROUP = 0x0028
_PICTURE_TAGS_KEPT = ("Rows", "Columns", "SamplesPerPixel")  # the rest is read from the source


class Frame(NamedTuple):
    """A slice of a volume: the ``reference_copy`` of its object, and what is said of it."""

    image: Dataset
    at: Slice
    plane: Plane


class Viewed(NamedTuple):
    """An image, from ``reference_copy``, and its result, which is None if detection failed.

    A volume has ``frames`` too, in order of depth, and its ``image`` holds the first slice.
    """

    image: Dataset
    result: Result | None
    laterality: str
    view: str
    min_calcifications: int = 0
    frames: tuple[Frame, ...] = ()

    @classmethod
    def of(cls, source: Referable, result: Result | None, min_calcifications: int) -> "Viewed":
        """Take the side and view from the ``source``'s tags, which go wherever it goes."""
        frames: tuple[Frame, ...] = ()
        if result and result.slices:
            frames = _frames(stored_volume(source), result)
            first = min(frames, key=lambda each: each.at.number)
            image, dataset = first.image, first.plane.tags
        else:
            dataset = open_source(source)
            image = reference_copy(dataset, result)
        side, view = image.ImageLaterality, exam.view(dataset)
        return cls(image, result, side, view, min_calcifications, frames)

    @property
    def images(self) -> list[Dataset]:
        """All the objects that were searched, which are several for a series of slices."""
        held = {each.image.SOPInstanceUID: each.image for each in self.frames}
        return list(held.values()) or [self.image]

    def frame(self, number: int | None) -> Frame:
        """Return the slice of a ``number``."""
        return {each.at.number: each for each in self.frames}[number or 0]

    def place(self, number: int | None) -> Dataset:
        """Return the item that points to the slice of a ``number``, or in 2D to the image."""
        if not self.frames:
            return reference_to(self.image)
        frame = self.frame(number)
        return reference_to(frame.image, frame.at.frame)

    @property
    def found(self) -> Result:
        """The result of an image that has one."""
        assert self.result is not None
        return self.result

    @property
    def caption(self) -> str:
        """Its side and view, as far as they are known."""
        return f"{self.laterality} {self.view}".strip()


def reference_to(image: Dataset, frame: int | None = None) -> Dataset:
    """Return the item by which a finding or a picture points to the ``image`` that it is on."""
    item = Dataset()
    item.ReferencedSOPClassUID = image.SOPClassUID
    item.ReferencedSOPInstanceUID = image.SOPInstanceUID
    if frame:
        item.ReferencedFrameNumber = frame
    return item


def stored_volume(source: Referable) -> StoredVolume:
    """Return the volume that a ``source`` holds, or is a part of."""
    if isinstance(source, Dataset):
        stored = open_object(source).volume
    else:
        stored = (source if isinstance(source, Source) else Source.of_volume(Path(source))).stored
    if stored is None:
        raise ResultsError("A volume's result was given with a 2D image. Detect on it again.")
    return stored


def _frames(stored: StoredVolume, result: Result) -> tuple[Frame, ...]:
    if len(stored.slices) != result.slices:
        raise ResultsError(
            f"{result.image}: has {len(stored.slices)} slices, but its result is for "
            f"{result.slices}. Detect on this volume again."
        )
    objects = {id(plane.tags): plane.tags for plane in stored.planes}
    images = {key: reference_copy(dataset, result) for key, dataset in objects.items()}
    if len({image.SOPInstanceUID for image in images.values()}) < len(images):
        raise NotReferableError(
            f"{result.image}: has slices that share a SOPInstanceUID, so no DICOM object can refer "
            "to one of them. Use a copy that keeps its UIDs."
        )
    frames = []
    for at in stored.slices:
        plane = stored.planes[at.number - 1]
        scale = 1 if result.spacing_source in (GIVEN, DATA_SET) else at.spacing_mm
        sized = at._replace(spacing_mm=scale * result.spacing_mm)
        frames.append(Frame(images[id(plane.tags)], sized, plane))
    return tuple(frames)


def open_source(source: Referable) -> Dataset:
    """Return the source's tags, if it is DICOM."""
    if isinstance(source, Dataset):
        return source
    if isinstance(source, Source):
        return source.tags or open_source(source.case.path)
    path = through_zips(source)
    try:
        if image_format(first_bytes(path)) is not Format.DICOM:
            raise NotReferableError(
                f"{path.name}: is not DICOM, so no DICOM object can refer to it."
            )
        return open_dicom(path)
    except OSError as error:
        raise ResultsError(f"{path}: cannot be read ({error.strerror or error}).") from error


def reference_copy(source: Dataset, result: Result | None) -> Dataset:
    """Return what highdicom needs to know of the image. Nothing is made up but the SOP class.

    Args:
        source: The image's tags.
        result: What was found in it, or None if detection failed.
    """
    image = Dataset()
    for tag in sorted(source.keys()):
        if tag.group <= _LAST_GROUP and tag.group != _PICTURE_GROUP and not tag.is_private:
            with suppress(Exception):  # pydicom parses on first use, and fails in many ways
                image.add(deepcopy(source[tag]))
    for keyword in _PICTURE_TAGS_KEPT:
        setattr(image, keyword, int(tags.number(source, keyword, 1)))
    if result and (image.Columns, image.Rows) != (result.width, result.height):
        raise ResultsError(
            f"{result.image}: is {image.Columns} x {image.Rows} pixels, but its result is for "
            f"{result.width} x {result.height}. Detect on this image again."
        )
    _identify(
        image, getattr(source, "file_meta", Dataset()), result.image if result else "The image"
    )
    _fill_patient_and_study(image)
    # highdicom reads the orientation and spacing of any image that it knows for a radiograph.
    is_described = len(tags.numbers(image, "ImagerPixelSpacing")) == 2
    is_described &= len(list(filter(None, tags.values(image, "PatientOrientation")))) == 2
    image.Modality = "MG" if is_described else "OT"
    image.ImageLaterality = exam.laterality(source)
    # It also expects these of every class that can hold many frames, as tomosynthesis does.
    image.NumberOfFrames = 1
    image.SharedFunctionalGroupsSequence = [Dataset()]
    image.PerFrameFunctionalGroupsSequence = [Dataset()]
    if not tags.text(image, "FrameOfReferenceUID"):
        image.pop("FrameOfReferenceUID", None)
    return image


@cache
def release() -> str:
    """Return our version."""
    return version(PRODUCT)


def parameters(result: Result) -> list[str]:
    """Return the lines that say how ``result`` was made."""
    model = ascii(result.model_name)  # the object is in the source's character set
    return [
        NOTICE,
        f"model {model}, SHA-256 {result.model_sha256}",
        f"threshold {result.threshold:g}",
        f"spacing {result.spacing_mm:g} mm ({result.spacing_source})",
        *([ACCURACY_UNKNOWN] if result.slices else []),
    ]


def _identify(image: Dataset, meta: Dataset, name: str) -> None:
    image.SOPInstanceUID = tags.text(image, "SOPInstanceUID") or tags.text(
        meta, "MediaStorageSOPInstanceUID"
    )
    image.SOPClassUID = (
        tags.text(image, "SOPClassUID")
        or tags.text(meta, "MediaStorageSOPClassUID")
        or uid.DigitalMammographyXRayImageStorageForPresentation
    )
    lacking = [
        key for key in _IDENTIFIERS if not re.fullmatch(r"[0-9.]{1,64}", tags.text(image, key))
    ]
    if lacking:
        raise NotReferableError(
            f"{name}: has no valid {' or '.join(lacking)}, so no DICOM object can refer to it. "
            "Use a copy that keeps its UIDs."
        )


def _fill_patient_and_study(image: Dataset) -> None:
    """Leave empty what is absent, or what an anonymiser replaced with an illegal value."""
    for keyword in _PRESENT_IF_EMPTY:
        setattr(image, keyword, image.get(keyword) or "")
    for keyword, kind in (("PatientBirthDate", DA), ("StudyDate", DA), ("StudyTime", TM)):
        value = ""
        with suppress(ValueError):
            value = str(kind(tags.text(image, keyword)) or "")
        image.pop(keyword, None)
        setattr(image, keyword, value)
    image.PatientName = image.get("PatientName") or _EMPTY_NAME
    sex = tags.text(image, "PatientSex")
    image.PatientSex = sex if sex in ("F", "M", "O") else ""
    is_ascii = all(str(item.value).isascii() for item in image.iterall() if item.VR != "SQ")
    if not (is_ascii or image.get("SpecificCharacterSet")):
        image.SpecificCharacterSet = "ISO_IR 192"
