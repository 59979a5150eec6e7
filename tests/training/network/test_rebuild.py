"""A tiny run of the command that rebuilds the default model, on phantoms."""

import re
import shutil

import cv2
import pytest

import cad
from cad.detection.model import Model
from cad.io import read_case, read_dataset
from cad.training.fingerprints import patient_fingerprint, picture_fingerprint
from cad.training.network.rounds import Fitting
from scripts.make_default_model.__main__ import main
from scripts.make_default_model.recipe import Recipe, rebuild
from tests.phantoms import HERE, SPACING_MM, phantom
from tests.scripts.running import run_script

TINY = Recipe.of(2)
COLUMNS = "image,patient,spacing_mm,label,x0,y0,x1,y1"


def write_crops(folder):
    """Patients 0 to 2 are `fit` and 3 is `check`. Each has a lesion, and plain tissue.

    Two more have a crop that is called vascular.
    """
    folder.mkdir()
    lines = [f"{COLUMNS},kind,split,calc_type,area_cm2"]
    for patient in range(4):
        x, y = map(round, phantom(patient).clusters[0].box.centre)
        for kind, label in (("fine", "cluster,0,0,100,100"), ("mass", "normal,,,,")):
            pixels = phantom(patient, int(kind == "fine")).image.pixels
            name, split = f"{kind}{patient}.png", "check" if patient == 3 else "fit"
            cv2.imwrite(str(folder / name), pixels[y - 50 : y + 50, x - 50 : x + 50])
            lines.append(f"{name},P_{patient},{SPACING_MM},{label},{kind},{split},,")
    for patient in (4, 5):
        cv2.imwrite(str(folder / f"{patient}.png"), phantom(patient, 0).image.pixels[150:250, :100])
        lines.append(f"{patient}.png,P_{patient},{SPACING_MM},unmarked,,,,,other,fit,VASCULAR,4")
    (folder / "marks.csv").write_text("\n".join(lines))


def write_whole(folder, label, seeds):
    """Only the first image may ship."""
    folder.mkdir()
    lines = [f"{COLUMNS},may_ship"]
    for seed, may_ship in zip(seeds, ("yes", "no"), strict=True):
        cv2.imwrite(str(folder / f"{seed}.png"), phantom(seed, 0).image.pixels)
        lines.append(f"{seed}.png,W{seed},{SPACING_MM},{label},,,,,{may_ship}")
    (folder / "marks.csv").write_text("\n".join(lines))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    write_crops(folder / "cbis")
    write_whole(folder / "ddsm", "normal", (10, 11))
    write_whole(folder / "digital", "unmarked", (12, 13))
    return folder


@pytest.fixture(scope="module")
def model(data):
    out, work = data / "new.cadmodel", data / "work"
    run_script("make_default_model", data, "--steps", 2, "--out", out, "--work", work, "--jobs", 1)
    return Model.load(out)


@pytest.mark.usefixtures("model")
def test_the_rebuilt_model_is_small_and_detects(data):
    assert (data / "new.cadmodel").stat().st_size < 5e6
    detector = cad.Detector.load(data / "new.cadmodel")
    assert detector.detect(phantom().image, threshold=0).clusters


def test_a_trial_never_replaces_the_shipped_model(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["make_default_model.py", str(tmp_path), "--steps", "2"])
    with pytest.raises(SystemExit):
        main()
    assert "give --out FILE" in capsys.readouterr().err


def test_nothing_is_learnt_from_an_image_that_may_not_ship(model):
    seen = [picture_fingerprint(phantom(n, 0).image.pixels) in model.seen for n in range(10, 14)]
    assert seen == [True, False, True, False]


def test_the_model_has_seen_no_check_woman(data, model):
    for case in read_dataset(data / "cbis").cases:
        traces = patient_fingerprint(case.patient), picture_fingerprint(read_case(case).pixels)
        if (case.extra["kind"], case.extra["split"]) != ("other", "fit"):  # some teach nothing
            assert [each in model.seen for each in traces] == [case.extra["split"] == "fit"] * 2


def test_a_stopped_run_goes_on_from_its_last_round_to_the_same_network(data, model, monkeypatch):
    max((data / "work").iterdir()).unlink()
    rounds, run = [], Fitting.run
    monkeypatch.setattr(Fitting, "run", lambda *given: rounds.append(given[1]) or run(*given))
    resumed = rebuild(data, data / "work", TINY, HERE)
    assert rounds == [2]
    assert resumed.method.network.digest == model.method.network.digest


@pytest.mark.usefixtures("model")
def test_each_fold_of_the_arteries_costs_one_round(data, tmp_path):
    work = shutil.copytree(data / "work", tmp_path / "work")
    options = "--model", data / "new.cadmodel", "--work", work, "--steps", 2

    said = run_script("measure_kinds", data, "arteries", *options).stdout

    assert re.findall(r"Round (\d) of 3", said) == ["3", "3"]
    assert re.search(r"vascular, arterial +2 ", said)
