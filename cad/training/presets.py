"""The two ways through the pipeline: the paper's, and ours."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from cad.detection.methods import METHODS, Arrays, Method
from cad.detection.model import DEFAULT_MODEL, Model
from cad.errors import SettingsError
from cad.features.grid.tiling import PAPER_BLOCK_MM
from cad.features.settings import FeatureSettings
from cad.training.learners import CONTROLS, PAPER_CURVES, find_learner, require_storable


@dataclass(frozen=True, eq=False)
class Inherited:
    """What training takes as it is: a network's arrays, and fingerprints of what it has seen."""

    arrays: Arrays = field(default_factory=dict)
    seen: frozenset[str] = frozenset()


@cache
def _shipped_network() -> Inherited:
    shipped = Model.load(DEFAULT_MODEL)
    return Inherited(shipped.method.to_arrays(), shipped.inherited_fingerprints)


class Start(NamedTuple):
    """The model that training starts from, and what the user called it."""

    model: Model
    path: Path


@dataclass(frozen=True)
class Preset:
    """The choices that make a model.

    Attributes:
        name: What ``--preset`` calls it.
        features: How images are measured.
        learners: The first makes the model; an evaluation compares the others with it.
        parameters: For each learner that does not take its own defaults.
        as_in_paper: Whether blocks are sampled in the paper's proportions, and a majority of the
            trees decides. If not, the threshold is set for a rate of false positives.
        inherited: Returns the network that its method takes, if it has one.
        start: A model whose trees the new ones join, as far as validation supports them.
        device: Where PyTorch goes on fitting that model's network, or None to leave it as it is.
        tutored: Whether the trees are taught to follow the network, which has learnt from the
            same annotations.
    """

    name: str
    features: FeatureSettings
    learners: tuple[str, ...]
    parameters: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    as_in_paper: bool = False
    inherited: Callable[[], Inherited] = Inherited
    start: Start | None = None
    device: str | None = None
    tutored: bool = False

    def method(self) -> Method:
        """Return the method that measures images for it."""
        kind = METHODS[self.features.kind, self.features.version]
        return kind.from_arrays(self.features, self.inherited().arrays)


# Random cuts and large leaves give a smooth score, which the real but unmarked calcifications of
# "normal" images cannot bend. The leaves grow with the data, so that a few lesions still split.
_SMOOTH_TREES = {"splitter": "random", "min_samples_leaf": "sqrt", "max_features": 0.3}

PRESETS = {
    "default": Preset(
        "default",
        FeatureSettings("maps", block_mm=12.0, version=2),
        ("co-forest-ensemble",),
        {"co-forest-ensemble": _SMOOTH_TREES},
        inherited=_shipped_network,
    ),
    "paper": Preset(
        "paper",
        FeatureSettings("grid", block_mm=PAPER_BLOCK_MM),
        (*PAPER_CURVES, *CONTROLS),
        as_in_paper=True,
    ),
}


def choose_preset(
    name: str | None,
    learners: tuple[str, ...] = (),
    block_mm: float | None = None,
    block_px: int | None = None,
    start: Path | None = None,
    network: bool = False,
    device: str | None = None,
) -> Preset:
    """Return a preset with a user's changes. A ``start`` brings its own preset and features."""
    if name is not None and name not in PRESETS:
        raise SettingsError(f"There is no preset {name!r}. Choose {' or '.join(PRESETS)}.")
    preset, resized = PRESETS[name or "default"], block_mm is not None or block_px is not None
    if device is not None and not network:
        raise SettingsError("--device is where the network is fitted, so it needs --network.")
    if network and (resized or preset.as_in_paper):
        raise SettingsError(
            "--network goes on from a model of the default preset, and keeps its block size. "
            "Leave out --preset paper, --block-mm and --block-px."
        )
    if start := start or (Path("default") if network else None):
        preset = _starting_from(start)
        if resized or name not in (None, preset.name):
            raise SettingsError(
                f"{start}: fixes the preset ({preset.name}) and the block size. "
                "Leave those out, or leave out --from."
            )
    if resized:
        features = replace(preset.features, block_mm=block_mm, block_px=block_px)
        preset = replace(preset, features=features)
    for learner in learners:
        find_learner(learner)
    if start and learners:
        require_storable(learners[0])
    if network:
        preset = _with_network(preset, start, "cpu" if device is None else device)
    return replace(preset, learners=tuple(dict.fromkeys(learners)) or preset.learners)


def _starting_from(path: Path) -> Preset:
    start = Model.load(path)
    usual = PRESETS["paper" if start.about.get("preset") == "paper" else "default"]
    inherited = partial(Inherited, start.method.to_arrays(), start.seen)
    features = start.method.settings
    return replace(usual, features=features, inherited=inherited, start=Start(start, path))


def _with_network(preset: Preset, start: Path | None, device: str) -> Preset:
    usual = PRESETS["default"].features
    if (preset.features.kind, preset.features.version) != (usual.kind, usual.version):
        raise SettingsError(
            f"{start}: has no network of today's design, which --network needs. "
            "Leave out --from, to start from the shipped model."
        )
    if find_spec("torch") is None:
        raise SettingsError(
            '--network needs PyTorch. Install it with: pip install "mammo-cad[network]"'
        )
    from cad.training.network.stepping import find_device

    find_device(device)
    return replace(preset, device=device)
