"""Measure how well a model tells clusters, arteries and benign calcium apart.

    python -m scripts.measure_kinds DATA [PART...] [--model FILE] [--work FOLDER] [--trials N]

The parts are crops, screening, areas and arteries. The model must not have learnt from the
`check` women. The part `arteries` repeats the last rounds of `make_default_model` for each fold,
from its checkpoints in the folder --work, and needs the extra `network`.
"""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cad.core.findings import ARTERIAL, BENIGN, Result
from cad.core.marks import Case
from cad.detection.methods.kinds import Kinds
from cad.detection.model import Model
from cad.features.maps.contrast import SPACING_MM
from cad.io import read_case, read_dataset
from cad.simulation.arteries import draw_artery
from cad.simulation.scanner import typical_noise
from scripts.benchmark_measures import CROP_PX, interval, normal_crops
from scripts.make_default_model.cases import kind_of, shippable_cases

FOLDS = 2


class Benchmark:
    def __init__(self, data: Path, model: Model, work: Path, trials: int, steps: int) -> None:
        self._data, self._model = data, model
        self._work, self._trials, self._steps = work, trials, steps

    def crops(self) -> None:
        """What the `check` women's crops are called, at the model's threshold."""
        cases = [c for c in read_dataset(self._data / "cbis").cases if c.extra["split"] == "check"]
        for kind in sorted({case.extra["kind"] for case in cases}):
            own = [case for case in cases if case.extra["kind"] == kind]
            results = [found_in(case, self._model) for case in own]
            show(f"{kind}, with a cluster", own, (bool(each.clusters) for each in results))
            show(f"{kind}, arterial", own, (holds(each, ARTERIAL) for each in results))
            alone = (holds(each, ARTERIAL) and not each.clusters for each in results)
            show(f"{kind}, arterial and no cluster", own, alone)
            show(f"{kind}, benign calcium", own, (holds(each, BENIGN) for each in results))
            ungrouped = [
                (case, each) for case, each in zip(own, results, strict=True) if kind_of(case)
            ]
            if ungrouped:
                clustered = (bool(each.clusters) for _, each in ungrouped)
                show("other and no group, with a cluster", [c for c, _ in ungrouped], clustered)

    def screening(self) -> None:
        """Every cluster in the digital images that no model may learn from."""
        cases = read_dataset(self._data / "digital").cases
        results = [
            found_in(case, self._model) for case in cases if case.extra.get("may_ship") != "yes"
        ]
        rows = [row for each in results for row in each.rows()]
        for row in rows:
            print(
                "{image}: {score:.2f} at ({x:.0f}, {y:.0f}), {specks} calcifications".format(**row)
            )
        print(f"{len(rows)} clusters in {len(results)} images: {len(rows) / len(results):.2f} each")
        print("With arteries:", {r.image: r.arterial_mm2 for r in results if r.arterial_mm2})

    def areas(self) -> None:
        """The area of simulated arteries, each added to a crop of a normal digital image."""
        random, areas = np.random.default_rng(0), []
        for crop in normal_crops(self._data, self._trials, random):
            artery, plane = draw_artery(CROP_PX, random), crop.pixels.astype(np.float32)
            plane += typical_noise(plane) * (artery.calcium.layer + artery.soft)
            image = replace(crop, pixels=plane.clip(0, 65535).round().astype(np.uint16))
            found = self._model.search(image).result(self._model.threshold).arterial_mm2
            areas.append(((artery.calcified > 0.5).sum() * SPACING_MM**2, found))
        drawn, measured = np.array(areas, float).T
        low, median, high = np.percentile(measured / drawn, [25, 50, 75])
        print(f"{np.count_nonzero(measured)} of {len(drawn)} simulated arteries are found")
        print(f"Measured over drawn: median {median:.2f} (quartiles {low:.2f} and {high:.2f})")
        print(f"Pearson's correlation {np.corrcoef(drawn, measured)[0, 1]:.2f}")

    def arteries(self) -> None:
        """The crops of arteries, each by a network that has not seen its woman."""
        from scripts.make_default_model.recipe import Recipe, fit_shipped_network

        cases, method = shippable_cases(self._data), self._model.method
        assert isinstance(method, Kinds)
        vascular = [case for case in cases if kind_of(case) == ARTERIAL]
        women, called = sorted({case.patient for case in vascular}), {}
        recipe = Recipe.of(self._steps)
        for left_out in (women[fold::FOLDS] for fold in range(min(FOLDS, len(women)))):
            network, _ = fit_shipped_network(cases, self._work, recipe, left_out)
            model = replace(self._model, method=replace(method, network=network))
            for case in (case for case in vascular if case.patient in left_out):
                called[case.name] = holds(found_in(case, model), ARTERIAL)
        show("vascular, arterial", vascular, (called[case.name] for case in vascular))


def found_in(case: Case, model: Model) -> Result:
    return model.search(read_case(case)).result(model.threshold)


def holds(result: Result, kind: str) -> bool:
    return any(each.kind == kind for each in result.others or ())


def show(title: str, cases: Sequence[Case], outcomes: Iterable[bool]) -> None:
    patients = np.array([case.patient for case in cases])
    print(f"{title:38}{len(cases):4}  {interval(np.mean, patients, np.array(list(outcomes)))}")


def main() -> None:
    parts = ("crops", "screening", "areas", "arteries")
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=parts, metavar="PART")
    parser.add_argument("--model", type=Path, default=Path("default"))
    parser.add_argument("--work", type=Path, default=Path("checkpoints"))
    parser.add_argument("--trials", type=int, default=100, help="the number of simulated arteries")
    parser.add_argument("--steps", type=int, default=0, help="as it was given to the rebuild")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()!r}; choose from {', '.join(parts)}")

    benchmark = Benchmark(
        given.data, Model.load(given.model), given.work, given.trials, given.steps
    )
    for part in given.parts:
        print(f"== {part}")
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
