"""What a file says about its image, before any pixel is decoded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import NDArray

from cad.core.study import PLAIN
from cad.core.volume import Slice

if TYPE_CHECKING:
    from pydicom import Dataset

MAX_PIXELS = 150_000_000  # a 24 x 30 cm film scanned at 0.025 mm has 115 million
MAX_FILE_BYTES = 512 << 20  # the largest image at 24 bits a pixel, uncompressed
# The largest real volumes have about 100 frames of 14 megapixels, and most are under 1 GB.
MAX_FRAMES, MAX_FRAME_PIXELS, MAX_VOLUME_PIXELS = 500, 40_000_000, 2_000_000_000
MAX_VOLUME_BYTES = 4 << 30
MIN_SIDE_PX = 8  # a crop of 4 mm, at the coarsest spacing that a file is believed


class UnusableError(Exception):
    """Why an image cannot be used, and the way out. ``cad.io.images`` adds the file's name."""


class Spacing(NamedTuple):
    """The side of a pixel, and who says so."""

    mm: float
    source: str


class Decoded(NamedTuple):
    """What decoding gives.

    Attributes:
        pixels: With calcium bright as far as the file tells. They may have channels, and any type.
        warnings: Where the header proved wrong.
        stored_sample: For DICOM, evenly spread values as they are stored, to choose a window by.
    """

    pixels: NDArray[Any]
    warnings: tuple[str, ...] = ()
    stored_sample: NDArray[Any] | None = None


class Plane(NamedTuple):
    """What is said of one frame of a volume. A figure that is not stated is empty, or 0.

    Attributes:
        number: Its place by InstanceNumber, or within its object.
        position: Of its corner, in the patient.
        orientation: Of its rows and columns.
        spacing_mm: The side of its pixels.
        step_mm: To the next frame.
        tags: Those of the object that holds it.
    """

    number: int
    position: Sequence[float]
    orientation: Sequence[float]
    spacing_mm: float
    step_mm: float
    tags: "Dataset"


class StoredVolume(NamedTuple):
    """A volume that has been found whole, and is yet to be decoded.

    Attributes:
        slices: In order of depth. Each one's spacing is a multiple of the header's.
        decode: Takes a slice's number, and how many threads may work on it.
        files: The one that holds each slice, by number, unless the volume is in memory.
        planes: What is said of each slice, by number.
    """

    slices: tuple[Slice, ...]
    decode: Callable[[int, int], Decoded]
    files: tuple[Path, ...]
    planes: tuple[Plane, ...]


@dataclass(frozen=True, kw_only=True)
class Identity:
    """What a file says of whose picture it is, and of what. Even a refused file may say it.

    The identifiers group images. They are written out only when the user asks for that.

    Attributes:
        patient: The patient's ID, or else her name.
        issuer: Who gave her that ID.
        person: Her name as DICOM writes it, unless that only repeats her ID.
        born: Her date of birth.
        study: The study's UID.
        accession: The accession number.
        study_date: The day of the exam.
        instance: The image's UID.
        exposure: Equal in two files that come from one exposure.
        laterality: ``L`` or ``R``.
        view: ``CC``, ``MLO``, ``ML``, ``LM``, ``LMO``, ``XCC``, ``XCCL``, ``XCCM``, ``FB``,
            ``SIO``, ``ISO`` or ``SPECIMEN``.
        kind: One of those in ``cad.core.study``.
        raw: Whether this is detector data, not yet processed for display.
        series: Equal in the files of one volume, if this one may be among several.
        number: The InstanceNumber of such a file.
        position: Where such a file says that it lies.
        is_slice: Whether it says that it is part of a volume. If not, only their number can tell.
        lesser: Ranks the forms of one sweep: an object of slices, a series of them, slabs, and
            what cannot be read.

    What a file does not state is empty, or None.
    """

    patient: str = field(default="", repr=False)
    issuer: str = field(default="", repr=False)
    person: str = field(default="", repr=False)
    born: date | None = field(default=None, repr=False)
    study: str = field(default="", repr=False)
    accession: str = field(default="", repr=False)
    study_date: date | None = field(default=None, repr=False)
    instance: str = field(default="", repr=False)
    exposure: frozenset[str] = field(default=frozenset(), repr=False)
    laterality: str = ""
    view: str = ""
    kind: str = PLAIN
    raw: bool = False
    series: str = field(default="", repr=False)
    number: int = 0
    position: str = ""
    is_slice: bool = False
    lesser: int = 0

    @property
    def patient_id(self) -> str:
        """The patient's ID, and never her name."""
        return "" if self.patient.upper() == self.person else self.patient


@dataclass(frozen=True)
class Header(Identity):
    """The facts about an image that are cheap to read. Its size is within our limits.

    Attributes:
        format: The kind of file and its compression, for people to read.
        width: The number of columns.
        height: The number of rows.
        bits: The depth as stored.
        polarity: What is done to the stored values so that calcium is bright, and why.
        spacing: The file's own figure, if it has a believable one.
        absurd_spacing: The figure that was not believed.
        has_unreadable_spacing: Whether a figure is written that cannot be read.
        warnings: What a user should know.
        age_years: The patient's age at the exam.
        density: The BI-RADS breast density, ``A`` to ``D``.
        vendor: The scanner's manufacturer, as the file spells it.
        frames: The number of a volume's slices, or else 1.

    What a file does not state is empty, or None.
    """

    format: str
    width: int
    height: int
    bits: int
    polarity: str = "as stored"
    spacing: Spacing | None = None
    absurd_spacing: Spacing | None = None
    has_unreadable_spacing: bool = False
    warnings: tuple[str, ...] = ()
    age_years: int | None = field(default=None, repr=False)
    density: str = ""
    vendor: str = ""
    frames: int = 1

    def __post_init__(self) -> None:
        size = f"{self.width} x {self.height} pixels"
        area_px = self.width * self.height
        if self.frames > 1 and (
            self.frames > MAX_FRAMES
            or area_px > MAX_FRAME_PIXELS
            or area_px * self.frames > MAX_VOLUME_PIXELS
        ):
            raise UnusableError(
                f"is {self.frames:,} frames of {size}, over the limit for a volume: {MAX_FRAMES} "
                f"frames, of {MAX_FRAME_PIXELS // 10**6} megapixels each and "
                f"{MAX_VOLUME_PIXELS // 10**6:,} in all. Reduce it first."
            )
        if area_px > MAX_PIXELS:
            raise UnusableError(
                f"is {size}, over the limit of {MAX_PIXELS // 10**6} megapixels. Reduce it first."
            )
        if min(self.width, self.height) < MIN_SIDE_PX:
            raise UnusableError(f"is only {size}, too small for a mammogram. Use the full image.")


def damaged(cause: object) -> UnusableError:
    """Return the error for a file that a decoder could not make sense of."""
    reason = " ".join(str(cause).split()).rstrip(".") or type(cause).__name__
    return UnusableError(f"is damaged or cut short ({reason}). Copy or export it again.")


def lossy_warning(method: str) -> str:
    """Return the warning for pixels that have been through lossy compression."""
    return (
        f"Lossy compression ({method}) can blur or invent calcifications; "
        "use the original if you can."
    )
