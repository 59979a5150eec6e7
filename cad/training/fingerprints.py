"""Digests by which a model knows what it learnt from, without holding pixels or names."""

import hashlib
from collections.abc import Set

import numpy as np
from numpy.typing import NDArray

_DIGITS = 16


def picture_fingerprint(pixels: NDArray[np.integer]) -> str:
    """Return a digest of which pixels outshine their neighbours: no change of levels alters it."""
    sample = pixels[::8, ::8]
    signs = np.packbits(sample[:, 1:] > sample[:, :-1])
    return hashlib.sha256(signs.tobytes()).hexdigest()[:_DIGITS]


def patient_fingerprint(patient: str) -> str:
    """Return a digest of a public data set's patient ID, for crops whose whole films differ.

    A digest of so short a text hides nothing, so none is ever stored for a user's patients.
    """
    return hashlib.sha256(f"patient {patient}".encode()).hexdigest()[:_DIGITS]


def is_among(seen: Set[str], patient: str, picture: str) -> bool:
    """Tell whether a model has seen a picture, given its fingerprint, or another of its patient."""
    return picture in seen or patient_fingerprint(patient) in seen
