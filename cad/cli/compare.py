"""``cad compare``."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cad.cli import console, options
from cad.errors import SettingsError

if TYPE_CHECKING:
    from cad.evaluation.tables.summary import Summary
    from cad.io.tables import Table

HEADER = ("Learner", "Initial", "Final", "Improvement", "p", "p corr.", "Difference", "p corr.")
CLASSES_SHOWN = 8
LEARNER_HELP = (
    "co-forest, co-forest-ensemble, self-training, co-training, random-tree, forest, refit-forest, "
    "forest-100, svm, adaboost; c45, c45-unpruned, c45-laplace, c45-graft, c44, c44-graft, nbtree, "
    "and those seven with self-trained- in front. [default: Li and Zhou's, and the controls]"
)


def compare(
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", readable=False, help="ARFF, CSV or a workbook.")
    ],
    out: options.OutFolder = Path("cad-results"),
    learner: Annotated[list[str] | None, typer.Option(metavar="NAMES", help=LEARNER_HELP)] = None,
    against: Annotated[
        str, typer.Option(metavar="NAME", help="The learner that the others are tested against.")
    ] = "forest-100",
    rate: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PERCENTS",
            help="How many of the training labels to hide. "
            "[default: 80,60,40,20; or 0 if the table has unlabelled rows]",
        ),
    ] = None,
    folds: Annotated[int, typer.Option(metavar="N", help="Folds of cross-validation.")] = 10,
    repeats: Annotated[int, typer.Option(metavar="N", help="Times to repeat it.")] = 3,
    target: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="The class. [default: class, label or target; else the last]"
        ),
    ] = None,
    nominal: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Read it as categories, as written.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Leave it out.")
    ] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
) -> None:
    """Compare learners on a table, to see whether unlabelled rows help.

    A row with an empty class cell is unlabelled. --learner and --rate take lists with commas;
    they, --nominal and --ignore may be repeated. Writes comparison.csv and a plot.
    """
    from cad.evaluation.tables.trials import Design
    from cad.io.tables import read_table
    from cad.workflows import compare as workflow

    workers = options.workers(jobs, None)
    rates = list(dict.fromkeys(map(_percent, _listed(rate))))
    data = read_table(table, target=target, nominal=nominal or (), ignore=ignore or ())
    design = Design(rates or workflow.default_rates(data), folds, repeats, seed)
    for warning in data.warnings:
        console.warn(warning)
    console.say(_describe(data))
    lines = workflow.run_comparison(table, data, out, _listed(learner), against, design, workers)
    for hidden, group in groupby(lines, key=lambda line: line.unlabelled_pct):
        console.say(f"\n{hidden:g}% of labels hidden; mean error of {repeats} x {folds} folds")
        console.table(HEADER, map(_cells, group))
    console.say(
        f"\nDifference: the final error less that of {against}. p: the paired t-test. It "
        "overstates\nthe evidence, as folds share rows: rely on p corr., which allows for that."
    )
    console.note(f"Wrote {out / workflow.RESULTS} and its plot.")


def _listed(values: list[str] | None) -> list[str]:
    return [item.strip() for value in values or () for item in value.split(",") if item.strip()]


def _percent(text: str) -> float:
    try:
        return float(text.removesuffix("%"))
    except ValueError:
        raise SettingsError(f"--rate takes percentages, such as 80,60, not {text!r}.") from None


def _describe(table: "Table") -> str:
    classes = [
        f"{name} {int((table.y == i).sum()):,}"
        for i, name in enumerate(table.class_names[:CLASSES_SHOWN])
    ]
    if len(table.class_names) > CLASSES_SHOWN:
        classes.append("...")
    return (
        f"{console.count(len(table.y), 'row')} ({int((table.y < 0).sum()):,} unlabelled), "
        f"{console.count(len(table.feature_names), 'attribute')} "
        f"({int(table.categorical.sum())} nominal). Class {table.target!r}: {', '.join(classes)}."
    )


def _cells(line: "Summary") -> tuple[str, ...]:
    return (
        line.learner,
        "" if line.p_paired is None else f"{line.initial_error:.3f}",
        f"{line.final_error:.3f}",
        "" if line.improvement_pct is None else f"{line.improvement_pct:+.1f}%",
        _p(line.p_paired),
        _p(line.p_corrected),
        "" if line.difference is None else f"{line.difference:+.3f}",
        _p(line.difference_p_corrected),
    )


def _p(value: float | None) -> str:
    if value is None:
        return ""
    return "<0.001" if value < 0.001 else f"{value:.3f}"
