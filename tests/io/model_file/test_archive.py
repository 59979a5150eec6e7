"""A model file gives back what was written, and a damaged or hostile one is refused."""

import hashlib
import io
import json
import pickle
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cad.errors import ModelError
from cad.forest import Forest
from cad.io.model_file import read_model, write_model
from cad.io.model_file.forest_checks import MAX_DEPTH
from tests.io.damage import damaged

FIXTURE = Path(__file__).parent / "fixtures/model_file_1.zip"
METADATA = {"name": "two tests", "threshold": 0.5}
# If column 0 <= 0.5, class 0; else, if column 1 <= 2, a quarter class 1; else class 1.
FOREST = Forest(
    roots=np.int32([0]),
    feature=np.int32([0, -1, 1, -1, -1]),
    threshold=np.float32([0.5, 0, 2, 0, 0]),
    left=np.int32([1, -1, 3, -1, -1]),
    right=np.int32([2, -1, 4, -1, -1]),
    missing_left=np.array([True, False, False, False, False]),
    value=np.float32([[0, 0], [1, 0], [0, 0], [0.75, 0.25], [0, 1]]),
    n_features=2,
)
WEIGHTS = [[1, 2, 3], [4, 5, 6]]
ROWS, SHARES = [[0, 9], [1, 2], [1, 3], [np.nan, 9]], [0, 0.25, 1, 0]


def npy(array):
    data = io.BytesIO()
    np.save(data, array, allow_pickle=True)
    return data.getvalue()


def member(name):
    with zipfile.ZipFile(FIXTURE) as archive:
        return archive.read(name)


def manifest(**changes):
    return json.dumps(json.loads(member("model.json")) | changes).encode()


def altered(folder, changes):
    """Return the fixture with some members replaced, or removed where given as None."""
    with zipfile.ZipFile(FIXTURE) as source, zipfile.ZipFile(folder / "m.cad", "w") as target:
        for name in source.namelist():
            if (data := changes.get(name, source.read(name))) is not None:
                target.writestr(name, data)
    return folder / "m.cad"


def test_what_was_written_is_read_back(tmp_path):
    write_model(
        path := tmp_path / "m.cad", METADATA, {"blocks": FOREST}, {"w": np.float32(WEIGHTS).T}
    )

    model = read_model(path)

    assert model.metadata == METADATA
    assert model.arrays["w"].T.tolist() == WEIGHTS
    assert model.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    assert model.forests["blocks"].predict_proba(ROWS)[:, 1].tolist() == SHARES


def test_a_file_of_format_1_still_loads():
    model = read_model(FIXTURE)

    assert model.arrays["weights"].tolist() == WEIGHTS
    assert model.metadata == METADATA
    assert model.forests["blocks"].predict_proba(ROWS)[:, 1].tolist() == SHARES


def test_the_same_model_gives_the_same_bytes_at_any_time(tmp_path, monkeypatch):
    write_model(tmp_path / "a", METADATA, {"blocks": FOREST})
    monkeypatch.setattr("time.time", lambda: 2e9)
    write_model(tmp_path / "b", METADATA, {"blocks": FOREST})

    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize(
    ("field", "data", "cause"),
    [
        ("left", npy(np.int32([1, -1, 99, -1, -1])), "child out of range"),
        ("right", npy(np.int32([-1, -1, 4, -1, -1])), "child out of range"),
        ("left", npy(np.int32([1, -1, 0, -1, -1])), "cycle"),
        ("left", npy(np.int32([2, -1, 3, -1, -1])), "more than one parent"),
        ("roots", npy(np.int32([5])), "root out of range"),
        ("roots", npy(np.int32([])), "from 1 to"),
        ("feature", npy(np.int32([0, -1, 2, -1, -1])), "feature that it does not have"),
        ("feature", npy(np.int32([0, -1])), "shapes disagree"),
        ("threshold", npy(np.float32([np.nan] * 5)), "no number"),
        ("threshold", npy(np.zeros(5)), "float32"),
        ("value", npy(FOREST.value * np.nan), "class share"),
        ("value", npy(np.array([print], dtype=object)), "pickle"),
        ("left", npy(FOREST.left).replace(b"(5,), }         ", b"(5000000000,), }"), "declares"),
        ("left", None, "has no blocks/left.npy"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unsound_forest_is_refused(field, data, cause, tmp_path):
    with pytest.raises(ModelError, match=rf"m\.cad: is not a usable model file: .*{cause}"):
        read_model(altered(tmp_path, {f"blocks/{field}.npy": data}))


@pytest.mark.parametrize(
    ("array", "cause"), [([1, np.inf], "not finite"), ([[[1]]], "more than two dimensions")]
)
def test_an_unsound_array_is_refused(array, cause, tmp_path):
    with pytest.raises(ModelError, match=cause):
        read_model(altered(tmp_path, {"weights.npy": npy(np.float32(array))}))


@pytest.mark.parametrize(
    "data",
    [None, b"[]", b"[" * 100_000, b'{"a": NaN}', b"\xff", b'{"format_version": 1}'],
    ids=["none", "a list", "nested", "NaN", "not text", "another program's"],
)
def test_an_unsound_manifest_is_refused(data, tmp_path):
    with pytest.raises(ModelError, match="not a usable model file"):
        read_model(altered(tmp_path, {"model.json": data}))


def test_a_newer_format_is_refused_with_advice_to_upgrade(tmp_path):
    path = altered(tmp_path, {"model.json": manifest(format_version=2, forests="elsewhere")})

    with pytest.raises(ModelError, match=r"format 2, newer than .* Upgrade"):
        read_model(path)


def test_a_pickle_is_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    (tmp_path / "m.cad").write_bytes(pickle.dumps(Trap()))

    with pytest.raises(ModelError, match="pickle"):
        read_model(tmp_path / "m.cad")
    assert not (tmp_path / "sprung").exists()


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"m\.cad: cannot be read"):
        read_model(tmp_path / "m.cad")


def test_a_model_that_could_not_be_loaded_is_not_written(tmp_path):
    nodes = np.arange(2 * MAX_DEPTH + 3)
    is_inner = (nodes % 2 == 0) & (nodes < nodes[-1])
    chain = replace(
        FOREST,
        feature=np.where(is_inner, 0, -1),
        left=np.where(is_inner, nodes + 1, -1),
        right=np.where(is_inner, nodes + 2, -1),
        threshold=nodes,
        missing_left=is_inner,
        value=np.full((len(nodes), 2), 0.5),
    )

    with pytest.raises(ModelError, match="levels"):
        write_model(tmp_path / "m.cad", {}, {"blocks": chain})
    assert not list(tmp_path.iterdir())


def loads_and_predicts_or_is_refused(path):
    with suppress(ModelError):
        for forest in read_model(path).forests.values():
            shares = forest.predict_proba(np.ones((2, forest.n_features)))
            assert np.all((shares >= 0) & (shares <= 1))


def test_any_damage_to_the_file_gives_a_model_or_a_model_error(tmp_path):
    @given(damaged(FIXTURE.read_bytes()) | st.binary())
    def check(data):
        (tmp_path / "m.cad").write_bytes(data)
        loads_and_predicts_or_is_refused(tmp_path / "m.cad")

    check()


@pytest.mark.parametrize("name", ["model.json", "blocks/left.npy", "blocks/value.npy"])
def test_any_damage_within_a_sound_zip_gives_a_model_or_a_model_error(name, tmp_path):
    @given(damaged(member(name)))
    def check(data):
        loads_and_predicts_or_is_refused(altered(tmp_path, {name: data}))

    check()
