import cv2
import numpy as np
import pytest

import cad
from cad.io.datasets import read_dataset
from tests.reviewing.client import Client, boxed
from tests.volumes import save, save_series, swept, tomo_object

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


def test_a_slice_that_cannot_be_read_says_why_and_its_volume_is_not_called_normal(
    serve, open_viewer, tmp_path
):
    files = save_series(tmp_path / "series", swept(*DEPTHS_MM, thickness_mm=32)[0])
    review = serve(tmp_path / "series", out=tmp_path / "marks.csv")
    viewer = open_viewer(review.url)
    lost = shown(viewer) + 3
    whole = files[lost - 1].read_bytes()
    files[lost - 1].write_bytes(whole[: len(whole) // 2])

    viewer.press(".", ".", ".")
    assert ".dcm" in viewer.text(".trouble")
    viewer.press(".")
    assert (shown(viewer), viewer.text(".trouble")) == (lost + 1, "")
    viewer.press("Shift+N", "n")
    assert f"slice {lost} cannot be read" in viewer.text("#message")
    assert not review.marks_file.exists()

    files[lost - 1].write_bytes(whole)
    viewer.press(",", "n")
    assert shown(viewer) == lost
    assert read_dataset(review.marks_file).cases[0].is_normal


@pytest.mark.parametrize(("image", "number"), [("a.dcm", 500), ("a.png", 1), ("a.png", 8)])
def test_an_annotation_on_a_slice_that_is_not_there_is_accepted_with_no_depth(
    serve, open_viewer, volume, tmp_path, image, number
):
    (tmp_path / "a.dcm").write_bytes(volume.read_bytes())
    cv2.imwrite(str(tmp_path / "a.png"), swept(*DEPTHS_MM, thickness_mm=32)[0][7])
    table = tmp_path / "theirs.csv"
    table.write_text(f"image,label,x0,y0,x1,y1,slice\n{image},cluster,60,170,150,250,{number}\n")
    review = serve(table, out=tmp_path / "mine.csv", spacing_mm=0.12)
    viewer = open_viewer(review.url)
    assert ("has no slice" in viewer.text("body")) == (image == "a.dcm")

    viewer.press("f", "a")
    assert saved_slices(review) == [None]


def test_training_is_not_suggested_for_clusters_in_volumes(serve, volume, tmp_path):
    review = serve(volume, out=tmp_path / "marks.csv")
    answer = boxed("a", [30, 100, 60, 140], complete=True)
    answer["boxes"]["a"]["slice"] = 8
    Client(review.url).answer("a", answer)
    assert [command.split()[1] for command in review.next_commands] == ["evaluate"]
