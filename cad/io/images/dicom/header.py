"""What the tags of a DICOM file say: what it is, its spacing, and what to warn of."""

import math
from collections.abc import Iterator
from statistics import fmean

from pydicom import Dataset, uid

from cad.io.images.dicom import exam, tags
from cad.io.images.dicom.file import transfer_syntax
from cad.io.images.dicom.polarity import describe_polarity, is_raw, polarity_warnings
from cad.io.images.header import Header, Spacing, UnusableError, damaged, lossy_warning
from cad.io.images.spacing import is_believable

_OTHER_MODALITIES = {
    "CT": "a CT image",
    "MR": "an MR image",
    "US": "an ultrasound image",
    "PT": "a PET image",
    "NM": "a nuclear medicine image",
    "XA": "an angiogram",
    "RF": "a fluoroscopy image",
    "SM": "a microscope slide",
    "XC": "a photograph",
    "ES": "an endoscopy image",
    "OP": "a photograph of an eye",
    "IO": "a dental radiograph",
    "PX": "a dental radiograph",
    "SEG": "a segmentation",
    "RTDOSE": "a radiotherapy dose map",
    "SR": "a structured report",
    "DOC": "a document",
    "PR": "a presentation state",
    "KO": "a key object selection",
}
# Storage classes that can hold a mammogram. Their names vary in what follows these words.
_RADIOGRAPHS = ("Digital Mammography", "Digital X-Ray", "Computed Radiography", "Secondary Capture")
_TOMOSYNTHESIS = ("TOMOSYNTHESIS", "BREAST PROJECTION", "TOMO_PROJ")
_SYNTHETIC_VIEWS = ("GENERATED_2D", "TOMO_2D")
# View modifiers (CID 4015), by their SNOMED CT and older SNOMED RT codes.
_SPOT_CODES = {"399055006", "R-102D7", "399163009", "R-102D6"}
_SPECIMEN_CODES = {"127457009", "G-8310"}
_SPOT_MAGNIFICATION = 1.3  # contact views are under 1.15, magnification stands 1.5 or more
_ALWAYS_LOSSY = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit)
_SQUARE_TOLERANCE = 0.02
_FACTOR = "EstimatedRadiographicMagnificationFactor"


def read_header(dataset: Dataset) -> Header:
    """Understand a file's tags, or say why it is no mammogram."""
    if kind := _other_kind(dataset):
        raise UnusableError(f"is {kind}, not a 2D mammogram. Use the study's 2D views.")
    height, width = (int(tags.number(dataset, keyword, 0)) for keyword in ("Rows", "Columns"))
    if not (height and width and "PixelData" in dataset):
        raise damaged("it has no pixel data")
    stated = list(_spacings(dataset))
    believed = [each for each in stated if is_believable(each[0].mm, max(height, width))]
    syntax = transfer_syntax(dataset)
    return Header(
        f"DICOM, {syntax.name}",
        width,
        height,
        bits_stored(dataset),
        polarity=describe_polarity(dataset),
        spacing=believed[0][0] if believed else None,
        absurd_spacing=stated[0][0] if stated and not believed else None,
        raw=is_raw(dataset),
        patient=exam.patient(dataset),
        study=tags.verbatim(dataset, "StudyInstanceUID"),
        accession=tags.verbatim(dataset, "AccessionNumber"),
        study_date=exam.study_date(dataset),
        laterality=exam.laterality(dataset),
        view=exam.view(dataset),
        age_years=exam.age_years(dataset),
        density=exam.density(dataset),
        vendor=tags.verbatim(dataset, "Manufacturer"),
        exposure=frozenset(_exposure_keys(dataset)),
        warnings=(
            *_lossy_warnings(dataset, syntax),
            *polarity_warnings(dataset),
            *_view_warnings(dataset),
            *(_shape_warnings(believed[0][1]) if believed else ()),
        ),
    )


def bits_stored(dataset: Dataset) -> int:
    """Return the number of bits in use in each pixel."""
    return int(tags.number(dataset, "BitsStored", tags.number(dataset, "BitsAllocated", 16)))


def _storage_class(dataset: Dataset) -> str:
    """Return the name of the SOP class, or nothing if it is absent or private."""
    meta = getattr(dataset, "file_meta", Dataset())
    stated = tags.text(dataset, "SOPClassUID") or tags.text(meta, "MediaStorageSOPClassUID")
    name = uid.UID(stated).name
    return "" if name == stated else name


def _is_synthetic(dataset: Dataset) -> bool:
    return any(word in tags.text(dataset, "ImageType") for word in _SYNTHETIC_VIEWS)


def _other_kind(dataset: Dataset) -> str | None:
    """Say what the file is, if it is no mammogram. Missing tags count for nothing."""
    storage, frames = _storage_class(dataset), int(tags.number(dataset, "NumberOfFrames", 1))
    image_type = tags.text(dataset, "ImageType")
    if "Directory" in storage:
        return "a DICOMDIR index"
    if modality := _OTHER_MODALITIES.get(tags.text(dataset, "Modality")):
        return modality
    if _is_synthetic(dataset) and frames <= 1:
        return None  # some makers store these in the tomosynthesis class
    # A 2D view taken beside a sweep may mention it in ImageType, but not with these words.
    if any(words in f"{storage.upper()} {image_type}" for words in _TOMOSYNTHESIS):
        return "a tomosynthesis image"
    if frames > 1:
        return f"a stack of {frames} frames, as in tomosynthesis"
    if "Storage" in storage and not any(words in storage for words in _RADIOGRAPHS):
        return f"of the class {storage}"
    return None


