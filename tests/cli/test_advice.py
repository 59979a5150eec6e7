"""The way out that a message gives is one that can be taken."""

import errno
import inspect
import os
import re
from contextlib import suppress

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from cad import read_mammogram
from cad.batch.outcome import attempt, crashed
from cad.cli import advice
from cad.cli.app import app
from cad.core.marks import Case
from cad.errors import ResultsError
from cad.features.breast.outline import no_breast
from cad.figures.saved import Picture
from cad.io.files import whole_file
from tests.io.pictures import PICTURE, save_raster

GROUP = typer.main.get_command(app)
COMMANDS = {name: GROUP.get_command(None, name) for name in GROUP.list_commands(None)}
READING_IMAGES = sorted(
    set(COMMANDS) - {"contrast", "compare", "readers", "pull", "push", "sample"}
)


def shared_messages(folder):
    negative = read_mammogram(4095 - PICTURE)
    return [
        str(no_breast(negative)),
        crashed("a.dcm").message,
        attempt(lambda _: np.empty(1 << 62, np.uint8), "a.dcm").message,
        attempt(Picture.read, Picture(Case(folder / "gone.dcm", "gone.dcm", "p"))).message,
    ]


@pytest.mark.parametrize("name", READING_IMAGES)
def test_shared_code_advises_just_those_options_that_the_command_has(name, tmp_path):
    command = COMMANDS[name]
    options = {option for parameter in command.params for option in parameter.opts}

    with advice.having(inspect.signature(command.callback).parameters):
        shown = " ".join(map(advice.fitted, shared_messages(tmp_path)))

    shared = {"--invert", "--spacing", "--jobs", "--marks"}
    assert set(re.findall(r"--[a-z-]+", shown)) == shared & options


@pytest.mark.parametrize("name", READING_IMAGES)
def test_every_command_that_reads_images_takes_invert_and_its_opposite(name):
    [option] = (each for each in COMMANDS[name].params if each.name == "invert")
    assert (option.opts, option.secondary_opts) == (["--invert"], ["--no-invert"])


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.ENAMETOOLONG, errno.EACCES, errno.EISDIR])
def test_only_a_full_disk_is_called_one(code, tmp_path):
    with pytest.raises(ResultsError) as raised, whole_file(tmp_path / "a.json"):
        raise OSError(code, os.strerror(code))

    assert ("Free some space" in str(raised.value)) == (code == errno.ENOSPC)


@pytest.mark.parametrize("length", [246, 253])
def test_an_image_whose_results_cannot_be_named_asks_for_a_shorter_name(length, tmp_path):
    image = tmp_path / ("a" * length)
    with suppress(OSError):
        save_raster(image, np.kron(PICTURE, np.ones((4, 4), np.uint16)), format="PNG")
    if not os.path.exists(image):  # noqa: PTH110 (Path.exists would raise)
        pytest.skip("this file system has shorter names")

    run = CliRunner().invoke(app, ["detect", str(image), "--spacing", "0.1", "-o", f"{tmp_path}/o"])

    assert run.exit_code == 1
    assert "shorter name" in run.stderr


def test_too_long_a_name_for_a_model_is_refused_at_once(sample_data, tmp_path):
    run = CliRunner().invoke(app, ["train", str(sample_data), "-o", str(tmp_path / ("m" * 300))])

    assert run.exit_code == 1
    assert "shorter name" in run.stderr
