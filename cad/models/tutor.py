"""Pseudo-labels that come from another model, where Co-Forest's come from its own trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cad.models.inputs import Examples, Floats

# A lesson of fixed size bounds the trees, and lets many labelled rows overrule it.
ROWS_PER_CLASS = 150


@dataclass(frozen=True, eq=False)
class Tutor:
    """Unlabelled rows, and another model's probability of each class for each of them."""

    rows: NDArray[Any]
    beliefs: Floats

    def lesson(self, random: np.random.RandomState) -> Examples:
        """Draw as many rows for each class, by the belief in it, so that a rare one is seen.

        Each row then stands once in every class, weighted by that belief. With one hard label, the
        trees could not rank the likeliest rows, and those are where a threshold lies.
        """
        classes = np.flatnonzero(self.beliefs.any(axis=0))
        drawn = [
            random.choice(len(self.rows), ROWS_PER_CLASS, p=belief / belief.sum())
            for belief in self.beliefs.T[classes]
        ]
        rows, labels = (each.ravel() for each in np.meshgrid(np.concatenate(drawn), classes))
        return Examples(self.rows[rows], labels, self.beliefs[rows, labels])
