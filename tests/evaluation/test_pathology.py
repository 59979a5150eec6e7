from pathlib import Path

import pytest

from cad.core.geometry import Box
from cad.core.marks import Case, Mark
from cad.evaluation.pathology import has_cancer, lesion_cancers, pathology_warnings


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
