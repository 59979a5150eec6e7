"""Li and Zhou's five features. Their source is unavailable, so these are a reconstruction."""

import numpy as np
from numpy.typing import NDArray

NAMES = (
    "average_density",
    "density_variance",
    "energy_variance",
    "block_activity",
    "spectral_entropy",
)
_ROUNDING = 1e-12  # of the brightest pixel: smaller DCT terms are what is left of a flat block


def five_features(blocks: NDArray[np.floating]) -> NDArray[np.float64]:
    """Return the five features of square blocks, stacked along the first axis."""
    count, side, _ = blocks.shape
    density = blocks.reshape(count, side * side).astype(np.float64)
    average = density.mean(axis=1)
    # With the mean left in, var(x^2) is nearly 4 mean^2 var and repeats the first two features.
    deviation = density - average[:, None]
    energy = deviation**2

    basis = _dct_basis(side)
    spectrum = np.abs(basis @ deviation.reshape(blocks.shape) @ basis.T).reshape(density.shape)
    spectrum = spectrum[:, 1:]
    spectrum[spectrum <= _ROUNDING * side * np.abs(density).max(axis=1, keepdims=True)] = 0
    activity = spectrum.sum(axis=1)
    share = spectrum / np.where(activity > 0, activity, 1)[:, None]
    entropy = -(share * np.log2(np.where(share > 0, share, 1))).sum(axis=1)
    return np.column_stack([average, energy.mean(axis=1), energy.var(axis=1), activity, entropy])


def _dct_basis(side: int) -> NDArray[np.float64]:
    """Return the orthonormal DCT-II as a matrix: importing SciPy would cost more than it saves."""
    frequency, position = np.ogrid[:side, :side]
    basis = np.sqrt(2 / side) * np.cos(np.pi * frequency * (position + 0.5) / side)
    basis[0] /= np.sqrt(2)
    return np.asarray(basis)
