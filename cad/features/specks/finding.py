"""Every speck of a breast that could be calcium, with its features."""

import numpy as np
from numpy.typing import NDArray

from cad.features.breast.tissue import Tissue
from cad.features.points import MeasuredPoints
from cad.features.specks.bands import split_bands
from cad.features.specks.candidates import find_candidates
from cad.features.specks.context import CONTEXT_FEATURES, context_features
from cad.features.specks.shape import SHAPE_FEATURES, shape_features

SPECK_FEATURES = (*SHAPE_FEATURES, *CONTEXT_FEATURES)
N_SPECK_FEATURES = len(SPECK_FEATURES)


def find_specks(tissue: Tissue) -> MeasuredPoints:
    """Return the candidates, the roundest first.

    Features are compressed to a log scale past about twice the noise, so that a dense
    calcification is only more of the same, and kept in 16 bits, which halves the cache.
    """
    specks = find_candidates(split_bands(tissue), tissue.plane.shape)
    features = np.empty((0, N_SPECK_FEATURES), np.float16)
    if len(specks.x):
        columns = np.array([*shape_features(specks), *context_features(specks)], np.float32)
        features = np.arcsinh(columns.T / 2).astype(np.float16, order="C")
    return MeasuredPoints.on(tissue, specks.x, specks.y, features)


def speck_columns(specks: MeasuredPoints, *names: str) -> NDArray[np.floating]:
    """Return some of the ``SPECK_FEATURES``, specks by names."""
    return specks.features[:, [SPECK_FEATURES.index(name) for name in names]]


def depth_mm(specks: MeasuredPoints) -> NDArray[np.float32]:
    """Return each speck's distance from the breast's edge, up to a centimetre."""
    return np.asarray(2 * np.sinh(speck_columns(specks, "depth")[:, 0].astype(np.float32)))
