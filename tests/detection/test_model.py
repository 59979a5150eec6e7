import hashlib
import re
from dataclasses import replace

import numpy as np
import pytest

import cad
from cad.detection.model import DEFAULT_MODEL, Model
from cad.errors import ModelError
from cad.features.specks import N_SPECK_FEATURES
from cad.features.specks.network import SpeckNetwork
from cad.io.model_file import read_model, write_model
from tests.phantoms import phantom


@pytest.fixture(scope="module")
def stored():
    return read_model(DEFAULT_MODEL)


def rewritten(path, stored, **changes):
    file = replace(stored, **changes)
    write_model(path, file.metadata, file.forests, file.arrays)
    return path


def assert_refused(path, cause="not a usable model file"):
    with pytest.raises(ModelError, match=f"^{re.escape(str(path))}: .*{cause}") as refusal:
        cad.Detector.load(path)
    assert "\n" not in str(refusal.value)


def test_the_shipped_model_is_under_5_mb_and_known_by_its_digest():
    data = DEFAULT_MODEL.read_bytes()
    assert len(data) < 5_000_000
    assert cad.Detector.load().sha256 == hashlib.sha256(data).hexdigest()
    assert cad.Detector.load("default").sha256 == cad.Detector.load().sha256


def test_a_saved_model_comes_back_whole(tmp_path):
    model, image = Model.load(DEFAULT_MODEL), phantom().image
    model.save(tmp_path / "copy")
    copy = Model.load(tmp_path / "copy")
    assert (copy.about, copy.fingerprints) == (model.about, model.fingerprints)
    assert cad.Detector(copy).detect(image).clusters == cad.Detector(model).detect(image).clusters


def test_a_network_worked_by_hand():
    first = np.zeros((N_SPECK_FEATURES, 2), np.float32)
    first[0] = 1, -1
    network = SpeckNetwork(
        ((first, np.float32([0, 1])), (np.float32([[2], [3]]), np.float32([-5])))
    )
    features = np.zeros((2, N_SPECK_FEATURES))
    features[:, 0] = 4, -1
    assert network.log_odds(features).tolist() == [2 * 4 - 5, 3 * 2 - 5]


@pytest.mark.parametrize("key", ["name", "features", "threshold", "about", "fingerprints"])
def test_missing_metadata_is_named(stored, tmp_path, key):
    metadata = {name: value for name, value in stored.metadata.items() if name != key}
    assert_refused(rewritten(tmp_path / "m", stored, metadata=metadata), f"has no '{key}'")


@pytest.mark.parametrize(
    "damage",
    [
        {"threshold": 1.5},
        {"threshold": "high"},
        {"threshold": None},
        {"features": [1]},
        {"about": 3},
        {"fingerprints": None},
        {"fingerprints": [[]]},
    ],
    ids=str,
)
def test_damaged_metadata_is_refused(stored, tmp_path, damage):
    assert_refused(rewritten(tmp_path / "m", stored, metadata=stored.metadata | damage))


@pytest.mark.parametrize(
    "damage",
    [
        {"kind": "grid"},
        {"kind": "wavelets"},
        {"block_mm": 0},
        {"block_mm": None},
        {"block_mm": "12"},
        {"block_px": 60},
        {"block_mm": None, "block_px": 10**30},
        {"finest_mm": 50},
        {"version": "1"},
        {"version": 0},
        {"colour": "red"},
    ],
    ids=str,
)
def test_damaged_feature_settings_are_refused(stored, tmp_path, damage):
    metadata = stored.metadata | {"features": stored.metadata["features"] | damage}
    assert_refused(rewritten(tmp_path / "m", stored, metadata=metadata))


def test_features_of_a_newer_release_ask_for_an_upgrade(stored, tmp_path):
    metadata = stored.metadata | {"features": {"version": 999, "unheard_of": 1}}
    assert_refused(rewritten(tmp_path / "m", stored, metadata=metadata), "Upgrade")


def test_a_model_that_lacks_a_part_is_refused(stored, tmp_path):
    assert_refused(rewritten(tmp_path / "m", stored, forests={"other": stored.forests["blocks"]}))
    for lost, array in stored.arrays.items():
        others = {name: each for name, each in stored.arrays.items() if name != lost}
        assert_refused(rewritten(tmp_path / "m", stored, arrays=others))
        assert_refused(rewritten(tmp_path / "m", stored, arrays=others | {lost: array[1:]}))


def test_a_models_notes_cannot_stand_in_for_its_digest_or_threshold(stored, tmp_path):
    metadata = stored.metadata | {"about": {"sha256": "0", "threshold": 7}}
    detector = cad.Detector.load(rewritten(tmp_path / "m", stored, metadata=metadata))
    described = detector.describe()
    assert (described["sha256"], described["threshold"]) == (detector.sha256, detector.threshold)
