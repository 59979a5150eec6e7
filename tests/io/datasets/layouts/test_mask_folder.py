import numpy as np
import pytest

from cad.errors import DatasetError
from cad.io import read_dataset
from cad.marks import Box
from tests.io.pictures import HEIGHT, WIDTH, save_dicom, save_raster


def mask(*boxes, level=255):
    pixels = np.zeros((HEIGHT, WIDTH), np.uint8)
    for x0, y0, x1, y1 in boxes:
        pixels[y0:y1, x0:x1] = level
    return pixels


def bounds(case):
    return [mark.region.bounds for mark in case.clusters]


@pytest.mark.parametrize("below", ["", "images/"])
def test_no_mask_means_unmarked_and_a_blank_one_normal(below, tmp_path):
    for name in "abc":
        save_dicom(tmp_path / f"{below}{name}.dcm")
    save_raster(tmp_path / "masks/a.png", mask((2, 3, 22, 13), (30, 40, 50, 60)))
    save_raster(tmp_path / "masks/b.png", mask())

    marked, normal, unmarked = read_dataset(tmp_path).cases

    assert bounds(marked) == [Box(2, 3, 22, 13), Box(30, 40, 50, 60)]
    assert (marked.complete, normal.is_normal, unmarked.complete) == (True, True, False)


DRAWN = mask((2, 3, 22, 13))
NOTHING = mask()


@pytest.mark.parametrize(
    "pixels",
    [
        DRAWN > 0,
        DRAWN // 255,
        DRAWN.astype(np.uint16) * 257,
        np.dstack([DRAWN, NOTHING, NOTHING]),
        np.dstack([DRAWN, DRAWN, DRAWN, ~NOTHING]),
        np.dstack([NOTHING, NOTHING, NOTHING, DRAWN]),
    ],
    ids=["1 bit", "0 and 1", "16 bits", "red", "opaque", "black on a clear layer"],
)
def test_a_mask_may_be_drawn_in_any_way(pixels, tmp_path):
    save_dicom(tmp_path / "a.dcm")
    save_raster(tmp_path / "masks/a.png", pixels)

    assert bounds(read_dataset(tmp_path).cases[0]) == [Box(2, 3, 22, 13)]


def test_single_calcifications_within_5_mm_are_one_mark(tmp_path):
    save_dicom(tmp_path / "a.dcm")  # at 0.1 mm a pixel
    save_raster(tmp_path / "masks/a.png", mask((10, 10, 12, 12), (50, 10, 52, 12), (9, 80, 11, 82)))

    assert bounds(read_dataset(tmp_path).cases[0]) == [Box(5, 5, 57, 17), Box(9, 80, 11, 82)]


@pytest.mark.parametrize(
    ("name", "pixels", "message"),
    [
        ("a.png", DRAWN[:48, :35], "is 35 x 48 pixels, but its image is 70 x 96"),
        ("a.png", ~DRAWN, "white on black"),
        ("other.png", DRAWN, "has no image of that name"),
        ("twin.png", DRAWN, r"could be the mask of .*twin\.dcm or of .*twin\.png"),
    ],
)
def test_a_mask_that_does_not_fit_is_an_error(name, pixels, message, tmp_path):
    for image in ("a.dcm", "twin.dcm", "twin.png"):
        save_dicom(tmp_path / image)
    save_raster(tmp_path / "masks" / name, pixels)

    with pytest.raises(DatasetError, match=message):
        read_dataset(tmp_path)
