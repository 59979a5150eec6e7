"""What a reader needs in order to repeat an evaluation."""

import platform
import shlex
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from cad.detection.model import Model
from cad.evaluation.images.protocol import Protocol
from cad.training.learners import LEARNERS
from cad.training.presets import PRESETS, Preset

_PACKAGES = ("mammo-cad", "numpy", "scipy", "scikit-learn", "opencv-python-headless", "pydicom")


def describe_run(
    paths: Sequence[Path], subject: Preset | Path, tested: Preset | Model, protocol: Protocol
) -> dict[str, Any]:
    """Return the command, versions and settings of ``metrics.json``."""
    what: dict[str, Any]
    if isinstance(tested, Model):
        features, titles = tested.method.settings, {"model": tested.name}
        what = {"preset": None, "model": {"name": tested.name, "sha256": tested.sha256}}
        options = ["--model", str(subject)]
    else:
        features, titles = tested.features, {n: LEARNERS[n].title for n in tested.learners}
        what = {"preset": tested.name, "model": None}
        options = _options(tested, protocol)
    return {
        "command": shlex.join(["cad", "evaluate", *map(str, paths), *options, "--out", "DIR"]),
        "versions": {"python": platform.python_version(), **{p: version(p) for p in _PACKAGES}},
        "settings": {
            "datasets": [str(path.absolute()) for path in paths],
            **what,
            "learners": list(titles),
            **asdict(protocol),
            "block_mm": features.block_mm,
            "block_px": features.block_px,
        },
        "learner_titles": titles,
    }


def _options(preset: Preset, protocol: Protocol) -> list[str]:
    pairs = [("preset", preset.name), *asdict(protocol).items()]
    if preset.learners != PRESETS[preset.name].learners:
        pairs += [("learner", learner) for learner in preset.learners]
    if preset.features != PRESETS[preset.name].features:
        pairs += [(name, getattr(preset.features, name)) for name in ("block_mm", "block_px")]
    return [
        word
        for name, value in pairs
        if value is not None
        for word in (f"--{name.replace('_', '-')}", str(value))
    ]
