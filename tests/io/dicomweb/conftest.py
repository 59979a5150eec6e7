import shutil

import pytest
from typer.testing import CliRunner

import cad
from cad.cli.app import app
from cad.io.dicomweb import access, connection
from tests.io.dicomweb.faulty import serving


@pytest.fixture(autouse=True)
def _no_secrets_and_no_waits(monkeypatch):
    for name in (access.TOKEN, access.USER, access.PASSWORD, "REQUESTS_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(connection, "WAITS_S", (0, 0, 0))


@pytest.fixture
def archive():
    with serving() as served:
        yield served


@pytest.fixture
def run():
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture(scope="session")
def _searched(tmp_path_factory, sample_data):
    pytest.importorskip("highdicom")
    study = tmp_path_factory.mktemp("study")
    (study / "images").mkdir()
    for name, source in (("a", "synthetic_01"), ("b", "synthetic_02")):
        shutil.copy(sample_data / f"{source}.dcm", study / "images" / f"{name}.dcm")
    cad.detect(study / "images", out=study / "results", dicom=True, overlay=False, jobs=1)
    return study


@pytest.fixture
def results(_searched, tmp_path):
    """The results of two exams of one image each, ``a`` and ``b``, which lie in ../images."""
    return shutil.copytree(_searched, tmp_path / "study") / "results"
