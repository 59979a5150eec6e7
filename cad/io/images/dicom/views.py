"""What a file shows: an ordinary view, a special one, or no mammogram at all.

Few scanners use the standard's codes for this, so the words of every describing tag count too.
The study's description does not: it is shared by ordinary and special views.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pydicom import Dataset

from cad.core import study
from cad.io.images.dicom import tags, tomosynthesis
from cad.io.images.dicom.geometry import is_magnified
from cad.io.images.dicom.tomosynthesis import Part
from cad.io.own_objects import is_our_object

MAY_BE_A_SLICE = "This may be a slice or a preview of tomosynthesis; check that it is a 2D view."

_NO_ANNOTATIONS = "(DICOM segmentations are not read as annotations; PNG, NRRD and NIfTI masks are)"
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
    "SEG": f"a segmentation {_NO_ANNOTATIONS}",
    "RTSTRUCT": f"a structure set {_NO_ANNOTATIONS}",
    "RTDOSE": "a radiotherapy dose map",
    "SR": "a structured report",
    "DOC": "a document",
    "PR": "a presentation state",
    "KO": "a key object selection",
}
# Storage classes that can hold a mammogram. Their names vary in what follows these words.
_RADIOGRAPHS = ("Digital Mammography", "Digital X-Ray", "Computed Radiography", "Secondary Capture")
_UNREAD_PARTS = {
    Part.PROJECTIONS: "of the projections of tomosynthesis",
    Part.PRIVATE: "a preview of tomosynthesis slices in Hologic's private format",
}
_DESCRIBING = (
    "ImageType",
    "ViewPosition",
    "BodyPartExamined",
    "SeriesDescription",
    "ProtocolName",
    "PaddleDescription",
    "AcquisitionDeviceProcessingDescription",
    "DerivationDescription",
)
_CODED = ("ViewCodeSequence", "ViewModifierCodeSequence", "DerivationCodeSequence")
_VIEW = "(CC|MLO|ML|LM|LMO|XCC[LM]?)"  # with M or S before it for magnified or spot, ID after it


class _Special(NamedTuple):
    """A kind of view: its SNOMED and DICOM codes (CID 4014, 4015, 7203), and its words."""

    codes: str
    words: str
    warning: str


_DISPLACED = _Special(
    "399209000 R-102D5",
    rf"IMPLANTS? ?DISPL\w*|EKLUND|[LR]?[MS]?{_VIEW} ?ID",
    "This is an implant displaced view; the implant's edge may be taken for findings.",
)
_IMPLANT = _Special(
    "",
    r"(?<!NO )(?<!NON )(?<!WITHOUT )IMPLANTS?",
    "The breast has an implant, whose edge may be taken for findings.",
)
_SPECIMEN = _Special(
    "127457009 G-8310",
    r"\w*SPECIMEN\w*",
    "This is a specimen, not a whole breast; findings are less reliable.",
)
_SPOT = _Special(
    "399055006 R-102D7 399163009 R-102D6",
    rf"\w*SPOT\w*|(\d*CM)?(SPT|MAG|SPTMAG)\d*|MAGNIF\w*|CONED?|[LR]?[MS]{_VIEW}(ID)?",
    "This is a spot or magnification view; findings are less reliable.",
)
_SYNTHETIC = _Special(
    "",  # most of the words are the makers' names for it
    r"GENERATED ?2 ?D|SYNTH\w*|[CS] ?VIEW|V ?PREVIEW|VOLUME PREVIEW|(INTELLIGENT|INSIGHT|[IS]) ?2D",
    "This is a synthetic 2D view from tomosynthesis, which can show calcifications that are not "
    "there.",
)
_STEREOTACTIC = _Special(
    "",
    r"STEREO\w*|SCOUT|(PRE|POST) ?FIRE|(POST)?BIOPSY|POST ?MARKER",
    "This is a stereotactic or biopsy view; a needle or a clip may be taken for findings.",
)
_CONTRAST = _Special(
    "113062 113042",
    # DES is dual-energy subtraction, unless it goes on as the French or German article does.
    r"SUBTRACT\w*|(?<!IN )ADDITION|RECOMBINED|HIGH ENERGY|"
    rf"DES(?=( ([LR]|LEFT|RIGHT|[LR]?{_VIEW}|CE[SD]?M|IMAGES?|[0-9]+))*(;|$))",
    "This is a subtraction or high-energy image of a contrast study, which hides calcifications; "
    "use the low-energy image.",
)
_BURNED_IN = _Special(
    "",
    r"SCREEN ?(SAVE|SHOT|CAPTURE)",
    "The image has burned-in annotation; its text and lines may be taken for findings.",
)
_KINDS = {  # a picture of several kinds takes the first
    _SPECIMEN: study.SPECIMEN,
    _STEREOTACTIC: study.BIOPSY,
    _CONTRAST: study.CONTRAST,
    _SPOT: study.SPOT,
    _SYNTHETIC: study.SYNTHETIC,
}


def sweep_part(dataset: Dataset) -> Part | None:
    """Return what a file holds of a tomosynthesis sweep, unless it is a 2D view or no mammogram."""
    modality = tags.text(dataset, "Modality")
    if modality in _OTHER_MODALITIES and modality != "CT":
        return None
    part = tomosynthesis.part(dataset)
    return None if part and _is_flat(dataset) else part


def refusal(dataset: Dataset) -> str | None:
    """Say why a file is neither a mammogram nor part of a volume, and what to use instead."""
    if part := sweep_part(dataset):
        return _UNREAD_PARTS.get(part) and (
            f"is {_UNREAD_PARTS[part]}, not a 2D mammogram or slices that can be read. "
            "Export the reconstructed slices as a Breast Tomosynthesis object."
        )
    other = _other_kind(dataset)
    return other and f"is {other}, not a 2D mammogram. Use the study's 2D views."


def _other_kind(dataset: Dataset) -> str | None:
    """Missing tags count for nothing."""
    storage, frames = tags.storage_class(dataset), tags.frame_count(dataset)
    if "Directory" in storage:
        return "a DICOMDIR index"
    if modality := _OTHER_MODALITIES.get(tags.text(dataset, "Modality")):
        return modality
    if is_our_object(dataset):
        return "a picture of cad's own findings"
    if frames > 1:
        return f"a stack of {frames} frames that does not say that it is breast tomosynthesis"
    is_radiograph = any(words in storage for words in _RADIOGRAPHS)
    if "Storage" in storage and not is_radiograph and not _is_flat(dataset):
        return f"of the class {storage}"
    return None


def _is_flat(dataset: Dataset) -> bool:
    """Some makers store 2D views in the tomosynthesis class."""
    return tags.frame_count(dataset) == 1 and (
        "TOMO_2D" in tags.text(dataset, "ImageType") or _SYNTHETIC in _special_kinds(dataset)
    )


def kind(dataset: Dataset) -> str:
    """Return which of the kinds in ``cad.core.study`` a file holds."""
    part = sweep_part(dataset)
    if not part and _other_kind(dataset):
        return study.OTHER
    special, usual = _special_kinds(dataset), study.VOLUME if part else study.PLAIN
    return next((name for each, name in _KINDS.items() if each in special), usual)


def view_warnings(dataset: Dataset) -> Iterator[str]:
    """Yield a warning for each way in which this is no ordinary view."""
    kinds = _special_kinds(dataset)
    yield from (kind.warning for kind in kinds)
    is_like = tomosynthesis.is_called_tomosynthesis(dataset) or tomosynthesis.may_hide_slices(
        dataset
    )
    if is_like and _SYNTHETIC not in kinds and not sweep_part(dataset):
        yield MAY_BE_A_SLICE
    part = tags.text(dataset, "BodyPartExamined")
    if tags.text(dataset, "Modality") in ("CR", "DX") and part and "BREAST" not in part:
        yield "BodyPartExamined is not BREAST; check that this is a mammogram."


def _special_kinds(dataset: Dataset) -> list[_Special]:
    coded = [item for keyword in _CODED for item in tags.items(dataset, keyword)]
    coded += [item for view in coded for item in tags.items(view, "ViewModifierCodeSequence")]
    frames = tags.frame_items(dataset, "XRay3DFrameTypeSequence")
    phrases = [tags.words(dataset, keyword) for keyword in _DESCRIBING]
    phrases += [tags.words(item, "CodeMeaning", "FrameType") for item in coded + frames]
    codes, words = tags.codes(coded), "; ".join(phrases)
    # In free text, the word alone may as well describe a phantom.
    comments = re.sub(r"SYNTHETIC(?! ?(2 ?D|VIEW))", "", tags.words(dataset, "ImageComments"))
    flags = {
        _DISPLACED: False,
        _IMPLANT: tags.text(dataset, "BreastImplantPresent") in ("YES", "Y"),
        _SPECIMEN: False,
        _SPOT: is_magnified(dataset),
        _SYNTHETIC: _says(_SYNTHETIC, comments),
        _STEREOTACTIC: False,
        _CONTRAST: False,
        _BURNED_IN: tags.text(dataset, "BurnedInAnnotation") in ("YES", "Y"),
    }
    found = [
        kind
        for kind, flag in flags.items()
        if flag or codes.intersection(kind.codes.split()) or _says(kind, words)
    ]
    if tags.frame_count(dataset) > 1:  # its description may name the view that is made from it
        found = [kind for kind in found if kind is not _SYNTHETIC]
    said_already = {_IMPLANT: _DISPLACED, _SPOT: _SPECIMEN}
    return [kind for kind in found if said_already.get(kind) not in found]


def _says(kind: _Special, words: str) -> bool:
    return bool(re.search(rf"\b({kind.words})\b", words))
