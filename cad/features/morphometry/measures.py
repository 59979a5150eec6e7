"""The measures of one calcification, and of a cluster. docs/results.md defines them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.core.findings import Calcification, Cluster
from cad.core.geometry import Mask, Point
from cad.features.morphometry.segmentation import Segment

_PIXEL_VARIANCE = 1 / 12  # a pixel is a square, not a point, so even a single one has a width
_LEAST_GROUP = 3  # two calcifications always lie on a line, and enclose no tissue
_MM2_PER_CM2 = 100


def measure_calcification(segment: Segment, spacing_mm: float) -> Calcification:
    """Return a calcification's measures, rounded as results give them."""
    mask = segment.mask
    moments = cv2.moments(mask.inside.astype(np.uint8), binaryImage=True)
    pixels = moments["m00"]
    along, across = _principal(*(moments[name] / pixels for name in ("mu20", "mu02", "mu11")))
    area_mm2 = pixels * spacing_mm**2
    return Calcification(
        x=round(mask.x0 + moments["m10"] / pixels, 1),
        y=round(mask.y0 + moments["m01"] / pixels, 1),
        area_mm2=round(area_mm2, 4),
        diameter_mm=round(2 * math.sqrt(area_mm2 / math.pi), 3),
        length_mm=round(4 * math.sqrt(along + _PIXEL_VARIANCE) * spacing_mm, 3),
        width_mm=round(4 * math.sqrt(across + _PIXEL_VARIANCE) * spacing_mm, 3),
        contrast=round(segment.contrast, 1),
        outline=outlines_of(mask)[0],
    )


def measure_cluster(
    cluster: Cluster, calcifications: Sequence[Calcification], spacing_mm: float
) -> Cluster:
    """Return the cluster with these calcifications, and the measures of them as a group."""
    centres = tuple((each.x, each.y) for each in calcifications)
    cluster = replace(cluster, calcifications=tuple(calcifications), specks=centres)
    if not calcifications:
        return replace(cluster, extent_mm=0.0, hull_area_mm2=0.0)
    corners = np.array([point for each in calcifications for point in each.outline], np.float32)
    hull = cv2.convexHull(corners)[:, 0]
    hull_area_mm2 = cv2.contourArea(hull) * spacing_mm**2
    extent_mm = float(np.linalg.norm(hull[:, None] - hull, axis=2).max()) * spacing_mm
    cluster = replace(cluster, extent_mm=round(extent_mm, 2), hull_area_mm2=round(hull_area_mm2, 2))
    if len(calcifications) < _LEAST_GROUP:
        return cluster
    return replace(
        cluster,
        per_cm2=round(len(calcifications) / hull_area_mm2 * _MM2_PER_CM2, 1),
        linearity=round(_linearity(np.array(centres)), 2),
    )


def _linearity(centres: NDArray[np.float64]) -> float:
    """Return 0 for points spread alike in every direction, and 1 for points on a line."""
    (xx, xy), (_, yy) = np.cov(centres.T).tolist()
    along, across = _principal(xx, yy, xy)
    return 1 - math.sqrt(across / along)


def _principal(xx: float, yy: float, xy: float) -> tuple[float, float]:
    """Return the variances along and across the longest axis, from the covariances."""
    mean, spread = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
    return mean + spread, max(mean - spread, 0.0)


def outlines_of(mask: Mask) -> list[tuple[Point, ...]]:
    """Return the corners of the path along the outer sides of each piece's pixels."""
    # OpenCV traces through pixels, so each is quartered, and a quarter stands for its corner.
    quarters = mask.inside.astype(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
    outlines = []
    for path in cv2.findContours(quarters, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        corners = [((x + 1) // 2, (y + 1) // 2) for x, y in path[:, 0].tolist()]
        turning = (corner for index, corner in enumerate(corners) if corner != corners[index - 1])
        outlines.append(tuple((mask.x0 + x - 0.5, mask.y0 + y - 0.5) for x, y in turning))
    return outlines
