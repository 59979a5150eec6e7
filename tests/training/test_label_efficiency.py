"""The draws and the measure of the study of unmarked images."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from cad.core.geometry import Box
from cad.core.marks import Case, Mark
from cad.detection.model import Model
from cad.io.datasets import read_dataset
from scripts.label_efficiency import asking
from scripts.label_efficiency.crops import Check, draw_women, summarise
from tests.phantoms import HERE, write_cohort


def crop(patient, has_lesion, scores=(0,)):
    marks = (Mark(Box(0, 0, 9, 9)),) * has_lesion
    extra = {"area_cm2": "10", "scores": scores}
    return Case(Path(patient), patient, patient, None, marks, (), True, extra)


@pytest.mark.parametrize(("prevalence", "with_lesion"), [("own", 197), ("rare", 3)])
def test_a_woman_is_marked_or_not_with_all_her_crops(prevalence, with_lesion):
    crops = [crop(f"w{number}", number < 200) for number in range(502) for _ in range(2)]
    draw = draw_women(crops, 5, prevalence, 0)
    marked, others = ({each.patient for each in own} for own in (draw.marked, draw.others))
    assert (len(marked), len(draw.marked), marked & others) == (5, 10, set())
    assert sum(each.has_cluster for each in draw.others) == 2 * with_lesion


def test_the_measure_is_the_mean_sensitivity_at_four_rates_per_area(monkeypatch):
    # On 200 cm², the rates allow 1, 2, 4 and 8 false positives: those above 19, 18, 16 and 12.
    masses = [crop(f"m{score}", False, [score]) for score in range(1, 21)]
    lesions = [crop(f"l{score}", True, [0, score]) for score in (30, 18.5, 13, 5)]
    scored = [SimpleNamespace(scores=each.extra["scores"]) for each in masses + lesions]
    monkeypatch.setattr("scripts.label_efficiency.crops.over_all", lambda *_: scored)
    found = Check(masses + lesions, None).sensitivity(None)
    value, low, high = summarise(found[None])
    assert value == pytest.approx((1 + 2 + 2 + 3) / 16)
    assert low < value < high


@pytest.mark.parametrize("at_random", [False, True])
def test_the_public_labels_answer_and_nothing_else_of_them_is_left(
    tmp_path, monkeypatch, at_random
):
    monkeypatch.setattr(asking, "ANSWERS", 5)
    cases = read_dataset(
        write_cohort(tmp_path / "in", [("a", "A", "cluster"), ("b", "B", "normal")])
    ).cases
    ill, well = asking.answered(cases, Model.load(Path("default")), 0, HERE, at_random=at_random)
    assert (len(ill.clusters) + len(well.clear), ill.clear, well.clusters) == (5, (), ())
    assert (ill.complete, well.complete) == (False, False)
