"""Compare detection in simulated tomosynthesis with detection in 2D, on the same phantoms.

    python scripts/measure_volumes.py [--phantoms N] [--real DATASET] [--model FILE] [--jobs N]

With --real, the phantoms are that data set's mammograms with their own clusters, given depth; in 2D
the mammogram itself is searched. Either way the volumes are simulated, so this is not accuracy.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cad.batch.workers import Workers, map_images
from cad.core.findings import Cluster
from cad.core.marks import Case
from cad.detection.model import Model
from cad.io import read_case, read_dataset
from cad.simulation.breast_3d import Lesion, draw_breast, lay_in
from cad.simulation.tomosynthesis import ARCS, Breast3D, expose, sweep
from cad.training.calibration import threshold_for

FIRST_SEED = 1000  # the default threshold is set on other phantoms
CONTRASTS = (180.0, 1800.0)  # from clusters that the 2D detector misses to plain ones
RATE, DEPTH_MM = 1.0, 2.0
FLAT = "2D"


class Judged(NamedTuple):
    """Each lesion's score, or -1; the other detections' scores; and grains counted and drawn."""

    found: list[float]
    false: list[float]
    grains: list[tuple[int, int]]


def judge(clusters: Sequence[Cluster], lesions: Sequence[Lesion]) -> Judged:
    """A second detection of a lesion is false, and so is one at the wrong depth."""
    left, found, grains = list(clusters), [], []
    for (x0, y0, x1, y1), depth_mm, drawn in lesions:
        hits = [
            each
            for each in left
            if x0 <= each.x <= x1 and y0 <= each.y <= y1
            if each.slice is None or abs(each.slice - 1 - depth_mm) <= DEPTH_MM
        ]
        found.append(hits[0].score if hits else -1)
        grains.append((len(hits[0].specks) if hits else 0, len(drawn)))
        left = [each for each in left if each not in hits[:1]]
    return Judged(found, [each.score for each in left], grains)


@dataclass(frozen=True)
class Trial:
    """Searches one phantom in each way."""

    model: Model
    height_mm: float

    def __call__(self, task: tuple[int, Case | None]) -> dict[str, Judged]:
        seed, case = task
        if case:
            image = read_case(case)
            breast, lesions = lay_in(image, [mark.region.bounds for mark in case.clusters], seed)
        else:
            breast, lesions = self._drawn(seed)
            image = expose(breast, seed)
        judged = {FLAT: judge(self.model.search(image).result().clusters, lesions)}
        for name, arc in ARCS.items():
            search = self.model.search_volume(sweep(breast, arc, seed))
            judged[name] = judge(search.candidates(), lesions)
        return judged

    def _drawn(self, seed: int) -> tuple[Breast3D, list[Lesion]]:
        contrast = float(np.exp(np.random.default_rng(seed).uniform(*np.log(CONTRASTS))))
        size = {"height_mm": self.height_mm, "thickness_mm": self.height_mm / 4}
        return draw_breast(seed, clusters=6, singles=6, contrast=contrast, **size)


def report(trials: Sequence[dict[str, Judged]], model: Model) -> None:
    scores = {way: np.array([s for t in trials for s in t[way].found]) for way in trials[0]}
    at_rate = {way: threshold_for([t[way].false for t in trials], RATE) for way in scores}
    print(f"{len(trials)} phantoms with {len(scores[FLAT])} clusters. This is not accuracy.")
    flat = {"its own threshold": model.threshold, f"{RATE:g} false positive": at_rate[FLAT]}
    for name in ARCS:
        found = scores[name] >= at_rate[name]
        print(f"{name} arc, at {RATE:g} false positive per volume (threshold {at_rate[name]:.3f}):")
        for point, threshold in flat.items():
            in_2d = scores[FLAT] >= threshold
            both = (found & in_2d).sum()
            share = both / max(in_2d.sum(), 1)
            print(f"  {both} of the {in_2d.sum()} that 2D finds at {point}: {share:.0%}")
        grains = np.array([pair for t in trials for pair in t[name].grains])[found]
        if grains[:, 1].any():
            counted, drawn = grains.sum(axis=0)
            excess = np.diff(-grains).clip(0).sum()
            print(f"  {counted} of their {drawn} calcifications counted, {excess} too many")
        own = model.volume_threshold or model.threshold
        false = sum(score >= own for t in trials for score in t[name].false) / len(trials)
        hits = (scores[name] >= own).sum()
        print(f"  at the model's {own:.3f}: {hits} found, {false:.2f} false positives per volume")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--phantoms", type=int, default=12, metavar="N")
    parser.add_argument("--real", type=Path, metavar="DATASET")
    parser.add_argument("--height", type=float, default=200, metavar="MM", help="of drawn ones")
    parser.add_argument("--model", type=Path, default=Path("default"))
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()

    model = Model.load(arguments.model)
    cases = read_dataset(arguments.real).cases if arguments.real else ()
    marked = [case for case in cases if case.clusters and case.complete][: arguments.phantoms]
    seeds = range(FIRST_SEED, FIRST_SEED + (len(marked) or arguments.phantoms))
    trial, workers = Trial(model, arguments.height), Workers(arguments.jobs)
    outcomes = list(map_images(trial, zip_longest(seeds, marked), workers=workers, title=""))
    if errors := [each.error for each in outcomes if each.error]:
        raise SystemExit("\n".join(errors))
    report([each.value for each in outcomes if each.value], model)


if __name__ == "__main__":
    main()