def _spacings(dataset: Dataset) -> Iterator[tuple[Spacing, list[float]]]:
    """Yield the file's figures, the best first, each with the sides that it came from.

    PixelSpacing is in the breast if it says how it was calibrated, or differs from the
    detector's; otherwise it only repeats the detector's (PS3.3, 10.7.1.1).
    """
    pixel = tags.numbers(dataset, "PixelSpacing") or _enhanced_spacing(dataset)
    imager = tags.numbers(dataset, "ImagerPixelSpacing")
    repeats = bool(pixel and imager) and math.isclose(fmean(pixel), fmean(imager), rel_tol=1e-3)
    if pixel and (not repeats or tags.text(dataset, "PixelSpacingCalibrationType")):
        yield Spacing(fmean(pixel), "PixelSpacing"), pixel
    if imager and (factor := tags.number(dataset, _FACTOR, 1)) > 1:
        yield Spacing(fmean(imager) / factor, f"ImagerPixelSpacing / {_FACTOR}"), imager
    elif imager:
        yield Spacing(fmean(imager), "ImagerPixelSpacing"), imager
    if scanned := tags.numbers(dataset, "NominalScannedPixelSpacing"):
        yield Spacing(fmean(scanned), "NominalScannedPixelSpacing"), scanned


def _enhanced_spacing(dataset: Dataset) -> list[float]:
    """Return PixelSpacing from where the tomosynthesis class keeps it."""
    for keyword in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for group in tags.items(dataset, keyword):
            for measures in tags.items(group, "PixelMeasuresSequence"):
                return tags.numbers(measures, "PixelSpacing")
    return []


def _shape_warnings(sides_mm: list[float]) -> Iterator[str]:
    if not math.isclose(min(sides_mm), max(sides_mm), rel_tol=_SQUARE_TOLERANCE):
        yield (
            f"The pixels are {min(sides_mm):g} by {max(sides_mm):g} mm, and are treated as "
            "square; sizes are approximate."
        )


def _lossy_warnings(dataset: Dataset, syntax: uid.UID) -> Iterator[str]:
    flag = tags.text(dataset, "LossyImageCompression")
    may_be_lossy = syntax in (uid.JPEGLSNearLossless, uid.JPEG2000, uid.HTJ2K)
    if syntax in _ALWAYS_LOSSY or (may_be_lossy and flag != "00"):
        yield lossy_warning(syntax.name)
    elif flag == "01":
        yield lossy_warning("at some time before this copy")


def _view_warnings(dataset: Dataset) -> Iterator[str]:
    views = tags.items(dataset, "ViewCodeSequence")
    views += [item for view in views for item in tags.items(view, "ViewModifierCodeSequence")]
    codes = {tags.text(view, "CodeValue") for view in views}
    words = " ".join(
        [tags.text(view, "CodeMeaning") for view in views]
        + [tags.text(dataset, key) for key in ("ViewPosition", "BodyPartExamined", "ImageType")]
    )
    if tags.text(dataset, "BreastImplantPresent") == "YES":
        yield "The breast has an implant, whose edge may be taken for findings."
    if codes & _SPECIMEN_CODES or "SPECIMEN" in words:
        yield "This is a specimen, not a whole breast; findings are less reliable."
    elif (
        codes & _SPOT_CODES
        or "SPOT" in words
        or "MAGNIFICATION" in words
        or tags.number(dataset, _FACTOR, 1) >= _SPOT_MAGNIFICATION
    ):
        yield "This is a spot or magnification view; findings are less reliable."
    if _is_synthetic(dataset):
        yield "This is a synthetic 2D view from tomosynthesis, which can hold false specks."
    part = tags.text(dataset, "BodyPartExamined")
    if tags.text(dataset, "Modality") in ("CR", "DX") and part and "BREAST" not in part:
        yield "BodyPartExamined is not BREAST; check that this is a mammogram."


def _exposure_keys(dataset: Dataset) -> Iterator[str]:
    """Yield what a raw image and its processed copy have in common."""
    sources = tags.items(dataset, "SourceImageSequence")
    uids = [tags.text(dataset, key) for key in ("SOPInstanceUID", "IrradiationEventUID")]
    yield from filter(
        None, uids + [tags.text(each, "ReferencedSOPInstanceUID") for each in sources]
    )
    study = tags.text(dataset, "StudyInstanceUID")
    side, view = exam.laterality(dataset), exam.view(dataset)
    time = tags.text(dataset, "AcquisitionDateTime") or tags.text(dataset, "AcquisitionTime")
    if study and (time or (side and view)):
        yield f"{study} {side} {view} {time}"
