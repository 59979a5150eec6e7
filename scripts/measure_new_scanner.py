"""Measure what `cad train --network` wins back on a made-up scanner that adds an artefact.

    python -m scripts.measure_new_scanner CBIS --out FOLDER [--model FILE] [--artefact NAME]...

The model must not have learnt from the `check` women. Some of them are marked, half of
those with a lesion, and the others are the test. It shows a mechanism, and no accuracy.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from cad.batch.workers import Workers
from cad.core.marks import Case
from cad.detection.model import Model
from cad.detection.pipeline import Search
from cad.features.maps.contrast import SPACING_MM, Plane, blur, resample
from cad.io.datasets import read_dataset
from cad.io.images import read_case
from cad.simulation.scanner import typical_noise
from cad.training.fingerprints import picture_fingerprint
from cad.training.measured_cases import Measurer
from scripts.label_efficiency.crops import Check, draw_women, train_network
from scripts.make_default_model.recipe import over_all

Random = np.random.Generator
Stamp = Callable[[Random], Plane]

_SIDE_PX = 128  # of a stamp, at the network's spacing
_HEADROOM = 16  # the grey scale is stretched and raised, so that an artefact is never clipped


def _flock(random: Random, height: int, width: int) -> Plane:
    stamp = np.zeros((_SIDE_PX, _SIDE_PX), np.float32)
    for y, x in random.normal(_SIDE_PX / 2, 24, (random.integers(4, 10), 2)).clip(0).astype(int):
        stamp[y : y + height, x : x + width] = random.uniform(0.6, 1.4)
    return stamp


def _ghost(random: Random) -> Plane:
    stamp = np.zeros((16, 16), np.float32)
    stamp[6:9, 4:7], stamp[6:9, 8:11] = 1, -1
    return blur(stamp * np.float32(random.uniform(0.6, 1.4)), 0.6)


def _lattice(random: Random) -> Plane:
    stamp = np.zeros((48, 48), np.float32)
    stamp[10::14, 10::14] = 9 * random.uniform(0.6, 1.4)
    return blur(stamp, 1.15)


# What each draws, how many times in a square centimetre, and how high in units of the noise. The
# heights are meant to cost the model about ten points.
ARTEFACTS: dict[str, tuple[Stamp, float, float]] = {
    "ghosts": (_ghost, 3.0, 8.5),
    "dashes": (lambda random: _flock(random, 2, 7), 0.3, 5.7),
    "hot-pixels": (lambda random: _flock(random, 2, 2), 0.3, 13.0),
    "lattice": (_lattice, 0.2, 5.0),
}


@dataclass(frozen=True)
class Scanner:
    """Writes a crop anew, with an artefact. Workers call it."""

    artefact: str
    folder: Path

    def __call__(self, case: Case) -> Case:
        image, (stamp, per_cm2, height) = read_case(case), ARTEFACTS[self.artefact]
        random = np.random.default_rng(int(picture_fingerprint(image.pixels), 16))
        pixels, size = image.pixels.astype(np.float32), (image.width, image.height)
        columns, rows = (2 * round(n * image.spacing_mm / SPACING_MM / 2) for n in size)
        layer = np.zeros((rows + _SIDE_PX, columns + _SIDE_PX), np.float32)
        for _ in range(random.poisson(per_cm2 * rows * columns * SPACING_MM**2 / 100)):
            drawn = stamp(random)
            y, x = random.integers((rows, columns)) + (_SIDE_PX - len(drawn)) // 2
            layer[y : y + len(drawn), x : x + len(drawn)] += drawn
        inner = slice(_SIDE_PX // 2, -_SIDE_PX // 2)
        noise = typical_noise(resample(pixels, (columns, rows)))
        pixels += resample(layer[inner, inner], size) * np.float32(height * noise)
        path = (self.folder / self.artefact / case.name).with_suffix(".png")
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(path), (np.rint(pixels - pixels.min()) * _HEADROOM).astype(np.uint16))
        return replace(case, path=path, invert=False)


def measure(
    plain: Sequence[Case],
    scanned: Sequence[Case],
    start: Path,
    women: int,
    seed: int,
    workers: Workers,
) -> str:
    """Train on some women's scanned crops, and compare the two models on the other women's."""
    draws = [draw_women(crops, women, "own", seed) for crops in (plain, scanned)]
    models = Model.load(start), train_network(draws[1].marked, start, seed, workers)
    (best, still), (worst, won) = (
        [Check(draw.others, workers).sensitivity(model)[0] for model in models] for draw in draws
    )
    share = f"{(won - worst) / (best - worst):.0%}" if best > worst else "-"
    lesions = [crop for crop in draws[0].others if crop.clusters]
    suspicions = np.array([_suspicions(model, lesions, workers) for model in models], float)
    alike = np.corrcoef(suspicions[:, ~np.isnan(suspicions).any(axis=0)])[0, 1]
    kept = "yes" if models[1].about["network"]["kept"] else "no"
    return f"{best:12.3f}{worst:9.3f}{still:16.3f}{won:9.3f}{share:>10}{kept:>6}{alike:15.2f}"


def _suspicions(model: Model, lesions: Sequence[Case], workers: Workers) -> list[float | None]:
    measured = over_all(Measurer(model.method), lesions, workers)
    return [Search.of(each.measurement, model).result().clusters[0].suspicion for each in measured]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cbis", type=Path)
    parser.add_argument("--model", type=Path, default=Path("default"))
    parser.add_argument("--out", type=Path, required=True, help="where the scanner's crops go")
    parser.add_argument("--artefact", action="append", choices=ARTEFACTS)
    parser.add_argument("--women", type=int, default=20, help="how many are marked")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()

    workers, cases = Workers(arguments.jobs), read_dataset(arguments.cbis).cases
    plain = [case for case in cases if case.complete and case.extra["split"] == "check"]
    print(
        "Artefact    Start: plain  scanner  Trained: plain  scanner  Won back  Kept  Suspicion's r"
    )
    for seed, name in enumerate(ARTEFACTS):
        if name in (arguments.artefact or ARTEFACTS):
            scanned = over_all(Scanner(name, arguments.out.absolute()), plain, workers)
            row = measure(plain, scanned, arguments.model, arguments.women, seed, workers)
            print(f"{name:12}{row}", flush=True)


if __name__ == "__main__":
    main()
