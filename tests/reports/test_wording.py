import pytest

from cad.reports.accuracy_tables import classification_tables
from cad.reports.wording import credit_of

SCORED = {"model": {"name": "ours"}, "preset": None}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"threshold": None, "min_calcifications": 0}, "model ours"),
        ({"learner": "forest-100"}, "model ours, with the learner forest-100"),
        ({"hide_marks": 0.5}, "model ours, with 50% of the training patients unmarked"),
        ({"threshold": 0.0}, "model ours, at a threshold of 0"),
        ({"min_calcifications": 3}, "model ours, with at least 3 calcifications"),
    ],
)
def test_two_runs_of_one_model_are_credited_apart(options, expected):
    assert credit_of({"settings": SCORED | options}) == expected


@pytest.mark.parametrize(
    ("npv", "expected"), [(0.9997, "0.9997 (0.9980 to 1.0000)"), (1, "1.000 (0.998 to 1.000)")]
)
def test_a_predictive_value_is_printed_as_1_only_if_it_is(npv, expected):
    point = {"prevalence": 0.005, "stated": True, "ppv": None}
    point["npv"] = {"value": npv, "low": 0.998, "high": 1}
    level = dict.fromkeys(("auc", "sensitivity", "specificity", "tp", "fn", "fp", "tn", "unknown"))
    metrics = {"settings": SCORED, "classification": {"exam": level | {"predictive": [point]}}}
    assert classification_tables(metrics)["predictive"].rows[0][-1] == expected
