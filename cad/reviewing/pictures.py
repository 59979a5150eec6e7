"""Pixels for the viewer, at full depth, from a bounded store of decoded images."""

import threading
from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.core.geometry import PixelBox
from cad.core.mammogram import Mammogram
from cad.core.marks import Case
from cad.core.volume import Volume
from cad.errors import ImageError
from cad.features.breast import find_breast, find_search_area
from cad.io.datasets.aliases import hidden
from cad.io.files import file_id_of
from cad.io.images.reading import Source
from cad.reviewing.orientation import Lie, lie_of, stated_directions

HELD_BYTES = 450 << 20  # two exams of four 26-megapixel images: the open one and the next
_DECODERS = 4  # an exam's views at once
_HELD_SLICES = 24  # of any volumes: a large one's would fill the memory
_MARGIN_CELLS = 4  # of about 1 mm, shown around the breast: the skin lies outside its mask
_RIM_CELLS = 6


class Seen(NamedTuple):
    """What an image's file held when it was shown."""

    width: int
    height: int
    file_id: str
    slices: int = 1


@dataclass(frozen=True, eq=False)
class Picture:
    """A decoded image, and how to show it at first.

    Attributes:
        image: With calcium bright. Of a volume, its middle slice.
        breast: The part of the stored grid to fit on the screen.
        lie: Which way round it is stored.
        window: The values to show as black and as white.
        volume: All the slices, if there are any.
    """

    image: Mammogram
    breast: PixelBox
    lie: Lie
    window: tuple[float, float]
    volume: Volume | None = None

    def pixels(self, box: PixelBox, step: int) -> bytes:
        """Return a part of the image as rows of 16-bit values, the low byte first.

        Args:
            box: In the stored grid. Its sides are multiples of ``step``.
            step: Each value is the mean of this many stored pixels across and down.
        """
        x0, y0, x1, y1 = box
        is_inside = 0 <= x0 < x1 <= self.image.width and 0 <= y0 < y1 <= self.image.height
        if not is_inside or step < 1 or (x1 - x0) % step or (y1 - y0) % step:
            raise ImageError(f"{self.image.name}: has no part {box} in steps of {step}.")
        size = (x1 - x0) // step, (y1 - y0) // step
        part = cv2.resize(self.image.pixels[y0:y1, x0:x1], size, interpolation=cv2.INTER_AREA)
        return part.astype("<u2", copy=False).tobytes()


class Pictures:
    """Decodes each image once, however many requests want it, and keeps those last used.

    Attributes:
        seen: Each image that has been decoded, so that an answer can be saved without its file.
    """

    def __init__(self) -> None:
        self.seen: dict[int, Seen] = {}
        self._held: OrderedDict[int, Future[Picture]] = OrderedDict()
        self._slices: OrderedDict[tuple[int, int], Future[Mammogram]] = OrderedDict()
        self._lock = threading.Lock()
        self._decoders = ThreadPoolExecutor(_DECODERS)

    def start(self, index: int, case: Case) -> Future[Picture]:
        """Begin to decode the image at ``index``, unless it is held."""
        with self._lock:
            self._make_room()
            if index not in self._held:
                self._held[index] = self._decoders.submit(self._decode, index, case)
            self._held.move_to_end(index)
            return self._held[index]

    def slice(self, index: int, case: Case, number: int) -> Picture:
        """Return one slice of the volume at ``index``, and begin on those beside it."""
        picture = self.start(index, case).result()
        numbers = [each.number for each in picture.volume.slices] if picture.volume else []
        if not picture.volume or number not in numbers:
            raise ImageError(hidden(f"{case.name}: has no slice {number}.", case))
        at = numbers.index(number)
        with self._lock:
            for each in dict.fromkeys([number, *numbers[max(at - 1, 0) : at + 2]]):
                held = self._slices.pop((index, each), None)
                if held is None or (held.done() and held.exception()):
                    held = self._decoders.submit(picture.volume.image, each)
                self._slices[index, each] = held
            wanted = self._slices[index, number]
            while len(self._slices) > _HELD_SLICES:
                self._slices.popitem(last=False)
        try:
            return replace(picture, image=wanted.result())
        except ImageError as error:
            raise ImageError(hidden(str(error), case)) from error

    def close(self) -> None:
        """Drop the work that has not begun."""
        self._decoders.shutdown(wait=False, cancel_futures=True)

    def _decode(self, index: int, case: Case) -> Picture:
        try:
            source = Source(case)
            volume = source.volume if source.is_volume else None
            image = volume.image(volume.middle.number) if volume else source.image
            picture = replace(_presented(image), volume=volume)
        except ImageError as error:
            raise ImageError(hidden(str(error), case)) from error
        self.seen[index] = Seen(
            image.width, image.height, file_id_of(case.path), source.header.frames
        )
        lie = lie_of(picture.lie, stated_directions(source.tags), case.laterality)
        return replace(picture, lie=lie)

    def _make_room(self) -> None:
        """Drop the oldest images, and every failure, since its disk may be back."""
        held_bytes = 0
        for index, future in reversed(list(self._held.items())):
            if future.done():
                if future.exception() or held_bytes > HELD_BYTES:
                    del self._held[index]
                else:
                    held_bytes += future.result().image.pixels.nbytes


def _presented(image: Mammogram) -> Picture:
    # What cannot be searched, or shows no breast, is still worth looking at.
    mask, lie = np.ones((min(image.height, 200), min(image.width, 200)), bool), Lie()
    with suppress(ImageError):
        mask = find_search_area(image).mask
        pose = find_breast(image).pose
        lie = Lie(pose.transpose, "right" if pose.mirror_x else "left")
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    cells = mask.shape[::-1]
    near = np.maximum((x - _MARGIN_CELLS, y - _MARGIN_CELLS), 0)
    far = np.minimum((x + width + _MARGIN_CELLS, y + height + _MARGIN_CELLS), cells)
    x0, y0, x1, y1 = (np.array([near, far]) * (image.width, image.height) // cells).ravel().tolist()
    return Picture(image, (x0, y0, x1, y1), lie, _first_window(image, mask))


def _first_window(image: Mammogram, mask: NDArray[np.bool_]) -> tuple[float, float]:
    """Span the breast's greys. Those at its rim may be the background's or a film's white edge."""
    depth = cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    greys = cv2.resize(image.pixels, mask.shape[::-1], interpolation=cv2.INTER_NEAREST)
    dark, bright = np.percentile(greys[depth >= min(_RIM_CELLS, depth.max())], [1, 99.5]).tolist()
    spread = max(bright - dark, 1)
    # Room below for the skin, and above for calcium, which is brighter than nearly all tissue.
    return max(dark - 0.25 * spread, float(greys.min())), bright + 0.35 * spread
