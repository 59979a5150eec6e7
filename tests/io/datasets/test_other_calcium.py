"""Arterial and benign calcium is kept, and is no cluster."""

import numpy as np
import pytest

from cad.io import read_dataset
from tests.io import drawings
from tests.io.pictures import HEIGHT, WIDTH, save_dicom, save_raster
from tests.io.workbooks import save_table

HEADER = ["image", "spacing_mm", "label", "x0", "y0", "x1", "y1"]
CLUSTER, OTHER = (4, 4, 34, 34), (30, 64, 60, 90)


@pytest.fixture
def folder(tmp_path):
    save_dicom(tmp_path / "a.dcm", PatientID="1")
    return tmp_path


def read(folder, *rows, header=HEADER, spacing_mm=0.1):
    save_table(folder / "marks.csv", [header, *(["a.dcm", spacing_mm, *row] for row in rows)])
    return read_dataset(folder).cases[0]


def others(case):
    return [(mark.kind, mark.region.bounds) for mark in case.others]


@pytest.mark.parametrize(
    ("label", "kind"),
    [
        *((name, "arterial") for name in ("vascular", "Arterial calcification", "BAC")),
        *((name, "benign") for name in ("coarse", "skin", "Skin calcifications", "popcorn calc")),
        ("mass", None),
        ("skin thickening", None),
    ],
)
def test_a_rows_label_tells_the_kind_of_calcium(label, kind, folder):
    case = read(folder, ["cluster", *CLUSTER], [label, *OTHER])

    assert others(case) == [(kind, OTHER)] * bool(kind)
    assert ([mark.region for mark in case.clusters], case.complete) == ([CLUSTER], True)


@pytest.mark.parametrize("tool", drawings.TOOLS)
def test_every_tools_outline_of_an_artery_is_kept(tool, folder):
    tool(folder, {"cluster": CLUSTER, "vascular calcification": OTHER}, (WIDTH, HEIGHT))

    assert others(read_dataset(folder).cases[0]) == [("arterial", OTHER)]


def test_a_mask_of_an_artery_is_kept_but_does_not_make_its_image_normal(folder):
    pixels = np.zeros((HEIGHT, WIDTH), np.uint8)
    pixels[64:90, 30:60] = 255
    save_raster(folder / "a_bac_mask.png", pixels)

    case = read_dataset(folder).cases[0]

    assert (others(case), case.clusters, case.complete) == ([("arterial", OTHER)], (), False)


def test_a_cluster_stays_one_whatever_its_description(folder):
    case = read(folder, ["cluster", *CLUSTER, "vascular"], header=[*HEADER, "calc_type"])

    assert (len(case.clusters), case.others) == (1, ())


def test_scattered_calcifications_are_benign_and_leave_their_image_unmarked(folder):
    rows = [["calcification", 5, 5], ["calcification", 60, 90]]

    case = read(folder, *rows, header=[*HEADER[:3], "x", "y"])

    assert ([kind for kind, _ in others(case)], case.complete) == (["benign"] * 2, False)


def test_the_skin_itself_is_no_calcium(folder):
    assert not read(folder, ["skin", 0, 0, 60, 90], spacing_mm=0.4).others


@pytest.mark.parametrize("box", [(500, 500, 600, 600), (9, 9, 3, 3)])
def test_a_wrong_outline_of_other_calcium_stops_nothing(box, folder):
    case = read(folder, ["cluster", *CLUSTER], ["vascular", *box])

    assert (case.others, case.complete) == ((), True)
