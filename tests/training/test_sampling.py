from collections import Counter

import numpy as np
import pytest

from cad.training.labels import GRAZING, NEGATIVE, POSITIVE, UNLABELLED
from cad.training.sampling import candidate_rows, paper_rows, paper_sample
from tests.phantoms import QUICK, measured_cases_of

KINDS = (POSITIVE, NEGATIVE, UNLABELLED, GRAZING)


def patients_by_label(rows):
    return {label: set(rows.patients[rows.labels == label]) for label in set(rows.labels)}


@pytest.mark.parametrize(
    ("available", "expected"),
    [
        ((69, 5000, 5000, 50), (69, 100, 506, 0)),
        ((138, 5000, 5000, 50), (138, 200, 1012, 0)),
        ((69, 30, 0, 50), (69, 30, 0, 0)),
    ],
)
def test_blocks_are_sampled_in_the_papers_proportions_as_far_as_they_go(available, expected):
    labels = np.repeat(KINDS, available)
    counts = Counter(labels[paper_sample(labels, np.random.default_rng(0))])
    assert tuple(counts[kind] for kind in KINDS) == expected


def test_the_seed_fixes_the_sample():
    labels = np.repeat(KINDS, 500)
    labels[:400] = NEGATIVE
    first, again, other = (paper_sample(labels, np.random.default_rng(s)) for s in (0, 0, 1))
    assert first.tolist() == again.tolist() != other.tolist()


def test_the_paper_labels_only_marked_images_and_takes_normal_ones_as_unlabelled(cohort):
    method, measured_cases = (QUICK["paper"].method(), measured_cases_of(cohort, "paper"))
    patients = patients_by_label(paper_rows(measured_cases, method, np.random.default_rng(0)))
    assert patients[NEGATIVE] <= patients[POSITIVE] == set("ABCD")
    assert set("EFGH") <= patients[UNLABELLED] <= set("ABEFGH")


def test_the_default_takes_negatives_from_normal_images_and_never_from_unmarked_ones(cohort):
    measured_cases = measured_cases_of(cohort, "default")
    rows = candidate_rows(measured_cases, QUICK["default"].method())
    patients = patients_by_label(rows)
    assert patients.keys() == {POSITIVE, NEGATIVE, UNLABELLED}
    assert set("EF") <= patients[NEGATIVE] <= set("ABCDEF")
    assert patients[UNLABELLED] == set("BGH")


def test_each_annotation_gives_the_default_one_positive_block(cohort):
    rows = candidate_rows(measured_cases_of(cohort, "default"), QUICK["default"].method())
    assert sorted(rows.patients[rows.labels == POSITIVE]) == list("ABCD")


def test_the_two_classes_of_candidates_weigh_the_same(cohort):
    rows = candidate_rows(measured_cases_of(cohort, "default"), QUICK["default"].method())
    labelled = np.sum(rows.labels != UNLABELLED)
    for label in (NEGATIVE, POSITIVE):
        assert rows.weights[rows.labels == label].sum() == pytest.approx(labelled / 2)
