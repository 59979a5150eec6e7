"""Answers that cannot be saved at once."""

import shutil

from tests.reviewing.client import NOTHING, Client, boxed
from tests.reviewing.study import said

DRAW = "b", "Enter", "ArrowRight", "ArrowDown", "Enter"


def test_an_answer_that_cannot_be_written_is_shown_as_unsaved_until_it_is(viewer, study):
    study.marks.mkdir()
    viewer.press("j", "n")
    viewer.wait_for("#saving.unsaved", "Not saved: 1 answer")
    study.marks.rmdir()
    viewer.wait_for("#saving.saved", "Saved")
    assert said(study.marks) == {("P2_L_CC", "normal")}


def test_answers_arrive_on_another_port_after_an_image_is_added(study, serve, open_viewer):
    (study.images / "marks.csv").unlink()
    with serve(study.images) as first:
        viewer = open_viewer(first.url)
    viewer.page.keyboard.press("n")
    viewer.wait_for("#saving.unsaved", "Not saved: 1 answer")
    viewer.page.close()
    shutil.copy(study.images / "P3_L_MLO.png", study.images / "A.png")
    second = serve(study.images)
    open_viewer(second.url).wait_for("#saving.saved", "Saved")
    assert said(second.marks_file) == {("P1_L_CC", "normal")}


def test_an_answer_with_many_boxes_outlives_its_page(study, serve, open_viewer):
    boxes = {f"drawn {n}": {"label": "cluster", "box": [n, 0, n + 9, 9]} for n in range(60)}
    with serve() as first:
        Client(first.url).answer("P1_R_MLO", {"complete": False, "boxes": boxes})
        viewer = open_viewer(first.url)
        viewer.press("k", "3")
    viewer.press("c")
    assert viewer.text("#saving").startswith("Not saved: 1 answer")
    viewer.page.close()
    assert open_viewer(serve().url).text("#saving").startswith("Saved")
    assert [label for _, label, *_ in said(study.marks)] == ["cluster"] * 60


def test_an_old_answer_does_not_override_a_newer_one(study, serve, open_viewer):
    with serve() as first:
        viewer = open_viewer(first.url)
    viewer.press(*DRAW, "t", "n")
    viewer.page.close()
    url = serve().url
    Client(url).answer("P1_R_CC", boxed("drawn anew", [1, 2, 30, 40]), NOTHING)
    open_viewer(url).wait_for("#saving.unsaved", "P1_R_CC.png: has a newer answer")
    assert said(study.marks) == {
        ("P1_R_CC", "unmarked"),
        ("P1_R_CC", "cluster", 1, 2, 30, 40),
        ("P1_L_CC", "normal"),
    }


def test_an_answer_waits_for_its_image_and_holds_no_other_back(study, serve, open_viewer):
    image, away = study.images / "P1_R_CC.png", study.results / "away"
    with serve() as first:
        viewer = open_viewer(first.url)
        image.rename(away)
        viewer.press("n")
        assert said(study.marks) == {("P1_R_CC", "normal")}
    viewer.press("n", "t", "n")
    viewer.page.close()
    viewer = open_viewer(serve().url)
    viewer.wait_for("#saving.unsaved", "Not saved: 1 answer")
    assert said(study.marks) == {("P1_R_CC", "normal"), ("P1_L_CC", "normal")}
    away.rename(image)
    viewer.wait_for("#saving.saved", "Saved")
    assert said(study.marks) == {("P1_L_CC", "normal")}


def test_a_deleted_file_is_not_called_saved_until_it_is_back(viewer, study):
    viewer.press("n")
    study.marks.unlink()
    viewer.wait_for("#saving.unsaved", "has been deleted")
    viewer.press("t", "n")
    viewer.wait_for("#saving.saved", "Saved")
    assert said(study.marks) == {("P1_R_CC", "normal"), ("P1_L_CC", "normal")}
