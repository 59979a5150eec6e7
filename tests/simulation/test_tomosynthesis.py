import numpy as np
import pytest

from cad.core.geometry import Box
from cad.simulation.breast_3d import lay_in
from cad.simulation.tomosynthesis import ARCS, Breast3D, Sheet, expose, sweep
from tests.phantoms import phantom


@pytest.mark.parametrize("arc", ARCS.values(), ids=ARCS)
def test_a_point_is_sharp_at_its_depth_and_spreads_along_the_tubes_travel(arc):
    point = Sheet(4, np.full((3, 3), 1500, np.float32), x0=9, y0=99)
    bulk = np.full((200, 20), 500, np.float32)
    volume = sweep(Breast3D(bulk, [point], bulk > 0, 0.1, 14, noise=0), arc, 0)
    slices = np.array([volume.read(each.number) for each in volume.slices]) - 100.0

    assert np.unravel_index(slices.argmax(), slices.shape) == (4, 100, 10)
    rows, columns = np.nonzero(slices[14] > slices[14].max() / 2)
    assert np.ptp(rows) == pytest.approx(2 * 100 * np.tan(np.radians(arc.degrees / 2)), abs=4)
    assert np.ptp(columns) <= 2


def test_a_picture_that_is_laid_in_shows_again_in_2d_and_its_cluster_at_one_depth():
    drawn = phantom()
    box = drawn.clusters[0].box
    breast, [lesion] = lay_in(drawn.image, [Box(*box)], 0, thickness_mm=20)
    volume = sweep(breast, ARCS["wide"], 0)

    again = expose(breast, 0).pixels
    assert np.corrcoef(again[drawn.breast], drawn.image.pixels[drawn.breast])[0, 1] > 0.98
    x, y = map(int, drawn.clusters[0].specks[0])
    through = [volume.read(each.number)[y, x] for each in volume.slices]
    assert abs(np.argmax(through) - lesion.depth_mm) <= 1
