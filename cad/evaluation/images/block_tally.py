"""Adding up the verdicts on test blocks, on the paper's sample of them and on all."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cad.evaluation.folder import pooled_rates
from cad.evaluation.images.protocol import Protocol
from cad.training.fitting import MAJORITY
from cad.training.labels import UNLABELLED, Labels
from cad.training.rates import Counts, Rates, count_errors, rates_by_iteration
from cad.training.sampling import paper_sample

Flags = dict[str, NDArray[np.bool_]]  # by learner: iterations by blocks


def flag(scores: Mapping[str, NDArray[np.float64]], threshold: float) -> Flags:
    """Turn scores into verdicts. The first learner has the threshold; others go by majority."""
    return {
        name: staged >= (MAJORITY if place else threshold)
        for place, (name, staged) in enumerate(scores.items())
    }


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Some blocks of one repeat's test fold, with their labels and each learner's verdicts."""

    repeat: int
    fold: int
    labels: Labels
    flags: Flags


class BlockTally:
    """Keeps counts, and whole verdicts only for the few images that the sample is drawn from."""

    def __init__(self, protocol: Protocol) -> None:
        self._protocol = protocol
        self._counts: dict[tuple[str, str], dict[tuple[int, int], Counts]] = defaultdict(dict)
        self._marked: dict[tuple[int, int], list[Verdicts]] = defaultdict(list)

    def add_image(self, verdicts: Verdicts, *, annotated: bool) -> None:
        """Count one test image."""
        self.add("all", verdicts)
        if annotated:
            self._marked[verdicts.repeat, verdicts.fold].append(verdicts)

    def add(self, blocks: str, verdicts: Verdicts) -> None:
        """Count verdicts towards ``sampled`` or ``all``."""
        fold = verdicts.repeat, verdicts.fold
        for learner, flags in verdicts.flags.items():
            folds = self._counts[learner, blocks]
            folds[fold] = folds.get(fold, 0) + count_errors(verdicts.labels, flags)

    def rows(self) -> list[dict[str, Any]]:
        """Return the rows of ``iterations.csv``."""
        while self._marked:
            self._sample(*self._marked.popitem())
        learners = dict.fromkeys(learner for learner, _ in self._counts)
        return [
            {"learner": learner, "blocks": blocks, **rates._asdict(), **_pooled(rates)}
            for learner in learners
            for blocks in ("sampled", "all")
            if (folds := self._counts.get((learner, blocks)))
            for rates in rates_by_iteration(
                [folds[key] for key in sorted(folds)], self._protocol.repeats
            )
        ]

    def _sample(self, fold: tuple[int, int], images: list[Verdicts]) -> None:
        labels = np.concatenate([image.labels for image in images])
        labels[~paper_sample(labels, self._protocol.random(*fold))] = UNLABELLED  # so not counted
        flags = {
            name: np.hstack([image.flags[name] for image in images]) for name in images[0].flags
        }
        self.add("sampled", Verdicts(*fold, labels, flags))


def _pooled(rates: Rates) -> dict[str, float | None]:
    pooled = pooled_rates(rates.tp, rates.fn, rates.fp, rates.tn)
    return {f"{name}_pooled": rate for name, rate in pooled.items()}
