"""What ``--network`` refuses, which is the same with PyTorch or without."""

import sys

import pytest

import cad
from cad.errors import SettingsError


def test_without_pytorch_the_error_gives_the_command_that_installs_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for command in (cad.train, cad.evaluate):
        with pytest.raises(SettingsError, match=r'pip install "mammo-cad\[network\]"'):
            command(tmp_path, out=tmp_path / "out", network=True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"device": "cpu"}, "it needs --network"),
        ({"network": True, "preset": "paper"}, "Leave out --preset paper"),
        ({"network": True, "block_mm": 10}, "keeps its block size"),
        ({"network": True, "model": "default"}, "give it as --from"),
    ],
)
def test_options_that_contradict_the_network_are_refused(tmp_path, options, words):
    with pytest.raises(SettingsError, match=words):
        cad.evaluate(tmp_path, out=tmp_path / "out", **options)
