from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cad.training.folds import deal_folds, patients_to_hide
from tests.training.cases import cases, kind_of

COUNTS = st.integers(0, 25)


@given(
    st.fixed_dictionaries({"marked": COUNTS, "normal": COUNTS, "unmarked": COUNTS}),
    st.integers(2, 6),
)
def test_every_fold_gets_its_share_of_each_kind_of_patient(counts, folds):
    fold_of = deal_folds(cases(**counts), folds, np.random.default_rng(0))
    dealt = Counter((kind_of(patient), fold) for patient, fold in fold_of.items())
    assert len(fold_of) == sum(counts.values())
    assert all(abs(dealt[k, fold] - counts[k] / folds) < 1 for k in counts for fold in range(folds))


@given(COUNTS, st.integers(0, 99))
def test_adding_unmarked_patients_moves_nobody_to_another_fold(unmarked, seed):
    read = cases(marked=20, normal=7)
    more = cases(unmarked=unmarked) + read[::-1]
    before, after = (deal_folds(each, 5, np.random.default_rng(seed)) for each in (read, more))
    assert before.items() <= after.items()


@pytest.mark.parametrize("seed", range(5))
def test_a_patient_with_one_marked_breast_is_dealt_as_marked(seed):
    marked, normal = cases(marked=5), cases(normal=20)
    other_breasts = [replace(normal[0], patient=case.patient) for case in marked]
    fold_of = deal_folds(
        other_breasts + marked + other_breasts + normal, 5, np.random.default_rng(seed)
    )
    assert sorted(fold_of[case.patient] for case in marked) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("share", "marked", "normal"), [(0, 0, 0), (0.5, 5, 10), (0.99, 9, 19)])
def test_a_share_of_each_kind_is_hidden_and_one_of_each_is_spared(share, marked, normal):
    hidden = patients_to_hide(cases(marked=10, normal=20), share, np.random.default_rng(0))
    assert Counter(map(kind_of, hidden)) == Counter(marked=marked, normal=normal)
