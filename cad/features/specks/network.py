"""The small network that tells calcium from noise, fibres, vessels and dust."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count, takewhile

import numpy as np
from numpy.typing import NDArray

from cad.features.specks.finding import N_SPECK_FEATURES

Layer = tuple[NDArray[np.float32], NDArray[np.float32]]


@dataclass(frozen=True, eq=False)
class SpeckNetwork:
    """Dense layers, as (weights, biases), with a rectifier between them."""

    layers: tuple[Layer, ...]

    def __post_init__(self) -> None:
        width = N_SPECK_FEATURES
        for weights, biases in self.layers:
            if biases.ndim != 1 or weights.shape != (width, len(biases)):
                raise ValueError("the speck network's layers do not fit together")
            width = len(biases)
        if width != 1:
            raise ValueError("the speck network does not end in one output")

    def log_odds(self, features: NDArray[np.floating]) -> NDArray[np.float32]:
        """Return the log odds that each speck is calcium."""
        signal = features.astype(np.float32)
        for weights, biases in self.layers[:-1]:
            signal = np.maximum(signal @ weights + biases, 0)
        weights, biases = self.layers[-1]
        return np.asarray(signal @ weights[:, 0] + biases[0], np.float32)

    def to_arrays(self) -> dict[str, NDArray[np.float32]]:
        """Return the arrays of a model file."""
        arrays = {}
        for index, (weights, biases) in enumerate(self.layers):
            arrays[f"speck_weights_{index}"], arrays[f"speck_biases_{index}"] = weights, biases
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[np.float32]]) -> "SpeckNetwork":
        """Undo ``to_arrays``."""
        indices = takewhile(lambda index: f"speck_weights_{index}" in arrays, count())
        return cls(
            tuple((arrays[f"speck_weights_{i}"], arrays[f"speck_biases_{i}"]) for i in indices)
        )
