import re
from importlib.resources import files

import numpy as np
import pytest

from cad.core.findings import Cluster
from cad.core.geometry import Box, Circle, Mask
from cad.core.marks import Mark
from cad.core.volume import Slice
from cad.detection.matching import HitRule, match
from cad.errors import SettingsError

TRIANGLE = Mask(0, 0, np.tri(400, dtype=bool))  # the lower left half


def matched(regions, detections):
    clusters = [Cluster(x, y, (0, 0, 1, 1), score, 1) for x, y, score in detections]
    return match([Mark(region) for region in regions], clusters, spacing_mm=0.1)


@pytest.mark.parametrize(
    ("region", "hit", "miss"),
    [
        (Circle(100, 100, 5), (130, 140), (130, 141)),
        (Circle(100, 100, 80), (180, 100), (181, 100)),
        (Box(0, 0, 400, 400), (399, 0), (400, 0)),
        (TRIANGLE, (10, 390), (390, 10)),
    ],
    ids=["5 mm from the centre", "circle", "box", "mask"],
)
def test_a_detection_hits_inside_a_mark_or_near_its_centre(region, hit, miss):
    assert matched([region], [(*hit, 0.9)]) == [0]
    assert matched([region], [(*miss, 0.9)]) == [None]


def test_a_mark_goes_to_the_best_detection_and_not_the_nearest():
    assert matched([Circle(100, 100, 50)], [(100, 100, 0.5), (140, 100, 0.9)]) == [1]


def test_a_detection_takes_only_the_nearest_free_mark():
    marks = [Circle(100, 100, 50), Circle(130, 100, 50)]
    assert matched(marks, [(125, 100, 0.9)]) == [None, 0]
    assert matched(marks, [(125, 100, 0.9), (130, 100, 0.8)]) == [1, 0]


def hits(rule, region, x, y, box=(0, 0, 1, 1)):
    return match([Mark(region)], [Cluster(x, y, box, 1, 1)], 0.1, HitRule.parse(rule)) == [0]


@pytest.mark.parametrize("region", [Box(10, 10, 20, 20), Mask(10, 10, np.ones((10, 10), bool))])
def test_a_region_holds_the_whole_of_its_pixels_on_every_side(region):
    # Pixels 10 to 19 reach from 9.5 to 19.5, and their middle is 14.5.
    inside = [hits("inside", region, x, 15) for x in (9.4, 9.6, 19.4, 19.6)]
    assert inside == [False, True, True, False]
    near = [hits("distance:1", region, x, 14.5) for x in (4.4, 4.6, 24.4, 24.6)]
    assert near == [False, True, True, False]


def test_each_rule_asks_only_its_own_question():
    large, small = Circle(500, 500, 200), Circle(500, 500, 5)
    rules = "default", "inside", "distance", "distance:20mm"
    assert [hits(rule, large, 650, 500) for rule in rules] == [True, True, False, True]
    assert [hits(rule, small, 530, 500) for rule in rules] == [True, False, True, True]


def test_overlap_is_intersection_over_union():
    third = [hits(f"overlap:{n}", Box(0, 0, 20, 10), 0, 0, (10, 0, 30, 10)) for n in (0.33, 0.34)]
    assert third == [True, False]


@pytest.mark.parametrize("rule", ["near", "distance:0", "distance:-1", "overlap:20", "inside:5"])
def test_a_rule_that_is_not_understood_is_refused(rule):
    with pytest.raises(SettingsError, match="use default, inside, distance:MM"):
        HitRule.parse(rule)


def slices_that_find(slice_range, hit):
    """Return those on which an annotation is found by a detection on slice 20."""
    cluster = Cluster(100, 100, (90, 90, 110, 110), 0.9, 2, slice=20, slice_range=slice_range)
    marks = (Mark(Circle(100, 100, 5), slice=number) for number in range(1, 41))
    return [mark.slice for mark in marks if match([mark], [cluster], 0.1, hit) == [0]]


def test_an_annotation_is_found_on_the_slices_where_the_viewer_shows_the_detection():
    script = (files("cad.reviewing") / "viewer/data/picture.js").read_text("utf-8")
    near = int(re.search(r"const NEAR_MM = (\d+);", script)[1])

    assert slices_that_find((19, 30), HitRule()) == list(range(19 - near, 31 + near))


def test_a_detection_with_no_range_is_judged_by_its_slice():
    assert slices_that_find(None, HitRule()) == list(range(15, 26))


def test_a_range_is_reached_in_millimetres_though_the_slices_are_stored_from_the_far_side():
    slices = [Slice(number, 2.0 * (40 - number), 0.1) for number in range(40, 0, -1)]

    assert slices_that_find((19, 22), HitRule("distance", 4).through(slices)) == list(range(17, 25))
