import numpy as np
import pytest

import cad
from cad.io.datasets import read_dataset
from tests.reviewing.client import Client, boxed
from tests.volumes import save, swept, tomo_object

DEPTHS_MM = (7, 24)


@pytest.fixture(scope="module")
def volume(tmp_path_factory):
    """Two clusters, one beneath the other."""
    frames, _ = swept(*DEPTHS_MM, thickness_mm=32)
    path = tmp_path_factory.mktemp("volume") / "images" / "a.dcm"
    return save(path, tomo_object(frames, spacing_mm=0.12))


def shown(viewer):
    return int(viewer.text(".caption .slice").split()[1])


def saved_slices(review):
    [case] = read_dataset(review.marks_file).cases
    return sorted(mark.slice for mark in case.clusters)


def test_the_wheel_and_the_keys_step_through_the_slices(serve, open_viewer, volume, tmp_path):
    viewer = open_viewer(serve(volume, out=tmp_path / "marks.csv").url)
    middle, greys = shown(viewer), viewer.greys()

    viewer.press(".", ".", ",")
    assert shown(viewer) == middle + 1
    assert not np.array_equal(viewer.greys(), greys)

    viewer.page.mouse.move(*viewer.middle(".pane"))
    viewer.page.mouse.wheel(0, -100)
    viewer.wait_for(".caption .slice", f"slice {middle} ")
    assert np.array_equal(viewer.greys(), greys)


def test_a_drawn_box_keeps_its_slice_when_it_is_changed_and_reopened(
    serve, open_viewer, volume, tmp_path
):
    review = serve(volume, out=tmp_path / "marks.csv")
    viewer = open_viewer(review.url)
    viewer.press(",", ",", "b")
    drawn_on = shown(viewer)
    viewer.drag(viewer.middle(".pane"), (40, 40))
    viewer.press(".", "g")
    assert saved_slices(review) == [drawn_on]

    again = open_viewer(review.url)
    again.press("f")
    assert shown(again) == drawn_on


def test_each_finding_opens_its_own_slice_and_is_answered_only_there(
    serve, open_viewer, volume, tmp_path
):
    [result] = cad.detect(volume, out=tmp_path / "found", overlay=False).results()
    first, second = (each.slice for each in result.clusters)
    assert sorted([first, second]) == pytest.approx([depth + 1 for depth in DEPTHS_MM], abs=1)
    review = serve(tmp_path / "found")
    viewer = open_viewer(review.url)

    viewer.press("f")
    assert shown(viewer) == first
    assert viewer.page.locator(".finding.elsewhere").count() == 1
    viewer.press(*("." if second > first else ",") * 8, "a")
    assert (shown(viewer), review.marks_file.exists()) == (first, False)
    viewer.press("a")
    assert shown(viewer) == second
    viewer.press("a")
    assert saved_slices(review) == sorted([first, second])


def test_a_box_on_a_slice_that_the_volume_lacks_is_refused(serve, volume, tmp_path):
    review = serve(volume, out=tmp_path / "marks.csv")
    answer = boxed("a", [30, 100, 60, 140])
    answer["boxes"]["a"]["slice"] = 500
    assert Client(review.url).answer("a", answer) == (
        422,
        b"a.dcm: has no slice 500. Reload the page.",
    )
    assert not review.marks_file.exists()
