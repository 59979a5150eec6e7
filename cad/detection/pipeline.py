"""The one path from an image's measurement to its findings, which every command takes."""

from dataclasses import dataclass
from numbers import Integral
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from cad.core.findings import Block, Cluster, Result
from cad.detection.blocks import Blocks
from cad.detection.methods import Method
from cad.errors import SettingsError
from cad.features.measurement import Measurement

Scores = NDArray[np.float64]


class Scorer(Protocol):
    """Trees over a method's blocks: a finished model, or learners as they were fitted."""

    @property
    def method(self) -> Method:
        """How it measures an image and lays blocks."""

    def staged_scores(self, features: NDArray[np.floating], /) -> dict[str, Scores]:
        """Return each learner's scores, iterations by blocks. The first learner detects."""


@dataclass(frozen=True, eq=False)
class Search:
    """An image's blocks, and each learner's scores for them."""

    method: Method
    blocks: Blocks
    by_learner: dict[str, Scores]

    @classmethod
    def of(cls, measurement: Measurement, scorer: Scorer) -> "Search":
        """Lay blocks on a measured image, and score them."""
        blocks = scorer.method.blocks(measurement)
        votes = scorer.staged_scores(blocks.measured_points.features)
        scores = {name: scorer.method.in_context(each) for name, each in votes.items()}
        return cls(scorer.method, blocks, scores)

    @property
    def staged(self) -> Scores:
        """The detector's scores, iterations by blocks."""
        return next(iter(self.by_learner.values()))

    @property
    def scores(self) -> Scores:
        """Those of its last iteration."""
        return np.asarray(self.staged[-1])

    def candidates(self) -> list[Cluster]:
        """Return every candidate's place and score, best first, which is all that a rate needs."""
        return self.blocks.group(self.scores)

    def result(
        self,
        threshold: float = 0.0,
        model_name: str = "",
        model_sha256: str = "",
    ) -> Result:
        """Return the candidates that reach the threshold, with their measures."""
        frame, boxes, scores = self.blocks.frame, self.blocks.boxes, self.scores
        best_first = np.argsort(-scores, kind="stable")
        reached = best_first[scores[best_first] >= threshold]
        clusters = tuple(each for each in self.candidates() if each.score >= threshold)
        result = Result(
            image=frame.name,
            width=frame.width,
            height=frame.height,
            spacing_mm=frame.spacing_mm,
            spacing_source=frame.spacing_source,
            model_name=model_name,
            model_sha256=model_sha256,
            threshold=threshold,
            clusters=clusters,
            blocks=tuple(Block(tuple(boxes[i].tolist()), float(scores[i])) for i in reached),
            warnings=frame.warnings,
            nipple=frame.nipple if clusters else None,
            inverted=frame.inverted,
        )
        return self.method.characterise(result, self.blocks, scores)


def check_min_calcifications(least: int) -> None:
    """Refuse a minimum that is no count."""
    if not isinstance(least, Integral) or least < 0:
        raise SettingsError(
            f"A minimum of {least!r} calcifications is not a count. "
            "Give a whole number, or 0 to keep every cluster."
        )


def beyond_the_model(name: str, verb: str, option: str) -> SettingsError:
    """Return the error for an option that needs what a model does not do to calcifications."""
    return SettingsError(
        f"The model {name!r} does not {verb} calcifications, which {option} needs. "
        "Use the default model, or train yours again with the default preset."
    )
