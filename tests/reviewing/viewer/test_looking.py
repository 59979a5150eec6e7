import cv2
import numpy as np
import pytest

from tests.io.pictures import save_dicom
from tests.reviewing.study import image_of, rerun, said

FOUR_VIEWS = ["R CC", "L CC", "R MLO", "L MLO"]


def wall(greys):
    """Return the side of a pane on which the breast is tallest."""
    heights = (greys > 20).sum(axis=0)
    columns = np.flatnonzero(heights)
    return "left" if heights[columns[3]] > heights[columns[-4]] else "right"


def test_an_exam_hangs_back_to_back_and_everything_fits_a_small_screen(viewer):
    assert viewer.hung() == FOUR_VIEWS
    for pane, (side, edge) in enumerate([("right", -3), ("left", 2)] * 2):
        greys = viewer.greys(pane)
        assert wall(greys) == side
        assert greys[:, edge].max() > 20
    for control in viewer.page.locator("button:visible").all():
        box = control.bounding_box()
        assert box["x"] + box["width"] <= 1280
        assert box["y"] + box["height"] <= 720


def test_a_view_or_a_pair_hangs_alone_on_demand(viewer):
    for keys, hung in (
        ("3", ["R MLO"]),
        ("0", FOUR_VIEWS),
        ("v", FOUR_VIEWS[:2]),
        ("vv", FOUR_VIEWS),
    ):
        viewer.press(*keys)
        assert viewer.hung() == hung
    viewer.page.dblclick(".pane[aria-label='L CC']")
    assert viewer.hung() == ["L CC"]


def test_a_breast_stored_the_wrong_way_round_is_mirrored_and_says_so(viewer):
    viewer.press("j")
    assert viewer.hung() == ["L CC (mirrored)"]
    assert wall(viewer.greys()) == "left"


def test_findings_are_stepped_through_by_score_each_beside_its_partner(viewer):
    viewer.press("f")
    assert viewer.hung() == ["L CC", "L MLO"]
    facts = viewer.measures()
    assert (facts["Score"], facts["Box"]) == ("0.90", "8.2 \N{MULTIPLICATION SIGN} 8.2 mm")
    assert facts["Other view"] == "L MLO, detection 1"
    assert viewer.middle(".selected .box") == pytest.approx(viewer.middle(".pane.active"), abs=1)
    assert viewer.page.locator(".selected .calcification").count() == 3
    viewer.press("o")
    assert viewer.page.locator(".finding").count() == 0
    viewer.press("o", "f", "f")
    assert viewer.hung() == ["R CC"]
    viewer.press("f")
    assert viewer.hung() == FOUR_VIEWS


def test_a_measured_cluster_shows_its_measures_and_outlines_its_pixels(viewer):
    viewer.press("f", "f", "f", "s", *["z"] * 6)  # eight screen pixels to a stored one
    facts = viewer.measures()
    shown = [facts[name] for name in ("Calcifications", "Extent", "Morphology", "Suspicion")]
    assert shown == ["1", "0.7 mm", "amorphous?", "0.31"]
    assert "Linearity" not in facts
    middle = viewer.middle(".pane")  # that of the pixel (180, 180)
    edges = viewer.box(".calcification") - np.tile(middle, 2)
    assert edges / 8 == pytest.approx([-1.5, -0.5, 1.5, 1.5], abs=0.1)


def test_one_to_one_shows_the_stored_pixels_and_a_narrow_window_tells_every_level_apart(viewer):
    viewer.press("f", "z", "z", "z", "e", "s", "w")
    while viewer.window()[0] >= 255:
        viewer.drag(viewer.middle(".pane.active"), (-100, 0))
    width, level = viewer.window()
    shown, stored = viewer.greys(), image_of("P1_L_CC").pixels.astype(float)
    expected = np.clip((stored - level) * 255 / width + 127.5, 0, 255)[150:250, 30:130]
    assert len(np.unique(expected)) > 50
    squares = cv2.matchTemplate(np.float32(shown), np.float32(expected), cv2.TM_SQDIFF)
    assert np.sqrt(max(squares.min(), 0) / expected.size) < 1.5


