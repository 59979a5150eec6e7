"""From a reader's marks to the labels of blocks."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from cad.core.geometry import Region
from cad.core.marks import Case
from cad.detection.blocks import Blocks
from cad.features.breast import Breast
from cad.features.measurement import Measurement

Labels = NDArray[np.int8]

NEGATIVE, POSITIVE = 0, 1
UNLABELLED = -1  # scikit-learn's convention
GRAZING = -2  # touches a mark without holding it: neither positive nor negative

_PROBES = 12  # along each side of a box, to measure an overlap
_ENOUGH = 0.5
_LEAST_HELD = 0.2  # of a mark: one on a corner of four blocks gives each a quarter
_SLACK_MM = 0.5  # a tight outline can leave a speck's peak just outside
_LEAST_IN_BREAST = (
    0.25  # of a mark's area: a circle at the skin or the chest wall can be half outside
)


def label_blocks(blocks: Blocks, case: Case) -> Labels:
    """Label blocks. One is positive if it holds a mark, and negative only if it is clear of all."""
    labels = np.full(
        len(blocks.measured_points), NEGATIVE if case.complete else UNLABELLED, np.int8
    )
    for region in case.clear:
        clear = in_region(blocks, region) if blocks.on_points else _covered(blocks, region)
        labels[clear] = NEGATIVE
    for mark in (*case.clusters, *case.disputed):
        labels[_touch(blocks.boxes, mark.region)] = GRAZING
    for mark in case.disputed:  # not even unlabelled, since those are learnt from too
        labels[in_region(blocks, mark.region)] = GRAZING
    for mark in case.clusters:
        labels[in_region(blocks, mark.region)] = POSITIVE
    return labels


def in_region(blocks: Blocks, region: Region) -> NDArray[np.bool_]:
    """Tell which blocks stand for a region.

    A block on a point does if that point is in the region. A block of the grid does if it is half
    covered by the region, or holds the largest part of it.
    """
    if blocks.on_points:
        slack = _SLACK_MM / blocks.frame.spacing_mm
        around = np.hstack(
            [blocks.measured_points.points - slack, blocks.measured_points.points + slack]
        )
        return _touch(around, region)
    boxes = blocks.boxes
    x, y = _probes(np.array([region.bounds]))
    inside = region.contains(x, y)
    held = _within(boxes, x[inside], y[inside]).sum(axis=1)
    holds_most = (held > 0) & (held >= held.max(initial=_LEAST_HELD * inside.sum()))
    return np.asarray(holds_most | _covered(blocks, region))


def _covered(blocks: Blocks, region: Region) -> NDArray[np.bool_]:
    return np.asarray(region.contains(*_probes(blocks.boxes)).mean(axis=1) >= _ENOUGH)


def drop_marks_outside(case: Case, breast: Breast | Measurement) -> tuple[Case, tuple[str, ...]]:
    """Return the case to train on, without the marks that miss the breast, and a warning for each.

    Such a mark still says that the image holds a cluster somewhere, so the rest is unlabelled.
    """
    kept, warnings = [], []
    for mark in case.clusters:
        x, y = _probes(np.array([mark.region.bounds]))
        inside = mark.region.contains(x, y)
        if breast.contains(x[inside], y[inside]).sum() >= _LEAST_IN_BREAST * inside.sum():
            kept.append(mark)
        else:
            warnings.append(
                "{}: the annotation at ({:.0f}, {:.0f}) lies outside the breast as it was found. "
                "It is not trained on, but a test counts it. `cad info --out` draws it.".format(
                    case.name, *mark.region.centre
                )
            )
    if not warnings:
        return case, ()
    return replace(case, clusters=tuple(kept), complete=False), tuple(warnings)


def _touch(boxes: NDArray[np.number], region: Region) -> NDArray[np.bool_]:
    """Probe each box for the region, and the region for each box: either may be the small one."""
    x, y = _probes(np.array([region.bounds]))
    inside = region.contains(x, y)
    covered = region.contains(*_probes(boxes)).any(axis=1)
    return np.asarray(covered | _within(boxes, x[inside], y[inside]).any(axis=1))


def _probes(boxes: NDArray[np.number]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the x and the y of an even spread of points, boxes by points."""
    down, across = (np.mgrid[:_PROBES, :_PROBES].reshape(2, -1) + 0.5) / _PROBES
    x0, y0, x1, y1 = boxes.T[:, :, None].astype(np.float64)
    return x0 + across * (x1 - x0), y0 + down * (y1 - y0)


def _within(
    boxes: NDArray[np.number], x: NDArray[np.float64], y: NDArray[np.float64]
) -> NDArray[np.bool_]:
    x0, y0, x1, y1 = boxes.T[:, :, None]
    return np.asarray((x0 <= x) & (x < x1) & (y0 <= y) & (y < y1))
