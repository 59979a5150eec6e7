import errno
import subprocess
import sys

import pytest

import cad
from cad.errors import ResultsError
from cad.io.lock import hold_folder

HOLD = """
import sys
from pathlib import Path
from cad.io.lock import hold_folder
with hold_folder(Path(sys.argv[1])):
    print("held", flush=True)
    input()
"""


def test_a_folder_is_refused_while_another_process_holds_it_and_free_once_that_is_killed(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD, tmp_path], **pipes) as other:
        assert other.stdout.readline().strip() == b"held"
        for _ in range(2):  # a refused run must not take the holder's lock away
            with pytest.raises(ResultsError, match="in use by another run"), hold_folder(tmp_path):
                pass
        other.kill()
    with hold_folder(tmp_path):
        pass
    assert not list(tmp_path.iterdir())


def test_folders_made_for_nothing_are_removed_and_others_stay(tmp_path):
    with hold_folder(tmp_path / "a/b"):
        pass
    with hold_folder(tmp_path / "c/d"):
        (tmp_path / "c/d/result").touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["c", "d", "result"]


def test_a_disk_without_locks_can_still_be_used(tmp_path, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", no_locks)
    with hold_folder(tmp_path / "out"):
        assert (tmp_path / "out").is_dir()


def test_suggest_and_compare_keep_out_of_a_folder_in_use(tmp_path, sample_data):
    table, out = tmp_path / "table.csv", tmp_path / "out"
    table.write_text(
        "x,y,class\n" + "".join(f"{row},{row % 7},{'ab'[row % 2]}\n" for row in range(200))
    )
    with hold_folder(out):
        for command, source in ((cad.suggest, sample_data), (cad.compare, table)):
            with pytest.raises(ResultsError, match="in use by another run"):
                command(source, out=out)
