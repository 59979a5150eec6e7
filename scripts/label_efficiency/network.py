"""A model that has seen no CBIS-DDSM label, unlike the shipped one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cad.batch.workers import Workers
from cad.core.marks import Case
from cad.detection.model import Model
from cad.io.datasets import read_dataset
from cad.training.fitting import MAJORITY, fit_rows
from cad.training.labels import NEGATIVE, POSITIVE
from cad.training.measured_cases import Measurer
from cad.training.network.pictures import read_picture
from cad.training.network.schedule import annealing, fit_network
from cad.training.sampling import candidate_rows
from scripts.make_default_model.cases import shippable_cases
from scripts.make_default_model.recipe import over, over_all

_SEED = 0


def simulated_model(
    data: Path, crops: Sequence[Case], work: Path, steps: int, workers: Workers
) -> Model:
    """Return a network fitted on simulated calcium alone, with trees that only follow it.

    Its tissue is that of the whole images of women who have no crop. The trees learn on ``crops``,
    which are unread: the network's best and worst candidates are their only labelled rows.
    """
    with_crops = {case.patient for case in read_dataset(data / "cbis").cases}
    pictures = [read_picture(c) for c in shippable_cases(data) if c.patient not in with_crops]
    rounds = [replace(plan, real=False) for plan in annealing([steps // 3] * 3, 3e-3)]
    preset = over(fit_network([(pictures, rounds)], work, _SEED, print), pictures)
    method, unread = preset.method(), [crop.without_annotations() for crop in crops]
    rows = candidate_rows(over_all(Measurer(method), unread, workers), method)
    order = np.argsort(rows.features[:, method.feature_names.index(method.lead_feature)])
    rows.labels[order[[0, -1]]] = NEGATIVE, POSITIVE
    forest = fit_rows(rows, method, replace(preset, tutored=True), _SEED).forest()
    seen = preset.inherited().seen
    return Model("simulated", method, forest, MAJORITY, {}, inherited_fingerprints=seen)
