"""Several readers make one truth."""

from itertools import permutations

import pytest

from cad.errors import DatasetError, SettingsError
from cad.io import read_dataset
from tests.io import drawings
from tests.io.pictures import HEIGHT, WIDTH, save_dicom
from tests.io.workbooks import save_table
from tests.volumes import save, tomo_object

HEADER = ["image", "label", "x0", "y0", "x1", "y1"]
A, NEAR_A, BESIDE_A, B = (4, 4, 34, 34), (6, 6, 32, 32), (10, 10, 40, 40), (30, 64, 60, 90)
NO_BOX = ("",) * 4
NORMAL, UNMARKED, POSITIVE = ((label, *NO_BOX) for label in ("normal", "unmarked", "positive"))


def cluster(box):
    return "cluster", *box


def clear(box):
    return "clear", *box


@pytest.fixture
def folder(tmp_path):
    save_dicom(tmp_path / "a.dcm", PatientID="1")
    return tmp_path


def table(folder, **readings):
    rows = (["a.dcm", *row, reader] for reader, own in readings.items() for row in own)
    return save_table(folder / "marks.csv", [[*HEADER, "reader"], *rows])


def answers(path, reader, *rows, image="a.dcm", **cells):
    body = ([image, *row, reader, "", *cells.values()] for row in rows)
    return save_table(path, [[*HEADER, "reader", "origin", *cells], *body])


def truth(*paths, **options):
    (case,) = read_dataset(*paths, **options).cases
    return case


def boxes(marks):
    return sorted(mark.region.bounds for mark in marks)


@pytest.mark.parametrize(
    ("rule", "clusters", "disputed"),
    [("majority", [A], [B]), ("any", [A, B], []), ("ALL", [A], []), ("bo", [NEAR_A], [])],
)
def test_each_rule_makes_its_own_truth(rule, clusters, disputed, folder):
    path = table(folder, Ann=[cluster(A), cluster(B)], Bo=[cluster(NEAR_A)])

    case = truth(path, readers=rule)

    assert (boxes(case.clusters), boxes(case.disputed)) == (clusters, disputed)
    assert case.complete == (not disputed)


def test_marks_keep_their_readers(folder):
    case = truth(table(folder, Bo=[cluster(A), cluster(B)], Ann=[cluster(NEAR_A)]))

    assert [mark.reader for mark in (*case.clusters, *case.disputed)] == ["Ann + Bo", "Bo"]
    assert case.readers == ("Ann", "Bo")
    assert not case.without_annotations().is_disputed


def test_normal_against_a_cluster_is_a_dispute_and_neither_normal_nor_positive(folder):
    dataset = read_dataset(table(folder, Ann=[cluster(A)], Bo=[NORMAL]))

    (case,) = dataset.cases
    assert (boxes(case.disputed), case.is_normal, case.has_cluster) == ([A], False, False)
    assert "disputed" in dataset.warnings[0]


def test_one_readers_normal_against_her_own_cluster_is_an_error(folder):
    with pytest.raises(DatasetError, match="Remove one of the two"):
        truth(table(folder, Ann=[cluster(A)], ann=[NORMAL]))


def test_a_box_that_one_reader_answers_both_ways_is_a_cluster_with_a_warning(folder):
    dataset = read_dataset(path := table(folder, Ann=[cluster(A), clear(A)]))

    (warning,) = dataset.warnings
    assert boxes(dataset.cases[0].clusters) == [A]
    assert "both cluster and clear" in warning
    assert f"{path}, row 2 and {path}, row 3" in warning


def test_the_majority_of_three_does_not_hang_on_their_order(folder):
    said = {"Ann": [cluster(A), cluster(B)], "Bo": [cluster(NEAR_A)], "Cy": [NORMAL]}
    for order in permutations(said):
        case = truth(table(folder, **{name: said[name] for name in order}))
        assert (boxes(case.clusters), boxes(case.outvoted), case.complete) == ([A], [B], True)


def test_a_reader_who_did_not_read_an_image_has_no_vote_on_it(folder):
    path = table(folder, Ann=[cluster(A)], Bo=[UNMARKED])

    assert (boxes(truth(path, readers="all").clusters), truth(path).complete) == ([A], True)


def test_a_third_reader_votes_only_on_the_findings_that_she_answers(folder):
    path = table(folder, Ann=[cluster(A), cluster(BESIDE_A), cluster(B)], Bo=[NORMAL])

    some = truth(path, answers(folder / "review-cy.csv", "Cy", UNMARKED, clear(A), cluster(B)))
    assert [boxes(m) for m in (some.clusters, some.disputed, some.outvoted)] == [
        [B],
        [BESIDE_A],
        [A],
    ]

    rejected = (clear(box) for box in (A, BESIDE_A, B))
    assert truth(path, answers(folder / "review-cy.csv", "Cy", UNMARKED, *rejected)).is_normal


