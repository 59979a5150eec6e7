"""Measure what marked women, unmarked ones and answers teach the network, on CBIS-DDSM's crops.

    python -m scripts.label_efficiency DATA --out FOLDER [--arm NAME]...

DATA holds the folders cbis, ddsm and digital. It needs the extra `network`. Every arm is trained
as by `cad train --network`, from a model that knows only simulated calcium.
"""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cad.batch.workers import Workers
from cad.core.marks import Case
from cad.detection.model import Model
from cad.io.datasets import read_dataset
from cad.io.delimited import write_csv
from scripts.label_efficiency.asking import answered
from scripts.label_efficiency.crops import Check, Floats, draw_women, summarise, train_network
from scripts.label_efficiency.network import simulated_model

START = "start"
# Each arm, and the one over which its gain is given.
ARMS = {
    "marked": START,
    "unmarked": "marked",
    "unmarked-rare": "marked",
    "every-label": START,
    "random-answers": START,
    "suggested-answers": "random-answers",
}
_MARKED_BESIDE_ANSWERS = 6


class Row(NamedTuple):
    """An arm's mean sensitivity and its gain over a control, each with its 95% interval."""

    arm: str
    draws: int
    networks_kept: int
    control: str
    sensitivity: float
    low: float
    high: float
    gain: float
    gain_low: float
    gain_high: float


@dataclass(frozen=True, eq=False)
class Study:
    """The crops to learn from, how many of their women are marked, and the start's file."""

    crops: Sequence[Case]
    women: int
    start: Path
    workers: Workers

    def cases(self, arm: str, seed: int) -> list[Case]:
        """Return what an arm learns from in one draw."""
        if arm == "every-label":
            return list(self.crops)
        if arm.endswith("answers"):
            draw = draw_women(self.crops, _MARKED_BESIDE_ANSWERS, "own", seed)
            asking = draw.others, Model.load(self.start), seed, self.workers
            return draw.marked + answered(*asking, at_random=arm == "random-answers")
        draw = draw_women(self.crops, self.women, "rare" if "rare" in arm else "own", seed)
        return draw.marked + [crop.without_annotations() for crop in draw.others if arm != "marked"]

    def models(self, arm: str, draws: int) -> Iterator[Model]:
        """Train an arm on each draw. With every label there is nothing to draw."""
        for seed in range(1 if arm == "every-label" else draws):
            yield train_network(self.cases(arm, seed), self.start, seed, self.workers)


def tabulate(found: Mapping[str, Floats], kept: Mapping[str, int]) -> Iterator[Row]:
    """Give each arm its gain, paired by draw and by woman, over its own control or the start."""
    for arm, own in found.items():
        control = ARMS[arm] if ARMS.get(arm) in found else START
        numbers = *summarise(own), *summarise(own - found[control])
        yield Row(arm, len(own), kept.get(arm, 0), control, *np.round(numbers, 3).tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--arm", action="append", choices=ARMS, help="by default, all")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--women", type=int, default=20, help="how many are marked")
    parser.add_argument("--steps", type=int, default=1200, help="in which the start is fitted")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()

    out, workers = arguments.out, Workers(arguments.jobs)
    known = [case for case in read_dataset(arguments.data / "cbis").cases if case.complete]
    fit, test = ([case for case in known if case.extra["split"] == s] for s in ("fit", "check"))
    start = simulated_model(arguments.data, fit, out / "checkpoints", arguments.steps, workers)
    start.save(path := out / "start.cadmodel")
    study, check = Study(fit, arguments.women, path, workers), Check(test, workers)
    found, kept = {START: check.sensitivity(start)[None]}, {}
    for arm in arguments.arm or ARMS:
        models = list(study.models(arm, arguments.draws))
        found[arm] = np.array(list(map(check.sensitivity, models)))
        kept[arm] = sum(model.about["network"]["kept"] for model in models)
        print(arm, found[arm][:, 0].round(3), f"kept {kept[arm]} times", flush=True)
        write_csv(out / "label-efficiency.csv", Row._fields, list(tabulate(found, kept)))
    print(f"Wrote label-efficiency.csv in {out}.")


if __name__ == "__main__":
    main()
