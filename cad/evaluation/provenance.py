"""What an evaluation records of its detector, from which the methods are written."""

from collections.abc import Sequence
from typing import Any

from cad.detection.methods.base import Method
from cad.detection.model import DEFAULT_MODEL, Model
from cad.evaluation.images.patient_folds import Repeat
from cad.evaluation.leaks import Pictures
from cad.io.files import file_sha256
from cad.training.fingerprints import is_among
from cad.training.presets import Preset


def of_model(model: Model, pictures: Pictures, unit: str) -> dict[str, Any]:
    """Return the ``detector`` of ``metrics.json`` for a finished model, on images or volumes."""
    about = model.about
    is_of_volumes = unit == "volume" and model.volume_threshold is not None
    counts, adaptation, network = (
        part if isinstance(part := about.get(key), dict) else {}
        for key in ("trained_on", "adaptation", "network")
    )
    return {
        "method": model.method.settings.kind,
        "shipped": model.sha256 == file_sha256(DEFAULT_MODEL),
        "shipped_network": _has_shipped_network(model.method),
        "network_refitted": bool(network.get("kept")),
        "start": adaptation.get("start"),
        "new_share": adaptation.get("new_share"),
        "training_images": counts.get("images"),
        "training_patients": counts.get("patients"),
        "threshold_rule": about.get("volume_threshold_rule" if is_of_volumes else "threshold_rule"),
        "seen_images": _seen(model.seen, pictures),
    }


def of_folds(preset: Preset, repeats: Sequence[Repeat], pictures: Pictures) -> dict[str, Any]:
    """Return it for a cross-validation. The threshold's rule is that of the first fold."""
    networks = [judge.network for repeat in repeats for judge in repeat.judges if judge.network]
    aligned = any(j.own_threshold is not None for repeat in repeats for j in repeat.judges)
    return {
        **({"networks": networks, "folds_aligned": aligned} if networks else {}),
        "method": preset.features.kind,
        "shipped_network": _has_shipped_network(preset.method()),
        "threshold_rule": repeats[0].judges[0].threshold_rule if repeats else None,
        "seen_images": _seen(frozenset(preset.inherited().seen), pictures),
    }


def _has_shipped_network(method: Method) -> bool:
    return method.measuring_digest == Model.load(DEFAULT_MODEL).method.measuring_digest


def _seen(seen: frozenset[str], pictures: Pictures) -> int:
    return sum(is_among(seen, case.patient, fingerprint) for case, fingerprint in pictures)
