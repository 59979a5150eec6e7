import pytest

from tests.browser import press_on_layout
from tests.figures.made_up import cluster_at
from tests.reviewing.study import rerun, rows_of, said

L_CC, L_MLO, R_CC = (40, 180, 81, 221), (50, 200, 91, 241), (160, 160, 201, 201)


def boxes(study):
    return {row for row in said(study.marks) if row[1] != "unmarked"}


def only_box(study):
    ((_, _, *edges),) = boxes(study)
    return edges


def test_an_exam_is_read_from_the_keyboard(viewer, study):
    viewer.press("f", "a", "a", "x", "Shift+N", "t", "t", "t", "c", "t", "t", "c")
    assert said(study.marks) == {
        ("P1_L_CC", "cluster", *L_CC),
        ("P1_L_MLO", "cluster", *L_MLO),
        ("P1_R_CC", "clear", *R_CC),
        ("P1_R_CC", "normal"),
        ("P1_R_MLO", "normal"),
    }
    assert viewer.text("#tally") == "1 of 3 exams finished"
    assert viewer.text("#saving") == f"Saved: your answers on 4 images are in {study.marks}"


def test_a_box_is_drawn_moved_resized_and_deleted_with_the_mouse_on_a_mirrored_image(viewer, study):
    viewer.page.click("#rows b:text-is('P2')")
    viewer.settled().page.click("#findings button")
    viewer.click("storedPixels")
    viewer.click("boxTool")
    x, y = viewer.middle(".pane")  # the middle of the detection, (170.5, 200.5)
    viewer.drag((x + 40.5, y + 40.5), (30, 50))
    assert only_box(study) == pytest.approx([100, 241, 130, 291], abs=1)
    x0, y0, x1, y1 = only_box(study)
    viewer.drag(viewer.middle(".selected .box"), (10, -20))
    assert only_box(study) == [x0 - 10, y0 - 20, x1 - 10, y1 - 20]
    viewer.drag(viewer.box(".selected .box")[2:].tolist(), (15, 5))
    assert only_box(study) == [x0 - 25, y0 - 20, x1 - 10, y1 - 15]
    viewer.click("remove")
    assert said(study.marks) == set()


def test_a_box_is_drawn_moved_and_resized_from_the_keyboard(viewer, study):
    viewer.press("f", "s", "b", "ArrowDown", "ArrowDown", "Enter")
    viewer.press("ArrowRight", "ArrowDown", "ArrowDown", "Enter")
    assert only_box(study) == [61, 241, 81, 281]
    viewer.press("Shift+ArrowLeft", "g")
    assert only_box(study) == [57, 239, 81, 283]


def test_a_box_drawn_over_the_edge_is_cut_to_the_image(viewer, study):
    viewer.press("f", "s", "b")
    viewer.drag(viewer.middle(".pane.active"), (-150, 30))
    assert only_box(study)[0] == 0


def test_undo_goes_back_to_the_exam_and_the_finding_and_redo_returns(viewer, study):
    viewer.press("f", "a", "Space", "n", "u")
    assert boxes(study) == {("P1_L_CC", "cluster", *L_CC)}
    viewer.press("Control+z")
    assert said(study.marks) == set()
    viewer.wait_for("#findings [aria-current=true]", "L CC, detection 1")
    viewer.press("Shift+U")
    assert boxes(study) == {("P1_L_CC", "cluster", *L_CC)}


def test_a_held_key_and_a_double_click_each_answer_one_finding(viewer, study):
    viewer.press("f")
    for _ in range(3):
        viewer.page.keyboard.down("a")
    viewer.page.dblclick("[data-command=reject]")
    viewer.settled()
    assert boxes(study) == {("P1_L_CC", "cluster", *L_CC), ("P1_L_MLO", "clear", *L_MLO)}


def test_keys_work_on_cyrillic_and_french_layouts(viewer, study):
    press_on_layout(viewer.page, "é", "Digit2")
    assert viewer.hung() == ["L CC"]
    press_on_layout(viewer.page, "\N{CYRILLIC SMALL LETTER A}", "KeyF")
    press_on_layout(viewer.page, "q", "KeyA")  # a French Q is not an A
    assert not study.marks.exists()
    press_on_layout(viewer.page, "a", "KeyQ")
    viewer.settled()
    assert only_box(study) == list(L_CC)


def test_claims_that_contradict_the_findings_or_cover_unseen_images_are_held_back(viewer, study):
    viewer.press("2", "c")
    assert viewer.text("#message") == "Accept or reject this finding first."
    viewer.press("a", "2", "n")
    assert "has a cluster" in viewer.text("#message")
    viewer.press("Shift+N")
    assert len(viewer.hung()) == 4
    assert said(study.marks) == {("P1_L_CC", "cluster", *L_CC), ("P1_L_CC", "unmarked")}


def test_a_cluster_drawn_on_a_normal_image_ends_that_claim(viewer, study):
    viewer.press("j", "j", "n", "b", "Enter", "ArrowRight", "ArrowDown", "Enter")
    assert {row[1] for row in said(study.marks)} == {"cluster", "unmarked"}
    viewer.press("u")
    assert said(study.marks) == {("P3_L_MLO", "normal")}


def test_an_annotation_of_an_accepted_lesion_is_not_asked_about_again(study, serve, open_viewer):
    with (study.images / "marks.csv").open("a") as table:
        table.write("P2_L_CC.png,P2,0.2,cluster,155,185,185,215\n")
    viewer = open_viewer(serve().url)
    viewer.press("j", "f", "a", "c")
    assert "in a cluster" in viewer.text("#findings")
    assert said(study.marks) == {("P2_L_CC", "cluster", 150, 180, 191, 221)}


