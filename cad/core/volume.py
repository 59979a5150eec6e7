"""A tomosynthesis volume, whose slices are decoded one at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from cad.core.mammogram import GIVEN, Mammogram, Pixels

ACCURACY_UNKNOWN = (
    "This is a tomosynthesis volume. The detector's accuracy on real volumes is not known: it "
    "has been tried only on simulated ones."
)


class Slice(NamedTuple):
    """One plane of a volume.

    Attributes:
        number: The stored frame's, from 1. A series' files are counted by their InstanceNumber.
        depth_mm: Along the planes' normal, from the first of them.
        spacing_mm: The side of its pixels.
        instance: The SOP Instance UID of the object that holds it.
        frame: Its number within that object, from 1; or None if the object is a single frame.
    """

    number: int
    depth_mm: float
    spacing_mm: float
    instance: str = ""
    frame: int | None = None


@dataclass(frozen=True, eq=False)
class Volume:
    """One view of a breast as slices. It holds no pixels, and any thread may ask it for some.

    Attributes:
        slices: Two or more, in order of depth, which need not be the stored order.
        decode: Takes the arguments of ``read``.
        width: The number of columns.
        height: The number of rows.
        spacing_source: Where the slices' spacings came from.
        name: What messages and results call the volume.
        warnings: What a user should know about how it was understood.
        inverted: Whether it is turned from a negative, beyond what its tags ask for.
    """

    slices: tuple[Slice, ...]
    decode: Callable[[int, int], Pixels]
    width: int
    height: int
    spacing_source: str = GIVEN
    name: str = "volume"
    warnings: tuple[str, ...] = ()
    inverted: bool = False

    @property
    def middle(self) -> Slice:
        """The slice that is half way through the breast."""
        return self.slices[len(self.slices) // 2]

    @property
    def step_mm(self) -> float:
        """The distance from one slice to the next."""
        return self.slices[-1].depth_mm / (len(self.slices) - 1)

    def slice(self, number: int) -> Slice:
        """Return the slice of a ``number``, or raise ``KeyError``."""
        return {each.number: each for each in self.slices}[number]

    def read(self, number: int, threads: int = 1) -> Pixels:
        """Decode the slice of a ``number``, and no other, with calcium bright."""
        return self.decode(number, threads)

    def image(self, number: int) -> Mammogram:
        """Return the slice of a ``number`` as an image."""
        return self.picture(self.slice(number), self.read(number))

    def picture(self, at: Slice, pixels: Pixels) -> Mammogram:
        """Return ``pixels`` of the volume's grid as an image with the spacing ``at`` a slice."""
        return Mammogram(
            pixels, at.spacing_mm, self.spacing_source, self.name, self.warnings, self.inverted
        )
