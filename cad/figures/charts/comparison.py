"""The charts of a comparison of learners on a table."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cad.figures import style
from cad.figures.charts.curves import LOOKS, learner_title
from cad.figures.charts.publication import PAGE_MM, journal_style, new_figure

PANELS_ACROSS = 4
ROW_MM = 4.6

Curves = Mapping[str, Mapping[float, float]]
"""For each name in a legend, y by x."""


class Change(NamedTuple):
    """A learner's mean error before and after the unlabelled rows; no ``initial`` if unused."""

    learner: str
    rate: float
    initial: float | None
    final: float


def errors_figure(changes: Sequence[Change]) -> Figure:
    """Draw a panel for each unlabelled rate, and in it a row for each learner."""
    rates = list(dict.fromkeys(change.rate for change in changes))
    learners = list(dict.fromkeys(change.learner for change in changes))
    with journal_style():
        figure, panels = _panels(len(rates), 20 + ROW_MM * len(learners), share=True)
        for axes, rate in zip(panels, rates, strict=True):
            for change in changes:
                if change.rate == rate:
                    _draw_change(axes, learners.index(change.learner), change)
            axes.set(title=f"{rate:g}% of labels hidden", xlabel="Test error")
            axes.set_yticks(range(len(learners)), map(learner_title, learners))
            axes.set_ylim(len(learners) - 0.5, -0.5)
            axes.grid()
        _legend(figure)
    return figure


def curves_figure(curves: Mapping[str, Curves], x_label: str, y_label: str) -> Figure:
    """Draw titled panels of curves, whose x values are evenly spaced whatever they are."""
    with journal_style():
        figure, panels = _panels(len(curves), 62, share=False)
        for axes, (title, lines) in zip(panels, curves.items(), strict=True):
            xs = sorted({x for line in lines.values() for x in line})
            for number, (name, line) in enumerate(lines.items()):
                colour, marker, dashes = LOOKS[number % len(LOOKS)]
                ys = [line.get(x, float("nan")) for x in xs]
                axes.plot(ys, dashes, color=colour, marker=marker, label=name)
            axes.set_xticks(range(len(xs)), [f"{x:g}" for x in xs])
            axes.set(title=title, xlabel=x_label)
            axes.grid(axis="y")
        panels[0].set_ylabel(y_label)
        _legend(figure)
    return figure


def bars_figure(groups: Mapping[str, Mapping[str, float]], y_label: str) -> Figure:
    """Draw a group of bars for each table, from each legend name's value on each table."""
    width = 0.8 / len(groups)
    with journal_style():
        figure, (axes,) = _panels(1, 62, share=False)
        for number, (name, values) in enumerate(groups.items()):
            places = [i - 0.4 + (number + 0.5) * width for i in range(len(values))]
            bars = axes.bar(places, list(values.values()), width, label=name, edgecolor=style.WHITE)
            for bar in bars:
                bar.set(facecolor=LOOKS[number][0], hatch=("", "////", "....", "\\\\\\\\")[number])
            axes.set_xticks(range(len(values)), list(values))
        axes.axhline(0, color=style.BLACK, linewidth=0.6)
        axes.set_ylabel(y_label)
        axes.grid(axis="y")
        _legend(figure)
    return figure


def _panels(count: int, height_mm: float, share: bool) -> tuple[Figure, list[Axes]]:
    across = min(count, PANELS_ACROSS)
    down = -(-count // across)
    figure = new_figure(PAGE_MM, height_mm * down)
    grid = list(figure.subplots(down, across, sharex=share, sharey=share, squeeze=False).flat)
    for spare in grid[count:]:
        spare.remove()
    for axes in grid[:count]:
        axes.tick_params(labelbottom=True)
    return figure, grid[:count]


def _draw_change(axes: Axes, row: int, change: Change) -> None:
    if change.initial is None:
        axes.plot(change.final, row, "s", color=style.DARK_GREY, label="Labelled rows only")
        return
    axes.plot([change.initial, change.final], [row, row], color=style.BLUE)
    (start,) = axes.plot(change.initial, row, "o", color=style.BLUE, label="Initial")
    start.set(markerfacecolor=style.WHITE, markersize=5.5)
    axes.plot(change.final, row, "o", color=style.BLUE, label="Final, with the unlabelled rows")


def _legend(figure: Figure) -> None:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    entries = dict(zip(labels, handles, strict=True))
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=5, handlelength=3)
