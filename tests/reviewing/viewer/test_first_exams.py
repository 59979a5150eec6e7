import threading

import pydicom
import pytest

from cad.reviewing import first_exams, glance
from cad.reviewing.glance import glance_at
from cad.workflows import review as workflow
from tests.reviewing.archive import VIEWS, write_archive, write_exam
from tests.reviewing.client import NORMAL, NOTHING, Client
from tests.reviewing.study import rows_of


@pytest.fixture
def archive(tmp_path):
    return write_archive(tmp_path / "archive", 12)


@pytest.fixture
def go_on(monkeypatch):
    """Make a small folder count as large, and hold its full listing until this event is set."""
    event, list_images = threading.Event(), workflow.list_images
    monkeypatch.setattr(first_exams, "LEAST_FILES", 1)
    monkeypatch.setattr(first_exams, "FIRST_EXAMS", 3)
    monkeypatch.setattr(
        workflow, "list_images", lambda *given: event.wait() and list_images(*given)
    )
    yield event
    event.set()


@pytest.mark.parametrize("blind", [False, True])
def test_the_first_exams_are_whole_and_nothing_about_them_changes(serve, archive, go_on, blind):
    review = serve(archive, blind=blind)
    client = Client(review.url)
    early = client.get("worklist")
    assert [len(each["images"]) for each in early["exams"]] == [4, 4, 4]
    client.step((early["exams"][1]["images"][0], NOTHING, NORMAL))
    answers, [row] = client.get("answers")["answers"], rows_of(review.marks_file)
    go_on.set()
    assert (review.images, review.exams) == (48, 12)
    whole = client.get("worklist")
    assert (early["isAllListed"], whole["isAllListed"]) == (False, True)
    assert whole["exams"][:3] == early["exams"]
    assert client.get("answers")["answers"] == answers
    client.step((whole["exams"][5]["images"][0], NOTHING, NORMAL))
    assert rows_of(review.marks_file)[0] == row


def test_a_reader_who_returns_gets_unread_exams_under_their_womens_pseudonyms(
    serve, archive, go_on
):
    write_exam(archive, 2, visit=2)
    with serve(archive) as review:
        client = Client(review.url)
        done = client.get("worklist")["exams"]
        client.step(*((index, NOTHING, NORMAL) for each in done for index in each["images"]))
    review = serve(archive)
    early = Client(review.url).get("worklist")["exams"]
    assert [each["names"][0][-8:] for each in early] == ["1003.dcm", "1004.dcm", "1005.dcm"]
    Client(review.url).step(*((i, NOTHING, NORMAL) for each in early for i in each["images"]))
    for woman in (6, 7, 8, 9):
        for file in archive.rglob(f"*{woman:03}.dcm"):
            file.unlink()
    review = serve(archive)
    again = Client(review.url).get("worklist")["exams"][0]
    assert (again["names"][0][-8:], again["title"]) == ("2002.dcm", done[2]["title"])
    go_on.set()
    assert review.exams == 9
    assert again in Client(review.url).get("worklist")["exams"]


def test_a_view_that_has_lost_its_study_or_its_id_is_in_its_exam_at_once(serve, archive, go_on):
    write_exam(archive, 0, AccessionNumber="A0")
    write_exam(archive, 0, views=VIEWS[:1], StudyInstanceUID="", AccessionNumber="A0")
    write_exam(archive, 1, views=VIEWS[:1], PatientID="")
    review = serve(archive)
    early = Client(review.url).get("worklist")["exams"]
    assert [len(each["images"]) for each in early] == [4, 4, 4]
    go_on.set()
    assert review.exams == 12


@pytest.mark.parametrize(
    "syntax", ["ImplicitVRLittleEndian", "ExplicitVRLittleEndian", "DeflatedExplicitVRLittleEndian"]
)
@pytest.mark.parametrize("private_bytes", [0, 40_000, 400_000])
def test_a_glance_finds_the_files_own_study_and_patient(tmp_path, syntax, private_bytes):
    write_exam(tmp_path, 17, views=VIEWS[:2])
    for number, file in enumerate(sorted(tmp_path.rglob("*.dcm"))):
        dataset, earlier = pydicom.dcmread(file), pydicom.Dataset()
        earlier.StudyInstanceUID = "2.25.1"
        dataset.StudiesContainingOtherReferencedInstancesSequence = [earlier] * number
        dataset.private_block(0x0019, "maker", create=True).add_new(1, "OB", bytes(private_bytes))
        dataset.file_meta.TransferSyntaxUID = getattr(pydicom.uid, syntax)
        dataset.save_as(file)
    (tmp_path / "notes.txt").write_text("To be read by Friday.")
    assert [each[1:] for each in glance_at(tmp_path, 1)] == [("2.25.17.1", "hospital17")] * 2


@pytest.mark.parametrize(
    "name", ["marks.csv", "cancer/marks.xlsx", "masks/a.dcm", "manifest.jsonl"]
)
def test_a_folder_with_annotations_or_results_is_listed_in_full(archive, name):
    (archive / name).parent.mkdir(exist_ok=True)
    (archive / name).write_text("image,patient\n")
    assert glance_at(archive, 1) == []


def test_a_report_beside_each_exam_needs_no_more_than_a_glance(archive, monkeypatch):
    monkeypatch.setattr(glance, "_MOST_READ_IN_FULL", 0)
    report = pydicom.dcmread(archive / "cancer/LCC1003.dcm")
    del report[0x0028_0000:]
    report.save_as(archive / "dose.dcm")
    assert glance_at(archive, 1)[0] == (archive / "dose.dcm", "2.25.3.1", "hospital3")


def test_the_page_keeps_its_place_and_its_undo_when_the_list_grows(
    serve, archive, go_on, open_viewer
):
    review = serve(archive, blind=True)
    viewer = open_viewer(review.url)
    assert viewer.text("#tally") == "0 of 3 exams finished, more are being listed…"
    viewer.press("Shift+N", "Space", "n", "2")
    title = viewer.text("#title")
    go_on.set()
    viewer.wait_for("#tally", "1 of 12 exams finished, 1 begun")
    assert (viewer.text("#title"), len(viewer.hung())) == (title, 1)
    viewer.press("j", "j", "j", "Shift+N", "u", "u")
    assert viewer.text("#title") == title
    assert len(rows_of(review.marks_file)) == 4
