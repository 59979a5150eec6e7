"""The charts of an evaluation: the FROC and ROC curves, and the error rates at each iteration."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator
from numpy.typing import ArrayLike, NDArray

from cad.evaluation.folder import FrocPoint, Rates
from cad.evaluation.images.contrast import Difference
from cad.figures import style
from cad.figures.charts.publication import COLUMN_MM, PAGE_MM, journal_style, new_figure
from cad.figures.drawing.surface import shortened

FROC_RANGE = (1 / 16, 4.0)  # false positives per image
LEAST_RATE_SPAN = 8  # three doublings of a curve that ends early are in view
SENSITIVITY_RANGE = (-0.015, 1.015)  # a curve at either end stays clear of the frame
SENSITIVITY = "Sensitivity (share of clusters found)"
LEAST_SPAN = 0.1  # of the highest rate in a panel
DODGE = 0.05  # of an iteration, between learners, so that their error bars do not coincide
PANELS = {  # each rate's title, and the label of its axis
    "fnr": ("(a) False negative rate", "FN / (FN + TP)"),
    "fpr": ("(b) False positive rate", "FP / (FP + TN)"),
    "fdr": ("(c) False discovery rate: the\npaper's “false positive rate”", "FP / (FP + TP)"),
}
# Colour, marker and line: each learner can be followed in a black-and-white print.
LOOKS = (
    (style.BLUE, "o", "-"),
    (style.VERMILION, "s", "--"),
    (style.GREEN, "^", "-."),
    (style.ORANGE, "v", ":"),
    (style.PURPLE, "D", "--"),
    (style.SKY, "x", "-."),
    (style.BLACK, "+", ":"),
)


def froc_figure(
    points: Sequence[FrocPoint],
    subject: str,
    counted_on: str,
    operating: tuple[float, float] | None = None,
) -> Figure:
    """Draw the curve as steps, since no threshold gives the values between two points.

    Args:
        points: The curve.
        subject: What the legend calls it, such as the number of clusters.
        counted_on: What false positives were counted on, such as ``normal image``.
        operating: The false positives per image and the sensitivity at the operating point.
    """
    rate, sensitivity, low, high = np.array(sorted(points), float).T
    left, right = _rates_in_view(rate)
    if operating and operating[0] > 0:
        left, right = min(left, operating[0] / 1.3), max(right, operating[0] * 1.3)
    with journal_style():
        figure = new_figure(COLUMN_MM, 70)
        axes = _rate_axes(figure.add_subplot(), counted_on, left, right)
        axes.set(ylim=SENSITIVITY_RANGE, ylabel=SENSITIVITY)
        axes.step(rate, sensitivity, where="post", color=style.BLUE, label=subject, zorder=3)
        _draw_band(axes, rate, low, high, style.BLUE)
        _shade_beyond(axes, rate[-1], "Beyond the listed detections")
        if operating:
            _mark_operating_point(axes, *operating, left)
        axes.legend(loc="best", frameon=bool(rate[-1] < right))
    return figure


class RocCurve(NamedTuple):
    """A name, points as (1 - specificity, sensitivity), and any operating point likewise."""

    label: str
    points: Sequence[tuple[float, float]]
    operating: tuple[float, float] | None = None


def roc_figure(curves: Sequence[RocCurve], key: str = "") -> Figure:
    """Draw ROC ``curves`` over a legend titled ``key``. Ties give slanting lines."""
    with journal_style():
        figure = new_figure(COLUMN_MM, 98)
        axes = figure.add_subplot(xlabel="1 - specificity", ylabel="Sensitivity", aspect="equal")
        axes.set(xlim=SENSITIVITY_RANGE, ylim=SENSITIVITY_RANGE)
        axes.plot([0, 1], [0, 1], ":", color=style.DARK_GREY, linewidth=0.6)
        for curve, (colour, marker, dashes) in zip(curves, LOOKS, strict=False):
            axes.plot(*np.transpose(curve.points), dashes, color=colour, label=curve.label)
            if curve.operating:
                axes.plot(*curve.operating, marker, color=colour, markersize=4.5, clip_on=False)
        axes.grid()
        figure.legend(loc="outside lower center", title=key)
    return figure


def contrast_figure(curve: Sequence[Difference], names: Sequence[str], counted_on: str) -> Figure:
    """Draw two FROC curves beside their difference."""
    rows = [(p.false_marks, p.a, p.b, p.difference, p.low, p.high) for p in curve]
    rate, a, b, difference, low, high = np.array(rows, float).T
    labels = [f"{side}: {shortened(name, 10, 160)}" for side, name in zip("AB", names, strict=True)]
    with journal_style():
        figure = new_figure(PAGE_MM, 70)
        both, gain = (
            _rate_axes(axes, counted_on, *_rates_in_view(rate)) for axes in figure.subplots(1, 2)
        )
        both.step(rate, a, "--", where="post", color=style.VERMILION, label=labels[0], zorder=3)
        both.step(rate, b, where="post", color=style.BLUE, label=labels[1])
        both.set(ylim=SENSITIVITY_RANGE, ylabel=SENSITIVITY, title="(a) Both curves")
        _shade_beyond(both, rate[-1], "Not reached by both")
        both.legend(loc="best", frameon=bool(rate[-1] < FROC_RANGE[1]))

        gain.axhline(0, color=style.DARK_GREY, linewidth=0.6)
        gain.step(rate, difference, where="post", color=style.BLACK, label="B minus A")
        _draw_band(gain, rate, low, high, style.DARK_GREY)
        _shade_beyond(gain, rate[-1])
        seen = rate >= gain.get_xlim()[0]
        reach = 1.35 * max(0.1, -low[seen].min(), high[seen].max())  # leaves room for the legend
        gain.set(ylim=(-reach, reach), ylabel="Difference in sensitivity", title="(b) Paired")
        gain.legend(loc="lower right", ncols=2)
    return figure


def _rates_in_view(rates: NDArray[np.float64]) -> tuple[float, float]:
    """Return the usual range, begun earlier if a curve would end before much of it is seen."""
    left, right = FROC_RANGE
    return min(left, max(rates[0], rates[-1] / LEAST_RATE_SPAN)), right


def _shade_beyond(axes: Axes, last_rate: float, label: str | None = None) -> None:
    """Show that a curve which ends within the axes is unknown from there, and not zero."""
    if last_rate < (right := axes.get_xlim()[1]):
        axes.axvspan(last_rate, right, color=style.DARK_GREY, alpha=0.07, linewidth=0, label=label)


def _rate_axes(axes: Axes, counted_on: str, left: float, right: float) -> Axes:
    """Lay false positives along a scale that doubles."""
    axes.set(xscale="log", xlim=(left, right), xlabel=f"False positives per {counted_on}")
    powers = range(int(np.ceil(np.log2(left))), int(np.floor(np.log2(right))) + 1)
    ticks = [2.0**power for power in powers[:: 1 + len(powers) // 10]]
    axes.set_xticks(ticks, [f"{tick:g}" if tick >= 1 else f"1/{1 / tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.grid()
    return axes


def _draw_band(axes: Axes, rate: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str) -> None:
    band = axes.fill_between(rate, low, high, step="post", label="95% interval")
    band.set(color=colour, alpha=0.16, linewidth=0)


def _mark_operating_point(axes: Axes, rate: float, sensitivity: float, left: float) -> None:
    label = "Operating point" if rate else "Operating point, no false positives"
    (dot,) = axes.plot(rate or left, sensitivity, "o" if rate else "<", label=label)
    dot.set(color=style.VERMILION, markersize=4.5, clip_on=False, zorder=4)


def learner_title(name: str) -> str:
    """Return what a figure calls a learner."""
    from cad.training.learners import LEARNERS  # scikit-learn is slow to import

    return LEARNERS[name].title if name in LEARNERS else name


def iterations_figure(rows: Sequence[Rates], titles: Mapping[str, str]) -> Figure:
    """Draw each rate against the iteration, naming the learners by their ``titles``."""
    last = max(row.iteration for row in rows)
    learners, lines = list(dict.fromkeys(row.learner for row in rows)), {}
    with journal_style():
        figure = new_figure(PAGE_MM, 76)
        for rate, (title, formula) in PANELS.items():
            axes = figure.add_subplot(1, 3, len(figure.axes) + 1)
            for number, learner in enumerate(learners):
                own = sorted(
                    (row.iteration, getattr(row, rate), getattr(row, f"{rate}_sd"))
                    for row in rows
                    if row.learner == learner
                )
                aside = (number - (len(learners) - 1) / 2) * DODGE
                line = _draw_learner(axes, own, last, number, aside)
                lines[titles.get(learner, learner)] = line
            axes.set(title=title, xlabel="Iteration", ylabel=formula)
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
            _limit_rates(axes)
            axes.grid(axis="y")
        columns = len(lines) if len(lines) <= 5 else 4
        figure.legend(
            lines.values(),
            lines,
            title="Means over folds; bars reach one standard deviation each way",
            loc="outside lower center",
            ncols=columns,
            handlelength=3,
        )
    return figure


def _draw_learner(
    axes: Axes, steps: Sequence[tuple[int, float, float]], last: int, number: int, aside: float
) -> Line2D:
    """Draw one learner, the first on top. One that stopped early goes on level, unmarked."""
    colour, marker, dashes = LOOKS[number % len(LOOKS)]
    x, y, deviation = np.array([*steps, (last, steps[-1][1], np.nan)]).T
    axes.vlines(x + aside, y - deviation, y + deviation, colour, linewidth=0.6, alpha=0.7)
    (line,) = axes.plot(x + aside, y, dashes, color=colour, zorder=2 if number else 3)
    line.set(marker=marker, markevery=slice(len(steps)), linewidth=0.9 if number else 1.5)
    line.set_markerfacecolor(style.WHITE if number else colour)
    return line


def _limit_rates(axes: Axes) -> None:
    """Blow up no trifling difference, and show no rate that cannot be beyond a small margin."""
    low, high = axes.get_ylim()
    lacking = max(0.0, LEAST_SPAN * high - (high - low))
    low, high = low - lacking / 2, high + lacking / 2
    margin = 0.03 * (high - low)
    axes.set_ylim(max(low, -margin), min(high, 1 + margin))
