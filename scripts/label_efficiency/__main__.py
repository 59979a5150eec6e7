"""Measure what unmarked images, and answers to suggestions, add on the CBIS-DDSM crops.

    python -m scripts.label_efficiency DATA --out FOLDER

DATA holds the folders cbis, ddsm and digital. It needs the extra `network`.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cad.batch.workers import Workers
from cad.io.datasets import read_dataset
from cad.io.delimited import write_csv
from cad.training.measured_cases import MeasuredCase, Measurer
from cad.training.presets import Preset
from scripts.label_efficiency import arms, asking
from scripts.label_efficiency.crops import PREVALENCES, Check, Floats, draw_women, summarise
from scripts.label_efficiency.figure import Row, draw_figure
from scripts.label_efficiency.network import simulated_preset
from scripts.make_default_model.recipe import over_all

SIZES = (5, 20, 80)


class Key(NamedTuple):
    """What a sensitivity was measured with."""

    prevalence: str
    marked: int
    arm: str
    pick: str = ""
    answers: int = 0


@dataclass(frozen=True, eq=False)
class Study:
    """Runs one draw. Workers call it."""

    crops: Sequence[MeasuredCase]
    preset: Preset
    check: Check

    def __call__(self, seed: int) -> dict[Key, tuple[Floats, int]]:
        """Return each sensitivity, with the number of clusters among the answers."""
        found = {}
        for prevalence, size in product(PREVALENCES, SIZES):
            draw = draw_women(self.crops, size, prevalence, seed)
            for arm, value in arms.try_arms(draw, self.preset, self.check, seed).items():
                found[Key(prevalence, size, arm)] = value, 0
        for prevalence, pick in product(PREVALENCES, asking.PICKS):
            draw = draw_women(self.crops, SIZES[0], prevalence, seed)
            for each in asking.ask(draw, pick, self.preset, self.check, seed):
                for arm, value in ((arms.START, each.start), (arms.DEFAULT, each.default)):
                    found[Key(prevalence, SIZES[0], arm, pick, each.answers)] = value, each.clusters
        return found


def tabulate(draws: Sequence[dict[Key, tuple[Floats, int]]]) -> list[Row]:
    """Give each arm its gain over the start, and each way to ask its gain over random picks."""
    values, clusters = defaultdict(list), defaultdict(list)
    for key, (value, count) in (item for draw in draws for item in draw.items()):
        values[key].append(value)
        clusters[key].append(count)
    rows = []
    for key, own in values.items():
        base = key._replace(pick="random") if key.pick else key._replace(arm=arms.START)
        numbers = *summarise(np.array(own)), *summarise(np.subtract(own, values[base]))
        rows.append(Row(*key, *np.round([np.mean(clusters[key]), *numbers], 3).tolist()))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--steps", type=int, default=1200, help="in which the network is fitted")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()

    workers = Workers(arguments.jobs)
    preset = simulated_preset(
        arguments.data, arguments.out / "checkpoints", arguments.steps, seed=0
    )
    known = [c for c in read_dataset(arguments.data / "cbis").cases if c.complete]
    crops = over_all(Measurer(preset.method()), known, workers)
    fit, check = ([c for c in crops if c.case.extra["split"] == s] for s in ("fit", "check"))
    study = Study(fit, preset, Check(check))
    rows = tabulate(over_all(study, range(arguments.draws), workers, "Drawing"))
    write_csv(arguments.out / "label-efficiency.csv", Row._fields, rows)
    draw_figure(rows, arguments.out / "label-efficiency.png")
    print(f"Wrote label-efficiency.csv and its figure in {arguments.out}.")


if __name__ == "__main__":
    main()
