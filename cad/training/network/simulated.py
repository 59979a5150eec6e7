"""Training windows of real tissue with simulated calcium, whose every place is known."""

from collections.abc import Callable

import cv2
import numpy as np

from cad.features.maps.contrast import Plane, compress, local_contrast, local_noise, shrink
from cad.simulation import arteries, benign, lesions, mimics
from cad.simulation.scanner import Scanner, typical_noise
from cad.simulation.sketch import Deposit, Sketch, log_uniform
from cad.training.network import truth
from cad.training.network.pictures import Content
from cad.training.network.survey import Site, Survey
from cad.training.network.truth import NO, SIDE_PX, UNKNOWN
from cad.training.network.windows import Window, choose, choose_site, cut_out, placement

Drawing = Callable[[Sketch], None]

# Each of these tables gives relative chances.
_GROUPS: dict[Drawing, float] = {
    lesions.draw_fine_group: 8,
    lesions.draw_loose_group: 3,
    lesions.draw_linear_group: 1.5,
    lesions.draw_amorphous_dust: 2,
    lesions.draw_carpet: 1,
    lesions.draw_casts: 3,
    lesions.draw_rods: 3,
    lesions.draw_coarse_group: 3,
}
_BENIGN: dict[Drawing, float] = {
    benign.draw_single: 3,
    benign.draw_pair: 5,
    benign.draw_scattered: 1.5,
    benign.draw_lobed: 2,
    benign.draw_coarse: 2,
    benign.draw_popcorn: 1.2,
    benign.draw_rim: 2,
    benign.draw_rod: 0.5,
    benign.draw_skin_rings: 0.7,
}
_MIMICS: dict[Drawing | None, float] = {
    None: 8,
    mimics.draw_fibres: 6,
    mimics.draw_bundle: 3,
    mimics.draw_vessel: 2,
    mimics.draw_knot: 2,
    mimics.draw_dust: 2,
    mimics.draw_tape: 0.7,
    mimics.draw_metal: 0.9,
    mimics.draw_lettering: 0.2,
}
_TISSUE = {Site.UNREAD: 5.0, Site.READ: 2.0, Site.CROP: 3.0}

_LEAST_GROUP = 3
_GRAFT_SHARE = 0.4
_BESIDE_ARTERY_SHARE = 0.04
_EDGE_SHARE = 0.12
_NOTHING = Deposit(np.zeros((SIDE_PX, SIDE_PX), np.float32), np.empty((0, 2)))


def simulated_window(content: Content, survey: Survey, random: np.random.Generator) -> Window:
    """Return real tissue with a group of calcifications added, or benign ones, or an artery."""
    tissue, inside, *_ = cut_out(choose_site(_TISSUE, survey, random), survey, random)
    calcium, enough = _calcium(content, survey, random)
    artery, calcified, mimic = _NOTHING, _NOTHING.layer, choose(_MIMICS, random)
    if content is Content.ARTERY or random.random() < _BESIDE_ARTERY_SHARE:
        artery, soft, calcified = arteries.draw_artery(SIDE_PX, random)
    else:
        soft = _drawn(mimic, random).layer if mimic else _NOTHING.layer

    scanner, noise = Scanner.draw(random, harsh=True), typical_noise(tissue)
    unit = np.float32(noise * np.hypot(1, scanner.noise / 2))
    plane = np.asarray(tissue + unit * (calcium.layer + artery.layer + soft), np.float32)
    shown = inside
    if random.random() < _EDGE_SHARE:
        plane, kept = mimics.with_edge(plane, float(unit), random)
        shown = inside * kept
    recorded = scanner.record(plane, noise, random)
    scale = np.float32(unit / (scanner.grey_step * noise or 1.0))
    scale_map = scale * shrink(shown, 2) / local_noise(shrink(recorded, 2))

    def added(deposit: Deposit) -> Plane:
        return np.asarray(shrink(scanner.view(deposit.layer), 2) * scale_map, np.float32)

    seen = added(calcium)
    grains = truth.calcium_truth(shrink(calcium.layer, 2), seen)
    walls, arterial = truth.everywhere(NO, SIDE_PX // 2), truth.everywhere(NO)
    if artery is not _NOTHING:
        walls, arterial = truth.artery_truth(shrink(calcified, 2), added(artery))
    walls[(walls == NO) & (grains != NO)] = UNKNOWN  # a speck alone may be either
    grains[(grains == NO) & (shrink(artery.layer, 2) > 1)] = UNKNOWN
    clusters, lone = truth.everywhere(NO), truth.everywhere(NO)
    if content is Content.LESION:
        clusters = truth.cluster_truth(calcium.points_px, seen, enough)
    else:
        lone = truth.benign_truth(calcium.points_px, seen)
    contrast = compress(local_contrast(recorded)) * inside
    return Window(contrast, np.stack([grains, walls]), np.stack([clusters, arterial, lone]))


def _calcium(content: Content, survey: Survey, random: np.random.Generator) -> tuple[Deposit, int]:
    """Return some calcium, and how many plain calcifications of it would make a cluster."""
    if content is Content.ARTERY:
        return _NOTHING, _LEAST_GROUP
    if content is Content.LESION and survey.grafts and random.random() < _GRAFT_SHARE:
        return _turned(survey.grafts[random.integers(len(survey.grafts))], random), _LEAST_GROUP
    drawing = choose(_BENIGN if content is Content.BENIGN else _GROUPS, random)
    # Readers outline even two coarse calcifications, if they lie side by side.
    return _drawn(drawing, random), _LEAST_GROUP - (drawing is lesions.draw_coarse_group)


def _drawn(drawing: Drawing, random: np.random.Generator) -> Deposit:
    sketch = Sketch(SIDE_PX, random)
    drawing(sketch)
    return sketch.finish(0.02 if drawing is mimics.draw_dust else random.uniform(0.035, 0.09))


def _turned(graft: Deposit, random: np.random.Generator) -> Deposit:
    middle = np.full(2, len(graft.layer) / 2)
    to_window = cv2.invertAffineTransform(placement(middle, random.normal(0, 10, 2), random))
    layer = cv2.warpAffine(graft.layer, to_window, (SIDE_PX, SIDE_PX), flags=cv2.INTER_CUBIC)
    points = graft.points_px @ to_window[:, :2].T + to_window[:, 2]
    return Deposit(np.asarray(layer * log_uniform(random, 0.8, 2), np.float32), points)
