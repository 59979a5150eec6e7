from dataclasses import replace

import numpy as np
import pytest

from cad.core.geometry import Box
from cad.figures.drawing.elements import draw_scale_bar
from cad.figures.drawing.surface import RasterSurface
from cad.figures.drawing.views import View, Viewer
from cad.simulation.phantom import make_phantom


@pytest.fixture(scope="module")
def phantom():
    return make_phantom(2)


def test_a_close_up_keeps_every_pixel_and_clips_no_speck(phantom):
    cluster = phantom.clusters[0]
    view = Viewer(phantom.image).close_up(cluster.box, cluster.box.centre, 300)
    x0, y0, x1, y1 = view.box
    assert view.grey.shape == (y1 - y0, x1 - x0)
    for x, y in cluster.specks:
        row, column = int(y - y0), int(x - x0)
        around = np.median(view.grey[row - 2 : row + 3, column - 2 : column + 3])
        assert around < view.grey[row, column] < 255


@pytest.mark.parametrize("subject", [Box(40, 200, 240, 400), Box(0, 20, 90, 580)])
def test_a_subject_too_big_for_its_frame_is_shown_whole_and_centred(phantom, subject):
    view = Viewer(phantom.image).close_up(subject, (50, 210), 100)
    near, far = view.place(np.reshape(subject, (2, 2)), Box(0, 0, 100, 100))
    assert view.grey.shape == (100, 100)
    assert (near >= 0).all()
    assert (far <= 100).all()
    assert (near[1] + far[1]) / 2 == pytest.approx(50, abs=3)
    assert view.grey[50, round(near[0]) + 5] > 0


def test_a_burned_in_label_appears_in_no_view(phantom):
    skin = int(np.flatnonzero(phantom.breast[60])[-1])
    pixels = phantom.image.pixels.copy()
    pixels[40:80, skin + 35 : skin + 135][:, np.arange(100) % 10 < 5] = 4095
    clean, labelled = Viewer(phantom.image), Viewer(replace(phantom.image, pixels=pixels))
    subject = Box(skin - 40, 20, skin + 100, 100)
    for look in (lambda v: v.whole(350, 600), lambda v: v.close_up(subject, subject.centre, 300)):
        view = look(labelled)
        x, y = view.place(np.array([skin + 35.0, 80.0]), Box(0, 0, *view.grey.shape[::-1]))
        assert view.grey[: int(y), int(x) :].size > 1000
        assert not view.grey[: int(y), int(x) :].any()
        assert view.grey.mean() == pytest.approx(look(clean).grey.mean(), rel=0.1)


def test_a_mark_in_the_air_gives_a_black_close_up(phantom):
    assert not Viewer(phantom.image).close_up(Box(300, 0, 340, 40), (320, 20), 300).grey.any()


def test_the_scale_bar_is_as_long_as_it_says():
    # 200 pixels of 0.1 mm fill 600, so 5 mm is 150.
    view = View(np.zeros((200, 200), np.uint8), Box(0, 0, 200, 200), 0.1)
    surface = RasterSurface(600, 600, "black")
    draw_scale_bar(surface, view, Box(0, 0, 600, 600))
    assert (np.asarray(surface.image)[593, :, 0] == 255).sum() == 150
