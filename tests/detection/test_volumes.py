from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from cad.core.findings import ARTERIAL, BENIGN, Other
from cad.detection.model import DEFAULT_MODEL, Model
from cad.detection.pipeline import Search
from cad.detection.volumes.others import OtherSighting, merge_others
from cad.detection.volumes.slabs import Focus, Parts, slab_spans
from cad.simulation.breast_3d import draw_breast
from cad.simulation.tomosynthesis import ARCS, sweep
from tests.volumes import FRAMES, swept, volume_of

SPACING_MM = 0.12


@cache
def model():
    return Model.load(DEFAULT_MODEL)


def found_at(lesion, volume, threads=1):
    """Return the plain detections that lie on a lesion as seen from above, at any depth."""
    x0, y0, x1, y1 = lesion.box
    clusters = model().search_volume(volume, threads).result(model().threshold).clusters
    return [each for each in clusters if x0 <= each.x <= x1 and y0 <= each.y <= y1]


@pytest.mark.parametrize(("arc", "depth_mm"), [("narrow", 10), ("wide", 13), ("narrow", 2)])
def test_a_cluster_stands_once_at_its_depth_and_so_does_each_calcification(arc, depth_mm):
    frames, [lesion] = swept(depth_mm, arc=arc)
    [cluster] = found_at(lesion, volume_of(frames, SPACING_MM))

    assert abs(cluster.slice - 1 - depth_mm) <= 2
    first, last = cluster.slice_range
    assert first <= cluster.slice <= last
    assert cluster.depth_range_mm == (first - 1, last - 1)
    drawn = np.array(lesion.grains)
    apart_px = np.linalg.norm(np.array(cluster.specks)[:, None] - drawn[:, :2], axis=2)
    listed, true = np.nonzero(apart_px < 3)
    assert len(set(true)) == len(true) > max(len(drawn) / 2, 0.8 * len(cluster.specks))
    depths_mm = [cluster.calcifications[each].slice - 1 for each in listed]
    assert np.median(np.abs(drawn[true, 2] - depths_mm)) <= 1


def test_two_clusters_one_above_the_other_are_two():
    frames, lesions = swept(6, 30, thickness_mm=36)
    found = found_at(lesions[0], volume_of(frames, SPACING_MM))

    assert sorted(each.slice - 1 for each in found) == pytest.approx([6, 30], abs=2)


def test_the_streaks_of_dense_calcium_are_not_counted_as_more_of_it():
    breast, [lesion] = draw_breast(6, contrast=4000, height_mm=70)
    [cluster] = found_at(lesion, sweep(breast, ARCS["wide"], 1))

    assert len(lesion.grains) / 2 < len(cluster.calcifications) <= len(lesion.grains)


def test_stored_slabs_give_the_cluster_once():
    frames, [lesion] = swept(10)
    slabs = [np.max(frames[start : start + 6], axis=0) for start in range(0, 16, 3)]
    [cluster] = found_at(lesion, volume_of(slabs, SPACING_MM, step_mm=3))

    assert cluster.slice in (3, 4)  # those that hold the eleventh slice


