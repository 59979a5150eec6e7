"""From measured images to a model that says how it was made."""

from collections.abc import Sequence
from dataclasses import asdict

from cad.batch.workers import Workers
from cad.core import NOTICE
from cad.core.marks import Case
from cad.detection.model import Model
from cad.training.fitting import Fit, fit
from cad.training.folds import marked_patients
from cad.training.labels import NEGATIVE, POSITIVE, UNLABELLED
from cad.training.measured_cases import MeasuredCase
from cad.training.presets import Preset
from cad.training.teaching import teach
from cad.training.validation import Validation, validate

_EVERY_CORE = Workers()


def train_model(
    measured_cases: Sequence[MeasuredCase],
    preset: Preset,
    seed: int,
    name: str,
    workers: Workers = _EVERY_CORE,
) -> Model:
    """Fit a model, and set its threshold."""
    taught = teach(measured_cases, preset, seed, workers) if preset.device else None
    if taught:
        validation = taught.validation
    else:
        validation = validate(measured_cases, preset, fit(measured_cases, preset, seed), seed)
    fitted = validation.fitted
    about = {
        "notice": NOTICE,
        "preset": preset.name,
        "learner": preset.learners[0],
        "seed": seed,
        "threshold_rule": validation.threshold_rule,
        "trained_on": {
            **count_cohort([measured_case.case for measured_case in measured_cases]),
            "positive_blocks": fitted.n_rows.get(POSITIVE, 0),
            "negative_blocks": fitted.n_rows.get(NEGATIVE, 0),
            "unlabelled_blocks": fitted.n_rows.get(UNLABELLED, 0),
        },
        "iteration_kept": fitted.first.n_iter_,
        "pseudo_labels_kept": fitted.first.history_[-1].n_pseudo_labels,
        "rates_on": validation.rates_on,
        "iterations": _history(fitted, validation),
    }
    if validation.adaptation:
        about["adaptation"] = asdict(validation.adaptation)
    if taught:
        about["network"] = taught.account
    fingerprints = frozenset(measured_case.fingerprint for measured_case in measured_cases)
    forest, inherited = fitted.forest(), preset.inherited().seen
    return Model(name, fitted.method, forest, validation.threshold, about, fingerprints, inherited)


def count_cohort(cases: Sequence[Case]) -> dict[str, int]:
    """Count images, patients and clusters."""
    return {
        "images": len(cases),
        "patients": len({case.patient for case in cases}),
        "clusters": sum(len(case.clusters) for case in cases),
        "images_with_clusters": sum(bool(case.clusters) for case in cases),
        "patients_with_clusters": len(marked_patients(cases)),
        "normal_images": sum(case.is_normal for case in cases),
        "unmarked_images": sum(not (case.clusters or case.complete) for case in cases),
    }


def _history(fitted: Fit, validation: Validation) -> list[dict[str, float | None]]:
    history = []
    for record in fitted.first.history_:
        rates = validation.rates[min(record.iteration, len(validation.rates) - 1)]
        history.append(
            {
                "iteration": record.iteration,
                "pseudo_labels": record.n_pseudo_labels,
                "fnr": rates.fnr,
                "fpr": rates.fpr,
                "fdr": rates.fdr,
            }
        )
    return history
