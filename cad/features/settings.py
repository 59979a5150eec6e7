"""What a model must know to measure an image as its training images were measured."""

from dataclasses import dataclass

from cad.errors import SettingsError

MIN_BLOCK_PX = 4  # fewer DCT terms make the spectral entropy mostly noise
MAX_BLOCK_PX = 10_000  # wider than any mammogram
BLOCK_MM_RANGE = (1.0, 100.0)


@dataclass(frozen=True)
class FeatureSettings:
    """How images are measured.

    Attributes:
        kind: The name of a method in ``cad.detection.methods``.
        block_mm: The side of a block, unless ``block_px`` gives it in stored pixels.
        finest_mm: Finer pixels are averaged down to this size before specks are sought.
        version: That method's version.
    """

    kind: str
    block_mm: float | None = None
    block_px: int | None = None
    finest_mm: float = 0.0
    version: int = 1

    def __post_init__(self) -> None:
        least, most = BLOCK_MM_RANGE
        if not 0 <= self.finest_mm <= 1:
            raise SettingsError(f"These feature settings are not known: {self}.")
        if (self.block_mm is None) == (self.block_px is None):
            raise SettingsError("Give a block's size as --block-mm or as --block-px, not both.")
        if self.block_mm is not None and not least <= self.block_mm <= most:
            raise SettingsError(f"--block-mm is {self.block_mm:g}; use {least:g} to {most:g}.")
        if self.block_px is not None and not MIN_BLOCK_PX <= self.block_px <= MAX_BLOCK_PX:
            raise SettingsError(
                f"--block-px is {self.block_px}; use {MIN_BLOCK_PX} to {MAX_BLOCK_PX}."
            )

    def block_side_px(self, spacing_mm: float) -> int:
        """Return a block's side in stored pixels."""
        if self.block_mm is None:
            return int(self.block_px or MIN_BLOCK_PX)
        side = round(self.block_mm / spacing_mm)
        if side < MIN_BLOCK_PX:
            raise SettingsError(
                f"A {self.block_mm:g} mm block is only {side} pixels at {spacing_mm:g} mm a pixel; "
                f"use {MIN_BLOCK_PX * spacing_mm:.1f} mm or more."
            )
        return side
