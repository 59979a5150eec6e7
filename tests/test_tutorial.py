"""The tutorial's commands run in an empty folder, and give what it says that they give."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

TUTORIAL = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text("utf-8")


def run(commands, folder):
    """Return what a block prints. The viewer is stopped by Ctrl+C, as the reader stops it."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    serves = commands.startswith("cad review")
    with subprocess.Popen(
        ["bash", "-ec", "exec " * serves + commands],
        cwd=folder,
        env=os.environ | {"PATH": path, "BROWSER": "true", "PYTHONUNBUFFERED": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # ignored under `&`
    ) as shell:
        printed = ""
        for line in shell.stdout:
            printed += line
            if serves and "Press Ctrl+C" in line:
                shell.send_signal(signal.SIGINT)
    assert shell.returncode == 0, printed
    assert "Warning" not in printed
    return printed


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
def test_the_tutorial_prints_what_it_quotes_and_writes_the_files_that_it_names(tmp_path):
    printed = ""
    for language, block in re.findall(r"```(sh|text)\n(.*?)```", TUTORIAL, re.S):
        if language == "sh":
            printed = run(block, tmp_path)
        else:
            assert block in printed

    named = set(re.findall(r"`([\w/-]+\.(?:csv|html|pdf|tex|txt))`", TUTORIAL))
    named.remove("found/review.csv")  # nobody answered
    homes = [tmp_path / folder for folder in ("", "study", "found", "shipped")]
    assert [name for name in named if not any((home / name).exists() for home in homes)] == []
