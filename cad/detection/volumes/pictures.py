"""What is drawn of a volume: the whole breast, and each cluster in its own slab."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cad.core.findings import Cluster
from cad.core.geometry import PixelBox
from cad.core.mammogram import Mammogram, Pixels
from cad.core.volume import Volume
from cad.detection.volumes.sightings import Sighting
from cad.detection.volumes.slabs import make_slabs, span_around

MOST_CROPS = 32  # of the best sightings, several of which show each cluster
_CROP_MM = 50.0  # wider than a close-up


class Crop(NamedTuple):
    """The part of a slab that lies around a sighting."""

    score: float
    span: range
    box: PixelBox
    pixels: Pixels

    @classmethod
    def of(cls, slab: Mammogram, sighting: Sighting) -> "Crop":
        """Cut it out."""
        cluster = sighting.cluster
        reach_px = round(max(_CROP_MM / 2, cluster.size_mm) / slab.spacing_mm)
        x0, y0 = (max(round(each) - reach_px, 0) for each in (cluster.x, cluster.y))
        pixels = slab.pixels[y0 : y0 + 2 * reach_px, x0 : x0 + 2 * reach_px].copy()
        box = x0, y0, x0 + pixels.shape[1], y0 + pixels.shape[0]
        return cls(cluster.score, sighting.span, box, pixels)


@dataclass(frozen=True, eq=False)
class SlabPictures:
    """A search keeps these as it goes, so that drawing its result decodes nothing again.

    Attributes:
        volume: What they show.
        whole: All its slices as one slab.
        crops: Of the slabs that were searched.
    """

    volume: Volume
    whole: Mammogram
    crops: Sequence[Crop] = ()

    @classmethod
    def of(cls, volume: Volume) -> "SlabPictures":
        """Make them without a search."""
        return cls(volume, _slab(volume, range(len(volume.slices))))

    def around(self, cluster: Cluster) -> Mammogram:
        """Return an image that near a ``cluster`` shows its own slab."""
        volume = self.volume
        if cluster.slice is None:
            return self.whole
        index = volume.slices.index(volume.slice(cluster.slice))
        x0, y0, x1, y1 = cluster.box
        crops = [
            crop
            for crop in self.crops
            if index in crop.span
            and crop.box[0] <= x0 < x1 <= crop.box[2]
            and crop.box[1] <= y0 < y1 <= crop.box[3]
        ]
        if not crops:
            return _slab(volume, span_around(volume, cluster.slice))

        def off_centre(crop: Crop) -> tuple[float, float]:
            across = np.subtract(np.add(crop.box[:2], crop.box[2:]), (x0 + x1, y0 + y1))
            return abs(float(np.mean(crop.span)) - index), float(np.hypot(*across))

        _, _, (left, top, right, bottom), own = min(crops, key=off_centre)
        pixels = self.whole.pixels.copy()
        pixels[top:bottom, left:right] = own
        return replace(self.whole, pixels=pixels)


def slab_at(volume: Volume, number: int | None) -> Mammogram:
    """Return the slab around the slice of a ``number``; with no such slice, all as one slab."""
    if number is None or not 1 <= number <= len(volume.slices):
        return SlabPictures.of(volume).whole
    return _slab(volume, span_around(volume, number))


def _slab(volume: Volume, span: range) -> Mammogram:
    with ThreadPoolExecutor(1) as pool:
        [slab] = make_slabs(volume, [span], pool, threads=1)
    return slab.picture()
