"""Reproduce the experiments of Li and Zhou (2007) and of Tanha et al. on their UCI tables.

    python scripts/reproduce_papers.py FOLDER --out reproduction [--quick] [--only PART]

FOLDER holds bupa.arff, colic.arff and so on; a table that is not there is left out. Each of the
papers' tables is printed and saved as CSV, and each figure is saved as PNG.

The parts are li-zhou, sizes, ensemble, tanha and trees. In Tanha's protocol 30% of the rows are
tested and 10% of the rest are labelled; a cell varies by up to 10 points between repeats, so single
cells say little.
"""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure

from cad import CadError
from cad.batch.workers import Workers
from cad.cli import console
from cad.evaluation.tables.summary import summarise
from cad.evaluation.tables.trials import Design, Errors, padded, run_trials
from cad.figures.charts.comparison import Curves, bars_figure, curves_figure
from cad.figures.charts.publication import save_figure
from cad.io import read_table
from cad.io.delimited import write_csv
from cad.training.learners import LEARNERS, PAPER_CURVES, TREES

SHARED_TABLES = ("bupa", "colic", "diabetes", "hepatitis", "ionosphere", "vote")
LI_ZHOU_TABLES = sorted((*SHARED_TABLES, "hypothyroid", "kr-vs-kp", "sonar", "wpbc"))
TANHA_TABLES = sorted((*SHARED_TABLES, "heart-statlog", "tic-tac-toe"))
MEDICAL_TABLES = ("diabetes", "hepatitis", "wpbc")
RATES = {80: "III", 60: "IV", 40: "V", 20: "VI"}  # per cent unlabelled, and the paper's table
BASELINES = ("random-tree", "forest", "svm", "adaboost")
SEMI_SUPERVISED = ("self-training", "co-training", "co-forest")
FOREST_SIZES = (*range(3, 11), 20, 50, 100)
TANHA_RATE, TANHA_HOLDOUT = 90, 0.3
SIGNIFICANCE = 0.05

Rows = dict[str, dict[str, float]]  # for each name, its numbers by their titles


@dataclass(frozen=True)
class Study:
    folder: Path
    out: Path
    repeats: int
    folds: int
    workers: Workers
    threshold: float

    def design(self, rates: Iterable[float], holdout: float | None = None) -> Design:
        return Design(list(rates), self.folds, self.repeats, holdout=holdout)

    def run(
        self, names: Sequence[str], learners: Sequence[str], design: Design, **parameters: object
    ) -> dict[str, Errors]:
        """Return the errors on each table."""
        paths = [path for name in names if (path := self.folder / f"{name}.arff").exists()]
        if not paths:
            raise CadError(f"{self.folder}: holds no ARFF file of {', '.join(names)}.")
        return {
            path.stem: run_trials(read_table(path), learners, design, self.workers, parameters)
            for path in paths
        }

    def table(self, name: str, rows: Rows) -> None:
        """Print and save a row for each data set, then their mean. Flags (0 or 1) are counted."""
        header = list(next(iter(rows.values())))
        columns = [[row[key] for row in rows.values()] for key in header]
        means = [sum(each) if isinstance(each[0], int) else np.mean(each) for each in columns]
        lines = [[table, *row.values()] for table, row in rows.items()] + [["mean", *means]]
        lines = [[table, *(round(value, 4) for value in values)] for table, *values in lines]
        write_csv(self.out / f"{name}.csv", ["table", *header], lines)
        console.say(f"\n{name}")
        turned = list(zip(["", *header], *lines, strict=True))  # the papers' tables are too wide
        console.table(turned[0], turned[1:])

    def figure(self, name: str, figure: Figure) -> None:
        save_figure(figure, self.out / f"{name}.png", dpi=200)


def error_columns(
    errors: Errors, design: Design, rate: float, learners: Sequence[str]
) -> dict[str, float]:
    lines = {
        line.learner: line for line in summarise(errors, design) if line.unlabelled_pct == rate
    }
    columns = {}
    for name in learners:
        line = lines[name]
        if not LEARNERS[name].semi_supervised:
            columns[name] = line.final_error
            continue
        assert line.p_paired is not None
        assert line.p_corrected is not None
        columns |= {
            f"{name} initial": line.initial_error,
            f"{name} final": line.final_error,
            f"{name} improvement %": line.improvement_pct or 0.0,
            f"{name} significant": int(line.p_paired < SIGNIFICANCE),
            f"{name} significant, corrected": int(line.p_corrected < SIGNIFICANCE),
        }
    return columns


def rate_tables(study: Study, learners: Sequence[str], titles: dict[int, str]) -> dict[str, Errors]:
    design = study.design(titles)
    runs = study.run(LI_ZHOU_TABLES, learners, design)
    for rate, title in titles.items():
        rows = {name: error_columns(run, design, rate, learners) for name, run in runs.items()}
        study.table(title, rows)
    return runs


def li_zhou(study: Study) -> None:
    """Tables III to VII and Fig. 1, with the six trees refit on all labelled rows as a control."""
    titles = {rate: f"li-zhou-table-{number}" for rate, number in RATES.items()}
    runs = rate_tables(study, [*BASELINES, "refit-forest", *SEMI_SUPERVISED], titles)
    rate_tables(study, BASELINES, {0: "li-zhou-table-VII"})
    panels = {name: iteration_curves(runs[name]) for name in MEDICAL_TABLES if name in runs}
    if panels:
        study.figure("li-zhou-fig-1", curves_figure(panels, "Iteration", "Mean error"))


