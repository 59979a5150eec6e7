"""Colours and line styles. No two things differ by colour alone."""

from typing import NamedTuple

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
ORANGE = "#e69f00"
SKY = "#56b4e9"
GREEN = "#009e73"
YELLOW = "#f0e442"
BLUE = "#0072b2"
VERMILION = "#d55e00"
PURPLE = "#cc79a7"

BLACK = "#000000"
WHITE = "#ffffff"
GREY = "#b4b4b4"  # lesser text on black
DARK_GREY = "#555555"  # lesser text on white
PANEL = "#141414"  # behind an overlay's text, a shade off the black of air


class Stroke(NamedTuple):
    """A kind of line and its name in a legend. ``dashes`` is (on, off) in line widths."""

    name: str
    colour: str
    dashes: tuple[float, float] | None = None
    width_px: float = 2.5


CALCIFICATION = Stroke("calcification", GREEN, None, 1.4)  # never drawn together with blocks
DETECTED = Stroke("cluster", YELLOW)
FOUND = Stroke("found", SKY)
MISSED = Stroke("missed", ORANGE, (4.5, 2.5))
FALSE = Stroke("false positive", PURPLE, (1.1, 1.3), 3.0)
# Calcium that is no cluster is drawn quietly, by its kind.
OTHERS = {
    "arterial": Stroke("artery", VERMILION, None, 1.0),
    "benign": Stroke("benign calcium", GREY, (2.5, 2.5), 1.0),
}
MARK = Stroke("annotation", WHITE, None, 1.2)
BLOCK = Stroke("detected blocks", GREEN, None, 2.0)
