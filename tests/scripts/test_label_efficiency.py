import csv
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image as Picture

from cad.detection.methods.grid import Grid
from cad.errors import DatasetError
from cad.evaluation.images.outcomes import ImageOutcome
from cad.features.measurement import Frame, Measurement
from cad.features.points import MeasuredPoints
from cad.features.settings import FeatureSettings
from cad.marks import Box, Case, Mark
from cad.training.measured_cases import MeasuredCase
from scripts.label_efficiency.__main__ import main
from scripts.label_efficiency.arms import TITLES, Arm, Repeat, answered
from scripts.label_efficiency.draws import Image, Setting, splits
from scripts.label_efficiency.summary import summarise

MARK = Mark(Box(0, 0, 20, 20))


def images_of(site):
    """Twelve patients with two images each. The first six have a cluster in one."""
    images = []
    for patient in range(12):
        for side in "LR":
            marks = (MARK,) if patient < 6 and side == "L" else ()
            name = f"{site}{patient}{side}"
            case = Case(Path(name), name, f"{site}{patient}", clusters=marks, complete=True)
            images.append(Image(*[MeasuredCase(case, None, name)] * 2))
    return images


def patients(images):
    return {each.case.patient for each in images}


@pytest.fixture
def draws():
    first = images_of("a")
    settings = [
        Setting("", first[:12], first, True),
        Setting("", first[:12], images_of("b"), False),
    ]
    return list(splits(settings, 0, 0))


def test_no_test_patient_is_trained_on_even_unmarked_and_each_is_tested_once(draws):
    for folds in zip(*draws, strict=True):
        for split in folds:
            assert not patients(split.test) & patients(split.alone(3) + split.together(3))
        assert sorted(each.case.name for split in folds for each in split.test) == sorted(
            each.case.name for each in folds[0].setting.target
        )


def test_only_the_marked_patients_keep_any_label(draws):
    for split in (split for draw in draws for split in draw):
        assert len(patients(split.alone(2))) == 2
        for preset in ("specks", "grid"):
            cases = [getattr(each, preset).case for each in split.together(2)]
            known = {case.patient for case in cases if case.complete or case.clusters}
            assert known == patients(split.alone(2))
            assert len(cases) >= 12


@pytest.mark.parametrize("complete", [True, False])
def test_the_marks_answer_only_what_was_asked_and_what_they_know(complete):
    points = np.array([[9.5, 9.5], [49.5, 9.5], [89.5, 9.5]])
    measured_points = MeasuredPoints(points, points, np.zeros((3, 5)))
    measurement = Measurement(
        Frame("a", 100, 20, 0.5, "given", ()), measured_points, np.ones((1, 1), bool)
    )
    true = MeasuredCase(
        Case(Path("a"), "a", "p", clusters=(MARK,), complete=complete), measurement, ""
    )
    hidden = true.unmarked()
    asked = [SimpleNamespace(case=hidden.case, box=(x, 0, x + 20, 20)) for x in (0, 40)]
    told = answered(hidden, true, asked, Grid(FeatureSettings("grid", block_px=20)))
    clear = (Box(40, 0, 60, 20),) if complete else ()
    assert told.case == replace(hidden.case, clusters=(MARK,), clear=clear)


def fold(name, lesion_scores, false_score):
    """A patient for each lesion, and one normal image with three false marks: over every rate."""
    return [
        ImageOutcome(name, name, True, (), (false_score,) * 3, 0),
        *(
            ImageOutcome(f"{name}{i}", f"{name}{i}", True, (score,), (), 0)
            for i, score in enumerate(lesion_scores)
        ),
    ]


def test_gains_are_paired_and_each_fold_has_its_own_cut():
    half = [fold("a", [0.9] * 5 + [0.7] * 5, 0.8), fold("b", [0.3] * 5 + [None] * 5, 0.2)]
    more = [fold("a", [0.9] * 10, 0.8), half[1]]
    repeat = Repeat({Arm("start", 4): half, Arm("default", 4): more, Arm("paper", 4): half})
    rows = {(row.arm, row.minus): row for row in summarise("", [repeat, repeat])}
    assert rows["start", None].low < rows["start", None].value == 0.5 < rows["start", None].high
    assert rows["default", "start"].value == 0.25
    assert (rows["paper", "start"].low, rows["paper", "start"].high) == (0, 0)


def test_the_study_runs_from_a_data_set_to_its_table_and_figure(sample_data, tmp_path):
    sizes = ["--sizes", "1", "--ask-at", "1", "--repeats", "1", "--count", "5"]
    main([str(sample_data), "--out", str(tmp_path), "--jobs", "1", *sizes])
    with (tmp_path / "label-efficiency.csv").open() as file:
        rows = {row["arm"]: row for row in csv.DictReader(file) if not row["minus"]}
    assert rows.keys() == TITLES.keys()
    assert float(rows["default"]["value"]) > 0.5  # the phantoms' clusters are plain
    with Picture.open(tmp_path / "label-efficiency.png") as picture:
        assert picture.width > 1000


def test_too_few_marked_patients_are_refused(sample_data, tmp_path):
    with pytest.raises(DatasetError, match="has 6 patients with clusters, and the study needs 16"):
        main([str(sample_data), "--out", str(tmp_path), "--jobs", "1"])
