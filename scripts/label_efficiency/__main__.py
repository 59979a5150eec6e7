"""Measure what unmarked images, and answers to suggestions, add to a few marked patients.

    python -m scripts.label_efficiency DATASET [OTHER] --out DIR

Marks, unmarked images and test patients first all come from DATASET. With OTHER, the study is
repeated with marks from DATASET, and unmarked images and test patients from OTHER. It writes
label-efficiency.csv and label-efficiency.png, which docs/unmarked-images.md explains.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from cad.batch.workers import Workers, map_images
from cad.cli import console
from cad.errors import CadError, DatasetError
from cad.figures.charts.publication import save_figure
from cad.io.delimited import write_csv
from cad.training.folds import marked_patients
from cad.workflows.inputs import open_dataset

from .arms import TITLES, Trial
from .draws import FOLDS, Image, Setting, measure
from .figure import study_figure
from .summary import Row, summarise

FIGURE_DPI = 170


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parse(arguments)
    workers = Workers(options.jobs, progress=console.progress)
    sizes = sorted({*options.sizes, options.ask_at})
    settings = _settings(options.dataset, options.other, max(sizes), workers)
    trial = Trial(settings, sizes, options.ask_at, options.count, options.seed)
    repeats = []
    for outcome in map_images(trial, range(options.repeats), workers=workers, title="Repeats"):
        if outcome.value is None:
            raise DatasetError(f"Repeat {outcome.item + 1} cannot be fitted. {outcome.error}")
        repeats.append(outcome.value)
    rows: list[Row] = []
    for setting, *own in zip(settings, *repeats, strict=True):
        summary = summarise(setting.name, own)
        _show(summary)
        rows += summary
    write_csv(options.out / "label-efficiency.csv", Row._fields, rows)
    save_figure(study_figure(rows), options.out / "label-efficiency.png", FIGURE_DPI)


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m scripts.label_efficiency",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("dataset", type=Path)
    add("other", type=Path, nargs="?")
    add("--out", type=Path, required=True)
    add("--sizes", type=int, nargs="+", default=[2, 4, 8], help="numbers of marked patients")
    add("--ask-at", type=int, default=4, help="marked patients when regions are asked about")
    add("--count", type=int, default=40, help="regions asked about")
    add("--repeats", type=int, default=5, help="each gives two draws, one for each fold")
    add("--seed", type=int, default=0)
    add("--jobs", type=int)
    options = parser.parse_args(arguments)
    if min(*options.sizes, options.ask_at, options.count, options.repeats, options.seed + 1) < 1:
        parser.error("give numbers of 1 or more; the seed may be 0")
    return options


def _settings(first: Path, other: Path | None, most: int, workers: Workers) -> list[Setting]:
    def measured(path: Path) -> list[Image]:
        return measure(open_dataset([path]).cases, workers)

    def require(path: Path, images: Sequence[Image], needed: int) -> set[str]:
        patients = marked_patients(each.case for each in images)
        if len(patients) < needed:
            raise DatasetError(
                f"{path}: has {len(patients)} patients with clusters, and the study needs "
                f"{needed}. Mark more, or lower --sizes and --ask-at."
            )
        return patients

    images, name = measured(first), _name(first)
    patients = require(first, images, FOLDS * most)
    markable = measure([each.case for each in images if each.case.patient in patients], workers)
    settings = [Setting(f"Within {name}", markable, images, same_set=True)]
    if other:
        target = measured(other)
        require(other, target, FOLDS)
        title = f"Marks from {name}; the rest from {_name(other)}"
        settings.append(Setting(title, markable, target, same_set=False))
    return settings


def _name(dataset: Path) -> str:
    path = dataset.resolve()
    return path.name if path.is_dir() else path.parent.name


def _show(rows: Sequence[Row]) -> None:
    console.say(f"\n{rows[0].setting}")
    console.table(
        ("Arm", "Minus", "Marked", "Mean sensitivity", "Low", "High"),
        (
            [
                TITLES[row.arm],
                TITLES[row.minus] if row.minus else "",
                row.marked_patients,
                *map(console.rate, (row.value, row.low, row.high)),
            ]
            for row in rows
        ),
        left=2,
    )


if __name__ == "__main__":
    try:
        main()
    except CadError as error:
        console.error(str(error))
        raise SystemExit(console.EXIT_FAILED) from None
