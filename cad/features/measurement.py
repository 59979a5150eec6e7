"""The work on one image, which training, evaluation and detection share."""

from dataclasses import dataclass, replace

from cad.features.breast.tissue import Tissue, cut_tissue
from cad.features.grid.tiling import tile
from cad.features.points import MeasuredPoints
from cad.features.settings import FeatureSettings
from cad.features.specks import find_specks
from cad.mammogram import Mammogram

_COARSEST_MM = 0.25  # typical calcifications are smaller than a pixel beyond this


@dataclass(frozen=True)
class Frame:
    """What a result says of its image: a ``Mammogram`` without the pixels."""

    name: str
    width: int
    height: int
    spacing_mm: float
    spacing_source: str
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, image: Mammogram) -> "Frame":
        """Return an image's frame."""
        return cls(
            image.name,
            image.width,
            image.height,
            image.spacing_mm,
            image.spacing_source,
            image.warnings,
        )

    def warned(self, *warnings: str) -> "Frame":
        """Return the frame with more warnings."""
        return replace(self, warnings=(*self.warnings, *warnings))


@dataclass(frozen=True, eq=False)
class Measurement:
    """An image as numbers that no model has touched: the grid's blocks, or the specks."""

    frame: Frame
    measured_points: MeasuredPoints


def measure(image: Mammogram, settings: FeatureSettings) -> Measurement:
    """Measure an image."""
    return measure_tissue(Frame.of(image), cut_tissue(image, settings.finest_mm), settings)


def measure_tissue(frame: Frame, tissue: Tissue, settings: FeatureSettings) -> Measurement:
    """Measure a breast that has been cut out."""
    if frame.spacing_mm > _COARSEST_MM:
        frame = frame.warned(
            f"Pixels over {_COARSEST_MM} mm hide most calcifications. Use the full-size image."
        )
    if settings.kind == "specks":
        return Measurement(frame, find_specks(tissue))
    blocks = tile(tissue, settings.block_side_px(frame.spacing_mm))
    if not len(blocks):
        frame = frame.warned("No whole block fits in the breast, so nothing was examined.")
    return Measurement(frame, blocks)
