"""Who is marked, who is unmarked and who is tested, in one draw of the study."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cad.batch.workers import Workers
from cad.errors import DatasetError
from cad.io.datasets import problem_list
from cad.marks import Case
from cad.training.folds import deal_folds, marked_patients
from cad.training.measured_cases import MeasuredCase
from cad.training.pool import gather_pool
from cad.training.presets import PRESETS

FOLDS = 2  # more would cost more fits, and leave each too few normal images to set a rate on


@dataclass(frozen=True, eq=False)
class Image:
    """One image, measured for both presets."""

    specks: MeasuredCase
    grid: MeasuredCase

    @property
    def case(self) -> Case:
        return self.specks.case

    def unmarked(self) -> "Image":
        return Image(self.specks.unmarked(), self.grid.unmarked())


@dataclass(frozen=True, eq=False)
class Setting:
    """Where marks come from, and where the unmarked and the tested images do.

    Attributes:
        markable: All the images of the patients with clusters. Being few, they get the many
            simulated copies that ``cad train`` would give them if it had nothing else.
        target: The data set that is dealt into folds.
        same_set: Whether the markable images are among those.
    """

    name: str
    markable: Sequence[Image]
    target: Sequence[Image]
    same_set: bool


@dataclass(frozen=True, eq=False)
class Split:
    """One setting in one draw. A study of n marked patients takes the first n of the ``queue``."""

    setting: Setting
    queue: Sequence[str]
    training: Sequence[Image]
    test: Sequence[Image]
    seed: int

    def alone(self, size: int) -> list[Image]:
        """Return the marked patients' images, measured as a set of their own."""
        return [each for each in self.setting.markable if each.case.patient in self.queue[:size]]

    def together(self, size: int) -> list[Image]:
        """Return those patients' images, and the other training images with their marks hidden."""
        if not self.setting.same_set:
            return [*self.alone(size), *(each.unmarked() for each in self.training)]
        marked = self.queue[:size]
        return [each if each.case.patient in marked else each.unmarked() for each in self.training]


def measure(cases: Sequence[Case], workers: Workers) -> list[Image]:
    """Measure images as ``cad evaluate`` does."""
    specks, grid = (gather_pool(cases, PRESETS[name], 0, workers) for name in ("default", "paper"))
    if failures := {**specks.failures, **grid.failures}:
        raise DatasetError(problem_list(list(failures.values())))
    return [Image(*pair) for pair in zip(specks.measured_cases, grid.measured_cases, strict=True)]


def splits(settings: Sequence[Setting], seed: int, repeat: int) -> Iterator[list[Split]]:
    """Yield a draw for each fold: a split of each setting, all with the same marked patients.

    Those come from the training patients of the first setting, whose set holds the markable ones.
    """
    random = np.random.default_rng([seed, repeat])
    dealt = [deal_folds((image.case for image in each.target), FOLDS, random) for each in settings]
    patients = sorted(marked_patients(each.case for each in settings[0].markable))
    for fold in range(FOLDS):
        queue = random.permutation([each for each in patients if dealt[0][each] != fold]).tolist()
        fit_seed = int(random.integers(2**31))
        yield [
            Split(
                setting,
                queue,
                [each for each in setting.target if fold_of[each.case.patient] != fold],
                [each for each in setting.target if fold_of[each.case.patient] == fold],
                fit_seed,
            )
            for setting, fold_of in zip(settings, dealt, strict=True)
        ]
