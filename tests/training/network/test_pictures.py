import cv2
import numpy as np
import pytest

from cad.core.geometry import Box
from cad.core.marks import Case, Mark
from cad.detection.model import DEFAULT_MODEL, Model
from cad.training.network.pictures import Content, read_picture
from cad.training.network.survey import FALSE_ARTERIES, Site, survey
from cad.training.network.truth import NO, SOMEWHERE, UNKNOWN, YES, benign_truth, real_truth
from cad.training.network.windows import real_window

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


def test_false_arteries_are_sought_only_once_a_real_one_is_among_the_pictures(picture_of):
    network = Model.load(DEFAULT_MODEL).method.network
    normal, artery = picture_of(complete=True), picture_of(others=(Mark(BOX, kind="arterial"),))
    assert FALSE_ARTERIES.isdisjoint(survey([normal], network).places)
    assert Site.FALSE_ARTERY_IN_CROP in survey([normal, artery], network).places


@pytest.mark.parametrize(
    ("site", "said"), [(Site.FALSE_IN_CROP, UNKNOWN), (Site.FALSE_ARTERY_IN_CROP, NO)]
)
def test_a_place_with_no_cluster_may_hold_an_artery_unless_it_was_chosen_to_deny_one(
    picture_of, site, said
):
    places = survey([picture_of(complete=True)], None)
    places.places[site] = places.places[Site.CROP]
    clusters, arteries, _ = real_window(site, places, np.random.default_rng(0)).cells[:, 5, 5]
    assert (clusters, arteries) == (NO, said)


def test_an_eggshell_is_benign_on_its_rim_where_its_calcium_is():
    added = cv2.circle(np.zeros((80, 80), np.float32), (44, 44), 16, 20, 2)
    said = benign_truth(np.array([[88.0, 88.0]]), added)
    assert said[5, [0, 3, 7]].tolist() == [NO, YES, YES]
