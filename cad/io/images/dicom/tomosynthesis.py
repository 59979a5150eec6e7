"""Which part of a tomosynthesis exam a file is, if any. docs/inputs.md lists the forms."""

import re
from enum import Enum, auto

from pydicom import Dataset

from cad.io.images.dicom import exam, tags
from cad.io.images.dicom.polarity import is_raw

_WORDS = re.compile(r"\b(TOMO|TOMOSYNTHESIS|DBT|BTO|VOLUME|SLICES?|SLABS?)\b")
_BY_NAME = re.compile(r"\b(TOMO(?! (2D|SCOUT))|TOMOSYNTHESIS|DBT|BTO)\b")
_BESIDE_A_SWEEP = re.compile(r"\b(2 ?D|COMBO\w*|FFDM|CONVENTIONAL)\b")
_PROJECTIONS = re.compile(r"\b(TOMO PROJ|PROJECTIONS?)\b")
_THICK = re.compile(r"\b(MAXIMUM|MEAN|MIP|SLABS?)\b")
_SLAB_MM = (2.5, 20.0)
_HOLOGIC_PIXELS_GROUP = 0x7E01  # private; in a secondary capture it holds the slices
_FINE_MM, _COARSE_MM = 0.15, 0.3  # no true CT has pixels as fine, and no tomosynthesis as coarse


class Part(Enum):
    """What a file holds of a sweep."""

    VOLUME = auto()  # several frames
    SLICE = auto()
    PROJECTIONS = auto()
    PRIVATE = auto()


def part(dataset: Dataset) -> Part | None:
    """Return what a file holds of a sweep. A 2D view that was made from one counts as a slice."""
    storage = tags.storage_class(dataset)
    typed, described = tags.words(dataset, "ImageType"), tags.words(dataset, "SeriesDescription")
    is_stack = tags.frame_count(dataset) > 1
    if "Breast Projection" in storage or "TOMO PROJ" in typed:
        return Part.PROJECTIONS
    if may_hide_slices(dataset):
        is_said = is_called_tomosynthesis(dataset) or "TOMOSYNTHESIS" in typed
        return Part.PRIVATE if is_said else None
    if "CT Image" in storage or tags.text(dataset, "Modality") == "CT":
        is_sweep = _is_stored_as_ct(dataset)
    else:
        is_named = _BY_NAME.search(f"{typed}; {described}" if is_stack else typed)
        is_sweep = "Tomosynthesis" in storage or bool(is_named and not _is_another_part(dataset))
    is_projected = _PROJECTIONS.search(f"{typed} {described}") and not _THICK.search(described)
    if is_projected and (is_sweep or is_called_tomosynthesis(dataset)):
        return Part.PROJECTIONS
    if not is_sweep:
        return None
    if is_raw(dataset) and "Mammography" in storage:
        return Part.PROJECTIONS
    return Part.VOLUME if is_stack else Part.SLICE


def may_be_slice(dataset: Dataset) -> bool:
    """Tell a file that passes for a 2D view, but is a slice if its series has many like it."""
    is_placed = any(tags.numbers(dataset, key) for key in ("ImagePositionPatient", "SliceLocation"))
    is_derived = tags.words(dataset, "ImageType").startswith("DERIVED")
    return (is_derived or is_placed or is_called_tomosynthesis(dataset)) and not is_raw(dataset)


def series_key(dataset: Dataset) -> str:
    """Return what the files of one volume share, or nothing if the file does not say."""
    if whole := tags.text(dataset, "ConcatenationUID"):
        return whole
    if tags.frame_count(dataset) > 1 or not tags.text(dataset, "SeriesInstanceUID"):
        return ""
    keywords = ("SeriesInstanceUID", "StudyInstanceUID", "PatientID", "ImageType", "Rows")
    shared = [tags.text(dataset, keyword) for keyword in (*keywords, "Columns")]
    return " ".join([*shared, exam.laterality(dataset), exam.view(dataset)])


def holds_slabs(dataset: Dataset) -> bool:
    """Tell thick slabs from thin slices."""
    is_called_so = _THICK.search(tags.words(dataset, "ImageType", "SeriesDescription"))
    return bool(slab_mm(dataset) or is_called_so)


def slab_mm(dataset: Dataset) -> float:
    """Return the depth that each slab stands for, or 0 if the file states none as thick."""
    holders = [*tags.frame_items(dataset, "PixelMeasuresSequence"), dataset]
    least, most = _SLAB_MM
    keywords = "SliceThickness", "SpacingBetweenSlices"
    stated = (tags.number(each, keyword, 0) for each in holders for keyword in keywords)
    return max((each for each in stated if least <= each <= most), default=0)


def is_called_tomosynthesis(dataset: Dataset) -> bool:
    """The protocol does not count: it also names the 2D exposure that goes with a sweep."""
    words = tags.words(dataset, "ImageType", "SeriesDescription")
    return bool(_WORDS.search(words) and not _BESIDE_A_SWEEP.search(words))


def may_hide_slices(dataset: Dataset) -> bool:
    """Tell Hologic's secondary capture, whose standard pixels are only a preview."""
    is_capture = "Secondary Capture" in tags.storage_class(dataset)
    return is_capture and any(t.group == _HOLOGIC_PIXELS_GROUP for t in dataset.keys())  # noqa: SIM118


def _is_another_part(dataset: Dataset) -> bool:
    """Chests and joints have tomosynthesis too."""
    body_part = tags.text(dataset, "BodyPartExamined")
    return tags.text(dataset, "Modality") != "MG" and bool(body_part) and "BREAST" not in body_part


def _is_stored_as_ct(dataset: Dataset) -> bool:
    """No one sign will do: a breast has true CT too, and "tomo" means CT in several languages."""
    if tags.text(dataset, "Modality") == "MG":
        return True
    spacing_mm = tags.number(dataset, "PixelSpacing", _COARSE_MM)
    signs = (
        "BREAST" in tags.text(dataset, "BodyPartExamined"),
        bool(exam.view(dataset)),
        bool(_BY_NAME.search(tags.words(dataset, "ImageType", "SeriesDescription"))),
        spacing_mm < _FINE_MM,
    )
    return sum(signs) >= 2 and spacing_mm <= _COARSE_MM and not _is_another_part(dataset)
