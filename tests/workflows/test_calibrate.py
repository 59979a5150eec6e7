import pytest
from typer.testing import CliRunner

import cad
from cad.cli.app import app
from cad.errors import DatasetError, SettingsError
from tests.phantoms import COHORT, write_cohort


def only(label):
    return [row for row in COHORT if row[2] == label]


def detections(detector, folder, **options):
    images = map(cad.io.read_case, cad.io.read_dataset(folder).cases)
    return [each.score for image in images for each in detector.detect(image, **options).clusters]


@pytest.fixture(scope="module")
def normals(tmp_path_factory):
    return write_cohort(tmp_path_factory.mktemp("normals"), only("normal"))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "ours.cadmodel"


@pytest.mark.parametrize("rate", [0.1, 0.34, 0.7])
def test_the_new_model_allows_the_rate_and_only_its_threshold_differs(normals, out, rate):
    done = cad.calibrate(normals, fp_per_image=rate, out=out, jobs=1)
    every = detections(cad.Detector.load(), normals, threshold=0)
    reported, allowed = detections(cad.Detector.load(out), normals), int(3 * rate)

    assert detections(done.detector, normals, threshold=0) == every
    assert sorted(reported) == sorted(s for s in every if s > sorted(every)[-allowed - 1])
    assert done.false_positives["value"] == pytest.approx(len(reported) / 3, abs=1e-4)
    assert done.false_positives["high"] > done.false_positives["value"]
    assert (done.images, done.patients, done.upper_bound) == (3, 3, False)
    assert "set the threshold only roughly" in done.warnings[-1]


def test_marked_and_unmarked_images_take_no_part_beside_normal_ones(cohort, normals, out):
    alone, among = (cad.calibrate(d, fp_per_image=0.4, out=out, jobs=1) for d in (normals, cohort))
    assert (among.images, among.detector.threshold) == (3, alone.detector.threshold)


def test_the_command_calls_the_rate_on_unmarked_images_an_upper_bound(tmp_path, out):
    data = write_cohort(tmp_path / "data", only("unmarked"))
    arguments = ["calibrate", str(data), "--fp-per-image", "0.5", "--out", str(out), "--jobs", "1"]
    run = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert run.exit_code == 0
    assert "On 3 unmarked images of 3 patients" in run.stdout
    assert "95% interval" in run.stdout
    assert "is an upper bound" in run.stdout


@pytest.mark.parametrize("rate", [0, -1, float("nan"), float("inf")])
def test_a_rate_must_be_a_positive_number(normals, out, rate):
    with pytest.raises(SettingsError, match="give a rate above 0"):
        cad.calibrate(normals, fp_per_image=rate, out=out)


def test_a_set_of_lesions_alone_is_told_what_to_add(tmp_path, out):
    with pytest.raises(DatasetError, match="Add images labelled `normal`"):
        cad.calibrate(write_cohort(tmp_path, only("cluster")), fp_per_image=1, out=out)
    assert not out.exists()
