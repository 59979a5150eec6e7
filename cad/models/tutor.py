"""Pseudo-labels that come from another model, where Co-Forest's come from its own trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cad.models.inputs import Examples, Floats

# A lesson of fixed size bounds the trees, and lets many labelled rows overrule it.
ROWS_PER_CLASS = 200


@dataclass(frozen=True, eq=False)
class Tutor:
    """Unlabelled rows, and another model's probability of each class for each of them."""

    rows: NDArray[Any]
    beliefs: Floats

    def lesson(self, random: np.random.RandomState) -> Examples:
        """Draw as many rows for each class, each by the belief that it is of that class.

        So a rare class is taught from its likeliest rows, and a doubtful row on both sides.
        """
        classes = np.flatnonzero(self.beliefs.any(axis=0))
        drawn = [
            random.choice(len(self.rows), ROWS_PER_CLASS, p=belief / belief.sum())
            for belief in self.beliefs.T[classes]
        ]
        labels = np.repeat(classes, ROWS_PER_CLASS)
        return Examples(self.rows[np.concatenate(drawn)], labels, np.ones(len(labels)))