def test_settling_a_dispute_keeps_the_outline_and_not_the_box_around_it(folder):
    rows = [["a.dcm", "cluster", 20, 20, 10, "Ann"], ["a.dcm", "normal", "", "", "", "Bo"]]
    path = save_table(folder / "marks.csv", [["image", "label", "x", "y", "r", "reader"], *rows])
    third = answers(folder / "review-cy.csv", "Cy", UNMARKED, cluster((10, 10, 31, 31)))

    assert truth(path, third).clusters[0].region.radius == 10


@pytest.mark.parametrize(
    ("name", "cells"), [("blind-review-ann.csv", {}), ("first.csv", {"mode": "unaided"})]
)
def test_a_readers_two_modes_are_one_vote_and_the_unaided_one_counts(name, cells, folder):
    blind = answers(folder / name, "Ann", NORMAL, **cells)
    aided = answers(folder / "review-ann.csv", "Ann", cluster(A))
    other = answers(folder / "review-bo.csv", "Bo", cluster(A))

    assert truth(aided, blind).is_normal
    assert boxes(truth(aided, blind, other).disputed) == [A]


def test_a_data_sets_own_annotations_are_one_reader_beside_the_viewers(folder):
    own = save_table(folder / "marks.csv", [HEADER, ["a.dcm", *cluster(A)]])
    ann, bo = (answers(folder / f"review-{name}.csv", name, NORMAL) for name in ("ann", "bo"))

    assert boxes(truth(own, ann).disputed) == [A]
    assert truth(own, ann, bo).is_normal
    assert boxes(truth(own, ann, bo, readers="data set").clusters) == [A]


@pytest.mark.parametrize("nobody", ["", "reader"])
def test_unnamed_answers_in_two_folders_are_two_readers(nobody, folder):
    files = []
    for name, row in (("ann", NORMAL), ("bo", cluster(A))):
        (folder / name).mkdir()
        files.append(answers(folder / name / "review.csv", nobody, row, image="../a.dcm"))

    assert truth(*files).readers == ("ann/review", "bo/review")


@pytest.mark.parametrize(
    ("others", "positive", "is_normal", "is_disputed"),
    [
        ({"Bo": [NORMAL]}, False, False, True),
        ({"Bo": [NORMAL], "Cy": [NORMAL]}, False, True, False),
        ({"Bo": [NORMAL], "Cy": [POSITIVE]}, True, False, False),
    ],
)
def test_a_cluster_with_no_place_is_voted_on_too(others, positive, is_normal, is_disputed, folder):
    case = truth(table(folder, Ann=[POSITIVE], **others))

    assert (case.positive, case.is_normal, case.is_disputed) == (positive, is_normal, is_disputed)


def test_an_unsigned_shape_of_something_else_is_no_further_reader(folder):
    drawings.labelme(folder, {"cluster reader 1": A, "mass": B}, (WIDTH, HEIGHT))

    assert boxes(truth(folder).clusters) == [A]


def test_a_readers_points_count_though_they_lie_in_anothers_outline(folder):
    rows = [["a.dcm", "calcification", *NO_BOX, x, 20, "Bo"] for x in (16, 20, 24)]
    rows.append(["a.dcm", *cluster(A), "", "", "Ann"])
    path = save_table(folder / "marks.csv", [[*HEADER, "x", "y", "reader"], *rows])

    assert [mark.reader for mark in truth(path).clusters] == ["Ann + Bo"]


def test_an_unknown_reader_is_refused_with_those_who_are_known(folder):
    with pytest.raises(SettingsError, match=r"'Anne'; use majority, any, all, .*: Ann, Bo\."):
        truth(table(folder, Ann=[NORMAL], Bo=[NORMAL]), readers="Anne")


@pytest.mark.parametrize(("slices", "kept"), [((12, 15), [12]), ((12, 40), [12, 40])])
def test_one_box_on_distant_slices_is_two_lesions(slices, kept, folder):
    rows = (["a.dcm", *cluster(A), by, at] for by, at in zip(("Ann", "Bo"), slices, strict=True))
    path = save_table(folder / "marks.csv", [[*HEADER, "reader", "Slice"], *rows])

    assert [mark.slice for mark in truth(path, readers="any").clusters] == kept


@pytest.mark.parametrize("cell", [0, 2.5, "top"])
def test_a_slice_that_is_no_frames_number_is_pointed_out(cell, folder):
    path = save_table(folder / "marks.csv", [[*HEADER, "slice"], ["a.dcm", *cluster(A), cell]])

    dataset = read_dataset(path)

    assert dataset.cases[0].clusters[0].slice is None
    assert "no whole number from 1" in dataset.warnings[0]


@pytest.mark.parametrize(("rejected_on", "clusters"), [(3, 0), (14, 1)])
def test_a_rejection_denies_only_the_lesion_at_its_own_depth(tmp_path, rejected_on, clusters):
    save(tmp_path / "a.dcm", tomo_object())
    first = answers(tmp_path / "1.csv", "R1", cluster(A), slice=2)
    second = answers(tmp_path / "2.csv", "R2", clear(A), slice=rejected_on)
    [case] = read_dataset(first, second).cases
    assert (len(case.clusters), len(case.disputed)) == (clusters, 1 - clusters)
