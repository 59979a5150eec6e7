import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_curve

from cad.errors import SettingsError
from cad.evaluation.images.diagnosis import diagnose
from cad.evaluation.images.outcomes import ImageOutcome
from cad.evaluation.images.protocol import Protocol


def study(positive, negative, views=1, **more):
    """Return a woman for each score, judged at 0.5. None is no detection."""
    women = [*((score, True) for score in positive), *((score, False) for score in negative)]
    return [
        ImageOutcome(f"{n}-{v}", str(n), not ill, (), (s,) * (s is not None), 0.5, ill, **more)
        for n, (s, ill) in enumerate(women)
        for v in range(views)
    ]


def results(outcomes, **options):
    return diagnose([outcomes], "image", Protocol(**options))


SCORES = [0.9] * 16 + [0.1] * 4, [0.8] * 8 + [0.2] * 72  # sensitivity 0.8, specificity 0.9


def test_predictive_values_in_the_set_are_shares_with_clopper_and_pearsons_limits():
    [own] = results(study(*SCORES))["predictive"]
    assert own["prevalence"] == 0.2
    for name, right, called in (("ppv", 16, 24), ("npv", 72, 76)):
        exact = binomtest(right, called).proportion_ci()
        assert own[name]["value"] == pytest.approx(right / called, abs=1e-4)
        assert (own[name]["low"], own[name]["high"]) == pytest.approx(exact, abs=0.02)


def test_a_stated_prevalence_follows_bayes_rule():
    stated = results(study(*SCORES), prevalences=(0.01,))["predictive"][1]
    # Of 10,000 women: 80 true and 990 false positives, 8,910 true and 20 false negatives.
    assert stated["ppv"]["value"] == pytest.approx(80 / 1070, abs=1e-4)
    assert stated["npv"]["value"] == pytest.approx(8910 / 8930, abs=1e-4)


def test_twenty_women_with_no_false_positive_do_not_show_a_high_ppv_in_screening():
    ppv = results(study([0.9] * 20, [0.1] * 20), prevalences=(0.01,))["predictive"][1]["ppv"]
    # The specificity may be 0.83, which at a sensitivity near 1 gives about 0.055.
    assert (ppv["value"], ppv["low"]) == (1, pytest.approx(0.055, abs=0.01))


def test_a_second_view_of_each_woman_narrows_no_interval():
    one, two = (results(study(*SCORES, views), prevalences=(0.01,)) for views in (1, 2))
    assert one["predictive"] == two["predictive"]
    assert one["at_specificity"] == two["at_specificity"]


def test_no_positive_call_leaves_the_ppv_undefined():
    points = results(study([0.2], [0.1]), prevalences=(0.01,))["predictive"]
    assert [(each["ppv"], each["npv"]["value"]) for each in points] == [(None, 0.5), (None, 0.99)]


@pytest.mark.parametrize("specificity", [0.5, 0.9, 1])
def test_sensitivity_at_a_specificity_is_that_of_scikit_learns_curve(specificity):
    random = np.random.default_rng(1)
    positive, negative = random.normal(1, 1, 30).round(1), random.normal(0, 1, 40).round(1)
    truth, scores = [1] * 30 + [0] * 40, [*positive, *negative]
    false, found, _ = roc_curve(truth, scores, drop_intermediate=False)
    point = results(study(positive, negative), specificity=specificity)["at_specificity"]
    expected = found[false <= 1 - specificity + 1e-9].max()
    assert point["sensitivity"]["value"] == pytest.approx(expected, abs=1e-4)
    assert np.mean(positive >= point["threshold"]) == pytest.approx(expected)
    assert np.mean(negative < point["threshold"]) == pytest.approx(point["specificity"])


def test_a_cut_table_says_nothing_of_a_specificity_that_it_never_falls_to():
    scores = [0.9, None], [None] * 10
    assert results(study(*scores))["at_specificity"]["sensitivity"]["value"] == 0.5
    assert results(study(*scores, may_be_cut=True))["at_specificity"]["sensitivity"] is None


@pytest.mark.parametrize(
    "options", [{"prevalences": (5,)}, {"prevalences": (np.nan,)}, {"specificity": 95}]
)
def test_a_percentage_is_refused_with_an_example_of_a_share(options):
    with pytest.raises(SettingsError, match=r"use a share.*such as 0\."):
        Protocol(**options)
