"""Reading structured reports back, and running other people's validators."""

import shutil
import subprocess
from pathlib import Path

import pytest

PIXELMED = Path("/usr/share/java/pixelmed.jar")  # from Debian's pixelmed-apps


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
    assert_valid_object(path)
    status, lines = run("dsrdump", path)
    assert (status, [line for line in lines if line.startswith(("E:", "F:"))]) == (0, [])


def assert_valid_object(path):
    status, lines = run("dciodvfy", path)
    assert (status, [line for line in lines if "Error" in line]) == (0, [])


def template_faults(path, template):
    """Return PixelMed's errors and warnings about a report, which must follow the template."""
    if not PIXELMED.exists():
        pytest.skip("pixelmed-apps is not installed")
    # Its rules are larger than Java allows an XPath by default.
    limits = [f"-Djdk.xml.xpath{kind}Limit=0" for kind in ("ExprOp", "ExprGrp", "TotalOp")]
    options = "-Xmx1500m", "-XX:TieredStopAtLevel=1", *limits  # a short run gains nothing by tuning
    validator = "com.pixelmed.validate.DicomSRValidator"
    status, lines = run("java", *options, "-cp", PIXELMED, validator, path)
    assert status == 0
    assert f"Found Root Template {template}" in lines
    assert "Root Template Validation Complete" in lines
    return [line for line in lines if line.startswith(("Error", "Warning"))]
