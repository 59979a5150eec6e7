"""What the tags of a DICOM file say: what it is, its spacing, and what to warn of."""

from collections.abc import Iterator

from pydicom import Dataset, uid

from cad.core.study import PLAIN
from cad.io.images.dicom import exam, geometry, tags, tomosynthesis, views
from cad.io.images.dicom.file import transfer_syntax
from cad.io.images.dicom.padding import padding_warnings
from cad.io.images.dicom.polarity import describe_polarity, is_raw, polarity_warnings
from cad.io.images.dicom.tomosynthesis import Part
from cad.io.images.header import Header, Identity, UnusableError, damaged, lossy_warning
from cad.io.images.spacing import is_believable

ALWAYS_LOSSY = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit)
SOMETIMES_LOSSY = (uid.JPEGLSNearLossless, uid.JPEG2000, uid.HTJ2K)

_SLABS, _UNREAD = 2, 3  # as Identity.lesser ranks them
_SIZE = ("Rows", "Columns")
_NUMBERS = (  # all that are used, but for the size, the spacings and the patient's
    "NumberOfFrames",
    "SamplesPerPixel",
    "PlanarConfiguration",
    "BitsAllocated",
    "BitsStored",
    "HighBit",
    "PixelRepresentation",
    "RescaleSlope",
    "RescaleIntercept",
    "PixelIntensityRelationshipSign",
    geometry.FACTOR,
    *geometry.DISTANCES,
)


def read_header(dataset: Dataset) -> Header:
    """Understand a file's tags, or say why it is no mammogram."""
    if is_stump(dataset):
        raise damaged("it has no pixel data")
    if refusal := views.refusal(dataset):
        raise UnusableError(refusal)
    if unreadable := _unreadable(dataset, _SIZE):
        raise damaged(f"its {unreadable[0]} cannot be read")
    height, width = (int(tags.number(dataset, keyword, 0)) for keyword in _SIZE)
    if not (height and width and "PixelData" in dataset):
        raise damaged("it has no pixel data")
    stated = list(geometry.stated_spacings(dataset))
    believed = [each for each in stated if is_believable(each.spacing.mm, max(height, width))]
    unreadable_spacings = geometry.unreadable_spacings(dataset)
    syntax = transfer_syntax(dataset)
    return Header(
        f"DICOM, {syntax.name}",
        width,
        height,
        bits_stored(dataset),
        polarity=describe_polarity(dataset),
        spacing=believed[0].spacing if believed else None,
        absurd_spacing=stated[0].spacing if stated and not believed else None,
        has_unreadable_spacing=bool(unreadable_spacings),
        **vars(read_identity(dataset)),
        age_years=exam.age_years(dataset),
        density=exam.density(dataset),
        vendor=tags.verbatim(dataset, "Manufacturer"),
        frames=tags.frame_count(dataset),
        warnings=(
            *_lossy_warnings(dataset, syntax),
            *polarity_warnings(dataset),
            *views.view_warnings(dataset),
            *(geometry.geometry_warnings(dataset, believed[0]) if believed else ()),
            *unreadable_spacings,
            *(tags.unreadable_warning(dataset, key) for key in _unreadable(dataset, _NUMBERS)),
            *padding_warnings(dataset),
            *exam.exam_warnings(dataset),
        ),
    )


def read_identity(dataset: Dataset) -> Identity:
    """Return whose picture a file holds and of what, even if it is not one that can be searched."""
    study, side, view = (
        tags.verbatim(dataset, "StudyInstanceUID"),
        exam.laterality(dataset),
        exam.view(dataset),
    )
    kind, part = views.kind(dataset), views.sweep_part(dataset)
    is_slice = part in (Part.VOLUME, Part.SLICE)
    may_be_slice = is_slice or (kind == PLAIN and tomosynthesis.may_be_slice(dataset))
    return Identity(
        patient=exam.patient(dataset),
        issuer=exam.issuer(dataset),
        person=exam.person(dataset),
        born=exam.birth_date(dataset),
        study=study,
        accession=tags.verbatim(dataset, "AccessionNumber"),
        study_date=exam.study_date(dataset),
        instance=tags.verbatim(dataset, "SOPInstanceUID"),
        exposure=frozenset(_exposure_keys(dataset, study, side, view)),
        laterality=side,
        view=view,
        kind=kind,
        raw=is_raw(dataset),
        series=tomosynthesis.series_key(dataset) if may_be_slice else "",
        number=int(tags.number(dataset, "InstanceNumber", 0)),
        position=tags.text(dataset, "ImagePositionPatient") or tags.text(dataset, "SliceLocation"),
        is_slice=is_slice,
        lesser=_lesser(dataset, part),
    )


def is_stump(dataset: Dataset) -> bool:
    """Tell an image's file that ends before its size, and so may not say what it was of."""
    is_image = "Image Storage" in tags.storage_class(dataset)
    return is_image and "PixelData" not in dataset and "Columns" not in dataset


def bits_stored(dataset: Dataset) -> int:
    """Return the number of bits in use in each pixel."""
    stated = tags.number(dataset, "BitsStored", 0) or tags.number(dataset, "BitsAllocated", 0)
    return int(stated) or 16


def _lesser(dataset: Dataset, part: Part | None) -> int:
    if part in (Part.PROJECTIONS, Part.PRIVATE):
        return _UNREAD
    return _SLABS if part and tomosynthesis.holds_slabs(dataset) else int(part is Part.SLICE)


def _unreadable(dataset: Dataset, keywords: tuple[str, ...]) -> list[str]:
    return [
        keyword
        for keyword in keywords
        if tags.is_written(dataset, keyword) and not tags.numbers(dataset, keyword)
    ]


def _lossy_warnings(dataset: Dataset, syntax: uid.UID) -> Iterator[str]:
    flag = tags.text(dataset, "LossyImageCompression")
    if syntax in ALWAYS_LOSSY or (syntax in SOMETIMES_LOSSY and flag not in ("00", "0")):
        yield lossy_warning(syntax.name)
    elif flag in ("01", "1"):
        yield lossy_warning("at some time before this copy")


def _exposure_keys(dataset: Dataset, study: str, side: str, view: str) -> Iterator[str]:
    """Yield what a raw image and its processed copy have in common."""
    sources = tags.items(dataset, "SourceImageSequence")
    uids = [tags.text(dataset, key) for key in ("SOPInstanceUID", "IrradiationEventUID")]
    yield from filter(
        None, uids + [tags.text(each, "ReferencedSOPInstanceUID") for each in sources]
    )
    time = tags.text(dataset, "AcquisitionDateTime") or tags.text(dataset, "AcquisitionTime")
    if study and (time or (side and view)):
        yield f"{study} {side} {view} {time}"
