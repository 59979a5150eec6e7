"""Letting a user's images teach the network, and dropping the result if it does worse."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cad.batch.workers import Workers, map_images
from cad.core.geometry import Box
from cad.core.marks import Case, Mark
from cad.detection.methods import Method
from cad.detection.methods.maps import Maps
from cad.errors import DatasetError
from cad.io.datasets.aliases import hidden
from cad.training.comparison import compare
from cad.training.fitting import fit
from cad.training.held_out import training_folds
from cad.training.labels import UNLABELLED, label_blocks
from cad.training.measured_cases import MeasuredCase, Measurer
from cad.training.network.excerpts import Excerpts, cut_excerpts
from cad.training.network.pictures import Content
from cad.training.network.pseudo_labels import is_unplaced
from cad.training.presets import Inherited, Preset
from cad.training.rates import rates_by_iteration
from cad.training.validation import Validation, validate

# False positives per image. Few lesions tell more over many rates, and most at the low ones.
GUARD_RATES = tuple(np.geomspace(1 / 32, 1, 21).tolist())
# A loss within one standard error, and below this, is put down to chance. The members that are
# judged learnt from a third less than their mean did, and twenty women cannot show a small gain.
_MOST_CHANCE_LOSS = 0.05
_PLACED_MM = 5.0  # half the side of the box that stands for a report's cluster


class Taught(NamedTuple):
    """The fit to use, over the new network or the start's, and as JSON values how that went."""

    validation: Validation
    account: dict[str, Any]


def teach(images: Sequence[MeasuredCase], preset: Preset, seed: int, workers: Workers) -> Taught:
    """Fit a committee of networks and trees over them, and judge those against the start.

    A network flatters the images that it learnt from. So the trees, the threshold and the verdict
    all rest on each image as measured by the member that never learnt from its patient.
    """
    from cad.training.network.committee import fit_committee  # which needs PyTorch

    start = preset.method()
    assert isinstance(start, Maps)
    assert preset.device
    placed = _placed(images, start)
    before = validate(placed, preset, fit(placed, preset, seed), seed)
    fold_of = training_folds(placed, seed)
    excerpts = cut_excerpts(images, start, seed, workers) if before.held_out else []
    if len({fold_of[each.case.patient] for each in excerpts if _shows_clear_tissue(each)}) < 2:
        return Taught(before, {"kept": False, "iterations": []})  # a member would have none

    committee = fit_committee(start.network, excerpts, fold_of, seed, preset.device, workers)
    del excerpts
    members = [replace(start, network=each) for each in committee.members]
    placed = _placed(_measured_apart(images, members, fold_of, workers), start)
    arrays = replace(start, network=committee.network).to_arrays()
    inherited = partial(Inherited, arrays, preset.inherited().seen)
    taught = replace(preset, inherited=inherited, start=None, tutored=True)
    rates = rates_by_iteration(committee.errors)
    account: dict[str, Any] = {
        "kept": False,
        "iterations": [
            {"iteration": number, "pseudo_labels": count, "fnr": row.fnr, "fpr": row.fpr}
            for number, count, row in zip(
                (None, *range(len(committee.pseudo_labels))),
                (0, *committee.pseudo_labels),
                rates,
                strict=True,
            )
        ],
    }
    try:
        after = validate(placed, taught, fit(placed, taught, seed), seed)
    except DatasetError:  # the new network has no candidate on a cluster, or in clear tissue
        return Taught(before, account)
    if not after.held_out:  # likewise, without one of the folds
        return Taught(before, account)

    gain = compare(before.held_out, after.held_out, GUARD_RATES)
    account |= {
        "kept": gain.after > gain.before - min(gain.error, _MOST_CHANCE_LOSS),
        "start_sensitivity": round(gain.before, 4),
        "sensitivity": round(gain.after, 4),
        "standard_error": round(gain.error, 4),
        "lesions": gain.lesions,
        "unplaced": sum(is_unplaced(image.case) for image in images),
    }
    return Taught(after if account["kept"] else before, account)


def _shows_clear_tissue(image: Excerpts) -> bool:
    return any((picture.contents == Content.CLEAR).any() for picture in image.pictures)


def _placed(images: Sequence[MeasuredCase], method: Method) -> list[MeasuredCase]:
    """Put a report's cluster on its image's best candidate of which no reader has spoken."""

    def placed(image: MeasuredCase) -> MeasuredCase:
        case, measurement = image.case, image.measurement
        if not is_unplaced(case):
            return image
        is_open = label_blocks(method.blocks(measurement), case) == UNLABELLED
        x, y = measurement.measured_points.points[is_open.argmax()]
        reach = _PLACED_MM / measurement.frame.spacing_mm
        mark = Mark(Box(x - reach, y - reach, x + reach, y + reach))
        return replace(image, case=replace(case, clusters=(mark,)))

    return list(map(placed, images))


def _measured_apart(
    images: Sequence[MeasuredCase],
    members: Sequence[Method],
    fold_of: Mapping[str, int],
    workers: Workers,
) -> list[MeasuredCase]:
    def measure(case: Case) -> MeasuredCase:
        return Measurer(members[fold_of[case.patient]])(case)

    cases, measured = [image.case for image in images], []
    for outcome in map_images(measure, cases, workers=workers, title="Measuring anew"):
        if outcome.value is None:
            raise DatasetError(hidden(str(outcome.error), outcome.item))
        measured.append(outcome.value)
    return measured
