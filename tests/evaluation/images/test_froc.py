import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom
from sklearn.metrics import roc_auc_score

from cad.errors import ResultsError
from cad.evaluation.images.froc import Cohort, estimate, froc_rows
from cad.evaluation.images.outcomes import ImageOutcome, read_outcomes, write_outcomes


def image(patient, lesions=(), others=(), complete=True):
    return ImageOutcome(f"{patient}.png", patient, complete, tuple(lesions), tuple(others), 0.5)


# Five lesions of three patients. Four normal images have false marks of 0.8, 0.6, 0.5 and 0.2.
MARKED = [image("A", [0.9, 0.7], [0.95]), image("B", [0.6, None]), image("C", [0.3], [0.4])]
NORMAL = [image("A", [], [0.8, 0.2]), image("D", [], [0.6]), image("E", [], [0.5]), image("F")]
UNMARKED = [image("G", [], [0.99, 0.98], complete=False)]
RATES = (0.125, 0.25, 0.5, 1)
BY_HAND = Cohort(MARKED + NORMAL + UNMARKED)


def test_a_curve_worked_by_hand():
    # At 0.25 the lesion of 0.6 ties with the second false mark, and so is not found.
    assert BY_HAND.sensitivity(BY_HAND.everyone, RATES).tolist() == [1 / 5, 2 / 5, 3 / 5, 4 / 5]
    assert BY_HAND.patient_sensitivity(BY_HAND.everyone, RATES).tolist() == [1 / 3, 1 / 3, 2 / 3, 1]
    assert BY_HAND.spare_marks(RATES).tolist() == [1 / 3, 1 / 3, 1 / 3, 2 / 3]
    assert (BY_HAND.false_marks_on, BY_HAND.false_mark_images) == ("normal", 4)


def test_the_operating_point_counts_scores_that_reach_the_threshold():
    assert BY_HAND.sensitivity(BY_HAND.everyone) == 3 / 5
    assert BY_HAND.false_marks(BY_HAND.everyone) == 3 / 4


def test_without_normal_images_false_marks_are_counted_on_the_fully_marked_ones():
    cohort = Cohort([*MARKED, *UNMARKED, image("H", [0.1], [0.97], complete=False)])
    assert (cohort.false_marks_on, cohort.false_mark_images) == ("marked", 3)
    assert cohort.false_marks(cohort.everyone) == 1 / 3
    assert cohort.sensitivity(cohort.everyone, (0.25, 0.5, 1)).tolist() == [0, 3 / 6, 5 / 6]
    assert np.isnan(cohort.image_auc(cohort.everyone))


def test_with_nowhere_to_count_false_marks_there_is_no_curve():
    assert froc_rows([image("H", [0.9], [0.7], complete=False), *UNMARKED]) == []


SCORES = st.lists(st.sampled_from([0.1, 0.3, 0.5, 0.9]), min_size=1, max_size=12)


@given(SCORES, SCORES)
def test_the_image_auc_is_scikit_learns(marked, normal):
    cohort = Cohort(
        [image(f"M{i}", [None], [score, 0.05]) for i, score in enumerate(marked)]
        + [image(f"N{i}", [], [score]) for i, score in enumerate(normal)]
    )
    expected = roc_auc_score([1] * len(marked) + [0] * len(normal), marked + normal)
    assert cohort.image_auc(cohort.everyone) == pytest.approx(expected)


@given(st.lists(st.integers(1, 3), min_size=6, max_size=6))
def test_a_patient_counted_twice_is_as_two_patients(weights):
    times = dict(zip(BY_HAND.patients, weights, strict=True))
    twins = Cohort(
        [
            image(f"{each.patient}{twin}", each.lesion_scores, each.other_scores)
            for each in MARKED + NORMAL
            for twin in range(times[each.patient])
        ]
    )

    def measures(cohort, weights):
        curves = cohort.sensitivity(weights, RATES), cohort.patient_sensitivity(weights, RATES)
        return np.concatenate([*curves, cohort.false_marks(weights), cohort.image_auc(weights)])

    assert measures(BY_HAND, np.array(weights)) == pytest.approx(measures(twins, twins.everyone))


@pytest.mark.parametrize("lesions_each", [1, 5])
def test_the_interval_is_binomial_in_patients_however_many_lesions_each_has(lesions_each):
    cohort = Cohort([image(str(i), [0.9 if i < 30 else 0.1] * lesions_each) for i in range(50)])
    [found] = estimate([cohort], cohort.resamples(), Cohort.sensitivity)
    assert found["value"] == 0.6
    expected = np.divide(binom.interval(0.95, 50, 0.6), 50)
    assert (found["low"], found["high"]) == pytest.approx(expected, abs=0.021)


def test_the_curve_of_repeats_is_their_mean():
    all_missed = [image(each.patient, [None] * len(each.lesion_scores)) for each in MARKED]
    rows = froc_rows(MARKED + NORMAL, all_missed + NORMAL)
    curve = {row["false_marks"]: row["sensitivity"] for row in rows}
    assert [curve[rate] for rate in RATES] == [0.1, 0.2, 0.3, 0.4]
    assert all(row["low"] <= row["sensitivity"] <= row["high"] for row in rows)


def test_outcomes_come_back_as_they_were_written(tmp_path):
    write_outcomes(tmp_path, [MARKED, NORMAL + UNMARKED])
    assert read_outcomes(tmp_path) == [MARKED, NORMAL + UNMARKED]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "cannot be read"),
        ('{"format_version": 1, "rep', "is damaged"),
        ('{"format_version": 1, "repeats": [[{}]]}', "is damaged"),
        ('{"format_version": 99}', "is from a newer release"),
    ],
)
def test_unusable_outcomes_are_refused(tmp_path, text, cause):
    if text:
        (tmp_path / "outcomes.json").write_text(text)
    with pytest.raises(ResultsError, match=rf"outcomes\.json: {cause}"):
        read_outcomes(tmp_path)
