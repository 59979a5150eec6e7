from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cad.core.geometry import Box, Circle, Mask
from cad.core.marks import Case, Mark
from cad.training.labels import (
    GRAZING,
    NEGATIVE,
    POSITIVE,
    UNLABELLED,
    drop_marks_outside,
    label_blocks,
)
from tests.detection.laid import grid, on_specks
from tests.phantoms import QUICK, phantom

SIGNS = {POSITIVE: "+", NEGATIVE: "-", GRAZING: "~", UNLABELLED: "?"}
ROW = grid([(column, 1) for column in range(5)])  # x from 0 to 500, y from 100 to 200
TWO_PATCHES = Mask(0, 100, np.tile(np.repeat([True, False, False, True], 100), (100, 1)))


def case_with(*clusters, clear=(), complete=True):
    marks = tuple(map(Mark, clusters))
    return Case(Path("a.png"), "a.png", "A", clusters=marks, clear=clear, complete=complete)


def signs(blocks, case):
    return "".join(SIGNS[label] for label in label_blocks(blocks, case))


def test_a_disputed_finding_is_no_example_not_even_an_unlabelled_one():
    case = case_with(Box(100, 100, 200, 200), complete=False)
    assert signs(ROW, replace(case, disputed=(Mark(Box(320, 120, 380, 180)),))) == "?+?~?"


@pytest.mark.parametrize(
    ("region", "expected"),
    [
        (Box(100, 100, 200, 200), "-+---"),
        (Box(90, 100, 360, 200), "~+++-"),
        (Box(180, 140, 205, 160), "-+~--"),
        (Box(150, 150, 151, 151), "-+---"),
        (Circle(250, 150, 60), "-~+~-"),
        (Circle(250, 150, 140), "-+++-"),
        (Circle(250, 700, 60), "-----"),
        (TWO_PATCHES, "+--+-"),
    ],
    ids=["exact", "long", "small", "one pixel", "circle", "wide circle", "elsewhere", "mask"],
)
def test_a_block_is_positive_if_it_holds_a_mark_and_negative_if_clear_of_it(region, expected):
    assert signs(ROW, case_with(region)) == expected


def test_a_circle_does_not_reach_into_the_corners_of_its_bounds():
    corners_and_middle = grid([(0, 0), (2, 0), (1, 0), (1, 1)])
    assert signs(corners_and_middle, case_with(Circle(150, 150, 65))) == "--~+"


def test_grazing_one_mark_does_not_undo_holding_another():
    marks = Box(110, 110, 190, 190), Box(195, 110, 290, 190)
    assert signs(ROW, case_with(*marks)) == signs(ROW, case_with(*marks[::-1])) == "-++--"


def test_the_rest_of_an_image_is_negative_only_if_it_was_read_whole():
    assert signs(ROW, case_with()) == "-----"
    assert signs(ROW, case_with(complete=False)) == "?????"
    assert signs(ROW, case_with(Circle(250, 150, 60), complete=False)) == "?~+~?"


def test_a_clear_region_gives_negatives_but_never_overrules_a_mark():
    case = case_with(Box(110, 110, 210, 190), clear=(Box(0, 100, 410, 200),), complete=False)
    assert signs(ROW, case) == "-+~-?"


def test_a_block_on_a_speck_is_positive_only_if_the_speck_is_in_the_mark():
    inside, just_outside, near, far = (520, 520), (553, 520), (590, 520), (620, 520)
    blocks = on_specks([inside, just_outside, near, far])
    assert signs(blocks, case_with(Box(500, 500, 550, 550))) == "++~-"


@pytest.mark.parametrize("blocks", [grid([]), on_specks([])])
def test_an_image_without_blocks_has_no_labels(blocks):
    assert signs(blocks, case_with(Circle(250, 150, 60), clear=(Box(0, 0, 9, 9),))) == ""


def test_a_mark_in_the_background_is_dropped_and_leaves_its_image_unlabelled():
    at_the_chest_wall, background = Circle(0, 230, 30), Circle(210, 20, 10)
    breast = QUICK["paper"].method().measure(phantom().image)
    case, [warning] = drop_marks_outside(case_with(at_the_chest_wall, background), breast)
    assert case == case_with(at_the_chest_wall, complete=False)
    assert warning.startswith("a.png: the annotation at (210, 20) lies outside the breast")
    assert drop_marks_outside(case_with(at_the_chest_wall), breast)[1] == ()


def test_a_dot_of_clear_tissue_does_not_clear_its_block():
    dot = case_with(clear=(Box(150, 150, 152, 152),), complete=False)
    assert signs(ROW, dot) == "?????"
