import json
import shutil
from pathlib import Path

import nrrd
import numpy as np
import pytest

import cad
from cad.errors import SettingsError
from tests.workflows.detect_runs import rows

STORED = Path(__file__).parents[1] / "detection" / "fixtures"


@pytest.fixture
def detect(sample_data, tmp_path):
    def run(**options):
        image = sample_data / "synthetic_01.dcm"
        return cad.detect(image, out=tmp_path, overlay=False, jobs=1, **options)

    return run


def test_the_tables_and_the_mask_agree_and_a_mask_needs_no_second_search(detect, tmp_path):
    detect()
    assert detect(masks=True).reused == 1
    clusters, listed = rows(tmp_path / "clusters.csv"), rows(tmp_path / "calcifications.csv")
    assert ",".join(listed[0]).startswith(
        "image,cluster,x,y,area_mm2,diameter_mm,length_mm,width_mm,contrast"
    )
    assert int(clusters[0]["specks"]) == sum(row["cluster"] == "1" for row in listed) > 3
    assert 0 < float(clusters[0]["extent_mm"]) < 1.5 * float(clusters[0]["size_mm"])
    [labels], _ = nrrd.read(str(tmp_path / "synthetic_01.calcifications.nrrd"), index_order="C")
    assert labels.max() == len(listed)
    for row in listed:
        y, x = np.nonzero(labels == int(row["label"]))
        assert (x.mean(), y.mean()) == pytest.approx((float(row["x"]), float(row["y"])), abs=0.06)
        assert len(x) * 0.1**2 == pytest.approx(float(row["area_mm2"]))


def test_a_minimum_drops_clusters_but_no_calcification_and_outdates_the_mask(detect, tmp_path):
    every = detect(threshold=0, masks=True)
    counts, total = [row["specks"] for row in every.rows()], len(every.rows("calcifications"))
    assert min(counts) < max(counts)
    some = detect(threshold=0, min_calcifications=max(counts))
    assert (some.reused, [row["specks"] for row in some.rows()]) == (0, [max(counts)])
    ranks = [row["cluster"] for row in some.rows("calcifications")]
    assert (len(ranks), ranks.count(1)) == (total, max(counts))
    assert not list(tmp_path.glob("*.nrrd"))


@pytest.mark.parametrize("least", [-1, 2.5, "3"])
def test_a_minimum_that_is_no_count_is_refused(detect, least):
    with pytest.raises(SettingsError, match="is not a count"):
        detect(min_calcifications=least)


@pytest.mark.parametrize(
    ("model", "option", "words"),
    [
        ("shipped-1", {"masks": True}, "does not outline calcifications, which --masks needs"),
        ("paper-1", {"min_calcifications": 3}, "does not count calcifications"),
    ],
)
def test_what_a_model_cannot_do_is_refused_at_once(detect, tmp_path, model, option, words):
    with pytest.raises(SettingsError, match=words):
        detect(model=STORED / f"{model}.cadmodel", **option)
    assert not list(tmp_path.iterdir())


def test_a_released_model_gives_no_new_field(detect, tmp_path):
    detect(model=STORED / "shipped-1.cadmodel", min_calcifications=2)
    fields = json.loads((tmp_path / "synthetic_01.json").read_text())
    assert list(fields["clusters"][0]) == ["x", "y", "box", "score", "size_mm", "specks"]
    assert "unclustered" not in fields
    assert rows(tmp_path / "calcifications.csv") == []


def test_masks_beside_the_images_are_taken_for_neither_images_nor_annotations(
    sample_data, tmp_path
):
    pytest.importorskip("highdicom")
    shutil.copy(sample_data / "synthetic_01.dcm", tmp_path)
    for reused in (0, 1):
        summary = cad.detect(tmp_path, out=tmp_path, masks=True, dicom=True, overlay=False, jobs=1)
        assert (summary.images, summary.reused, summary.failures) == (1, reused, [])
    assert (tmp_path / "synthetic_01.seg.dcm").is_file()
    assert not any(case.clusters for case in cad.io.read_dataset(tmp_path).cases)
