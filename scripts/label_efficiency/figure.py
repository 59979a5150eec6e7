"""The study's results, and its figure."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from scripts.label_efficiency import arms

_TITLES = {"own": "Lesions as common as among the crops", "rare": "Lesions in 1 woman of 100"}
# Okabe and Ito's colours, which the colour-blind can tell apart.
_LOOKS = {
    arms.NETWORK: ("#000000", ":"),
    arms.EVERY: ("#009e73", "--"),
    arms.DEFAULT: ("#d55e00", "-"),
    arms.START: ("#0072b2", "-"),
    "Forest of 100": ("#999999", "--"),
    "Forest of 6, refit": ("#999999", ":"),
    "Co-Forest": ("#cc79a7", "-"),
}


class Row(NamedTuple):
    """A mean sensitivity and its paired gain, each with its 95% interval."""

    prevalence: str
    marked: int
    arm: str
    pick: str
    answers: int
    clusters_answered: float
    sensitivity: float
    low: float
    high: float
    gain: float
    gain_low: float
    gain_high: float


def draw_figure(rows: Sequence[Row], path: Path) -> None:
    """Draw sensitivity against marked women above, and against answers below."""
    figure = Figure((9.5, 7), layout="constrained")
    panels = figure.subplots(2, len(_TITLES), sharey="row")
    for (prevalence, title), above, below in zip(_TITLES.items(), *panels, strict=True):
        own = [row for row in rows if row.prevalence == prevalence]
        _against_marked(above, [row for row in own if not row.pick])
        _against_answers(below, [row for row in own if row.pick])
        above.set_title(title)
    for left, right in panels:
        left.set_ylabel("Mean sensitivity")
        right.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    figure.savefig(path, dpi=110)


def _against_marked(axes: Axes, rows: Sequence[Row]) -> None:
    for arm, (colour, line) in _LOOKS.items():
        x, y = zip(*((row.marked, row.sensitivity) for row in rows if row.arm == arm), strict=True)
        axes.semilogx(x, y, color=colour, linestyle=line, marker="o", markersize=4, label=arm)
    axes.set_xticks(x, list(map(str, x)))
    axes.set_xlabel("Marked women")
    axes.minorticks_off()


def _against_answers(axes: Axes, rows: Sequence[Row]) -> None:
    for arm in (arms.DEFAULT, arms.START):
        for pick, line in (("suggested", "-"), ("random", "--")):
            own = [row for row in rows if (row.arm, row.pick) == (arm, pick)]
            x, y = [row.answers for row in own], [row.sensitivity for row in own]
            axes.plot(x, y, f"o{line}", color=_LOOKS[arm][0], markersize=4, label=f"{arm}, {pick}")
    axes.set_xlabel(f"Answers, beside {rows[0].marked} marked women")
