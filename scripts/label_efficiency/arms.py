"""The ways to learn from one draw."""

from collections.abc import Sequence
from dataclasses import replace

from cad.training.fitting import Fit, fit
from cad.training.learners import CONTROLS, LEARNERS
from cad.training.measured_cases import MeasuredCase
from cad.training.presets import Preset
from scripts.label_efficiency.crops import Check, Draw, Floats

NETWORK, START, DEFAULT, EVERY = "Network alone", "Supervised start", "Default", "Every label"
_COMPARED = ("co-forest", *CONTROLS)


def try_arms(draw: Draw, preset: Preset, check: Check, seed: int) -> dict[str, Floats]:
    """Return each arm's sensitivity. The start and the controls skip the unlabelled rows."""
    method = preset.method()
    lead = method.feature_names.index(method.lead_feature)
    everyone = replace(preset, learners=(*preset.learners, *_COMPARED))
    fitted = fit([*draw.marked, *unmarked(draw.others)], everyone, seed)
    return {
        NETWORK: check.sensitivity(lambda features: features[:, lead].astype(float)),
        START: measure(fitted, check, iteration=0),
        **{LEARNERS[name].title: measure(fitted, check, name) for name in _COMPARED},
        DEFAULT: measure(fitted, check),
        EVERY: measure(fit([*draw.marked, *draw.others], preset, seed), check),
    }


def unmarked(crops: Sequence[MeasuredCase]) -> list[MeasuredCase]:
    """Return the crops as if nobody had read them."""
    return [crop.unmarked() for crop in crops]


def measure(fitted: Fit, check: Check, learner: str = "", iteration: int = -1) -> Floats:
    """Return a learner's sensitivity as of an iteration: by default the first one's, at its end."""
    name = learner or next(iter(fitted.learners))
    alone = replace(fitted, learners={name: fitted.learners[name]})
    return check.sensitivity(lambda features: alone.staged_scores(features)[name][iteration])
