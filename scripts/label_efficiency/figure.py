"""The study's figure: a column for each setting, sensitivities above and gains below."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cad.figures import style
from cad.figures.charts.publication import PAGE_MM, journal_style, new_figure

from .arms import DEFAULT, RANDOM, START, TITLES
from .summary import Row

_CURVES = {  # colour, marker and line
    DEFAULT: (style.BLUE, "o-"),
    START: (style.BLACK, "s-"),
    "forest-100": (style.GREEN, "^--"),
    "refit-forest": (style.ORANGE, "v--"),
    "co-forest": (style.VERMILION, "D-"),
    "paper": (style.PURPLE, "x:"),
}
_ASKED = {RANDOM: "Random\nregions", "suggested": "Suggested\nregions", "all-marks": "All\nmarks"}


def study_figure(rows: Sequence[Row]) -> Figure:
    """Draw the curves, and the paired differences with their intervals."""
    settings = list(dict.fromkeys(row.setting for row in rows))
    with journal_style():
        figure = new_figure(PAGE_MM, 125)
        grid = figure.subplots(2, len(settings), sharey="row", squeeze=False, height_ratios=(3, 2))
        for setting, (above, below) in zip(settings, grid.T, strict=True):
            own = [row for row in rows if row.setting == setting]
            _draw_curves(above, own)
            _draw_gains(below, own)
            above.set_title(setting)
        grid[0, 0].set_ylabel("Mean sensitivity, 0.25 to 2 false marks")
        grid[1, 0].set_ylabel("Gain in points, 95% interval")
        figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def _draw_curves(axes: Axes, rows: Sequence[Row]) -> None:
    for arm, (colour, line) in _CURVES.items():
        points = [(r.marked_patients, r.value) for r in rows if r.arm == arm and not r.minus]
        sizes, values = zip(*points, strict=True)
        axes.plot(sizes, values, line, color=colour, label=TITLES[arm])
    axes.set(xscale="log", xlabel="Marked patients", ylim=(0, 1))
    axes.set_xticks(sizes, map(str, sizes))
    axes.minorticks_off()
    axes.grid(axis="y")


def _draw_gains(axes: Axes, rows: Sequence[Row]) -> None:
    unmarked = [row for row in rows if (row.arm, row.minus) == (DEFAULT, START)]
    asked = [row for row in rows if row.minus == DEFAULT]
    for place, row in enumerate(unmarked + asked):
        colour = style.BLUE if row.arm == DEFAULT else style.DARK_GREY
        axes.vlines(place, 100 * row.low, 100 * row.high, color=colour)
        axes.plot(place, 100 * row.value, "o", color=colour)
    names = [f"{row.marked_patients}\nmarked" for row in unmarked]
    names += [_ASKED[row.arm] for row in asked]
    axes.set_xticks(range(len(names)), names, fontsize=6)
    axes.set_xlim(-0.5, len(names) - 0.5)
    axes.axhline(0, color=style.BLACK, linewidth=0.6)
    axes.axvline(len(unmarked) - 0.5, color=style.GREY, linewidth=0.6)
    axes.grid(axis="y")
    groups = axes.secondary_xaxis("top")
    groups.set_xticks(
        [(len(unmarked) - 1) / 2, len(unmarked) + (len(asked) - 1) / 2],
        ["Default over start", f"Over default, {asked[0].marked_patients} marked"],
    )
    groups.tick_params(length=0)
    groups.spines["top"].set_visible(False)
