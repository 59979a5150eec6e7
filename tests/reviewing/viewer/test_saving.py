"""Answers that cannot be saved at once."""

import shutil

import pytest

from tests.reviewing.client import NORMAL, NOTHING, Client, boxed
from tests.reviewing.study import rows_of, said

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


def test_the_time_at_the_closing_of_a_tab_counts_once(study, serve, open_viewer):
    with serve() as first:
        viewer = open_viewer(first.url)
        viewer.page.evaluate("now = performance.now(); performance.now = () => now")
        viewer.press("n")
        before = float(rows_of(study.marks)[0]["seconds"])
        viewer.page.evaluate("now += 40_000")
        viewer.page.goto("about:blank")
        open_viewer(first.url)
        assert viewer.page.context.cookies() == []
    open_viewer(serve().url)
    assert float(rows_of(study.marks)[0]["seconds"]) == pytest.approx(before + 40, abs=15)


def test_an_answer_that_comes_again_after_a_restart_adds_no_time(study, serve):
    for is_late in (False, True):
        with serve() as review:
            client = Client(review.url)
            image = client.id_of("P2_L_CC")
            times = [{"image": image, "seconds": 12}]
            client.step((image, NOTHING, NORMAL), times=times, id="1", isLate=is_late)
    assert [row["seconds"] for row in rows_of(study.marks)] == ["12.0"]


def test_unsaved_answers_never_pass_to_another_reader(study, serve, open_viewer):
    with serve(reader="R1", out=study.marks) as first:
        viewer = open_viewer(first.url)
    viewer.press("n")
    viewer.page.close()
    with serve(reader="R2", out=study.marks) as second:
        open_viewer(second.url).page.close()
    assert not study.marks.exists()
    open_viewer(serve(reader="r1", out=study.marks).url).wait_for("#saving.saved", "Saved")
