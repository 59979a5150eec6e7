"""Learning morphology, distribution and suspicion from CBIS-DDSM's crops of lesions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from cad.batch.workers import Workers, map_images
from cad.core.marks import Case
from cad.detection.methods.maps import LesionBlocks, Maps
from cad.detection.model import Model
from cad.detection.pipeline import Search
from cad.errors import DatasetError
from cad.features.morphometry.descriptors import CLASSES, Descriptors, Table
from cad.training.measured_cases import Measurer

_INVERSE_PENALTY = 0.01
_FOLDS = 5
_CLEARLY = 3.0  # standard errors by which a term must beat always naming the commonest
_ONLY_MALIGNANT = "dba"  # a digitiser, whose look would otherwise be learnt as a sign of cancer
_LEAST_DEVIATION = 1e-3

Classes = NDArray[np.intp]


class Terms(NamedTuple):
    """A column of the publisher's, and ours for its words. The first word that is there wins."""

    column: str
    words: Mapping[str, str]

    def of(self, case: Case) -> str | None:
        """Return the term for a ``case``, or None if the publisher gives none."""
        given = case.extra.get(self.column, "")
        return next((term for word, term in self.words.items() if given and word in given), None)


# As in BI-RADS, a lesion of several kinds takes the most suspicious, and punctate is benign.
TERMS = {
    "morphology": Terms(
        "calc_type",
        {
            "FINE_LINEAR_BRANCHING": "fine linear or branching",
            "PLEOMORPHIC": "pleomorphic",
            "AMORPHOUS": "amorphous",
            "": "typically benign",
        },
    ),
    "distribution": Terms(
        "calc_distribution",
        {
            "SEGMENTAL": "segmental",
            "LINEAR": "linear",
            "CLUSTERED": "grouped",
            "REGIONAL": "regional",
            "DIFFUSELY_SCATTERED": "regional",
        },
    ),
}


def with_descriptors(model: Model, cases: Sequence[Case], seed: int, workers: Workers) -> Model:
    """Return the model with descriptors that are learnt from each crop's best cluster.

    Args:
        model: Of the default preset.
        cases: Those of the kinds ``fine`` and ``other`` are learnt from.
        seed: Deals the patients into the folds that decide which terms are worth giving.
        workers: Where to measure.
    """
    assert isinstance(model.method, Maps)
    lesions = [case for case in cases if case.extra.get("kind") in ("fine", "other")]
    outcomes = list(map_images(_Profiler(model), lesions, workers=workers, title="Describing"))
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        raise DatasetError("\n".join(errors))
    descriptors = fit_descriptors(np.array([each.value for each in outcomes]), lesions, seed)
    return replace(model, method=replace(model.method, descriptors=descriptors))


def fit_descriptors(
    profiles: NDArray[np.float64], cases: Sequence[Case], seed: int
) -> Descriptors | None:
    """Fit each descriptor that has examples of all its classes. Leave out terms that say nothing.

    Args:
        profiles: A row for each case.
        cases: With the publisher's columns.
        seed: Deals their patients into folds.
    """
    if not cases:
        return None
    deviations = np.maximum(profiles.std(axis=0), _LEAST_DEVIATION)
    scaled = Descriptors(np.array([profiles.mean(axis=0), deviations], np.float32), {})
    inputs, patients = scaled.standardised(profiles), np.array([case.patient for case in cases])
    is_fine, weights = np.array([case.extra.get("kind") != "other" for case in cases]), {}
    for name, classes in CLASSES.items():
        truths = [_truth(name, case) for case in cases]
        if not set(truths) >= set(classes):
            continue
        known = np.array([truth in classes for truth in truths])
        labels = np.array([classes.index(truth) for truth in truths if truth in classes])
        if name not in TERMS or _beats_commonest(
            inputs[known], labels, patients[known], is_fine[known], seed
        ):
            weights[name] = _weights(_regression(inputs[known], labels))
    return replace(scaled, weights=weights) if weights else None


@dataclass(frozen=True)
class _Profiler:
    model: Model

    def __call__(self, case: Case) -> NDArray[np.float64]:
        search = Search.of(Measurer(self.model.method)(case).measurement, self.model)
        assert isinstance(search.blocks, LesionBlocks)
        return search.blocks.calcifications.profiles(search.result(float(search.scores.max())))[0]


def _truth(name: str, case: Case) -> str:
    if name in TERMS:
        return TERMS[name].of(case) or ""
    return "" if case.extra.get("scanner") == _ONLY_MALIGNANT else case.extra.get("pathology", "")


def _regression(inputs: NDArray[np.float64], labels: Classes) -> LogisticRegression:
    # Without some weight the rare terms would never be named, and with full weight far too often.
    weight = np.bincount(labels)[labels] ** -0.5
    regression = LogisticRegression(C=_INVERSE_PENALTY, max_iter=1000)
    return regression.fit(inputs, labels, sample_weight=weight / weight.mean())


def _weights(regression: LogisticRegression) -> Table:
    rows = np.column_stack([regression.coef_, regression.intercept_]).astype(np.float32)
    return rows if len(rows) > 1 else np.vstack([np.zeros_like(rows), rows])


def _beats_commonest(
    inputs: NDArray[np.float64],
    labels: Classes,
    patients: NDArray[np.str_],
    is_fine: NDArray[np.bool_],
    seed: int,
) -> bool:
    """Tell whether, on patients held out, the regression clearly agrees more often.

    Only the fine lesions count, since it is clusters that get a term.
    """
    names, patient = np.unique(patients, return_inverse=True)
    fold = np.random.default_rng(seed).permutation(len(names))[patient] % _FOLDS
    named = np.empty_like(labels)
    for held_out in (fold == each for each in np.unique(fold)):
        if len(set(labels[~held_out])) < 2:
            return False
        regression = _regression(inputs[~held_out], labels[~held_out])
        named[held_out] = regression.predict(inputs[held_out])
    commonest = np.bincount(labels[is_fine], minlength=1).argmax()
    gains = is_fine * ((named == labels).astype(int) - (labels == commonest))
    by_patient = np.bincount(patient, gains)
    return bool(by_patient.mean() > _CLEARLY * by_patient.std() / np.sqrt(len(names)))
