from pathlib import Path

import pytest

from cad.core.geometry import Box
from cad.core.marks import Case, Mark
from cad.evaluation.pathology import has_cancer, lesion_cancers, pathology_warnings
from cad.io import read_dataset
from tests.io.pictures import PICTURE_8, save_raster


def case(*lesions, complete=True, **own):
    marks = tuple(Mark(Box(0, 0, 9, 9), {"pathology": cell} if cell else {}) for cell in lesions)
    return Case(Path("a.png"), "a.png", "A", clusters=marks, complete=complete, extra=own)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["MALIGNANT", " m", "DCIS", "High-grade DCIS", "Invasive ductal carcinoma", "B5a"], True),
        (["Benign", "B", "BENIGN_WITHOUT_CALLBACK", "no malignancy", "non-malignant"], False),
        (["uncertain", "B3", "", "suspicious for DCIS", "lobular carcinoma in situ", "1"], None),
    ],
)
def test_a_pathology_is_read_as_reports_write_it(cells, expected):
    assert lesion_cancers(case(*cells)) == [expected] * len(cells)


def test_only_words_that_are_not_understood_are_warned_of():
    [warning] = pathology_warnings([case("benign", "uncertain", "ADH", "")])
    assert warning.endswith(": 'ADH'.")


def test_a_cluster_does_not_take_its_neighbours_pathology():
    assert lesion_cancers(case("malignant", "", pathology="malignant")) == [True, None]
    assert has_cancer(case("benign", "", pathology="benign")) is None


def test_an_images_cancer_is_that_of_a_lone_cluster_but_not_of_each_of_two():
    assert lesion_cancers(case("", cancer="1")) == [True]
    assert lesion_cancers(case("", "", cancer="1")) == [None, None]
    assert has_cancer(case("", "", cancer="1"))


def test_an_image_without_clusters_follows_its_own_pathology():
    assert has_cancer(case()) is False
    assert has_cancer(case(pathology="malignant")) is True  # a mass, say
    assert has_cancer(case(pathology="uncertain")) is None
    assert has_cancer(case(complete=False)) is None
    assert has_cancer(case(complete=False, cancer="0")) is False


def from_table(folder, rows, columns="pathology"):
    save_raster(folder / "a.png", PICTURE_8)
    table = [f"image,patient,spacing_mm,label,x0,y0,x1,y1,{columns}"]
    (folder / "marks.csv").write_text("\n".join(table + [f"a.png,A,0.2,{row}" for row in rows]))
    return read_dataset(folder / "marks.csv")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("mass,1,40,30,60,malignant", True),
        ("positive,,,,,malignant", True),
        ("mass,1,40,30,60,benign", False),
        ("positive,,,,,", None),
        ("unmarked,,,,,", None),
    ],
)
def test_a_benign_cluster_does_not_speak_for_its_images_other_rows(
    other, expected, order, tmp_path
):
    [image] = from_table(tmp_path, ["cluster,10,10,30,30,benign", other][::order]).cases
    assert (has_cancer(image), lesion_cancers(image)) == (expected, [False])


@pytest.mark.parametrize(("other", "expected"), [("mass,1,40,30,60", None), (",,,,", True)])
def test_a_lone_cluster_takes_its_images_cancer_but_not_that_of_a_mass(other, expected, tmp_path):
    [image] = from_table(tmp_path, ["cluster,10,10,30,30,", f"{other},malignant"]).cases
    assert (has_cancer(image), lesion_cancers(image)) == (True, [expected])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("mass", ["mass,1,40,30,60,benign", "mass,,,,,benign"])
@pytest.mark.parametrize(
    ("whole", "expected"), [("", None), ("uncertain", None), ("benign", False), ("malignant", True)]
)
def test_a_benign_mass_does_not_speak_for_a_cluster_beside_it(
    whole, expected, mass, order, tmp_path
):
    rows = ["cluster,10,10,30,30,", mass, *[f",,,,,{whole}"] * bool(whole)]
    [image] = from_table(tmp_path, rows[::order]).cases
    assert (has_cancer(image), lesion_cancers(image)) == (expected, [expected])


def test_a_cancer_elsewhere_in_the_breast_counts_beside_a_benign_cluster(tmp_path):
    [image] = from_table(tmp_path, ["cluster,10,10,30,30,benign,1"], "pathology,cancer").cases
    assert (has_cancer(image), lesion_cancers(image)) == (True, [False])


@pytest.mark.parametrize(
    ("column", "cell", "warned"),
    [
        ("pathology", "malignant", False),
        ("Biopsy result", "fibroadenoma", False),
        ("cancer", "0", False),
        ("diagnosis", "normal", True),
        ("diagnosis", "calcifications", True),
    ],
)
def test_a_pathology_with_no_label_is_questioned_only_if_it_looks_like_one(
    column, cell, warned, tmp_path
):
    warnings = from_table(tmp_path, [f",,,,,{cell}"], column).warnings
    assert any("not understood" in each for each in warnings) is warned
