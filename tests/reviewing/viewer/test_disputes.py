import re

import pytest

from cad.errors import DatasetError, SettingsError
from cad.io.datasets import read_dataset
from tests.reviewing.client import NORMAL, Client, boxed
from tests.reviewing.study import said

AGREED, FIRST, SECOND = [30, 100, 60, 140], [40, 250, 70, 280], [150, 180, 190, 220]


@pytest.fixture
def files(serve, study):
    """Two readers agree on one cluster of P1's, and each sees one that the other does not."""
    agreed = boxed("a", AGREED, complete=True)
    both = agreed | {"boxes": agreed["boxes"] | boxed("b", FIRST)["boxes"]}
    readings = {
        "R1": {"P1_L_CC": both, "P2_L_CC": NORMAL, "P3_L_MLO": NORMAL},
        "R2": {"P1_L_CC": agreed, "P2_L_CC": boxed("c", SECOND, complete=True), "P3_L_MLO": NORMAL},
    }
    for reader, answers in readings.items():
        client = Client(serve(study.images, reader=reader).url)
        for stem, answer in answers.items():
            client.answer(stem, answer)
    return [study.images / f"review-{reader}.csv" for reader in ("r1", "r2")]


def test_a_third_reader_settles_the_disputed_findings_and_says_no_more(serve, open_viewer, files):
    review = serve(files, disputed=True, reader="R3")
    viewer = open_viewer(review.url)
    assert not re.findall(r"P[12]|exam-0|\.png|my scans", viewer.page.content())
    assert viewer.page.locator(".finding").count() == 1
    viewer.press("n", "c", "Shift+N", "b", "Enter", "ArrowRight", "ArrowDown", "Enter")
    assert not review.marks_file.exists()
    verdicts = "ax" if len(viewer.hung()) > 1 else "xa"  # P1 has four views, and P2 one
    viewer.press("f", verdicts[0], "Space", "f", verdicts[1])
    assert viewer.text("#tally") == "2 of 2 exams finished"
    assert said(review.marks_file) == {
        ("P1_L_CC", "cluster", *FIRST),
        ("P1_L_CC", "unmarked"),
        ("P2_L_CC", "clear", *SECOND),
        ("P2_L_CC", "unmarked"),
    }
    cases = read_dataset(*files, review.marks_file).cases
    settled = [(len(case.clusters), case.complete, case.disputed) for case in cases]
    assert settled == [(2, True, ()), (0, True, ()), (0, True, ())]


def test_with_nothing_disputed_the_way_out_is_named(serve, files):
    with pytest.raises(DatasetError, match="Name the marks files of all the readers"):
        serve(files[0], disputed=True)


def test_a_reader_cannot_settle_her_own_tie(serve, files):
    with pytest.raises(SettingsError, match="r1 has voted on these findings already"):
        serve(files, disputed=True, reader="r1")
