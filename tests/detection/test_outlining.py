"""The rules that hold whatever a network says, tried on one that believes in every spot."""

import cv2
import numpy as np
import pytest

import cad
from cad.detection.model import DEFAULT_MODEL, Model
from cad.features.maps.contrast import SPACING_MM, blur, shrink
from cad.features.maps.network import MapNetwork
from tests.detection.test_kinds import NOISE, with_discs

SKIN_X = 900


@pytest.fixture
def search(monkeypatch):
    """Return a search in which all that is bright is calcium, with the given log odds."""
    draw = MapNetwork.maps

    def run(image, calcium, benign=5, cluster=-9, amend=lambda maps: None, threshold=None):
        def believe(network, contrast, searched=None):
            maps = draw(network, contrast, searched)
            maps.calcium[:] = np.where(shrink(contrast, 2) > 9, calcium, -9)
            maps.clusters[:], maps.kinds["benign"][:] = cluster, benign
            maps.kinds["arterial"][:] = -9
            amend(maps)
            return maps

        monkeypatch.setattr(MapNetwork, "maps", believe)
        return cad.Detector.load().detect(image, threshold=threshold)

    return run


@pytest.mark.parametrize(("radius_px", "outlines"), [(6, 1), (15, 0)])
def test_a_disc_as_wide_as_a_pellet_is_left_out(search, radius_px, outlines):
    result = search(with_discs([(300, 300)], radius_px, 100), calcium=8)
    assert len(list(result.calcifications())) == outlines


@pytest.mark.parametrize(("calcium", "cluster", "outlines"), [(2, -9, 0), (3, -9, 1), (2, -1, 1)])
def test_a_doubtful_spot_is_outlined_only_where_a_cluster_may_be(
    search, calcium, cluster, outlines
):
    result = search(with_discs([(300, 300)], 3, 30), calcium, cluster=cluster)
    assert len(list(result.calcifications())) == outlines


@pytest.mark.parametrize(
    ("calcium", "benign", "outlines"), [(5, 1, 0), (5, 2, 1), (8, -1, 1), (8, -2, 0)]
)
def test_a_lump_that_may_be_a_vein_seen_end_on_is_left_out(search, calcium, benign, outlines):
    result = search(with_discs([(300, 300)], 8, 100), calcium, benign)
    assert len(list(result.calcifications())) == outlines


@pytest.mark.parametrize(
    ("radius_px", "calcium", "outlines"), [(8, 3, 1), (8, 0, 0), (25, 3, 1), (30, 3, 0)]
)
def test_a_cluster_vouches_for_no_large_outline_that_is_doubtful_or_coarse(
    search, radius_px, calcium, outlines
):
    result = search(with_discs([(300, 300)], radius_px, 100), calcium, benign=-9, cluster=3)
    assert sum(each.length_mm > 1 for _, each in result.calcifications()) == outlines


def test_calcium_in_an_artery_is_not_counted_in_the_cluster_beside_it(search):
    def draw_artery(maps):
        maps.kinds["arterial"][17:20, 17:20] = maps.kinds["walls"][145:155, 145:155] = 9

    spots = [(300, 354), (300, 328)]
    image = with_discs(spots, 3, 30)
    assert len(list(search(image, 8, cluster=3).calcifications())) == 2
    [(_, left)] = search(image, 8, cluster=3, amend=draw_artery).calcifications()
    assert (left.x, left.y) == pytest.approx(spots[0], abs=1)


@pytest.mark.parametrize(("calcium", "count"), [(8, 5), (2, 4)])
def test_a_spot_that_the_network_doubts_does_not_stretch_a_cluster(search, calcium, count):
    def draw_group(maps):
        maps.clusters[15:23, 15:23] = 5
        middle = maps.calcium[145:155, 145:155]
        np.minimum(middle, calcium, out=middle)

    image = with_discs([(290, 255), (310, 255), (290, 270), (310, 270), (300, 300)], 3, 30)
    [cluster, *_] = search(image, 8, amend=draw_group, threshold=0).clusters
    assert len(cluster.calcifications) == count


def outlined_columns(search, radius_px, **logits):
    """Return where spots are outlined, of one deep in a breast and one in its skin."""
    rows, columns_px = np.mgrid[-1000:1000, :1300]
    depth_px = SKIN_X - np.hypot(rows, columns_px)
    grain = blur(np.random.default_rng(0).standard_normal(rows.shape, np.float32), 0.6)
    plane = np.where(depth_px > 0, 150 + 2 * depth_px.clip(max=300) + 1.5 * NOISE * grain, 0)
    for x in (400, SKIN_X - 12):
        cv2.circle(plane, (x, 1000), radius_px, 2000, cv2.FILLED)
    result = search(cad.read_mammogram(plane.astype(np.uint16), spacing_mm=SPACING_MM), **logits)
    return sorted(each.x for _, each in result.calcifications() if abs(each.y - 1000) < 3)


@pytest.mark.parametrize(("calcium", "columns"), [(3, [400]), (8, [400, SKIN_X - 12])])
def test_a_spot_in_the_skin_is_outlined_only_beyond_doubt(search, calcium, columns):
    assert outlined_columns(search, 3, calcium=calcium) == pytest.approx(columns, abs=2)


@pytest.mark.parametrize(("benign", "columns"), [(-9, [400]), (5, [400, SKIN_X - 12])])
def test_a_cluster_nearby_does_not_vouch_for_a_large_outline_in_the_skin(search, benign, columns):
    found = outlined_columns(search, 8, calcium=8, benign=benign, cluster=3)
    assert found == pytest.approx(columns, abs=2)


@pytest.mark.parametrize(
    ("outside", "contrast", "kept"), [(False, 2.9, True), (True, 2.9, False), (True, 3.1, True)]
)
def test_beyond_the_outline_a_candidate_needs_a_plain_calcification(outside, contrast, kept):
    method = Model.load(DEFAULT_MODEL).method
    group = [(280, 290), (305, 280), (300, 315), (325, 305), (270, 320)]
    blocks = method.blocks(method.measure(with_discs(group, 3, 12)))
    blocks.outside[:], blocks.outlines.column("contrast")[:] = outside, contrast
    assert (blocks.outlines.owners[0] in blocks.ranked(np.ones(len(blocks.outside)))) == kept