def iteration_curves(errors: Errors) -> Curves:
    by_rate = padded([errors[name, rate].mean(axis=0) for name in PAPER_CURVES for rate in RATES])
    curves = by_rate.reshape(len(PAPER_CURVES), len(RATES), -1).mean(axis=1)
    return {
        LEARNERS[name].title: dict(enumerate(curve))
        for name, curve in zip(PAPER_CURVES, curves, strict=True)
    }


def sizes(study: Study) -> None:
    """Li and Zhou's Fig. 2."""
    design = study.design(RATES)
    panels: dict[str, dict[str, dict[float, float]]] = {}
    for size in FOREST_SIZES:
        runs = study.run(MEDICAL_TABLES, ["co-forest"], design, n_estimators=size)
        for name, errors in runs.items():
            for line in summarise(errors, design):
                curves = panels.setdefault(name, {})
                curve = curves.setdefault(f"{line.unlabelled_pct}% unlabelled", {})
                curve[size] = line.improvement_pct or 0.0
    study.figure("li-zhou-fig-2", curves_figure(panels, "Trees", "Improvement (%)"))
    rows = {
        name: {f"{n} trees": fmean(curve[n] for curve in curves.values()) for n in FOREST_SIZES}
        for name, curves in panels.items()
    }
    study.table("li-zhou-fig-2", rows)


def ensemble(study: Study) -> None:
    """Not in the paper: pooled Co-Forests beside a plain forest of 100 trees."""
    titles = {rate: f"ensemble-{rate}" for rate in RATES}
    rate_tables(study, ["co-forest-ensemble", "forest-100"], titles)


def trees(study: Study) -> None:
    """Not in the papers: the trees' accuracy in per cent with every label, to set beside Weka's."""
    runs = study.run(TANHA_TABLES, list(TREES), study.design([0]))
    rows = {
        name: {tree: 100 * (1 - errors[tree, 0].mean()) for tree in TREES}
        for name, errors in runs.items()
    }
    study.table("trees", rows)


def tanha(study: Study) -> None:
    """Tables II to IV and Figs. 3 and 5. Accuracy is in per cent, and a gain in points."""
    learners = [f"self-trained-{tree}" for tree in TREES]
    design = study.design([TANHA_RATE], TANHA_HOLDOUT)
    runs = study.run(TANHA_TABLES, learners, design, threshold=study.threshold)
    rows: Rows = {}
    for name, errors in runs.items():
        row = rows[name] = {}
        for tree in TREES:
            start, final = 100 * (1 - errors[f"self-trained-{tree}", TANHA_RATE].T)
            row[tree], row[f"{tree} self-trained"] = start.mean(), final.mean()
            row[f"{tree} sd"], row[f"{tree} gain"] = final.std(), (final - start).mean()
    combined = ("c45", "c44", "nbtree", "c44-graft")
    tables = {"II": ("c45-graft", "c45-laplace"), "III": ("c45-unpruned", "nbtree"), "IV": combined}
    for number, trees in tables.items():
        keys = [tree + part for tree in trees for part in ("", " self-trained", " sd", " gain")]
        chosen = {name: {key: row[key] for key in keys} for name, row in rows.items()}
        study.table(f"tanha-table-{number}", chosen)

    def bars(keys: dict[str, str]) -> Rows:
        return {title: {name: rows[name][key] for name in rows} for key, title in keys.items()}

    accuracy = bars({"c45": "C4.5", "c45 self-trained": "Self-trained C4.5"})
    study.figure("tanha-fig-3", bars_figure(accuracy, "Accuracy (%)"))
    gains = bars({f"{tree} gain": TREES[tree].title for tree in combined})
    study.figure("tanha-fig-5", bars_figure(gains, "Gain from self-training (points)"))
    tanha_labelled_shares(study)


def tanha_labelled_shares(study: Study) -> None:
    """Fig. 4."""
    design, learner = study.design([90, 80, 70, 60, 50], TANHA_HOLDOUT), "self-trained-c45-unpruned"
    panels = {}
    runs = study.run(["ionosphere", "tic-tac-toe"], [learner], design, threshold=study.threshold)
    for name, errors in runs.items():
        accuracy = {100 - rate: 100 * (1 - errors[learner, rate].mean(0)) for rate in design.rates}
        panels[name] = {
            title: {share: stages[stage] for share, stages in accuracy.items()}
            for stage, title in enumerate(("Unpruned C4.5", "Self-trained"))
        }
    study.figure("tanha-fig-4", curves_figure(panels, "Labelled (%)", "Accuracy (%)"))


# Each part, and the repeats behind docs/evidence.md.
PARTS = {
    "li-zhou": (li_zhou, 10),
    "sizes": (sizes, 2),
    "ensemble": (ensemble, 3),
    "trees": (trees, 10),
    "tanha": (tanha, 10),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default=Path("reproduction"))
    parser.add_argument("--only", choices=PARTS, action="append", help="may be repeated")
    parser.add_argument("--repeats", type=int, help="in place of each part's own number")
    parser.add_argument("--quick", action="store_true", help="one repeat of two folds")
    parser.add_argument("--threshold", type=float, default=0.9, help="of Tanha's self-training")
    parser.add_argument("--jobs", type=int, help="worker processes; by default one a core")
    arguments = parser.parse_args()
    try:
        workers = Workers(arguments.jobs, progress=console.progress)
        for part in arguments.only or PARTS:
            run, repeats = PARTS[part]
            repeats, folds = (1, 2) if arguments.quick else (arguments.repeats or repeats, 10)
            run(
                Study(arguments.folder, arguments.out, repeats, folds, workers, arguments.threshold)
            )
    except CadError as error:
        parser.exit(1, f"Error: {error}\n")


if __name__ == "__main__":
    main()