def test_invert_enhance_a_right_drag_and_reset(viewer):
    viewer.press("f")
    tissue = np.s_[250:350, 150:250]
    first = viewer.greys()[tissue]
    viewer.press("i")
    assert np.abs(viewer.greys()[tissue] + first - 255).max() <= 2
    viewer.press("i")
    viewer.drag(viewer.middle(".pane.active"), (0, 40), "right")
    assert viewer.greys()[tissue].mean() < first.mean() - 20
    viewer.press("z", "z", "z", "e", "Shift+Z", "Shift+Z", "Shift+Z")
    assert viewer.greys()[tissue].std() > 1.5 * first.std()
    viewer.press("h", "0", "f")
    assert np.array_equal(viewer.greys()[tissue], first)


def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans(viewer):
    viewer.press("2")
    before, at = viewer.box(".box"), np.round(viewer.middle(".box")).tolist()
    viewer.page.mouse.move(*at)
    viewer.page.mouse.wheel(0, -700)
    viewer.page.wait_for_selector(".calcification >> nth=0")
    viewer.drag(at, (50, -30))
    assert np.ptp(viewer.box(".box")[::2]) > 3 * np.ptp(before[::2])
    assert viewer.middle(".box") == pytest.approx(np.add(at, (50, -30)), abs=3)


def test_the_ruler_reads_millimetres_by_mouse_and_by_keys(viewer):
    viewer.press("2", "s", "r")
    viewer.drag(viewer.middle(".pane"), (30, 40))
    assert viewer.page.text_content(".ruler text") == "10.0 mm"  # 50 pixels of 0.2 mm
    viewer.press("z", "z", "r", "Enter", "ArrowDown", "ArrowDown", "Enter")
    assert viewer.page.text_content(".ruler text") == "4.0 mm"  # 40 screen pixels, at 200%


def test_an_image_that_cannot_be_read_says_why_and_cannot_be_called_normal(
    study, serve, open_viewer
):
    (study.images / "P1_R_CC.png").write_bytes(b"not a picture")
    viewer = open_viewer(serve().url)
    assert "P1_R_CC.png: is text, not an image" in viewer.text(".pane.active .trouble")
    viewer.press("n")
    assert not study.marks.exists()


def test_search_filters_and_the_next_unread_exam(viewer):
    def listed():
        return viewer.page.locator("#rows b").all_inner_texts()

    viewer.press("j", "n", "k", "Space")
    assert viewer.text("#title").startswith("P3")
    assert viewer.text("#tally") == "1 of 3 exams finished"
    viewer.page.select_option("#filter", "Unread")
    assert listed() == ["P1", "P3"]
    viewer.page.focus("#filter")
    viewer.page.dispatch_event("#filter", "pointerdown")
    viewer.page.select_option("#filter", "With detections")
    assert listed() == ["P1", "P2"]
    viewer.press("l")
    viewer.page.keyboard.type("/scans/p2_L_CC.png")
    assert listed() == ["P2"]
    viewer.press("Enter")
    viewer.page.reload()
    assert viewer.settled().text("#title").startswith("P2")


def test_a_long_list_holds_only_the_rows_in_view(study, serve, open_viewer):
    table = study.images / "long.csv"
    rows = (f"{number}.png,Q{number}\n" for number in range(500))
    table.write_text("".join(["image,patient\nP3_L_MLO.png,P3\n", *rows]))
    viewer = open_viewer(serve(table).url)
    viewer.page.locator("#exams").evaluate("list => list.scrollTo(0, list.scrollHeight)")
    viewer.page.click("#rows b:text-is('Q499')")
    assert viewer.text("#title").startswith("Q499")
    assert viewer.page.locator("#rows button").count() < 20


def test_a_click_on_tissue_keeps_the_place_and_every_click_on_next_counts(viewer):
    viewer.page.dblclick("[data-command=nextFinding]")
    viewer.settled().wait_for("#findings [aria-current=true]", "L MLO, detection 1")
    for pane in ("L CC", "L MLO"):
        x0, y0, *_ = viewer.box(f".pane[aria-label='{pane}']")
        viewer.page.mouse.click(x0 + 60, y0 + 90)
    viewer.press("0", "f")
    viewer.wait_for("#findings [aria-current=true]", "L MLO, detection 1")
    viewer.page.mouse.click(x0 + 60, y0 + 90)
    viewer.press("f")
    assert viewer.hung() == ["R CC"]
    viewer.page.dblclick("[data-command=nextUnread]")
    assert viewer.settled().text("#title").startswith("P3")


