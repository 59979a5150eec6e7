import matplotlib
import numpy as np

from cad.evaluation.folder import FrocPoint, Rates
from cad.figures.charts.curves import RocCurve, froc_figure, iterations_figure, roc_figure
from cad.figures.charts.flow import flow_figure
from cad.figures.charts.publication import rendered

POINTS = [FrocPoint(0.25, 0.5, 0.3, 0.7), FrocPoint(1, 0.8, 0.6, 0.9), FrocPoint(4, 0.8, 0.6, 0.9)]


def test_the_froc_steps_up_only_at_a_measured_rate_inside_its_band():
    [axes] = froc_figure(POINTS, "10 clusters", "normal image", None).axes
    [curve] = axes.get_lines()
    assert curve.get_path().vertices.tolist() == [
        [0.25, 0.5],
        [1, 0.5],
        [1, 0.8],
        [4, 0.8],
        [4, 0.8],
    ]
    band = axes.collections[0].get_paths()[0]
    inside = band.contains_points([(0.5, 0.35), (0.5, 0.75), (2, 0.85), (2, 0.55)])
    assert inside.tolist() == [True, False, True, False]


def test_a_curve_that_ends_early_is_in_view_and_the_rest_is_shaded():
    points = [FrocPoint(rate, 0.5, 0.3, 0.7) for rate in (1 / 64, 1 / 32, 1 / 16)]
    [axes] = froc_figure(points, "", "", None).axes
    [shade] = axes.patches
    assert axes.get_xlim() == (1 / 64, 4)
    assert (shade.get_bbox().x0, shade.get_bbox().x1) == (1 / 16, 4)
    assert not froc_figure(POINTS, "", "", None).axes[0].patches


def test_an_operating_point_beyond_the_usual_rates_stays_in_view():
    for rate in (0.0, 0.01, 40):
        [axes] = froc_figure(POINTS, "", "", (rate, 0.5)).axes
        left, right = axes.get_xlim()
        assert left <= axes.get_lines()[-1].get_xdata()[0] <= right


def test_each_rate_has_a_panel_and_a_supervised_learner_is_a_level_line():
    rest = [0.05] * 7
    rows = [
        Rates("a", "all", 0, 0.4, 0.3, 0.2, *rest),
        Rates("a", "all", 2, 0.1, 0.25, 0.15, *rest),
        Rates("b", "all", 0, 0.5, 0.0, np.nan, *rest),
    ]
    figure = iterations_figure(rows, {"a": "Co-Forest"})
    assert [axes.get_lines()[0].get_ydata()[1] for axes in figure.axes] == [0.1, 0.25, 0.15]
    assert figure.axes[0].get_lines()[1].get_xydata().round(1).tolist() == [[0, 0.5], [2, 0.5]]
    bars = figure.axes[0].collections[0].get_segments()[:2]
    assert np.allclose([bar[:, 1] for bar in bars], [[0.35, 0.45], [0.05, 0.15]])
    assert ["paper's" in axes.get_title() for axes in figure.axes] == [False, False, True]
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["Co-Forest", "b"]
    figure.draw_without_rendering()
    assert figure.axes[2].title.get_window_extent().x1 <= figure.bbox.x1


def test_the_roc_shows_each_curve_with_its_operating_point():
    points = [(0, 0), (0.25, 0.8), (1, 1)]
    [axes] = roc_figure([RocCurve("10 images", points, (0.25, 0.8))]).axes
    _chance, curve, dot = (line.get_xydata().tolist() for line in axes.get_lines())
    assert (curve, dot) == (list(map(list, points)), [[0.25, 0.8]])


def test_the_flow_diagram_has_a_box_for_each_kind_that_occurs():
    counts = {"listed": 9, "unreadable": 1, "unmarked": 0, "scored": 8}
    counts |= {"annotated": 0, "positive": 3, "normal": 5}
    flow = {step: {"images": count, "patients": count} for step, count in counts.items()}
    assert [text.get_text() for text in flow_figure(flow).axes[0].texts if text.get_text()] == [
        "In the data set\n9 images, 9 patients",
        "Scored\n8 images, 8 patients",
        "Left out\nCould not be read: 1 image, 1 patient",
        "Positive, place unknown\n3 images, 3 patients",
        "Normal\n5 images, 5 patients",
        "A patient is left out only\nif all her images are.",
    ]


def test_the_flow_says_why_its_patients_do_not_add_up():
    images = {"listed": 4, "scored": 4, "annotated": 2, "positive": 0, "normal": 2}
    women = images | {"listed": 3, "scored": 3}  # one has a cluster and a normal breast
    flow = {step: {"images": images[step], "patients": women[step]} for step in images}
    texts = [text.get_text() for text in flow_figure(flow).axes[0].texts]
    assert "A patient can be in several\nboxes of the last row." in texts


def test_a_figure_is_the_same_bytes_whatever_the_users_settings():
    first = [rendered(froc_figure(POINTS, "", "", None), form) for form in ("pdf", "svg")]
    with matplotlib.rc_context({"font.size": 30, "savefig.bbox": "tight"}):
        again = [rendered(froc_figure(POINTS, "", "", None), form) for form in ("pdf", "svg")]
        assert matplotlib.rcParams["font.size"] == 30
    assert first == again


def test_the_flows_boxes_keep_apart_with_every_reason_for_leaving_out():
    steps = "listed uncounted unreadable unmarked disputed scored annotated positive normal"
    figure = flow_figure({step: {"images": 12345, "patients": 2345} for step in steps.split()})
    rendered(figure, "png", figure.dpi)
    frames = filter(None, (text.get_bbox_patch() for text in figure.axes[0].texts))
    boxes = [frame.get_window_extent() for frame in frames]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 6
