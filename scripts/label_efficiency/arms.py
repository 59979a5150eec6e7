"""The ways to learn that the study compares, each fitted and tested on the same splits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from cad.detection.blocks import report
from cad.detection.methods import Method
from cad.detection.methods.specks import SpeckBlocks, Specks
from cad.evaluation.images.outcomes import ImageOutcome, judge
from cad.features.measurement import Measurement
from cad.marks import Box, Mark
from cad.reviewing.committee import Query, most_disputed, open_queries
from cad.training.fitting import Fit, fit_method, fit_rows, training_rows
from cad.training.labels import NEGATIVE, POSITIVE, label_blocks
from cad.training.learners import export_forest
from cad.training.measured_cases import MeasuredCase
from cad.training.presets import PRESETS, Preset

from .draws import Setting, Split, splits

START, DEFAULT, RANDOM = "start", "default", "random"
TITLES = {
    START: "Supervised start",
    DEFAULT: "Default",
    "forest-100": "Forest of 100",
    "refit-forest": "Forest of 6, refit",
    "co-forest": "Co-Forest",
    "paper": "Co-Forest, five features",
    RANDOM: "Default, random regions answered",
    "suggested": "Default, suggestions answered",
    "all-marks": "Default, no marks hidden",
}
_SIMPLE_LEARNERS = ("forest-100", "refit-forest", "co-forest")


class Arm(NamedTuple):
    """A way to learn, and the number of patients whose marks it starts from."""

    name: str
    size: int


@dataclass
class Repeat:
    """One dealing: each arm's outcomes in each fold, and how many of its answers were `cluster`."""

    outcomes: dict[Arm, list[list[ImageOutcome]]] = field(default_factory=dict)
    clusters_answered: dict[Arm, list[int]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class _Remembering(Specks):
    """Lays each image's blocks once, however many arms ask."""

    laid: dict[Measurement, SpeckBlocks] = field(default_factory=dict)

    def blocks(self, measurement: Measurement) -> SpeckBlocks:
        if measurement not in self.laid:
            self.laid[measurement] = super().blocks(measurement)
        return self.laid[measurement]


@dataclass(frozen=True, eq=False)
class Trial:
    """Runs a repeat, given its number. ``questions`` are asked with ``asking_size`` marked."""

    settings: Sequence[Setting]
    sizes: Sequence[int]
    asking_size: int
    questions: int
    seed: int

    def __call__(self, repeat: int) -> list[Repeat]:
        """Return what came of it in each setting."""
        repeats = [Repeat() for _ in self.settings]
        for draw in splits(self.settings, self.seed, repeat):
            starts = {size: _start(draw[0], size) for size in self.sizes}
            for split, record in zip(draw, repeats, strict=True):
                for arm, fitted in self._fits(split, starts, record):
                    record.outcomes.setdefault(arm, []).append(_test(fitted, split))
        return repeats

    def _fits(
        self, split: Split, starts: dict[int, Fit], record: Repeat
    ) -> Iterator[tuple[Arm, Fit]]:
        shared = None
        for size, start in starts.items():
            yield Arm(START, size), start
            yield from _simple_fits(split, size, start.method)

            measured_cases = [each.specks for each in split.together(size)]
            # Within one set every size has the same tissue, so the smallest's network serves all.
            if shared is None or not split.setting.same_set:
                shared = _method(measured_cases, split.seed)
            default = _fit(measured_cases, shared, split.seed)
            yield Arm(DEFAULT, size), default
            if size == self.asking_size:
                for name, told, clusters in self._told_more(split, measured_cases, default):
                    record.clusters_answered.setdefault(Arm(name, size), []).append(clusters)
                    yield Arm(name, size), _fit(told, shared, split.seed)

    def _told_more(
        self, split: Split, measured_cases: Sequence[MeasuredCase], default: Fit
    ) -> Iterator[tuple[str, list[MeasuredCase], int]]:
        """Yield the cases as each way of asking leaves them, and the clusters it adds."""
        method, forest = default.method, export_forest(default.first)
        truth = {each.specks.measurement: each.specks for each in split.training}
        queries = [
            query
            for each in measured_cases
            for query in open_queries(each.case, method.blocks(each.measurement), forest)
        ]
        shuffled = np.random.default_rng(split.seed).permutation(len(queries))
        picks = {
            RANDOM: [queries[index] for index in shuffled[: self.questions]],
            "suggested": most_disputed(queries, self.questions),
        }
        true = [truth.get(each.measurement, each) for each in measured_cases]
        told = {
            name: [
                answered(*pair, asked, method) for pair in zip(measured_cases, true, strict=True)
            ]
            for name, asked in picks.items()
        }
        for name, after in {**told, "all-marks": true}.items():
            yield name, after, _clusters(after) - _clusters(measured_cases)


def answered(
    hidden: MeasuredCase, true: MeasuredCase, asked: Sequence[Query], method: Method
) -> MeasuredCase:
    """Let the true marks answer, as a reader would. Where they do not tell, the answer is skip."""
    case = hidden.case
    boxes = [query.box for query in asked if query.case is case]
    if not boxes:
        return hidden
    blocks = method.blocks(true.measurement)
    label = dict(
        zip(map(tuple, blocks.boxes.tolist()), label_blocks(blocks, true.case), strict=True)
    )
    clusters = [Mark(Box(*box)) for box in boxes if label[box] == POSITIVE]
    clear = [Box(*box) for box in boxes if label[box] == NEGATIVE]
    case = replace(case, clusters=(*case.clusters, *clusters), clear=(*case.clear, *clear))
    return replace(hidden, case=case)


def _start(split: Split, size: int) -> Fit:
    """Fit the default preset on the marked patients' images, and nothing else."""
    alone = [each.specks for each in split.alone(size)]
    return _fit(alone, _method(alone, split.seed), split.seed)


def _simple_fits(split: Split, size: int, method: Method) -> Iterator[tuple[Arm, Fit]]:
    """Fit Co-Forest and its controls on the start's real blocks, and Co-Forest on the paper's."""
    images = split.together(size)
    rows = training_rows(
        [replace(each.specks, copies=()) for each in images], method, PRESETS["default"], split.seed
    )
    for name in _SIMPLE_LEARNERS:
        preset = replace(PRESETS["default"], learners=(name,))
        yield Arm(name, size), fit_rows(rows, method, preset, split.seed)
    paper = replace(PRESETS["paper"], learners=("co-forest",))
    grids = [each.grid for each in images]
    yield Arm("paper", size), _fit(grids, paper.method(), split.seed, paper)


def _method(measured_cases: Sequence[MeasuredCase], seed: int) -> Method:
    return _Remembering(**vars(fit_method(measured_cases, PRESETS["default"], seed)))


def _fit(
    measured_cases: Sequence[MeasuredCase],
    method: Method,
    seed: int,
    preset: Preset = PRESETS["default"],
) -> Fit:
    return fit_rows(training_rows(measured_cases, method, preset, seed), method, preset, seed)


def _test(fitted: Fit, split: Split) -> list[ImageOutcome]:
    images = [each for each in split.test if each.case.complete or each.case.clusters]
    measured_cases = [
        each.specks if isinstance(fitted.method, Specks) else each.grid for each in images
    ]
    laid = [fitted.method.blocks(each.measurement) for each in measured_cases]
    (staged,) = fitted.staged_scores(
        np.vstack([each.measured_points.features for each in laid])
    ).values()
    scores = np.split(staged[-1], np.cumsum([len(each.measured_points) for each in laid])[:-1])
    return [
        judge(each.case, report(blocks, own, 0, "", ""))
        for each, blocks, own in zip(measured_cases, laid, scores, strict=True)
    ]


def _clusters(measured_cases: Sequence[MeasuredCase]) -> int:
    return sum(len(each.case.clusters) for each in measured_cases)
