"""Putting a volume's frames in order of depth, and telling that none is missing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset

from cad.io.images.dicom import tags
from cad.io.images.header import Plane, UnusableError, damaged

USUAL_STEP_MM = 1.0
_BELIEVABLE_STEP_MM = (0.1, 20.0)  # Duke's set gives the whole breast as its slices' thickness
_SAME_PLACE_MM = 0.01
_GAP = 1.6  # times the usual step


class Stack(NamedTuple):
    """The planes' indices in order of depth, each depth once; those depths; and any warnings."""

    order: list[int]
    depths_mm: list[float]
    warnings: tuple[str, ...]


def planes_of(dataset: Dataset) -> list[Plane]:
    """Return an object's planes, in their stored order."""
    count = tags.frame_count(dataset)
    own = tags.values(dataset, "PerFrameFunctionalGroupsSequence")
    if len(own) > count:
        raise damaged(f"it gives the places of {len(own)} frames, but holds {count}")
    shared = tags.items(dataset, "SharedFunctionalGroupsSequence")
    if count > 1 or tags.is_written(dataset, "ConcatenationUID"):
        first = int(tags.number(dataset, "ConcatenationFrameOffsetNumber", 0)) + 1
    else:
        first = int(tags.number(dataset, "InstanceNumber", 0))
    return [_plane(dataset, own[n : n + 1] + shared, first + n) for n in range(count)]


def _plane(dataset: Dataset, groups: list[Dataset], number: int) -> Plane:
    def stated(sequence: str, keyword: str) -> list[float]:
        holders = [*(item for group in groups for item in tags.items(group, sequence)), dataset]
        return next(filter(None, (tags.numbers(each, keyword) for each in holders)), [])

    position = stated("PlanePositionSequence", "ImagePositionPatient")
    if len(position) != 3:
        position = [0, 0, *along[:1]] if (along := tags.numbers(dataset, "SliceLocation")) else []
    spacing = stated("PixelMeasuresSequence", "PixelSpacing")
    steps = [stated("PixelMeasuresSequence", k) for k in ("SpacingBetweenSlices", "SliceThickness")]
    return Plane(
        number,
        position,
        stated("PlaneOrientationSequence", "ImageOrientationPatient"),
        float(np.mean(spacing)) if spacing else 0.0,
        next((abs(each[0]) for each in steps if each and _is_step(abs(each[0]))), 0.0),
        dataset,
    )


def stack(planes: Sequence[Plane]) -> Stack:
    """Order planes by their positions, or failing those by their numbers. Refuse a gap."""
    warnings: list[str] = []
    depths_mm = _by_position(planes)
    step_mm = None
    if depths_mm is None:
        step_mm = planes[0].step_mm or USUAL_STEP_MM
        depths_mm = np.array([each.number * step_mm for each in planes])
        if len(set(depths_mm)) <= len(planes) // 2:
            raise UnusableError(
                "is of a series whose slices state neither their positions nor their numbers, so "
                "their order is not known. Export it again."
            )
        if not planes[0].step_mm:
            warnings.append(
                f"The slices state no distance, so they are taken to be {step_mm:g} mm apart."
            )
    order = np.argsort(depths_mm, kind="stable")
    order = order[np.diff(depths_mm[order], prepend=-np.inf) > _SAME_PLACE_MM]
    if len(order) < len(planes):
        warnings.append("Some slices lie at the same depth; the first of each is used.")
    depths_mm = depths_mm[order] - depths_mm[order[0]]
    steps_mm = np.diff(depths_mm)
    # The last slab of a breast may be nearer than the rest, so the least step is not the usual.
    usual_mm = step_mm or float(np.quantile(steps_mm, 0.5, method="lower"))
    if usual_mm > _GAP * (planes[0].step_mm or USUAL_STEP_MM):  # most slices may be missing
        numbers = np.diff(sorted({each.number for each in planes}))
        usual_mm /= np.quantile(numbers, 0.5, method="lower") if len(numbers) else 1
    for before in np.flatnonzero(steps_mm > _GAP * usual_mm)[:1]:
        missing = round(steps_mm[before] / usual_mm) - 1
        raise UnusableError(
            f"is a tomosynthesis volume with {missing} slice{'s' * (missing > 1)} missing, between "
            f"{depths_mm[before]:.4g} and {depths_mm[before + 1]:.4g} mm of depth. "
            "Copy or export it again."
        )
    return Stack(order.tolist(), depths_mm.round(3).tolist(), tuple(warnings))


def _by_position(planes: Sequence[Plane]) -> NDArray[np.float64] | None:
    """Return each plane's distance along the normal, unless an anonymiser has spoilt those."""
    if not all(each.position for each in planes):
        return None
    positions = np.array([each.position for each in planes], np.float64)
    normals = [np.eye(3)[np.ptp(positions, axis=0).argmax()]]
    if len(orientation := planes[0].orientation) == 6:
        normals.insert(0, np.cross(orientation[:3], orientation[3:]))
    for normal in normals:
        steps_mm = np.diff(np.sort(positions @ normal))
        steps_mm = steps_mm[steps_mm > _SAME_PLACE_MM]
        if len(steps_mm) and _is_step(float(np.median(steps_mm))):
            return np.asarray(positions @ normal)
    return None


def _is_step(distance_mm: float) -> bool:
    least, most = _BELIEVABLE_STEP_MM
    return least <= distance_mm <= most
