"""Obuchowski and Rockette's analysis, against the published one and against slower ways."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from cad.errors import DatasetError
from cad.evaluation.readers.modes import auc_figures, compare_modes, mean_curves, mean_figures
from cad.evaluation.readers.obuchowski_rockette import Analysis, Figures
from cad.evaluation.readers.ratings import cross, read_ratings

HEADER = "reader,mode,case,truth,rating\n"
ROWS = [
    f"{reader},{mode},c{case},{int(case > 2)},{(case * step) % 7}"
    for reader, steps in (("R1", (1, 2)), ("R2", (3, 1)))
    for mode, step in zip(("aided", "unaided"), steps, strict=True)
    for case in range(6)
]


@pytest.fixture
def read(tmp_path):
    def crossed(rows, header=HEADER):
        (tmp_path / "r.csv").write_text(header + "\n".join(rows))
        return cross(read_ratings(tmp_path / "r.csv")[0], "r.csv")

    return crossed


def test_van_dykes_ratings_give_the_published_results(real_data):
    study, warnings = cross(read_ratings(real_data / "readers/van-dyke.csv")[0], "")

    results = compare_modes(study)

    (difference,) = results["measures"]["auc"]["differences"]
    assert results["auc"] == pytest.approx({"0": 0.89704, "1": 0.94084}, abs=5e-6)
    assert (round(results["f"], 2), round(results["df"], 2)) == (4.46, 15.26)
    assert round(results["p"], 4) == round(difference["p"], 4) == 0.0517
    limits = [difference[key] for key in ("value", "low", "high")]
    assert limits == pytest.approx([0.04380, -0.00036, 0.08796], abs=1e-5)
    assert not warnings


def test_each_auc_without_a_patient_is_scikit_learns():
    random = np.random.default_rng(0)
    truth, patients = random.random(40) < 0.4, np.arange(40) // 3
    ratings = random.integers(0, 5, (2, 2, 40)) + truth

    figures = auc_figures(ratings, truth, patients)

    for at in np.ndindex(2, 2):
        assert figures.values[at] == pytest.approx(roc_auc_score(truth, ratings[at]))
        kept = (patients != patient for patient in range(14))
        expected = [roc_auc_score(truth[own], ratings[at][own]) for own in kept]
        assert figures.without[at] == pytest.approx(expected)


def test_with_no_variation_among_cases_the_test_is_a_paired_t_test_of_readers():
    values = np.array([[0.7, 0.8, 0.75, 0.9], [0.8, 0.82, 0.85, 0.91]])

    test = Analysis(Figures(values, values[..., None].repeat(5, axis=2))).test()

    assert (test.df, test.p) == pytest.approx((3, stats.ttest_rel(*values).pvalue))


def test_one_readers_mean_difference_has_the_usual_standard_error():
    outcomes = np.random.default_rng(1).normal(size=(2, 1, 30))
    gains = outcomes[1, 0] - outcomes[0, 0]

    difference, _ = Analysis(mean_figures(outcomes, np.arange(30))).difference(1, 0)

    assert difference.high == pytest.approx(gains.mean() + 1.959964 * stats.sem(gains))


def test_a_copy_of_each_case_under_its_patient_changes_nothing(read):
    rows = [f"{row},{row.split(',')[2]}" for row in ROWS]
    copies = [row.replace(",c", ",d", 1) for row in rows]
    header = HEADER.replace("\n", ",patient\n")

    once, twice = (compare_modes(read(own, header)[0]) for own in (rows, rows + copies))

    assert twice["p"] == pytest.approx(once["p"])


def test_the_area_under_a_mean_curve_is_the_mean_auc(read):
    study, _ = read(ROWS)

    areas = [np.trapezoid(curve[:, 1], curve[:, 0]) for curve in mean_curves(study)]

    assert areas == pytest.approx(list(compare_modes(study)["auc"].values()), abs=0.002)


def test_modes_that_are_rated_alike_have_no_p_value(read):
    aided = [row for row in ROWS if "unaided" not in row]

    results = compare_modes(read(aided + [row.replace("aided", "unaided") for row in aided])[0])

    assert (results["modes"], results["p"]) == (["unaided", "aided"], None)


def test_what_is_not_fully_crossed_is_left_out_and_named(read):
    study, warnings = read([*ROWS[1:], "R3,aided,c1,0,5"])

    assert (study.readers, study.ratings.shape, study.left_out) == (["R1", "R2"], (2, 2, 5), 1)
    assert [each.rpartition(": ")[2] for each in warnings] == ["R3.", "c0."]


@pytest.mark.parametrize("name", ["r1", "R1.", "\N{FULLWIDTH LATIN CAPITAL LETTER R}1"])
def test_a_name_typed_another_way_is_the_same_reader(name, read):
    study, _ = read([ROWS[0], ROWS[1].replace("R1", name), *ROWS[2:]])

    assert (study.readers, study.left_out) == (["R1", "R2"], 0)


def test_birads_categories_are_in_order_of_suspicion(read):
    categories = enumerate(("2", "3", "0", "4A", "4b", "5"))

    study, _ = read([f"R1,aided,{case},{int(case > 2)},{cell}" for case, cell in categories])

    assert (np.diff(study.ratings[0, 0]) > 0).all()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("R1,aided,c0,0,6", "row 26: reader R1 rated case c0 in mode aided in row 2 already"),
        ("R3,aided,c0,1,6", "row 26, column truth: differs from row 2"),
        ("R3,aided,c0,2,6", "row 26, column truth: '2' is not understood"),
        ("R3,aided,c0,0,high", "row 26, column rating: 'high'"),
        (",aided,c0,0,6", "row 26, column reader: is empty"),
        ("R3,aided,c0,0,6,5", "row 26: has more cells than the header"),
        ("R3,third,c0,0,6", "no reader has ratings in every mode"),
    ],
)
def test_a_wrong_row_is_named(row, message, read):
    with pytest.raises(DatasetError, match=message):
        read([*ROWS, row])


def test_ratings_of_negative_cases_alone_are_refused(read):
    with pytest.raises(DatasetError, match="needs positive cases"):
        read([row for row in ROWS if row.split(",")[3] == "0"])