def test_all_lengths_follow_the_spacing_and_say_when_it_is_assumed(study, serve, open_viewer):
    viewer = open_viewer(serve(spacing_mm=0.4).url)  # twice that of the results
    viewer.press("f", "f", "f")
    facts = [viewer.measures()[name] for name in ("Box", "Extent", "Hull area", "From the nipple")]
    assert facts == ["16.4 \N{MULTIPLICATION SIGN} 16.4 mm", "1.4 mm", "1.0 mm²", "about 11 mm"]
    assert "searched with pixels of 0.2 mm" in viewer.text("#warnings")

    (study.images / "marks.csv").unlink()
    rerun(study, "P1_R_CC", spacing_mm=0.6, spacing_source="assumed")
    viewer = open_viewer(serve(study.results / "P1_R_CC.json").url)
    viewer.press("f")
    lengths = [value for value in viewer.measures().values() if "mm" in value]
    assert [value.endswith("(assumed)") for value in lengths] == [True] * 4


def test_the_warnings_of_results_and_images_are_shown_in_full(study, serve, open_viewer):
    said_of_it = tuple(f"Warning {n}: " + "the model has seen nothing like it. " * 4 for n in "123")
    rerun(study, "P1_R_MLO", warnings=said_of_it)
    viewer = open_viewer(serve().url)
    assert viewer.text("#warnings").count("R MLO: Warning") == 3
    assert viewer.box("#warnings p:last-child")[3] <= viewer.box("footer")[1]


@pytest.mark.parametrize(
    ("stored", "orientation", "caption"),
    [
        (np.flipud, ["A", "HL"], "flipped upright"),
        (np.flip, ["P", "HL"], "turned"),
        (np.rot90, ["FR", "P"], "turned"),
    ],
)
def test_an_image_hangs_as_its_orientation_says_and_boxes_stay_in_its_grid(
    serve, open_viewer, tmp_path, stored, orientation, caption
):
    def drawn_on(name, pixels, directions):
        tags = {"ImageLaterality": "L", "ViewPosition": "MLO", "ImagerPixelSpacing": [0.2, 0.2]}
        file = tmp_path / name / "a.dcm"
        file.parent.mkdir()
        save_dicom(file, np.ascontiguousarray(pixels), PatientOrientation=directions, **tags)
        review = serve(file)
        viewer = open_viewer(review.url)
        viewer.press("s", "b")
        viewer.drag(np.subtract(viewer.middle(".pane"), (60, 90)).tolist(), (30, 40))
        [edges] = (edges for _, label, *edges in said(review.marks_file) if label == "cluster")
        return viewer, edges

    upright = image_of("P3_L_MLO").pixels
    usual, first = drawn_on("usual", upright, ["A", "FR"])
    viewer, edges = drawn_on("other", stored(upright), orientation)
    assert (usual.hung(), viewer.hung()) == (["L MLO"], [f"L MLO ({caption})"])
    assert np.abs(viewer.greys() - usual.greys()).mean() < 1
    inside = np.zeros(upright.shape, bool)
    inside[first[1] : first[3], first[0] : first[2]] = True
    rows, columns = np.nonzero(stored(inside))
    assert edges == pytest.approx(
        [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=3
    )


@pytest.mark.usefixtures("other_calcium")
def test_other_calcium_is_drawn_but_needs_no_answer(study, serve, open_viewer):
    viewer = open_viewer(serve().url)
    viewer.press("j", "j")
    assert viewer.page.locator(".other").count() == 2
    assert "Other calcium: 1 arterial, 1 benign" in viewer.text("#notes")
    assert viewer.page.locator("#findings .entry").count() == 0
    viewer.press("c")
    assert said(study.marks) == {("P3_L_MLO", "normal")}
