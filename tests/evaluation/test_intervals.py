import numpy as np
import pytest
from scipy.stats import binomtest

from cad.evaluation.images.detection_summary import DetectionSummary
from cad.evaluation.images.outcomes import ImageOutcome


def operating_point(patients):
    """Each patient is the scores of her clusters, or else her number of false positives."""
    outcomes = [
        ImageOutcome(str(n), str(n), True, (), (0.9,) * own, 0.5)
        if isinstance(own, int)
        else ImageOutcome(str(n), str(n), True, tuple(own), (), 0.5)
        for n, own in enumerate(patients)
    ]
    return DetectionSummary([outcomes]).operating_point()


@pytest.mark.parametrize(("found", "of"), [(30, 50), (4, 4), (0, 7)])
@pytest.mark.parametrize("lesions_each", [1, 5])
def test_the_interval_is_clopper_and_pearsons_in_patients(found, of, lesions_each):
    point = operating_point([[0.9 if n < found else 0.1] * lesions_each for n in range(of)])
    exact = binomtest(found, of).proportion_ci()
    limits = point["sensitivity"]["low"], point["sensitivity"]["high"]
    assert limits == pytest.approx((exact.low, exact.high), abs=0.02)


def test_nine_of_nine_in_four_women_is_as_unsure_as_about_four_of_four():
    found = operating_point([[0.9] * count for count in (2, 2, 2, 3)])["sensitivity"]
    assert (found["value"], found["high"]) == (1, 1)
    assert found["low"] == pytest.approx(0.025 ** (1 / 4), abs=0.02)


def test_no_false_positive_in_thirty_images_is_near_the_rule_of_three():
    false = operating_point([0] * 30)["false_marks"]
    assert (false["value"], false["low"]) == (0, 0)
    assert false["high"] == pytest.approx(-np.log(0.025) / 30, abs=0.01)
