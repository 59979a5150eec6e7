import shutil
from pathlib import Path

import pytest

from cad.detection.matching import HitRule
from cad.errors import ResultsError
from cad.evaluation.folder import read_evaluation, read_outcomes, write_outcomes
from cad.evaluation.images.outcomes import ImageOutcome

STORED = Path(__file__).with_name("fixtures") / "evaluation-1"


def test_outcomes_come_back_as_they_were_written(tmp_path):
    marked = ImageOutcome("a.png", "A", True, (0.9, None), (0.2,), 0.5, breast=0, exam=0)
    positive = ImageOutcome("b.png", "B", False, (), (-4.0,), 0.5, positive=True)
    stored = [[marked, positive], [positive, marked]], HitRule.parse("overlap:0.25")
    write_outcomes(tmp_path, *stored)
    assert read_outcomes(tmp_path) == stored


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "cannot be read"),
        ('{"format_version": 1, "rep', "is damaged"),
        ('{"format_version": 1, "repeats": [[{}]]}', "is damaged"),
        ('{"format_version": 99}', "is in format 99"),
    ],
)
def test_unusable_outcomes_are_refused(tmp_path, text, cause):
    if text:
        (tmp_path / "outcomes.json").write_text(text)
    with pytest.raises(ResultsError, match=rf"outcomes\.json: {cause}"):
        read_outcomes(tmp_path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: whole[:-3],
        lambda whole: b"".join(whole.splitlines(keepends=True)[:20]),
        lambda whole: whole.splitlines(keepends=True)[0],
        lambda whole: b"",
        lambda whole: bytes(len(whole)),
    ],
    ids=["in a number", "between rows", "after the header", "empty", "NUL bytes"],
)
def test_a_cut_off_curve_is_reported_as_damaged(tmp_path, damage):
    curve = shutil.copytree(STORED, tmp_path / "copy") / "froc.csv"
    curve.write_bytes(damage(curve.read_bytes()))
    with pytest.raises(ResultsError, match=r"froc\.csv: is damaged"):
        read_evaluation(curve.parent)
