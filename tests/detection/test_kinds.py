"""The default model on phantoms with arteries, benign calcium, skin and metal drawn in."""

import csv
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

import cad
from cad.detection.model import DEFAULT_MODEL, Model
from cad.features.maps.contrast import SPACING_MM, blur
from cad.io.results import read_result
from tests.phantoms import phantom

SIDE_PX = 600
NOISE = 12.0


@pytest.fixture(scope="module")
def detector():
    return cad.Detector.load()


def tissue(seed=0):
    random = np.random.default_rng(seed)
    grain, lumps = (random.standard_normal((SIDE_PX,) * 2, np.float32) for _ in range(2))
    return 2000 + NOISE * (1.5 * blur(grain, 0.6) + 30 * blur(lumps, 10))


def image_of(plane):
    return cad.read_mammogram(plane.round().astype(np.uint16), spacing_mm=SPACING_MM)


def with_artery(length_px=400, width_px=14):
    """Return tram lines that are grainy, as calcified walls are, and their area in mm²."""
    x = np.arange(100, 100 + length_px)
    course = [np.column_stack([x, 300 + 25 * np.sin(x / 60)]).astype(np.int32)]
    wall = cv2.polylines(np.zeros((SIDE_PX,) * 2, np.float32), course, False, 1, width_px)
    area_mm2 = wall.sum() * SPACING_MM**2
    cv2.polylines(wall, course, False, 0.55, width_px - 6)
    grainy = 1 + 1.5 * blur(np.random.default_rng(1).standard_normal(wall.shape, np.float32), 1.5)
    return image_of(tissue() + 12 * NOISE * blur(wall * grainy, 0.8)), area_mm2


def with_discs(centres, radius_px, height):
    discs = np.zeros((SIDE_PX,) * 2, np.float32)
    for centre in centres:
        cv2.circle(discs, centre, radius_px, height * NOISE, cv2.FILLED)
    return image_of(tissue() + blur(discs, 0.8))


def test_an_artery_is_no_cluster_and_has_its_area(detector):
    image, area_mm2 = with_artery()
    result = detector.detect(image)
    assert result.clusters == ()
    assert {each.kind for each in result.others} == {"arterial"}
    assert result.arterial_mm2 == pytest.approx(area_mm2, rel=0.25)


def test_the_arterial_area_does_not_depend_on_the_threshold(detector):
    image, _ = with_artery()
    assert len({detector.detect(image, threshold=each).arterial_mm2 for each in (0, 0.5, 1)}) == 1


def test_a_mirrored_image_has_its_artery_mirrored(detector):
    image, _ = with_artery(length_px=250)
    mirrored = replace(image, pixels=image.pixels[:, ::-1].copy())
    (x0, y0, x1, y1), other = (detector.detect(each).others[0].box for each in (image, mirrored))
    assert other == pytest.approx((SIDE_PX - x1, y0, SIDE_PX - x0, y1), abs=8)


def test_single_calcifications_are_benign_and_no_cluster(detector):
    centres = [(120, 150), (420, 200), (300, 460)]
    result = detector.detect(with_discs(centres, 5, 12))
    assert result.clusters == ()
    assert [each.kind for each in result.others] == ["benign"] * 3
    middles = sorted(np.reshape(each.box, (2, 2)).mean(axis=0).tolist() for each in result.others)
    np.testing.assert_allclose(middles, sorted(centres), atol=3)


def test_a_dense_lobed_lump_is_one_benign_finding_with_its_whole_area(detector):
    lobes = [(280, 290), (315, 285), (300, 320), (328, 312)]
    image = with_discs(lobes, 24, 150)
    result = detector.detect(image)
    [lump] = result.others
    assert (lump.kind, result.clusters) == ("benign", ())
    drawn_mm2 = (image.pixels > 2000 + 75 * NOISE).sum() * SPACING_MM**2
    assert lump.area_mm2 == pytest.approx(drawn_mm2, rel=0.1)


def test_a_calcification_is_benign_in_a_crop_of_4_mm_too(detector):
    image = with_discs([(300, 300)], 6, 15)
    crop = image_of(image.pixels[270:330, 270:330])
    assert [each.kind for each in detector.detect(crop).others] == ["benign"]


@pytest.mark.parametrize(("radius_px", "height"), [(15, 250), (11, 60)])
def test_a_metal_pellet_is_not_outlined(detector, radius_px, height):
    result = detector.detect(with_discs([(300, 300)], radius_px, height), threshold=0)
    assert all(each.area_mm2 < 1 for _, each in result.calcifications())


def test_a_bright_skin_line_is_neither_outlined_nor_an_artery(detector):
    pixels = phantom(0, 0).image.pixels.copy()
    breast = (pixels > np.percentile(pixels[:, -5:], 99) + 30).astype(np.uint8)
    breast = cv2.morphologyEx(breast, cv2.MORPH_OPEN, np.ones((9, 9)))
    skin = (breast - cv2.erode(breast, np.ones((5, 5)))) > 0
    pixels = np.where(skin, pixels + pixels.max() // 2, pixels * breast).astype(np.uint16)
    result = detector.detect(replace(phantom(0, 0).image, pixels=pixels))
    assert (result.clusters, result.arterial_mm2) == ((), 0)
    assert all(each.length_mm < 2 for _, each in result.calcifications())
    assert not any(skin[round(each.y), round(each.x)] for _, each in result.calcifications())


def test_a_cluster_with_no_outlined_calcification_has_no_descriptors(detector):
    empty = [c for c in detector.detect(image_of(tissue()), threshold=0).clusters if not c.specks]
    assert {(each.morphology, each.suspicion) for each in empty} == {(None, None)}


def test_a_crowd_lowers_a_score_but_a_few_other_clusters_do_not():
    method = Model.load(DEFAULT_MODEL).method
    few, crowd = np.array([[0.75] * 5]), np.array([[0.75] * 15])
    assert method.in_context(few).tolist() == few.tolist()
    assert method.in_context(crowd).tolist() == [[0.5] * 15]  # odds of 3, divided by 3


def test_the_other_findings_reach_the_json_and_the_tables(tmp_path):
    lines = ["image,patient,laterality,view,spacing_mm,label"]
    for view, length_px in (("CC", 200), ("MLO", 400)):
        cv2.imwrite(str(tmp_path / f"{view}.png"), with_artery(length_px)[0].pixels)
        lines.append(f"{view}.png,P,L,{view},{SPACING_MM},unmarked")
    (tmp_path / "marks.csv").write_text("\n".join(lines))

    summary = cad.detect(tmp_path / "marks.csv", out=tmp_path / "out", jobs=1)

    short, long = (row["arterial_mm2"] for row in summary.rows("images"))
    assert long == pytest.approx(2 * short, rel=0.2)
    assert [row["arterial_mm2"] for row in summary.rows("breasts")] == [long]
    [stored, *_] = json.loads((tmp_path / "out/MLO.json").read_text())["others"]
    assert (stored["kind"], len(stored["box"])) == ("arterial", 4)
    assert read_result(tmp_path / "out/MLO.json").result.arterial_mm2 == long
    with (tmp_path / "out/others.csv").open(encoding="utf-8-sig") as file:
        areas = [
            float(row["area_mm2"]) for row in csv.DictReader(file) if row["kind"] == "arterial"
        ]
    assert sum(areas) == pytest.approx(short + long)
