from dataclasses import replace

import pytest
from scipy.stats import binom
from typer.testing import CliRunner

from cad.cli.app import app
from cad.errors import ResultsError
from cad.evaluation.images.contrast import contrast_outcomes
from cad.evaluation.images.outcomes import ImageOutcome, write_outcomes


def outcomes(found, *, of=20, lesions=1, false_score=0.1):
    """Patients with clusters, the first ``found`` of them hit, and 8 normals with a mark each."""
    marked = [
        ImageOutcome(f"c{n}", f"p{n}", True, (0.9 if n < found else None,) * lesions, (), 0.5)
        for n in range(of)
    ]
    return marked + [
        ImageOutcome(f"n{n}", f"q{n}", True, (), (false_score,), 0.5) for n in range(8)
    ]


def row(contrast, measure):
    return next(each for each in contrast.measures if each.measure == measure)


def test_an_evaluation_does_not_differ_from_itself_however_unsure_it_is_alone():
    shuffled = [replace(each, patient=each.patient[::-1]) for each in reversed(outcomes(10))]
    contrast = contrast_outcomes([outcomes(10)], [shuffled])
    assert {each[-3:] for each in (*contrast.measures, *contrast.curve)} == {(0, 0, 0)}
    assert row(contrast, "mean sensitivity").a == 0.5


@pytest.mark.parametrize("lesions", [1, 5])
def test_the_interval_is_that_of_the_patients_who_differ(lesions):
    # B gains 6 of 20 patients, so a resample's gain is binomial, whatever their lesions number.
    contrast = contrast_outcomes([outcomes(8, lesions=lesions)], [outcomes(14, lesions=lesions)])
    gain = row(contrast, "mean sensitivity")
    assert (gain.a, gain.b, gain.difference) == (0.4, 0.7, 0.3)
    assert (gain.low, gain.high) == pytest.approx(binom.ppf([0.025, 0.975], 20, 0.3) / 20, abs=0.01)


def test_each_side_is_averaged_over_its_own_repeats_and_cut_by_its_own_false_marks():
    contrast = contrast_outcomes([outcomes(8), outcomes(12)], [outcomes(20, false_score=0.95)])
    at_rates = {r.false_marks: (r.a, r.b) for r in contrast.measures if r.measure == "sensitivity"}
    assert (at_rates[0.5], at_rates[1]) == ((0.5, 0), (0.5, 1))
    assert row(contrast, "false marks at the threshold").difference == 1


def test_images_that_one_side_lacks_are_left_out_with_a_warning():
    contrast = contrast_outcomes([outcomes(4)], [outcomes(4, of=5)])
    assert (contrast.images, row(contrast, "mean sensitivity").a) == (13, 0.8)
    assert "15 of A's, 0 of B's" in contrast.warnings[0]
    assert "only 5 patients" in contrast.warnings[1]


def test_with_nowhere_to_count_false_marks_only_the_threshold_is_compared():
    a, b = ([replace(each, complete=False) for each in outcomes(found)] for found in (8, 14))
    contrast = contrast_outcomes([a], [b])
    assert [each.measure for each in contrast.measures] == ["sensitivity at the threshold"]
    assert contrast.curve == ()


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ([outcomes(8, lesions=2)], "c0 is marked differently"),
        ([outcomes(0, of=0)], "share no image with a cluster"),
        ([], "B has no results for whole images"),
    ],
)
def test_evaluations_of_other_marks_are_refused(other, message):
    with pytest.raises(ResultsError, match=message):
        contrast_outcomes([outcomes(8)], other)


def test_the_command_prints_and_writes_the_table_and_draws_the_curves(tmp_path):
    write_outcomes(tmp_path / "a", [outcomes(8)])
    write_outcomes(tmp_path / "b", [outcomes(14)])
    a, b, out = (str(tmp_path / name) for name in ("a", "b", "out"))
    done = CliRunner().invoke(app, ["contrast", a, b, "--out", out])
    assert done.exit_code == 0
    assert "Mean sensitivity 0.400 0.700 +0.300 +0.100 to +0.500" in " ".join(done.stdout.split())
    table = (tmp_path / "out" / "contrast.csv").read_text().splitlines()
    assert table[0] == "measure,false_marks,a,b,difference,low,high"
    assert table[1] == "mean sensitivity,,0.4,0.7,0.3,0.1,0.5"
    assert {path.suffix for path in (tmp_path / "out").iterdir()} == {
        ".csv",
        ".png",
        ".pdf",
        ".svg",
    }

    done = CliRunner().invoke(app, ["contrast", a, out])
    assert done.exit_code == 1
    assert "Name the --out of `cad evaluate`" in done.stderr
