"""``cad compare``: does unlabelled data help on this table?"""

import os
from collections.abc import Sequence
from dataclasses import astuple, fields
from pathlib import Path

import numpy as np

from cad.batch.workers import Workers
from cad.errors import DatasetError, SettingsError
from cad.evaluation.tables.summary import Summary, summarise
from cad.evaluation.tables.trials import Design, run_trials
from cad.figures.charts.comparison import Change, errors_figure
from cad.figures.charts.publication import FORMATS, save_figure
from cad.io.delimited import write_csv
from cad.io.lock import hold_folder
from cad.io.tables import Table, read_table
from cad.training.learners import CONTROLS, PAPER_CURVES, find_learner

DEFAULT_LEARNERS = (*PAPER_CURVES, "svm", "adaboost", *CONTROLS)
PAPER_RATES = (80.0, 60.0, 40.0, 20.0)
RESULTS = "comparison.csv"
_CLASSES_SHOWN = 5


def default_rates(table: Table) -> tuple[float, ...]:
    """A table with unlabelled rows of its own is tried as it is."""
    return (0.0,) if (table.y < 0).any() else PAPER_RATES


def compare(
    table: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] = "cad-results",
    learners: Sequence[str] = (),
    against: str = "forest-100",
    rates: Sequence[float] = (),
    folds: int = 10,
    repeats: int = 3,
    target: str | None = None,
    nominal: Sequence[str] = (),
    ignore: Sequence[str] = (),
    seed: int = 0,
    jobs: int | None = None,
) -> list[Summary]:
    """Compare learners on ARFF, CSV or a workbook, and return the rows of ``comparison.csv``.

    The arguments are those of ``cad compare``. ``read_table(table).warnings`` says how the file
    was understood.
    """
    data = read_table(table, target=target, nominal=nominal, ignore=ignore)
    design = Design(rates or default_rates(data), folds, repeats, seed)
    return run_comparison(Path(table), data, Path(out), learners, against, design, Workers(jobs))


def run_comparison(
    source: Path,
    table: Table,
    out: Path,
    learners: Sequence[str],
    against: str,
    design: Design,
    workers: Workers,
) -> list[Summary]:
    """Cross-validate the learners, and write ``comparison.csv`` and its plot to ``out``."""
    learners = list(dict.fromkeys([*(learners or DEFAULT_LEARNERS), against]))
    for name in learners:
        find_learner(name)
    _check_table(source, table, learners, design.folds)
    _check_folder(source, out)
    with hold_folder(out):
        lines = summarise(run_trials(table, learners, design, workers), design, against)
        write_csv(out / RESULTS, [field.name for field in fields(Summary)], map(astuple, lines))
        figure = errors_figure([_change(line) for line in lines])
        for form in FORMATS:
            save_figure(figure, out / f"comparison.{form}")
    return lines


def _change(line: Summary) -> Change:
    initial = line.initial_error if find_learner(line.learner).semi_supervised else None
    return Change(line.learner, line.unlabelled_pct, initial, line.final_error)


def _check_table(source: Path, table: Table, learners: Sequence[str], folds: int) -> None:
    counts = np.bincount(table.y[table.y >= 0])
    advice = f"If {table.target!r} is not the class column, name that with --target."
    if np.count_nonzero(counts) < 2:
        raise DatasetError(f"{source}: its labelled rows hold one class; two are needed. {advice}")
    if 2 * np.count_nonzero(counts == 1) > np.count_nonzero(counts):
        lone = ", ".join(table.class_names[i] for i in np.flatnonzero(counts == 1)[:_CLASSES_SHOWN])
        raise DatasetError(f"{source}: most classes have only one row (such as {lone}). {advice}")
    if np.count_nonzero(counts >= 2) < 2:
        raise DatasetError(f"{source}: only one class has two rows or more. Label more rows.")
    if counts.sum() < folds:
        raise DatasetError(
            f"{source}: {counts.sum()} labelled rows cannot fill {folds} folds. Give fewer --folds."
        )
    if "co-training" in learners and len(table.feature_names) < 2:
        raise DatasetError(
            f"{source}: has one attribute, and co-training needs two. Choose others with --learner."
        )


def _check_folder(source: Path, out: Path) -> None:
    """Fail now, not after the long work."""
    if (out / RESULTS).exists() and (out / RESULTS).samefile(source):
        raise SettingsError(f"{source}: the results would overwrite it. Choose another --out.")
