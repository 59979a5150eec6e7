"""Which end of a DICOM file's values is calcium, and whether they need a logarithm."""

from collections.abc import Iterator

from pydicom import Dataset, uid

from cad.io.images.dicom import tags

_RAW_CLASSES = (
    uid.DigitalMammographyXRayImageStorageForProcessing,
    uid.DigitalXRayImageStorageForProcessing,
)


def is_raw(dataset: Dataset) -> bool:
    """Tell whether the values are the detector's, not yet processed for display."""
    if intent := tags.text(dataset, "PresentationIntentType"):
        return intent == "FOR PROCESSING"
    return tags.text(dataset, "SOPClassUID") in _RAW_CLASSES or _says_linear(dataset)


def is_linear(dataset: Dataset) -> bool:
    """Tell whether the values are proportional to the beam. Some makers leave LIN on images
    that they have processed for display, and those are not.
    """
    return _says_linear(dataset) and is_raw(dataset)


def rises_with_beam(dataset: Dataset) -> bool:
    """Tell whether linear values are higher where more X-rays arrived (PS3.3, C.8.11.3)."""
    return tags.number(dataset, "PixelIntensityRelationshipSign", 1) >= 0


def inverting_tags(dataset: Dataset) -> list[str]:
    """Return the tags that say that low values are bright. Two say no more than one."""
    stated = (
        tags.text(dataset, "PhotometricInterpretation"),
        tags.text(dataset, "PresentationLUTShape"),
    )
    return [value for value in stated if value in ("MONOCHROME1", "INVERSE")]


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
    photometric = tags.text(dataset, "PhotometricInterpretation")
    shape = tags.text(dataset, "PresentationLUTShape")
    if (photometric, shape) in (("MONOCHROME1", "IDENTITY"), ("MONOCHROME2", "INVERSE")):
        yield (
            f"PhotometricInterpretation {photometric} and PresentationLUTShape {shape} disagree; "
            "the image was inverted. If it now shows as a negative, use --invert."
        )
    if is_raw(dataset):
        done = ", and was log-transformed" if is_linear(dataset) else ""
        yield (
            f"This is raw For Processing data{done}. A model that never saw such data, like the "
            "default, is less reliable on it; use the For Presentation copy if you can."
        )


def _says_linear(dataset: Dataset) -> bool:
    return tags.text(dataset, "PixelIntensityRelationship") == "LIN"
