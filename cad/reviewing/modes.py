"""The ways in which a study can be read."""

from typing import NamedTuple

UNAIDED, AIDED = "unaided", "aided"


class Mode(NamedTuple):
    """What a reader is shown. With none of these, it is all that is known.

    Attributes:
        blind: The images alone.
        aided: The images and the detections.
        disputed: The findings on which earlier readers tie, and no others.
    """

    blind: bool = False
    aided: bool = False
    disputed: bool = False

    @property
    def name(self) -> str:
        """What the marks file calls it."""
        return UNAIDED if self.blind else AIDED

    @property
    def words(self) -> list[str]:
        """The flags that ask for it."""
        return [flag for flag, is_set in self._asdict().items() if is_set]

    @property
    def is_masked(self) -> bool:
        """Whether names, paths and the order of the data set are kept from the reader."""
        return any(self)
