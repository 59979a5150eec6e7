"""The ways to detect, found by the ``(kind, version)`` that a model file names.

``base`` says what a method owns, and ``lesions`` has the steps of grouping that they share. To add
one, write its module and list it here. A released method is frozen, constants and all, so that
stored models keep their results: a change to it is a new version.
"""

from cad.detection.methods.base import SCORE_DIGITS, Arrays, Method
from cad.detection.methods.grid import Grid
from cad.detection.methods.kinds import Kinds
from cad.detection.methods.maps import Maps
from cad.detection.methods.specks import Specks

__all__ = ["METHODS", "SCORE_DIGITS", "Arrays", "Method"]

METHODS: dict[tuple[str, int], type[Method]] = {
    ("grid", 1): Grid,
    ("specks", 1): Specks,
    ("maps", 1): Maps,
    ("maps", 2): Kinds,
}
