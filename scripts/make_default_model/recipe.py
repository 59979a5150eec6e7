"""The rounds of the shipped network, and the trees, thresholds and descriptors over it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cad.batch.outcome import Value
from cad.batch.workers import Workers, map_images
from cad.core.findings import ARTERIAL
from cad.core.marks import Case
from cad.detection.model import Model
from cad.errors import DatasetError
from cad.features.maps.network import MapNetwork
from cad.training.calibration import DetectionScorer
from cad.training.descriptors import with_descriptors
from cad.training.fingerprints import patient_fingerprint
from cad.training.measured_cases import Measurer
from cad.training.network.pictures import Picture, read_picture
from cad.training.network.schedule import annealing, fit_network, simulated_start
from cad.training.presets import PRESETS, Inherited, Preset
from cad.training.trainer import train_model
from cad.training.volume_threshold import with_volume_threshold
from scripts.make_default_model.cases import is_understood, kind_of, shippable_cases

SEED = 0
FIRST_RATE, LATE_RATE = 4e-3, 1e-3
# Of the fine lesions that it learns from, at the threshold. Other women's lesions are found up to
# five points less often, and we want 0.85 of those.
FOUND_SHARE = 0.9


@dataclass(frozen=True)
class Recipe:
    """The number of steps in each round, and of volumes.

    Attributes:
        start: On simulation alone.
        fit: On the `fit` women who have no crop of an artery.
        arteries: On all `fit` women. Leaving some out, to cross-validate, repeats only these.
        volumes: How many are simulated for the threshold of tomosynthesis.
    """

    start: int = 400
    fit: tuple[int, ...] = (500, 900, 1400, 2000, 2400, 2400)
    arteries: tuple[int, ...] = (1200, 2000)
    volumes: int = 12

    @classmethod
    def of(cls, steps: int | None) -> "Recipe":
        """Return a trial's few rounds of so many steps, or with no number the real recipe."""
        return cls(steps, (steps,), (steps,), volumes=1) if steps else cls()


def fit_shipped_network(
    cases: Sequence[Case], work: Path, recipe: Recipe, left_out: Collection[str] = ()
) -> tuple[MapNetwork, list[Picture]]:
    """Return the network, and the pictures that it has seen.

    Args:
        cases: All that may be learnt from. The `check` women among them are kept for testing.
        work: The folder of checkpoints.
        recipe: The length of each round.
        left_out: Women who have a crop of an artery, and whom it must not see.
    """
    held_out = {case.patient for case in cases if case.extra.get("split") == "check"}
    late = {case.patient for case in cases if kind_of(case) == ARTERIAL}
    unseen = {*left_out, *held_out}
    pictures = [read_picture(c) for c in cases if is_understood(c) and c.patient not in unseen]
    rounds = simulated_start(recipe.start) + annealing(recipe.fit, FIRST_RATE, LATE_RATE)
    stages = [
        ([picture for picture in pictures if picture.patient not in late], rounds),
        (pictures, annealing(recipe.arteries, LATE_RATE)),
    ]
    return fit_network(stages, work, SEED, partial(print, flush=True)), pictures


def rebuild(data: Path, work: Path, recipe: Recipe, workers: Workers) -> Model:
    """Return the model: the network, the trees, the thresholds and the descriptors."""
    cases = shippable_cases(data)
    network, pictures = fit_shipped_network(cases, work, recipe)
    preset, women = over(network, pictures), {picture.patient for picture in pictures}
    del pictures
    cases = [case for case in cases if case.patient in women]
    understood = list(filter(is_understood, cases))
    measured = over_all(Measurer(preset.method()), understood, workers)
    model = train_model(measured, preset, SEED, "default")
    model = with_descriptors(with_threshold(model, cases, workers), cases, SEED, workers)
    return with_volume_threshold(model, SEED, recipe.volumes)


def with_threshold(model: Model, cases: Sequence[Case], workers: Workers) -> Model:
    """Return the model with the highest threshold that finds ``FOUND_SHARE`` of the lesions."""
    lesions = [case for case in cases if case.extra.get("kind") == "fine"]
    best = [max(each.scores) for each in over_all(DetectionScorer(model), lesions, workers)]
    threshold = np.quantile(best, 1 - FOUND_SHARE, method="lower")
    rule = f"finds {FOUND_SHARE:.0%} of the {len(lesions)} fine lesions that it was fitted on"
    about = {**model.about, "threshold_rule": rule}
    return replace(model, threshold=float(np.floor(threshold * 1e3) / 1e3), about=about)


def over(network: MapNetwork, pictures: Sequence[Picture]) -> Preset:
    """Return the default preset, over a new network."""
    seen = {picture.fingerprint for picture in pictures}
    seen |= {patient_fingerprint(picture.patient) for picture in pictures}
    inherited = partial(Inherited, dict(network.arrays), frozenset(seen))
    return replace(PRESETS["default"], inherited=inherited)


def over_all(
    work: Callable[[Any], Value],
    items: Sequence[object],
    workers: Workers,
    title: str = "Measuring",
) -> list[Value]:
    """Do the work on every item, or stop."""
    outcomes = list(map_images(work, items, workers=workers, title=title))
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        raise DatasetError("\n".join(errors))
    return [outcome.value for outcome in outcomes if outcome.value is not None]
