"""Finds microcalcification clusters in mammograms. For research, not for diagnosis.

Names load on first use, so that ``cad --help`` and detection import only what they need.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "CadError",
    "Detector",
    "calibrate",
    "compare",
    "contrast",
    "detect",
    "draw_figures",
    "evaluate",
    "info",
    "pull",
    "push",
    "read_mammogram",
    "readers",
    "review",
    "sample",
    "suggest",
    "train",
]

_PACKAGES = ("io", "models")
_HOMES = {
    "CadError": "cad.errors",
    "Detector": "cad.workflows.detector",
    "calibrate": "cad.workflows.calibrate",
    "compare": "cad.workflows.compare",
    "contrast": "cad.workflows.contrast",
    "detect": "cad.workflows.detect",
    "draw_figures": "cad.workflows.figures",
    "evaluate": "cad.workflows.evaluate",
    "info": "cad.workflows.info",
    "pull": "cad.workflows.pull",
    "push": "cad.workflows.push",
    "read_mammogram": "cad.io",
    "readers": "cad.workflows.readers",
    "review": "cad.workflows.review",
    "sample": "cad.workflows.sample",
    "suggest": "cad.workflows.suggest",
    "train": "cad.workflows.train",
}

if TYPE_CHECKING:
    from cad import io as io
    from cad import models as models
    from cad.errors import CadError
    from cad.io import read_mammogram
    from cad.workflows.calibrate import calibrate
    from cad.workflows.compare import compare
    from cad.workflows.contrast import contrast
    from cad.workflows.detect import detect
    from cad.workflows.detector import Detector
    from cad.workflows.evaluate import evaluate
    from cad.workflows.figures import draw_figures
    from cad.workflows.info import info
    from cad.workflows.pull import pull
    from cad.workflows.push import push
    from cad.workflows.readers import readers
    from cad.workflows.review import review
    from cad.workflows.sample import sample
    from cad.workflows.suggest import suggest
    from cad.workflows.train import train

    __version__: str
else:  # hidden from type checkers, which would otherwise accept any misspelt name

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version("mammo-cad")
        if name in _PACKAGES:
            return import_module(f"cad.{name}")
        if name in _HOMES:
            return getattr(import_module(_HOMES[name]), name)
        raise AttributeError(f"module 'cad' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
