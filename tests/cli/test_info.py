"""``cad info`` as a user runs it."""

import hashlib
import re
import shutil

import numpy as np
import pytest
from PIL import Image, ImageColor
from typer.testing import CliRunner

from cad.cli.app import app
from cad.detection.model import DEFAULT_MODEL
from cad.figures.drawing import inspection
from cad.io.datasets import twins
from cad.simulation.phantom import make_phantom
from tests.io.pictures import save_dicom, save_raster


@pytest.fixture(scope="module")
def phantom():
    return make_phantom(3)


def invoke(*arguments):
    return CliRunner().invoke(app, ["info", *map(str, arguments)], catch_exceptions=False)


def facts(run):
    return dict(re.findall(r"^(\S.*?)  +(.*)$", run.stdout, re.MULTILINE))


def test_an_image_is_described_with_nothing_of_its_patient(phantom, tmp_path):
    height, width = phantom.image.pixels.shape
    path = save_dicom(
        tmp_path / "a.dcm",
        4095 - phantom.image.pixels,
        PhotometricInterpretation="MONOCHROME1",
        ImagerPixelSpacing=[0.2, 0.2],
        BreastImplantPresent="YES",
        PatientName="SECRET^NAME",
        PatientID="SECRET",
    )

    run = invoke(path)

    shown = facts(run)
    assert shown["Size"] == f"{width} x {height} pixels, {width // 5} x {height // 5} mm"
    assert shown["Depth"].startswith("12 bits")
    assert shown["Polarity"] == "inverted (MONOCHROME1)"
    assert shown["Spacing"] == "0.2 mm (ImagerPixelSpacing)"
    assert (run.exit_code, "implant" in run.stderr, "SECRET" in run.output) == (0, True, False)


def test_a_data_set_is_counted_and_all_its_problems_are_listed(phantom, tmp_path):
    for name in "abcd":
        save_raster(tmp_path / f"{name}.png", phantom.image.pixels)
    box = ",".join(map(str, phantom.clusters[0].box))
    (tmp_path / "marks.csv").write_text(
        "image,patient,spacing_mm,label,x0,y0,x1,y1\n"
        f"a.png,1,0.2,cluster,{box}\na.png,1,0.2,cluster,335,2,345,12\n"
        "b.png,1,0.2,normal\nc.png,2,0.25,unmarked\nd.png,3,0.2,cluster,1,2,900,901\n"
        "gone.png,3,0.2,normal\n"
    )

    run = invoke(tmp_path)

    shown = facts(run)
    assert shown["Patients"] == "3, 1 with clusters"
    assert shown["Images"] == "5: 1 with clusters, 2 normal, 2 unmarked"
    assert shown["Clusters"] == "2, 1 of them in the breast"
    assert shown["Spacing"] == "0.2 to 0.25 mm: data set (4)"
    assert "(340, 7) lies outside the breast" in run.stderr
    assert (run.exit_code, re.findall(r"Error: .*?row (\d)", run.stderr)) == (1, ["6", "7"])


def test_the_picture_shows_a_mark_where_it_is_and_blurs_what_is_outside(phantom, tmp_path):
    pixels = phantom.image.pixels.copy()
    pixels[560:590, 310:340:4] = pixels.max()  # fine lettering, off the breast
    save_raster(tmp_path / "a.png", pixels)
    (tmp_path / "marks.csv").write_text("image,spacing_mm,x,y,radius\na.png,0.2,90,300,30")

    assert invoke(tmp_path, "--out", tmp_path / "check").exit_code == 0

    page = np.asarray(Image.open(tmp_path / "check/a.info.png"))
    zoom = 1000 / 600
    left, top = (page.shape[1] - round(350 * zoom)) // 2, 76
    drawn = page[top : top + 1000, left : left + round(350 * zoom)]
    rim = np.argwhere((drawn == ImageColor.getrgb(inspection.CLUSTER.colour)).all(axis=2)) / zoom
    np.testing.assert_allclose(np.hypot(*(rim - (300, 90)).T), 30, atol=2)
    lettering = drawn[round(575 * zoom), round(315 * zoom) : round(335 * zoom), 0].astype(int)
    assert np.abs(np.diff(lettering)).max() <= 3


def test_a_picture_never_takes_the_place_of_an_input(phantom, tmp_path):
    for name in ("a.png", "a.info.png"):
        save_raster(tmp_path / name, phantom.image.pixels)
    (tmp_path / "marks.csv").write_text("image\na.png\na.info.png")

    run = invoke(tmp_path, "--out", tmp_path)

    assert (run.exit_code, "is an input" in run.stderr) == (2, True)
    np.testing.assert_array_equal(Image.open(tmp_path / "a.info.png"), phantom.image.pixels)


def test_a_model_is_known_by_content_and_the_default_needs_no_name(tmp_path):
    copy = shutil.copy(DEFAULT_MODEL, tmp_path / "copy")

    named, default = facts(invoke(copy)), facts(invoke())

    assert named["Sha256"] == hashlib.sha256(copy.read_bytes()).hexdigest()
    assert named | {"Model": "the default"} == default


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.dcm", None, "does not exist"),
        ("a.dcm", b"notes", "not an image"),
        ("a.model", b"PK\x03\x04", "not a usable model file"),
        ("a.zip", b"PK\x03\x04", "damaged or cut short"),
        ("a.csv", b"x,y\n1,2", "no header row that has 'image'"),
    ],
)
def test_what_cannot_be_read_gets_one_line_and_status_1(name, content, cause, tmp_path):
    if content:
        (tmp_path / name).write_bytes(content)

    run = invoke(tmp_path / name)

    (line,) = run.output.splitlines()
    assert (run.exit_code, cause in line) == (1, True)


@pytest.mark.parametrize("is_large", [False, True])
def test_several_data_sets_are_one_and_a_picture_under_two_patients_is_named(
    is_large, tmp_path, monkeypatch
):
    pixels = make_phantom(3).image.pixels
    save_dicom(tmp_path / "one/a.dcm", pixels, PatientID="1")
    save_dicom(tmp_path / "one/b.dcm", pixels[::-1], PatientID="2")
    if is_large:  # then only files with the same bytes are decoded
        monkeypatch.setattr(twins, "MOST_PIXELS_DECODED", 0)
        save_dicom(tmp_path / "two/c.dcm", pixels, PatientID="a longer ID")
    else:
        save_raster(tmp_path / "two/c.png", pixels * 16)

    run = invoke(tmp_path / "one", tmp_path / "two", "--jobs", 1)

    assert facts(run)["Images"].startswith("3: ")
    assert re.search(r"same picture .*: a\.dcm and c\.", run.stderr)


def test_a_mask_under_a_name_of_its_own_is_pointed_out(phantom, tmp_path):
    mask = np.zeros(phantom.image.pixels.shape, np.uint8)
    mask[280:320, 70:110] = 255
    save_raster(tmp_path / "a.png", phantom.image.pixels)
    save_raster(tmp_path / "drawn.png", mask)

    run = invoke(tmp_path, "--jobs", 1)

    assert re.search(r"If it is a mask, .* In: drawn\.png\.$", run.stderr, re.MULTILINE)


def test_several_images_are_each_described_and_a_bad_one_stops_none(phantom, tmp_path):
    paths = [save_raster(tmp_path / f"{name}.png", phantom.image.pixels) for name in "ab"]

    run = invoke(paths[0], tmp_path / "gone.png", paths[1])

    assert re.findall(r"^Image +(.*)", run.stdout, re.MULTILINE) == list(map(str, paths))
    assert (run.exit_code, "gone.png: does not exist" in run.stderr) == (1, True)
