"""The charts of a reader study: accuracy in each mode, and the agreement of each pair."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cad.evaluation.intervals import Floats
from cad.figures import style
from cad.figures.charts.curves import LOOKS, SENSITIVITY_RANGE
from cad.figures.charts.publication import PAGE_MM, journal_style, new_figure
from cad.figures.drawing.surface import shortened

Results = Mapping[str, Any]

_ROW_MM = 5.0
_ASIDE = 0.16  # of the step between modes, from the readers' points to their mean


def modes_figure(curves: Sequence[Floats], auc: Results, seconds: Results | None) -> Figure:
    """Draw each mode's mean ROC curve, beside each reader's AUC and any reading time."""
    with journal_style():
        figure = new_figure(PAGE_MM, 72 if seconds else 82)
        roc, *panels = figure.subplots(
            1, 3 if seconds else 2, width_ratios=[3, 2, 2] if seconds else None
        )
        roc.plot([0, 1], [0, 1], ":", color=style.DARK_GREY, linewidth=0.6)
        for (mode, mean), points, (colour, _, dashes) in zip(
            auc["means"].items(), curves, LOOKS, strict=False
        ):
            label = f"{_short(mode)}: AUC {mean['value']:.3f}"
            roc.plot(*points.T, dashes, color=colour, label=label)
        roc.set(
            xlim=SENSITIVITY_RANGE,
            ylim=SENSITIVITY_RANGE,
            title="(a) Mean ROC curve of the readers",
        )
        roc.set(xlabel="1 - specificity", ylabel="Sensitivity")
        roc.legend(loc="lower right", title="Mode")
        roc.grid()
        _draw_readers(panels[0], auc, "(b) Accuracy", "Area under the ROC curve (AUC)")
        if seconds:
            _draw_readers(panels[1], seconds, "(c) Reading time", "Mean seconds per case")
            panels[1].set_ylim(bottom=0)
        handles, labels = panels[0].get_legend_handles_labels()
        entries = dict(zip(labels, handles, strict=True))
        figure.legend(entries.values(), entries, loc="outside lower right", ncols=2)
    return figure


def agreement_figure(rows: Sequence[tuple[str, Results]]) -> Figure:
    """Draw the kappa and the share of matched lesions of each named row, with their intervals."""
    titles = {"kappa": "(a) Kappa by breast", "matched": "(b) Share of lesions matched"}
    with journal_style():
        figure = new_figure(PAGE_MM, 22 + _ROW_MM * len(rows))
        for axes, (key, title) in zip(
            figure.subplots(1, 2, sharey=True), titles.items(), strict=True
        ):
            for place, (_, row) in enumerate(rows):
                if own := row[key]:
                    colour, marker = (style.BLUE, "o") if "first" in row else (style.BLACK, "D")
                    axes.plot(
                        [own["low"], own["high"]], [place, place], color=colour, linewidth=0.8
                    )
                    axes.plot(own["value"], place, marker, color=colour, clip_on=False)
            least = min([0, *(row[key]["low"] for _, row in rows if row[key])])
            axes.set(title=title, xlim=(least - 0.02, 1.02), xlabel="Estimate and 95% interval")
            axes.set_yticks(range(len(rows)), [shortened(name, 10, 220) for name, _ in rows])
            axes.set_ylim(len(rows) - 0.5, -0.5)
            axes.grid(axis="x")
    return figure


def _draw_readers(axes: Axes, measure: Results, title: str, y_label: str) -> None:
    means = measure["means"]
    for own in measure["by_reader"].values():
        (line,) = axes.plot(list(own.values()), "o-", color=style.DARK_GREY, label="One reader")
        line.set(linewidth=0.6, markersize=2.5, alpha=0.7)
    for place, mean in enumerate(means.values()):
        x = place + (_ASIDE if place else -_ASIDE)
        if mean["low"] is not None:
            axes.plot([x, x], [mean["low"], mean["high"]], color=style.BLACK)
        axes.plot(x, mean["value"], "D", color=style.BLACK, label="Mean and 95% interval")
    axes.set_xticks(range(len(means)), map(_short, means), rotation=30 * (len(means) > 3))
    axes.set(title=title, xlabel="Mode", ylabel=y_label, xlim=(-0.5, len(means) - 0.5))
    axes.grid(axis="y")


def _short(mode: str) -> str:
    return shortened(mode, 10, 90)
