import numpy as np

from cad.evaluation.images import block_folds
from cad.evaluation.images.block_tally import BlockTally, Verdicts, flag
from cad.evaluation.images.protocol import Protocol
from cad.training.labels import GRAZING, NEGATIVE, POSITIVE, UNLABELLED
from tests.phantoms import QUICK, measured_cases_of


def counts(tally):
    return {row["blocks"]: [row[key] for key in ("tp", "fn", "fp", "tn")] for row in tally.rows()}


def test_the_detector_has_its_threshold_and_the_rivals_a_majority_in_which_a_tie_is_negative():
    scores = np.array([[0.2, 0.3, 0.5, 0.51]])
    flags = flag({"detector": scores, "rival": scores}, threshold=0.3)
    assert flags["detector"].tolist() == [[False, True, True, True]]
    assert flags["rival"].tolist() == [[False, False, False, True]]


def test_the_sample_is_69_to_100_from_marked_images_and_all_is_every_labelled_block():
    marked = np.repeat([POSITIVE, NEGATIVE, GRAZING, UNLABELLED], [69, 900, 20, 30])
    normal, tally = np.full(500, NEGATIVE), BlockTally(Protocol())
    right_but_for_nine = (marked != NEGATIVE) & (np.arange(len(marked)) >= 9)
    tally.add_image(Verdicts(0, 0, marked, {"x": right_but_for_nine[None]}), annotated=True)
    tally.add_image(Verdicts(0, 0, normal, {"x": np.ones((1, 500), bool)}), annotated=False)
    assert counts(tally) == {"sampled": [60, 9, 0, 100], "all": [60, 9, 500, 900]}


def test_folds_of_blocks_share_patients_but_never_a_block(cohort, monkeypatch):
    trained, tested, fit_rows = [], [], block_folds.fit_rows

    class Spy:
        def __init__(self, rows, *arguments):
            trained.append(rows)
            self.fitted = fit_rows(rows, *arguments)

        def staged_scores(self, features):
            tested.append(set(map(bytes, features)))
            return self.fitted.staged_scores(features)

    monkeypatch.setattr(block_folds, "fit_rows", Spy)
    protocol = Protocol(folds=3, split="block")
    block_folds.tally_block_folds(measured_cases_of(cohort, "paper"), QUICK["paper"], protocol)

    assert len(tested) == 3
    assert sum(map(len, tested)) == len(set().union(*tested))
    for rows, held in zip(trained, tested, strict=True):
        assert not held & set(map(bytes, rows.features))
    assert set.intersection(*(set(rows.patients) for rows in trained))