def test_a_second_tab_and_a_reload_lose_nothing(serve, open_viewer, study):
    url = serve().url
    first, second = open_viewer(url), open_viewer(url)
    first.press("f", "a")
    second.press("2", "b", "Enter", "ArrowRight", "ArrowDown", "Enter")
    first.wait_for("#findings", "L CC, box 1")
    second.page.reload()
    assert second.settled().text("#findings").count("✓") == len(boxes(study)) == 2


def test_a_box_outside_the_image_is_not_saved(viewer, study):
    viewer.press("2", "b")
    x0, y0, *_ = viewer.box(".pane")
    viewer.drag((x0 + 20, y0 + 200), (40, 40))
    assert "outside the image" in viewer.text("#message")
    assert not study.marks.exists()


@pytest.mark.parametrize("key", ["n", "Shift+N"])
def test_an_annotation_is_asked_about_before_its_image_is_normal(study, serve, open_viewer, key):
    with (study.images / "marks.csv").open("a") as table:
        table.write("P3_L_MLO.png,P3,0.2,cluster,55,185,85,215\n")
    viewer = open_viewer(serve().url)
    viewer.press("j", "j", key)
    viewer.wait_for("#findings [aria-current=true]", "annotation 1")
    assert not study.marks.exists()
    viewer.press("x", key)
    assert said(study.marks) == {("P3_L_MLO", "normal"), ("P3_L_MLO", "clear", 55, 185, 85, 215)}


def test_zooming_stays_on_a_clicked_finding_and_one_out_of_view_is_not_answered(
    study, serve, open_viewer
):
    rerun(study, "P2_L_CC", clusters=(cluster_at(170, 200, 0.7), cluster_at(200, 60, 0.6, 5)))
    viewer = open_viewer(serve().url)
    viewer.press("j")
    viewer.page.mouse.click(*viewer.middle(".finding:has-text('2') .box"))
    viewer.press("s", *"zzzzzz")
    assert viewer.middle(".selected .box") == pytest.approx(viewer.middle(".pane"), abs=1)
    viewer.drag(viewer.middle(".pane"), (0, -340))
    viewer.press("a")
    assert not study.marks.exists()
    assert viewer.middle(".selected .box") == pytest.approx(viewer.middle(".pane"), abs=1)
    viewer.press("a")
    assert only_box(study) == [195, 55, 206, 66]


def test_another_threshold_changes_no_verdict(study, serve, open_viewer):
    open_viewer(serve().url).press("j", "f", "a", "c")
    rerun(study, "P2_L_CC", clusters=(cluster_at(190, 100, 0.2),))
    viewer = open_viewer(serve().url)
    viewer.press("j")
    assert [
        " ".join(e.split()) for e in viewer.page.locator("#findings .entry").all_inner_texts()
    ] == [
        "○ L CC, detection 1 not answered",
        "✓ L CC, earlier detection 1 accepted",
    ]


def test_findings_and_the_exam_are_rated_by_keys_and_by_mouse(viewer, study):
    viewer.press("j", "f", "q", "3", "Enter", "4", "0", "Enter", "a")
    viewer.press("b", "Enter", "ArrowRight", "ArrowDown", "Enter")
    viewer.page.select_option("#finding-rating select", "4B")
    viewer.page.fill("#finding-rating input", "150")
    viewer.press("Enter")
    assert "not saved" in viewer.text("#message")
    viewer.press("g")
    viewer.page.select_option("#exam-rating select", "5")
    viewer.page.fill("#exam-rating input", "90")
    viewer.click("nextUnread")
    keys = "label", "birads", "confidence", "exam_birads", "exam_confidence"
    assert [[row[key] for key in keys] for row in rows_of(study.marks)] == [
        ["unmarked", "", "", "5", "90"],
        ["cluster", "3", "40", "5", "90"],
        ["cluster", "4B", "", "5", "90"],
    ]
    assert viewer.page.input_value("#exam-rating input") == ""
    viewer.press("u")
    assert viewer.page.input_value("#exam-rating select") == "5"
    assert {row["exam_confidence"] for row in rows_of(study.marks)} == {""}


def test_the_time_on_an_exam_leaves_out_a_hidden_tab_and_a_long_silence(viewer, study):
    def after(seconds, script=""):
        viewer.page.evaluate(f"() => {{ window.now += {seconds * 1000}; {script} }}")

    hide = "window.isHidden = %s; document.dispatchEvent(new Event('visibilitychange'))"
    viewer.page.evaluate(
        """() => {
          window.now = performance.now();
          performance.now = () => window.now;
          Object.defineProperty(document, "hidden", { get: () => window.isHidden });
        }"""
    )
    viewer.press("j")
    after(20), viewer.press("z")
    after(5, hide % "true"), after(30, hide % "false")
    after(600), viewer.press("z")
    after(7), viewer.press("n")
    after(2), viewer.press("j")
    after(11), viewer.press("n")
    assert [row["seconds"] for row in rows_of(study.marks)] == ["34.0", "11.0"]


def test_a_typed_category_is_saved_as_typed_whatever_it_was_before(viewer, study):
    saved = []
    for keys in ("4a", "4", "4", "4C", "3a", "0"):
        viewer.press("Shift+Q", *keys, "Enter", "Enter")
        saved.append(rows_of(study.marks)[0]["exam_birads"])
    assert saved == ["4A", "4", "4", "4C", "3", "0"]
