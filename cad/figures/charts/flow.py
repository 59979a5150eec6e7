"""The flow diagram of a study: which images were included, and which were left out and why."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from cad.figures import style
from cad.figures.charts.publication import PAGE_MM, journal_style, new_figure

_LEFT_OUT = {
    "uncounted": "Specimen, biopsy or copy",
    "unreadable": "Could not be read",
    "unmarked": "Unmarked",
    "disputed": "Disputed",
}
_SCORED = {
    "annotated": "With annotated clusters",
    "positive": "Positive, place unknown",
    "normal": "Normal",
}
_WHOLLY = "A patient is left out only\nif all her {unit}s are."
_SEVERAL_BOXES = "A patient can be in several\nboxes of the last row."
_BOX = {"boxstyle": "square,pad=0.7", "facecolor": style.WHITE, "linewidth": 0.6}
_LINE = {"color": style.BLACK, "linewidth": 0.6, "shrinkA": 0, "shrinkB": 0}
_TOP, _ASIDE, _MIDDLE, _FORK, _BOTTOM = 0.91, 0.69, 0.46, 0.29, 0.1


def flow_figure(flow: Mapping[str, Mapping[str, int]], unit: str = "image") -> Figure:
    """Draw the ``flow`` of an evaluation's ``metrics.json``, whose images are each a ``unit``."""

    def counts(step: str) -> str:
        numbers = {unit: flow[step]["images"], "patient": flow[step]["patients"]}
        return ", ".join(f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in numbers.items())

    left = (step for step in _LEFT_OUT if step in flow and flow[step]["images"])
    reasons = [f"{_LEFT_OUT[step]}: {counts(step)}" for step in left]
    kinds = [step for step in _SCORED if flow[step]["images"]]
    with journal_style():
        figure = new_figure(PAGE_MM, 72 + 9 * max(0, len(reasons) - 2))  # room for more reasons
        axes = figure.add_subplot(xlim=(0, 1), ylim=(0, 1))
        axes.set_axis_off()
        _box(axes, 0.5, _TOP, f"In the data set\n{counts('listed')}")
        _arrow(axes, (0.5, _TOP), _box(axes, 0.5, _MIDDLE, f"Scored\n{counts('scored')}"), (0.5, 1))
        left_out = "\n".join(["Left out", *reasons]) if reasons else "None left out"
        _arrow(axes, (0.5, _ASIDE), _box(axes, 0.56, _ASIDE, left_out, "left"), (0, 0.5))
        for place, step in enumerate(kinds):
            x = 0.5 + (place - (len(kinds) - 1) / 2) / 3
            axes.plot([0.5, 0.5, x], [_MIDDLE, _FORK, _FORK], color=style.BLACK, linewidth=0.6)
            box = _box(axes, x, _BOTTOM, f"{_SCORED[step]}\n{counts(step)}")
            _arrow(axes, (x, _FORK), box, (0.5, 1))
        if reasons:
            axes.text(0, _ASIDE, _WHOLLY.format(unit=unit), va="center", linespacing=1.5)
        if sum(flow[step]["patients"] for step in kinds) > flow["scored"]["patients"]:
            axes.text(0, _MIDDLE, _SEVERAL_BOXES, va="center", linespacing=1.5)
    return figure


def _box(axes: Axes, x: float, y: float, words: str, align: str = "center") -> Text:
    return axes.text(x, y, words, ha=align, va="center", linespacing=1.5, bbox=_BOX, zorder=4)


def _arrow(axes: Axes, start: tuple[float, float], box: Text, side: tuple[float, float]) -> None:
    """Draw an arrow to the middle of one side of a box, whatever the size of its text."""
    arrow = {"arrowstyle": "-|>", **_LINE}
    frame = box.get_bbox_patch() or box
    axes.annotate("", side, start, frame, "data", arrow, annotation_clip=False, zorder=3)
