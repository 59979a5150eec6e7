import numpy as np
import pytest

from cad.features.breast import find_breast
from cad.features.breast.pose import Pose
from tests.phantoms import TURNS, phantom, turned, with_pixels

STORED = np.arange(12).reshape(3, 4)


def test_a_transposition_comes_before_the_mirroring():
    pose = Pose(width=3, height=2, transpose=True, mirror_x=True)
    assert pose.apply(np.array([[1, 2, 3], [4, 5, 6]])).tolist() == [[4, 1], [5, 2], [6, 3]]


@pytest.mark.parametrize("turn", TURNS)
def test_a_posed_array_comes_back_as_it_was_stored(turn):
    pose = Pose(4, 3, *turn)
    assert pose.apply(STORED).shape == pose.shape
    np.testing.assert_array_equal(pose.undo(pose.apply(STORED)), STORED)


@pytest.mark.parametrize("turn", TURNS)
def test_points_follow_their_pixels_there_and_back(turn):
    pose, (y, x) = Pose(4, 3, *turn), np.indices(STORED.shape)
    column, row = pose.from_stored(x, y)
    np.testing.assert_array_equal(pose.apply(STORED)[row.astype(int), column.astype(int)], STORED)
    np.testing.assert_array_equal(pose.to_stored(column, row), (x, y))


@pytest.mark.parametrize("view", ["MLO", "CC"])
def test_all_eight_turns_come_to_one_pose_with_the_chest_wall_on_the_left(view):
    image = phantom(view=view).image
    posed = [
        find_breast(with_pixels(image, pixels)).pose.apply(pixels)
        for pixels in (turned(image.pixels, turn) for turn in TURNS)
    ]
    assert all(np.array_equal(each, posed[0]) for each in posed)
    assert posed[0][:, 0].any()
    assert not posed[0][:, -1].any()
