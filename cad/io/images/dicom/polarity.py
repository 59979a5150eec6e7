"""Which end of a DICOM file's values is calcium, and whether they need a logarithm."""

import re
from collections.abc import Iterator

from pydicom import Dataset

from cad.io.images.dicom import tags

_SIGN = "PixelIntensityRelationshipSign"
_RAW = re.compile(r"\b(FOR ?PROCESSING|^PROCESSING$|RAW|UNPROCESSED)\b")
_PROCESSED = re.compile(r"\b(FOR ?PRESENTATION|^PRESENTATION$|PROCESSED)\b")


def is_raw(dataset: Dataset) -> bool:
    """Tell whether the values are the detector's, not yet processed for display."""
    formal = _stated_rawness(dataset)
    described = _rawness(tags.words(dataset, "ImageType", "SeriesDescription"))
    return next(iter(formal + described), _says_linear(dataset))


def is_linear(dataset: Dataset) -> bool:
    """Tell whether the values are proportional to the beam. Some makers leave LIN on images
    that they have processed for display, and those are not.
    """
    return _says_linear(dataset) and is_raw(dataset)


def rises_with_beam(dataset: Dataset) -> bool:
    """Tell whether linear values are higher where more X-rays arrived (PS3.3, C.8.11.3)."""
    return tags.number(dataset, _SIGN, 1) >= 0


def inverting_tags(dataset: Dataset) -> list[str]:
    """Return the tags that say that low values are bright. Two say no more than one.

    Raw data is not meant for display, so there the beam's sign counts first. Makers leave that
    sign as it was when they process an image, so elsewhere it does not count.
    """
    sign = tags.number(dataset, _SIGN, 0)
    if not sign or not is_raw(dataset):
        return _shown_inverted(dataset)
    return (_shown_inverted(dataset) or [f"{_SIGN} +1"]) if sign > 0 else []


def describe_polarity(dataset: Dataset) -> str:
    """Say what is done to the values so that calcium is bright."""
    if is_linear(dataset):
        return "negative logarithm (PixelIntensityRelationship LIN)"
    reasons = inverting_tags(dataset)
    is_inverted = bool(reasons)
    if tags.number(dataset, "RescaleSlope", 1) < 0:
        reasons, is_inverted = [*reasons, "negative RescaleSlope"], not is_inverted
    action = "inverted" if is_inverted else "as stored"
    return f"{action} ({', '.join(reasons)})" if reasons else action


def polarity_warnings(dataset: Dataset) -> Iterator[str]:
    """Yield what a user should know about the values."""
    photometric, shape = tags.photometric(dataset), tags.text(dataset, "PresentationLUTShape")
    advice = "If it now shows as a negative, use --invert."
    if _shown_inverted(dataset) and not inverting_tags(dataset) and not is_linear(dataset):
        yield (
            f"{_SIGN} -1 and {_shown_inverted(dataset)[0]} disagree; the image was not inverted. "
            f"{advice}"
        )
    elif (photometric, shape) in (("MONOCHROME1", "IDENTITY"), ("MONOCHROME2", "INVERSE")):
        yield (
            f"PhotometricInterpretation {photometric} and PresentationLUTShape {shape} disagree; "
            f"the image was inverted. {advice}"
        )
    if is_raw(dataset):
        done = ", and was log-transformed" if is_linear(dataset) else ""
        yield (
            f"This is raw For Processing data{done}. A model that never saw such data, like the "
            "default, is less reliable on it; use the For Presentation copy if you can."
        )
    if len(set(_stated_rawness(dataset))) > 1:
        yield (
            "PresentationIntentType and the SOP class disagree; the image was taken to be "
            f"For {'Processing' if is_raw(dataset) else 'Presentation'}."
        )


def _shown_inverted(dataset: Dataset) -> list[str]:
    stated = tags.photometric(dataset), tags.text(dataset, "PresentationLUTShape")
    return [value for value in stated if value in ("MONOCHROME1", "INVERSE")]


def _stated_rawness(dataset: Dataset) -> list[bool]:
    """Return what the intent and the SOP class say, where they say anything."""
    intent = tags.words(dataset, "PresentationIntentType")
    return _rawness(intent) + _rawness(tags.storage_class(dataset).upper())


def _rawness(words: str) -> list[bool]:
    return [False] if _PROCESSED.search(words) else [True] if _RAW.search(words) else []


def _says_linear(dataset: Dataset) -> bool:
    return tags.text(dataset, "PixelIntensityRelationship") in ("LIN", "LINEAR")
