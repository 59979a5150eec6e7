"""Another scanner's way with a picture: its pixels, blur, sharpening, noise and grey scale."""

from dataclasses import dataclass

import cv2
import numpy as np

from cad.features.maps.contrast import SPACING_MM, Plane, band, blur, resample, shrink
from cad.simulation.sketch import log_uniform


@dataclass(frozen=True)
class Scanner:
    """A made-up scanner. Noise and grey steps are in units of the tissue's own noise.

    Attributes:
        spacing_mm: The side of its pixels.
        aliased: Whether it samples the picture, as careless reductions do, or averages it.
        filter_px: The sigma of its filter.
        sharpening: -1 blurs by that filter, 0 does nothing, and more is an unsharp mask.
        noise: The deviation of the white noise that it adds.
        grey_step: The step to which it rounds, or 0.
        clipped: The shares of the darkest and the brightest tissue that its window loses.
    """

    spacing_mm: float
    aliased: bool
    filter_px: float
    sharpening: float
    noise: float
    grey_step: float
    clipped: tuple[float, float]

    @classmethod
    def draw(cls, random: np.random.Generator, *, harsh: bool = False) -> "Scanner":
        """Draw a scanner. Only a ``harsh`` one is noisy enough to drown a faint real lesion."""

        def sometimes(chance: float, low: float, high: float) -> float:
            return log_uniform(random, low, high) if random.random() < chance else 0.0

        blur_px = sometimes(0.2, 0.5, 2.0)
        return cls(
            spacing_mm=sometimes(0.5, 0.085, 0.21) or SPACING_MM,
            aliased=random.random() < 0.4,
            filter_px=blur_px or log_uniform(random, 1, 5),
            sharpening=-1 if blur_px else sometimes(0.45, 0.3, 3.5),
            noise=sometimes(0.6, 0.6, 5.0) if harsh else sometimes(0.35, 0.4, 2.0),
            grey_step=sometimes(0.25, 0.7, 6.0 if harsh else 3.5),
            clipped=(sometimes(0.06, 0.05, 0.4), sometimes(0.02, 0.02, 0.2)),
        )

    def view(self, layer: Plane) -> Plane:
        """Return a square plane with this scanner's resolution, and none of its noise."""
        return resample(self._sampled(layer), (len(layer), len(layer)))

    def record(self, plane: Plane, noise: float, random: np.random.Generator) -> Plane:
        """Return a square plane, whose own noise is given, in steps of this scanner's grey."""
        picture = self._sampled(plane)
        if self.noise:
            white = random.standard_normal(picture.shape, dtype=np.float32)
            picture = picture + np.float32(self.noise * noise) * white
        if any(self.clipped):
            darkest, brightest = np.quantile(
                picture[::4, ::4], np.abs([0, 1] - np.r_[self.clipped])
            )
            picture = np.clip(
                picture, float(darkest), float(brightest) if self.clipped[1] else None
            )
        if self.grey_step:
            picture = np.rint(picture / np.float32(self.grey_step * noise))
        return resample(picture, (len(plane), len(plane)))

    def _sampled(self, plane: Plane) -> Plane:
        if self.sharpening:
            plane = plane + np.float32(self.sharpening) * (plane - blur(plane, self.filter_px))
        side = round(len(plane) * SPACING_MM / self.spacing_mm)
        how = cv2.INTER_LINEAR if self.aliased else cv2.INTER_AREA
        return np.asarray(cv2.resize(plane, (side, side), interpolation=how), np.float32)


def typical_noise(plane: Plane) -> float:
    """Return one figure for the noise of a window, on the scale of ``local_noise``."""
    swings = np.abs(band(shrink(plane, 2)))[::2, ::2]
    return max(1.18 * float(np.median(swings)), 0.12)  # from a half-normal's median to its mean
