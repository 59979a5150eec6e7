import numpy as np
import pytest
from scipy import stats

from cad import CadError
from cad.batch.workers import Workers
from cad.evaluation.tables.paired_tests import paired_tests
from cad.evaluation.tables.summary import summarise
from cad.evaluation.tables.trials import Design, Trial, padded, run_trials
from cad.io import read_table

Y = np.repeat([0, 1, -1], [100, 50, 30])


def test_the_plain_test_is_scipys_and_the_corrected_one_allows_for_overlap():
    differences = np.array([0.01, 0.03, -0.01, 0.05, 0.02])
    p = paired_tests(differences, 1 / 4)
    assert p.plain == pytest.approx(stats.ttest_1samp(differences, 0).pvalue)
    # t = 0.02 / sqrt(0.0005 (1/5 + 1/4)) = 4/3
    assert p.corrected == pytest.approx(2 * stats.t.sf(4 / 3, 4))


def test_no_difference_is_no_evidence():
    assert paired_tests(np.zeros(10), 1 / 9) == (1, 1)


def test_each_labelled_row_is_tested_once_a_repeat_in_folds_of_the_same_mix():
    design = Design([80], folds=5)
    tests = np.array([design.split(Y, trial)[0] for trial in design.trials()])
    assert (tests.sum(axis=0) == (Y >= 0)).all()
    assert all(np.bincount(Y[test]).tolist() == [20, 10] for test in tests)


def test_the_rate_hides_that_share_of_each_class_and_changes_no_label():
    test, shown = Design([80], folds=5).split(Y, Trial(80, 0, 0))
    assert np.bincount(shown + 1).tolist() == [30 + 96, 16, 8]
    assert (shown[shown >= 0] == Y[~test][shown >= 0]).all()


def test_every_class_keeps_a_labelled_row():
    _, shown = Design([99.9]).split(Y, Trial(99.9, 0, 0))
    assert sorted(shown[shown >= 0]) == [0, 1]


def test_rates_share_folds_and_repeats_do_not():
    design = Design([80, 20], repeats=2)
    first, other_rate, other_repeat = (
        design.split(Y, trial)[0] for trial in (Trial(80, 0, 0), Trial(20, 0, 0), Trial(80, 1, 0))
    )
    assert (first == other_rate).all()
    assert (first != other_repeat).any()


def test_a_holdout_tests_its_share_once_a_repeat():
    design = Design([90], repeats=3, holdout=0.3)
    assert [np.bincount(Y[design.split(Y, t)[0]]).tolist() for t in design.trials()] == [
        [30, 15]
    ] * 3


@pytest.mark.parametrize(("rate", "message"), [(100, "below 100"), (0.8, "write 80, not 0.8")])
def test_a_rate_must_be_a_percentage(rate, message):
    with pytest.raises(CadError, match=message):
        Design([rate])


def test_a_learner_that_stopped_keeps_its_last_error():
    assert padded([[3, 2], [5, 4, 1]]).tolist() == [[3, 2, 2], [5, 4, 1]]


def test_the_summary_is_the_hand_calculation():
    errors = {
        ("co-forest", 80): np.array([[0.3, 0.9, 0.2], [0.5, 0.9, 0.4]]),
        ("svm", 80): np.array([[0.1], [0.4]]),
    }
    refined, plain = summarise(errors, Design([80], folds=2), against="svm")
    assert (refined.initial_error, refined.final_error) == pytest.approx((0.4, 0.3))
    assert (refined.improvement_pct, refined.difference) == pytest.approx((25, 0.05))
    assert refined.difference_p_paired == pytest.approx(0.5)  # t = 1 on one degree of freedom
    assert (plain.improvement_pct, plain.p_paired, plain.difference) == (None, None, None)


def test_co_forest_improves_on_ionosphere_as_its_authors_code_does(real_data):
    table = read_table(real_data / "uci" / "ionosphere.arff")
    design = Design([80], repeats=5)
    (line,) = summarise(run_trials(table, ["co-forest"], design, Workers(jobs=1)), design)
    assert line.final_error < line.initial_error
    assert line.final_error == pytest.approx(0.098, abs=0.015)  # theirs, and twice its spread
