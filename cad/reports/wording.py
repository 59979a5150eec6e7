"""Words and numbers that an evaluation's tables, figures and methods share."""

from collections.abc import Mapping
from typing import Any

from cad.reports.pages import counted, fixed

Metrics = Mapping[str, Any]  # the content of metrics.json, or a part of it

NONE = fixed(None)
INTERVALS = "Brackets hold 95% intervals over patients."
_DIGEST_DIGITS = 8
_LEAST_P = 0.001


def interval(estimate: Mapping[str, float] | None, digits: int = 2) -> str:
    """Return an estimate's value with its interval, or a dash where it is undefined."""
    if not estimate:
        return NONE
    value, low, high = (f"{estimate[key]:.{digits}f}" for key in ("value", "low", "high"))
    return f"{value} ({low} to {high})"


def p_value(p: float) -> str:
    """Return a P value as journals print it."""
    return f"<{_LEAST_P}" if p < _LEAST_P else f"{p:.3f}"


def mean_count(mean: float | None) -> str:
    """Return a count, which has decimals only as a mean over repeats."""
    return fixed(mean).rstrip("0").rstrip(".")


def unit_of(metrics: Metrics) -> str:
    """Return what was scored: each ``image``, or each ``volume``."""
    return str(metrics.get("unit", "image"))


def level_name(level: str, unit: str) -> str:
    """Return what one unit of a level is called."""
    return unit if level == "image" else level


def model_label(name: str, sha256: str) -> str:
    """Return a model's name, with enough of its digest to tell it from a namesake."""
    return f"model {name}" + f" (SHA-256 {sha256[:_DIGEST_DIGITS]})" * bool(sha256)


def source_of(metrics: Metrics) -> str:
    """Return what gave an evaluation's results, to follow the words "Results of"."""
    settings = metrics["settings"]
    if model := settings["model"]:
        return model_label(model["name"], model.get("sha256", ""))
    if not settings["preset"]:
        return f"the detections in {settings.get('detections') or 'a supplied table'}"
    start = settings.get("from")
    origin = f" from {model_label(start['name'], start['sha256'])}" if start else ""
    origin += " with the network fitted again" * bool(settings.get("network"))
    return f"the {settings['preset']} preset{origin}, cross-validated by {settings['split']}"


def credit_of(metrics: Metrics) -> str:
    """Return that source with the options that change its detections, which tell two runs apart."""
    settings, parts = metrics["settings"], [source_of(metrics)]
    if learner := settings.get("learner"):
        parts.append(f"with the learner {learner}")
    if share := settings.get("hide_marks"):
        parts.append(f"with {100 * share:g}% of the training patients unmarked")
    if (threshold := settings.get("threshold")) is not None:
        parts.append(f"at a threshold of {threshold:g}")
    if least := settings.get("min_calcifications"):
        parts.append(f"with at least {counted(least, 'calcification')}")
    return ", ".join(parts)
