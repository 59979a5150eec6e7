"""Reading structured reports back, and running other people's validators."""

import shutil
import subprocess

import pytest


def items(dataset, meaning):
    """Return the content items of a report with this concept name, at any depth."""
    found = []
    for item in dataset.get("ContentSequence", []):
        if [code.CodeMeaning for code in item.get("ConceptNameCodeSequence", [])] == [meaning]:
            found.append(item)
        found += items(item, meaning)
    return found


def codes(dataset, meaning):
    return [item.ConceptCodeSequence[0].CodeValue for item in items(dataset, meaning)]


def run(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    done = subprocess.run([program, *arguments], capture_output=True, encoding="latin-1")
    return done.returncode, (done.stdout + done.stderr).splitlines()


def assert_valid_report(path):
    status, lines = run("dciodvfy", path)
    assert (status, [line for line in lines if "Error" in line]) == (0, [])
    status, lines = run("dsrdump", path)
    assert (status, [line for line in lines if line.startswith(("E:", "F:"))]) == (0, [])
