"""The images that training may draw on: every marked one, and a bounded sample of the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cad.batch.workers import Workers, map_images
from cad.core.marks import Case
from cad.io.datasets.aliases import hidden
from cad.training.measured_cases import MeasuredCase, Measurer
from cad.training.presets import Preset

MAX_NORMAL_IMAGES = 300
MAX_UNMARKED_IMAGES = 200
MAX_REPORTED = 300


@dataclass(frozen=True)
class Pool:
    """Measured images, and the error of each image that could not be measured, by its name."""

    measured_cases: tuple[MeasuredCase, ...]
    failures: dict[str, str]

    def warnings(self) -> list[str]:
        """Return what a user should know about the images and their marks."""
        notes = Notes()
        for measured_case in self.measured_cases:
            notes.add(
                measured_case.case.name,
                measured_case.warnings,
                measured_case.measurement.frame.warnings,
            )
        return notes.lines()


class Notes:
    """Gathers images' warnings, saying each once however many images earn it."""

    def __init__(self) -> None:
        self._about_marks: list[str] = []
        self._images: dict[str, list[str]] = {}

    def add(self, name: str, about_marks: Sequence[str], about_image: Sequence[str]) -> None:
        """Take note of one image."""
        self._about_marks += about_marks
        for warning in about_image:
            self._images.setdefault(warning, []).append(name)

    def lines(self) -> list[str]:
        """Return the warnings."""
        return self._about_marks + [
            f"{first}{f' and {len(others):,} more' if others else ''}: {warning}"
            for warning, (first, *others) in self._images.items()
        ]


def gather_pool(cases: Sequence[Case], preset: Preset, seed: int, workers: Workers) -> Pool:
    """Choose the images and measure them."""
    random = np.random.default_rng(seed)
    normal = [case for case in cases if case.is_normal]
    unmarked = [case for case in cases if not (case.complete or is_annotated(case))]
    dropped = _beyond(normal, MAX_NORMAL_IMAGES, random)
    if preset.device:  # the network learns from a report's word too
        dropped |= _beyond([case for case in unmarked if case.positive], MAX_REPORTED, random)
        unmarked = [case for case in unmarked if not case.positive]
    dropped |= _beyond(unmarked, MAX_UNMARKED_IMAGES, random)
    chosen = [case for case in cases if case.name not in dropped]
    measurer = Measurer(preset.method())
    outcomes = list(map_images(measurer, chosen, workers=workers, title="Measuring"))
    return Pool(
        tuple(outcome.value for outcome in outcomes if outcome.value),
        {
            outcome.item.name: hidden(outcome.error, outcome.item)
            for outcome in outcomes
            if outcome.error
        },
    )


def is_annotated(case: Case) -> bool:
    """Tell whether a reader drew anything on an image."""
    return bool(case.clusters or case.clear or case.disputed)


def _beyond(cases: Sequence[Case], limit: int, random: np.random.Generator) -> set[str]:
    """Return the names of the cases that a random sample of ``limit`` leaves out."""
    return {cases[index].name for index in random.permutation(len(cases))[limit:]}