@pytest.mark.parametrize("spare_px", [1, 2, 3])
def test_a_mirrored_slice_has_the_mirrored_detail_whatever_its_width(spare_px):
    frames, _ = swept(10)
    cut = np.array(frames)[:, :, : len(frames[0][0]) // 4 * 4 - spare_px]
    plain, mirrored = (
        Parts.of(volume_of(list(each), SPACING_MM), 10, 1).detail for each in (cut, cut[:, :, ::-1])
    )

    np.testing.assert_allclose(plain, mirrored[:, ::-1], atol=1)


def test_each_slice_is_decoded_once_and_threads_change_nothing():
    frames, [lesion] = swept(10)
    volume, asked = volume_of(frames, SPACING_MM), Counter()

    def decode(number, _threads):
        asked[number] += 1
        return frames[number - 1]

    search = model().search_volume(replace(volume, decode=decode), threads=8)
    search.pictures.around(search.candidates()[0])

    assert asked == Counter(range(1, len(frames) + 1))
    assert search.result(model().threshold).clusters[0] == found_at(lesion, volume)[0]


def test_a_cluster_is_measured_at_its_own_slices_spacing():
    frames, [lesion] = swept(2)
    volume = volume_of(frames, SPACING_MM)
    shrinking = tuple(s._replace(spacing_mm=SPACING_MM - s.depth_mm / 1000) for s in volume.slices)
    [cluster] = found_at(lesion, replace(volume, slices=shrinking))

    corners = np.array([point for each in cluster.calcifications for point in each.outline])
    extent_px = np.linalg.norm(corners[:, None] - corners, axis=2).max()
    own_mm = shrinking[cluster.slice - 1].spacing_mm
    assert cluster.extent_mm == pytest.approx(extent_px * own_mm, abs=0.01)


@pytest.mark.parametrize("step_mm", [0.5, 1, 3, 10])
def test_every_slice_lies_within_a_slab_and_off_its_faces(step_mm):
    for count in range(2, 40):
        spans = slab_spans(volume_of(FRAMES[:1] * count, step_mm=step_mm))

        assert {index for span in spans for index in span[1:-1]} == set(range(1, count - 1))
        assert (spans[0][0], spans[-1][-1]) == (0, count - 1)


def seen(kind, x0, x1, at):
    """A bar two pixels high, as one slab shows it."""
    outline = ((x0 - 0.5, 9.5), (x0 - 0.5, 11.5), (x1 - 0.5, 11.5), (x1 - 0.5, 9.5))
    other = Other(kind, (x0 - 2, 8, x1 + 2, 14), 0.9, (x1 - x0) * 2 * 0.01, (outline,))
    return OtherSighting(other, Focus(at, 100), [outline])


def test_an_artery_that_two_slabs_show_counts_once_by_its_union():
    slabs = [seen(ARTERIAL, 10, 40, at=3), seen(ARTERIAL, 30, 60, at=8)]
    [artery] = merge_others(volume_of(FRAMES), slabs)

    assert artery.box == (8, 8, 62, 14)
    assert artery.area_mm2 == 1.0  # 50 by 2 pixels of 0.1 mm


def test_benign_calcium_is_one_finding_across_slabs_but_two_far_apart_in_depth():
    slabs = [seen(BENIGN, 10, 14, at) for at in (4, 4, 30)]
    others = merge_others(volume_of(FRAMES * 3), slabs)

    assert [(each.slice, each.area_mm2) for each in others] == [(5, 0.08), (31, 0.08)]


def test_calcium_is_benign_once_and_only_while_no_reported_cluster_holds_it(monkeypatch):
    plain = Search.result

    def with_the_rest_benign(search, threshold=0.0):
        result = plain(search, threshold)
        boxes = {
            c: (*np.subtract((c.x, c.y), 3), *np.add((c.x, c.y), 3)) for c in result.unclustered
        }
        others = [Other(BENIGN, tuple(map(int, b)), 1, 0.1, (c.outline,)) for c, b in boxes.items()]
        return replace(result, others=tuple(others))

    monkeypatch.setattr(Search, "result", with_the_rest_benign)
    frames, [lesion] = swept(10)
    search = model().search_volume(volume_of(frames, SPACING_MM))
    x0, y0, x1, y1 = lesion.box
    best = search.candidates()[0].score
    reported, unreported = (
        sum(x0 <= o.box[0] <= x1 and y0 <= o.box[1] <= y1 for o in search.result(each).others)
        for each in (best, best + 1e-6)
    )

    assert reported == 0
    assert len(lesion.grains) / 2 < unreported <= len(lesion.grains)


@pytest.mark.parametrize("name", ["default-1", "maps-1", "paper-1", "shipped-1"])
def test_a_stored_model_has_no_threshold_for_volumes_and_gives_each_candidate_a_slice(name):
    stored = Model.load(Path(__file__).with_name("fixtures") / f"{name}.cadmodel")
    frames, _ = swept(10)
    clusters = stored.search_volume(volume_of(frames, SPACING_MM)).candidates()

    assert stored.volume_threshold is None
    assert clusters
    assert all(1 <= each.slice <= len(frames) for each in clusters)


def test_a_volume_gives_no_arterial_area():
    frames, _ = swept(10)
    result = model().search_volume(volume_of(frames, SPACING_MM)).result(model().threshold)

    assert result.others is not None
    assert result.arterial_mm2 is None


def test_a_faint_cluster_survives_the_noise_of_a_wide_arc():
    breast, lesions = draw_breast(2034, clusters=6, contrast=204, height_mm=140, thickness_mm=35)
    [cluster] = found_at(lesions[3], sweep(breast, ARCS["wide"], 2034))

    assert abs(cluster.slice - 1 - lesions[3].depth_mm) <= 2
