import pytest

from cad.reviewing.orientation import Lie, lie_of


@pytest.mark.parametrize(
    ("side", "stated", "is_upside_down"),
    [  # as views hang by convention, and then with the column's direction reversed
        *(("L", "A\\R", False), ("R", "P\\L", False), ("L", "A\\FR", False), ("R", "P\\FL", False)),
        *(("L", "A\\L", True), ("R", "P\\R", True), ("L", "A\\HL", True), ("R", "P\\H", True)),
        *(("", "A\\L", False), ("", "A\\H", True), ("L", "", False), ("L", "L\\H", False)),
    ],
)
def test_the_head_or_the_lateral_side_belongs_at_the_top(side, stated, is_upside_down):
    assert lie_of(Lie(wall="left"), stated.split("\\"), side) == Lie(False, "left", is_upside_down)


def test_an_image_is_turned_only_if_its_header_and_its_pixels_agree():
    assert lie_of(Lie(wall="right"), ["F", "A"], "L") == Lie(wall="right")
    assert lie_of(Lie(True, "right"), [], "L") == Lie()
