"""Which way round an image is stored, so that it can hang as radiologists expect.

The head is at the top of an oblique or lateral view, and the lateral side at the top of a CC view.
"""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pydicom

_WALL = {"A": "left", "P": "right"}  # by the direction in which a row runs


class Lie(NamedTuple):
    """How the breast lies in the stored grid.

    Attributes:
        is_sideways: Rows and columns must change places. The other two hold after that.
        wall: The side of the chest wall: ``left``, ``right``, or empty if it is not known.
        is_upside_down: The top must go to the bottom.
    """

    is_sideways: bool = False
    wall: str = ""
    is_upside_down: bool = False


def stated_directions(dataset: "pydicom.Dataset | None") -> list[str]:
    """Return PatientOrientation: the directions in which the rows and the columns run."""
    if dataset is None:
        return []
    from cad.io.images.dicom import tags  # pydicom is slow to import

    return tags.text(dataset, "PatientOrientation").split("\\")


def lie_of(seen: Lie, directions: list[str], laterality: str) -> Lie:
    """Join what the pixels show to what the header states.

    The pixels show where the chest wall is, but only the header can tell the top from the bottom.

    Args:
        seen: By the breast's outline.
        directions: As ``stated_directions`` gives them.
        laterality: ``L``, ``R``, or empty.
    """
    if len(directions) != 2 or sum(each[:1] in _WALL for each in directions) != 1:
        return Lie() if seen.is_sideways else seen
    is_sideways = directions[1][:1] in _WALL
    if is_sideways and seen.wall and not seen.is_sideways:  # turned since the tag was written
        return seen
    across, down = reversed(directions) if is_sideways else directions
    wall = seen.wall if seen.wall and seen.is_sideways == is_sideways else _WALL[across[0]]
    is_upside_down = "H" in down or ("F" not in down and bool(laterality) and laterality in down)
    return Lie(is_sideways, wall, is_upside_down)
