from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

import cad
from cad.batch.workers import Workers
from cad.core.findings import Cluster
from cad.core.marks import Case
from cad.detection.model import DEFAULT_MODEL, Model
from cad.errors import ModelError
from cad.features.morphometry.profile import N_FEATURES
from cad.io.model_file import read_model, write_model
from cad.io.results import read_result, write_result
from cad.training.descriptors import TERMS, fit_descriptors, with_descriptors
from cad.training.presets import PRESETS, Inherited
from tests.features.morphometry.grains import SPACING_MM, picture, sphere

TYPES = ("COARSE", "AMORPHOUS", "PLEOMORPHIC", "FINE_LINEAR_BRANCHING")
SPREADS = ("CLUSTERED", "LINEAR", "SEGMENTAL", "REGIONAL")
CLUSTER = Cluster(0, 0, (0, 0, 1, 1), 0.9, 1.0)


def case(number=0, path=Path("a.png"), **columns):
    return Case(path, path.name, f"woman {number}", SPACING_MM, extra=columns)


@pytest.mark.parametrize(
    ("name", "given", "term"),
    [
        ("morphology", "PUNCTATE-LUCENT_CENTER", "typically benign"),
        ("morphology", "AMORPHOUS-PLEOMORPHIC", "pleomorphic"),
        ("morphology", "PLEOMORPHIC-FINE_LINEAR_BRANCHING", "fine linear or branching"),
        ("morphology", "", None),
        ("distribution", "CLUSTERED-LINEAR", "linear"),
        ("distribution", "CLUSTERED", "grouped"),
    ],
)
def test_a_lesion_takes_the_most_suspicious_of_the_publishers_terms(name, given, term):
    assert TERMS[name].of(case(**{TERMS[name].column: given})) == term


def test_a_term_is_given_only_if_the_profiles_tell_it():
    random = np.random.default_rng(0)
    types, spreads = random.integers(4, size=(2, 400))
    profiles = random.normal(size=(400, N_FEATURES))
    profiles[np.arange(400), types] += 5
    cases = [
        case(n, calc_type=TYPES[t], calc_distribution=SPREADS[s])
        for n, (t, s) in enumerate(zip(types, spreads, strict=True))
    ]
    described = fit_descriptors(profiles, cases, 0).describe(CLUSTER, 5 * np.eye(N_FEATURES)[1])
    assert described == replace(CLUSTER, morphology="amorphous")


def test_the_digitiser_that_holds_only_cancers_teaches_no_suspicion():
    profiles = np.zeros((90, N_FEATURES))
    profiles[30:60, 0] = profiles[60:, 1] = 1
    columns = [("benign", "howtek"), ("malignant", "howtek"), ("malignant", "dba")]
    cases = [case(n, pathology=columns[n // 30][0], scanner=columns[n // 30][1]) for n in range(90)]
    descriptors = fit_descriptors(profiles, cases, 0)
    benign, malignant, dba = (descriptors.describe(CLUSTER, profiles[n]) for n in (0, 30, 60))
    assert malignant.suspicion > 0.5 > benign.suspicion
    assert dba.suspicion == pytest.approx(benign.suspicion, abs=0.01)


def lesion(seed, malignant):
    """Return many fine calcifications, or a few coarse ones."""
    random = np.random.default_rng(seed)
    count, diameter_mm = (14, 0.35) if malignant else (3, 1.0)
    places = random.uniform(55, 145, (count, 2))
    return picture(
        np.max([sphere(x, y, diameter_mm, 300 * diameter_mm) for x, y in places], axis=0)
    )


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    folder, cases = tmp_path_factory.mktemp("lesions"), []
    for number in range(10):
        path, pathology = folder / f"{number}.png", ("benign", "malignant")[number % 2]
        cv2.imwrite(str(path), lesion(number, number % 2).pixels)
        cases.append(case(number, path, kind="fine", pathology=pathology))
    with_descriptors(Model.load(DEFAULT_MODEL), cases, 0, Workers(1)).save(folder / "m.cadmodel")
    return folder / "m.cadmodel"


def best(model, image):
    return cad.Detector.load(model).detect(image, threshold=0).clusters[0]


def test_a_stored_model_ranks_new_lesions_as_it_was_taught(learnt, tmp_path):
    assert (
        best(learnt, lesion(20, True)).suspicion > 0.5 > best(learnt, lesion(21, False)).suspicion
    )
    result = cad.Detector.load(learnt).detect(lesion(20, True))
    write_result(tmp_path / "a.json", result)
    assert read_result(tmp_path / "a.json").result == result


def test_the_size_of_a_crop_does_not_feed_suspicion(learnt):
    small = lesion(20, True)
    pixels = np.tile(np.hstack([picture(0).pixels, picture(0).pixels[:, ::-1]]), (3, 2))
    pixels[200:400, 480:720] = small.pixels
    large = replace(small, pixels=pixels)
    assert best(learnt, large).suspicion == pytest.approx(best(learnt, small).suspicion, abs=0.03)


def test_training_over_a_network_inherits_its_descriptors(learnt):
    method = Model.load(learnt).method
    preset = replace(PRESETS["default"], inherited=lambda: Inherited(method.to_arrays()))
    inherited = preset.method().descriptors.weights["suspicion"]
    np.testing.assert_array_equal(inherited, method.descriptors.weights["suspicion"])
    assert preset.method().cache_key == PRESETS["default"].method().cache_key


def test_descriptors_of_the_wrong_shape_make_a_model_file_unusable(learnt, tmp_path):
    file = read_model(learnt)
    arrays = file.arrays | {"descriptor_suspicion": np.zeros((2, 3), np.float32)}
    write_model(tmp_path / "m.cadmodel", file.metadata, file.forests, arrays)
    with pytest.raises(ModelError, match="weights for suspicion do not fit"):
        Model.load(tmp_path / "m.cadmodel")


def test_no_term_is_given_if_the_profiles_only_tell_benign_calcium_from_clusters():
    random = np.random.default_rng(0)
    types = random.choice(4, 400, p=[0.4, 0.1, 0.4, 0.1])
    profiles = random.normal(size=(400, N_FEATURES))
    profiles[types == 0, 0] += 5
    cases = [
        case(n, calc_type=TYPES[t], kind="fine" if t else "other") for n, t in enumerate(types)
    ]
    assert fit_descriptors(profiles, cases, 0) is None
