import cv2
import numpy as np
import pytest

from cad.core.geometry import Box
from cad.core.marks import Case, Mark
from cad.training.network.pictures import Content, read_picture
from cad.training.network.survey import Site, survey
from cad.training.network.truth import NO, SOMEWHERE, UNKNOWN, real_truth

SPACING_MM, CELL_PX = 0.07, 16
BOX = Box(160, 160, 224, 256)  # four cells by six


@pytest.fixture
def picture_of(tmp_path):
    path = tmp_path / "crop.png"
    cv2.imwrite(str(path), np.random.default_rng(0).integers(90, 110, (640, 640), np.uint8))
    return lambda **known: read_picture(Case(path, "crop", "her", SPACING_MM, **known))


def count(picture, content):
    return int((picture.contents == content).sum())


def test_an_annotation_has_its_cells_and_nothing_is_said_within_6_mm_of_it(picture_of):
    picture = picture_of(clusters=(Mark(BOX),), complete=True)
    assert count(picture, Content.LESION) == 4 * 6
    assert count(picture, Content.CLEAR) == 40**2 - (4 + 10) * (6 + 10)


def test_an_annotation_smaller_than_a_cell_still_has_one(picture_of):
    assert count(picture_of(clusters=(Mark(Box(161, 161, 165, 165)),)), Content.LESION) == 1


@pytest.mark.parametrize(
    ("kind", "content"), [("arterial", Content.ARTERY), ("benign", Content.BENIGN)]
)
def test_other_calcium_keeps_its_kind(picture_of, kind, content):
    assert count(picture_of(others=(Mark(BOX, kind=kind),)), content) == 4 * 6


def test_a_disputed_finding_teaches_nothing(picture_of):
    picture = picture_of(disputed=(Mark(BOX),))
    assert count(picture, Content.UNKNOWN) == (4 + 10) * (6 + 10)
    assert picture.findings == ()


def test_no_window_of_plain_tissue_lies_in_an_image_with_an_unplaced_cluster(picture_of):
    assert survey([picture_of(positive=True)], None).places == {}
    assert set(survey([picture_of()], None).places) == {Site.UNREAD}


def test_a_lesion_at_the_rim_of_a_false_positives_window_is_not_asked_for():
    contents = np.array([[Content.CLEAR, Content.LESION]], np.uint8)
    assert real_truth(contents, Content.CLEAR)[0].tolist() == [[NO, UNKNOWN]]
    assert real_truth(contents, Content.LESION)[0].tolist() == [[NO, SOMEWHERE]]
