"""What is fetched, from an archive that pages, caps or fails in each of the known ways."""

import json
import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom import uid

import cad
from cad.io.dicomweb import ArchiveError
from cad.io.dicomweb.download import first_part
from tests.io.dicomweb.faulty import JSON, MULTIPART, encoded, exam, wrapped
from tests.workflows.detect_runs import contents, rows

JANUARY = "2024-01-01", "2024-01-31"


def images(folder):
    return sorted(data for name, data in contents(folder).items() if name != "pull.csv")


def as_stored(datasets):
    return sorted(map(encoded, datasets))


def test_each_number_is_fetched_or_listed_with_its_reason(archive, run, tmp_path):
    hers = [*exam(2), *exam(3, AccessionNumber="002", PatientID="ID-2")]
    shared = [*exam(4), *exam(5, AccessionNumber="004")]
    scan = exam(6, SOPClassUID=uid.CTImageStorage, Modality="CT")
    archive.held = [*exam(1), *hers, *shared, *scan, *exam(1001)]
    (tmp_path / "list.txt").write_text("001\n002\n004\n006\n009\n001\n")
    out = tmp_path / "out"

    done = run("pull", archive.url, "--accessions", tmp_path / "list.txt", "--out", out)

    assert done.exit_code == 1
    assert images(out) == as_stored([*exam(1), *hers])
    assert [(row["row"], row["status"]) for row in rows(out / "pull.csv")] == [
        *[("1", "whole"), ("2", "whole"), ("2", "whole")],
        *[("3", "ambiguous"), ("4", "no mammograms"), ("5", "not found")],
    ]
    assert "004 (row 3): ambiguous: studies of 2 patients" in done.stderr
    assert "009 (row 5): not found" in done.stderr
    assert "002 (row 2): whole: one of 2 studies" in done.stderr
    assert "6 images of 3 studies" in done.stdout


def test_no_name_of_a_file_and_no_cell_names_her_unless_asked(archive, tmp_path):
    archive.held = exam(1, AccessionNumber="ACC-1")
    cad.pull(archive.url, dates=JANUARY, out=tmp_path)
    written = " ".join(contents(tmp_path)) + (tmp_path / "pull.csv").read_text()
    assert not [word for word in ("ACC", "ID-1", "Surname", "1.2.1", "20240105") if word in written]

    cad.pull(archive.url, dates=JANUARY, out=tmp_path, identifiers=True)
    assert rows(tmp_path / "pull.csv")[0]["accession"] == "ACC-1"


def test_volumes_and_raw_images_are_fetched_but_no_report_or_screenshot(archive, tmp_path):
    kinds = [
        uid.BreastTomosynthesisImageStorage,
        uid.DigitalMammographyXRayImageStorageForProcessing,
        uid.SecondaryCaptureImageStorage,
        uid.MammographyCADSRStorage,
    ]
    archive.held = exam(1, views=4)
    for dataset, kind in zip(archive.held, kinds, strict=True):
        dataset.SOPClassUID = kind
    films = exam(2, SOPClassUID=uid.SecondaryCaptureImageStorage)
    archive.held += films

    assert not cad.pull(archive.url, dates=JANUARY, out=tmp_path).failures
    assert images(tmp_path) == as_stored([*archive.held[:2], *films])


def test_a_second_run_fetches_only_what_is_missing_or_cut_short(archive, tmp_path):
    archive.held = exam(1, views=3)
    cad.pull(archive.url, dates=JANUARY, out=tmp_path)
    gone, cut, _ = tmp_path.glob("*/*.dcm")
    gone.rename(gone.with_name(".0.cad-partial"))
    cut.write_bytes(cut.read_bytes()[:-2])
    archive.requests.clear()

    summary = cad.pull(archive.url, dates=JANUARY, out=tmp_path)

    assert (summary.fetched, len(archive.downloads()), summary.images) == (2, 2, 3)
    assert images(tmp_path) == as_stored(archive.held)


@pytest.mark.parametrize("paging", ["honest", "ignored", "within the cap"])
@pytest.mark.parametrize("counts", [True, False])
def test_a_silent_cap_loses_no_study_and_no_image(archive, tmp_path, paging, counts):
    archive.cap, archive.paging, archive.counts = 3, paging, counts
    days = [f"202401{1 + number // 2:02}" for number in range(10)]
    archive.held = [e for n, day in enumerate(days) for e in exam(n, 1 if n else 5, day=day)]
    outside = exam(99, day="20240201")
    wanted = as_stored(archive.held)
    archive.held += outside

    assert not cad.pull(archive.url, dates=JANUARY, out=tmp_path).failures
    assert images(tmp_path) == wanted


@pytest.mark.parametrize(
    ("cap", "paging", "warns", "neighbours"),
    [(3, "ignored", True, 0), (12, "ignored", False, 0), (3, "within the cap", False, 1)],
)
@pytest.mark.parametrize("knows_times", [True, False])
def test_a_day_that_cannot_be_listed_whole_is_named(
    archive, tmp_path, cap, paging, warns, neighbours, knows_times
):
    archive.knows_times = knows_times
    archive.cap, archive.paging, archive.warns = cap, paging, warns
    archive.held = [each for number in range(cap + 1) for each in exam(number, 1)]
    archive.held += exam(99, neighbours, day="20240201")

    summary = cad.pull(archive.url, dates=JANUARY, out=tmp_path)

    [failure] = summary.failures
    assert f"lists {cap} studies of 2024-01-05, and may have more" in failure
    assert summary.images == cap


@pytest.mark.parametrize("paging", ["ignored", "within the cap"])
def test_a_day_over_the_cap_is_searched_by_the_hour_for_mammography_alone(
    archive, tmp_path, paging
):
    archive.cap, archive.paging = 3, paging
    wanted = [each for n in range(8) for each in exam(n, 1, StudyTime=f"{8 + n // 2:02}{n:02}")]
    archive.held = [*exam(99, Modality="CT", SOPClassUID=uid.CTImageStorage), *wanted]
    summary = cad.pull(archive.url, dates=JANUARY, out=tmp_path)
    assert (len(summary.studies), summary.failures) == (8, [])
    assert images(tmp_path) == as_stored(wanted)


@pytest.mark.parametrize("paging", ["honest", "ignored"])
def test_a_full_day_is_not_taken_for_a_capped_one(archive, tmp_path, paging):
    archive.paging = paging
    archive.held = [each for number in range(12) for each in exam(number, 1)]
    archive.held += exam(99, day="20240106")
    summary = cad.pull(archive.url, dates=["20240105", "20240105"], out=tmp_path)
    assert (summary.images, summary.failures) == (12, [])


def test_an_archive_that_ignores_the_search_gives_us_nobody_else(archive, tmp_path):
    archive.held = [each for number in range(12) for each in exam(number, 1)]
    archive.fail("studies\\?", (200, JSON, json.dumps(archive._studies({})).encode()))
    with pytest.raises(ArchiveError, match="answers a search by AccessionNumber with other"):
        cad.pull(archive.url, accessions=["555"], out=tmp_path)
    assert not archive.downloads()


def test_a_study_with_fewer_objects_than_the_archive_counts_is_incomplete(archive, tmp_path):
    archive.held = exam(1, views=3)
    archive.fail("studies\\?", (200, JSON, json.dumps(archive._studies({})).encode()))
    archive.held.pop()
    [failure] = cad.pull(archive.url, accessions=["001"], out=tmp_path).failures
    assert "incomplete: the archive counts 3 objects in it, but lists 2" in failure


FIRST = encoded(exam(1)[0])
BAD_ANSWERS = {
    "500 Internal Server Error": (500, {}, b""),
    "silent, busy or down": (503, {"Retry-After": "0"}, b""),
    "answer was cut short": (200, MULTIPART | {"Content-Length": 10**6}, wrapped(FIRST)[:-900]),
    "was cut short": (200, MULTIPART, wrapped(FIRST)[:-900]),
    "ends before its pixels do": (200, MULTIPART, wrapped(FIRST[:-900])),
    "not the object that was asked for": (200, MULTIPART, wrapped(encoded(exam(2)[0]))),
    "holds no object": (200, MULTIPART, b""),
    "what the archive sent is": (200, {"Content-Type": "text/html"}, b"<html>Sign in</html>"),
}


@pytest.mark.parametrize("cause", BAD_ANSWERS)
def test_a_bad_download_is_tried_again_and_never_kept(archive, tmp_path, cause):
    archive.held = exam(1)
    archive.fail("instances/1.2.1.0.1", BAD_ANSWERS[cause], times=6)

    [failure] = cad.pull(archive.url, accessions=["001"], out=tmp_path).failures
    assert "001 (row 1): incomplete: it lacks 1 of 2 images" in failure
    assert cause in failure
    assert images(tmp_path) == as_stored(archive.held[1:])

    assert not cad.pull(archive.url, accessions=["001"], out=tmp_path).failures
    assert images(tmp_path) == as_stored(archive.held)


def test_an_archive_that_sends_no_image_at_all_stops_the_run(archive, tmp_path):
    archive.held = exam(1, views=9)
    archive.fail("/series/", (503, {}, b""))
    with pytest.raises(ArchiveError, match=r"is busy or down \(503"):
        cad.pull(archive.url, accessions=["001"], out=tmp_path)
    assert len(set(archive.downloads())) == 6


def test_a_slow_answer_is_asked_for_again_and_endless_silence_is_an_error(archive, tmp_path):
    archive.held, over = exam(1), threading.Event()
    archive.fail("studies\\?", lambda _: over.wait() and None)
    with pytest.raises(ArchiveError, match=r"was silent for 0.05 s.*--timeout"):
        cad.pull(archive.url, accessions=["001"], out=tmp_path, timeout_s=0.05)
    archive.fail("/series/", lambda _: over.wait() and None, times=1)
    assert cad.pull(archive.url, accessions=["001"], out=tmp_path, timeout_s=1).images == 2
    over.set()


def test_images_are_asked_for_as_stored_and_a_refusal_of_that_is_told(archive, tmp_path):
    archive.held = exam(1)
    archive.fail("/series/", lambda r: "syntax=*" in r.headers["Accept"] and (406, {}, b""))
    summary = cad.pull(archive.url, accessions=["001"], out=tmp_path)
    assert summary.images == 2
    assert "may have recoded" in summary.warnings[0]


@pytest.mark.filterwarnings("ignore:Invalid value for VR UI")
@pytest.mark.parametrize("keyword", ["StudyInstanceUID", "SOPInstanceUID"])
def test_a_uid_that_is_a_path_reaches_no_address_and_no_file(archive, tmp_path, keyword):
    archive.held = exam(1, views=1, **{keyword: "../../x"})
    [failure] = cad.pull(archive.url, accessions=["001"], out=tmp_path / "a" / "b").failures
    assert "UID that is not valid" in failure
    assert list(contents(tmp_path)) == ["a/b/pull.csv"]
    assert not archive.downloads()


def test_a_large_object_is_never_held_in_memory(archive, tmp_path):
    archive.held = exam(1, views=1, pixels=np.zeros((4096, 8192), np.uint16))
    archive.fail("/series/", (200, MULTIPART, wrapped(encoded(archive.held[0]))))
    tracemalloc.start()
    summary = cad.pull(archive.url, accessions=["001"], out=tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert summary.images == 1
    assert peak < 16 << 20  # a quarter of it


@given(st.lists(st.sampled_from([b"\r\n", b"--a", b" ", b"c", b"\0"])), st.integers(1, 30))
def test_an_object_is_the_same_wherever_its_answer_is_split(pieces, size):
    message = b"a preamble\r\n" + wrapped(content := b"".join(pieces))
    chunks = [message[start : start + size] for start in range(0, len(message), size)]
    assert b"".join(first_part(chunks, b"a b")) == content


def test_a_table_of_the_users_own_is_not_overwritten(archive, tmp_path):
    (tmp_path / "pull.csv").write_text("accession\n001\n")
    with pytest.raises(cad.CadError, match="is not a table of cad"):
        cad.pull(archive.url, accessions=tmp_path / "pull.csv", out=tmp_path)


def statuses(folder):
    return [row["status"] for row in rows(folder / "pull.csv")]


def test_a_stopped_pull_leaves_a_table_of_what_is_whose(archive, tmp_path):
    archive.held, numbers = [*exam(1), *exam(2)], ["001", "002", "009"]
    cad.pull(archive.url, accessions=numbers, out=tmp_path)
    folders, meanwhile = [row["folder"] for row in rows(tmp_path / "pull.csv")], []
    archive.fail("1.2.2/inst", lambda _: meanwhile.extend(statuses(tmp_path)) or (401, {}, b""))

    with pytest.raises(ArchiveError, match="401"):
        cad.pull(archive.url, accessions=numbers, out=tmp_path)

    assert meanwhile == ["incomplete", "incomplete", "not found"]
    assert statuses(tmp_path) == ["whole", "incomplete", "not found"]
    assert [row["folder"] for row in rows(tmp_path / "pull.csv")] == folders


@pytest.mark.parametrize(
    ("pattern", "status"), [("Number=001", 400), ("Number=001", 500), ("1.2.1/inst", 504)]
)
def test_a_number_that_the_archive_fails_bars_no_other(archive, tmp_path, pattern, status):
    archive.held = [*exam(1), *exam(2)]
    archive.fail(pattern, (status, {}, b""))
    [failure] = cad.pull(archive.url, accessions=["001", "002"], out=tmp_path).failures
    assert failure.startswith("001 (row 1): incomplete")
    assert images(tmp_path) == as_stored(exam(2))


@pytest.mark.parametrize(("count", "asked"), [(2, 2), (50, 6)])
def test_an_archive_that_fails_every_search_stops_the_run(archive, tmp_path, count, asked):
    with pytest.raises(ArchiveError, match="offers no such search"):
        cad.pull(f"{archive.url}x", accessions=list(map(str, range(count))), out=tmp_path)
    assert len(archive.requests) == asked


def test_her_ultrasound_under_the_same_number_is_no_failure(archive, tmp_path):
    scan = {"SOPClassUID": uid.UltrasoundImageStorage, "Modality": "US"}
    archive.held = [*exam(1), *exam(2, AccessionNumber="001", PatientID="ID-1", **scan)]
    summary = cad.pull(archive.url, accessions=["001"], out=tmp_path)
    assert (summary.images, summary.failures, statuses(tmp_path)) == (2, [], ["whole"])


@pytest.mark.parametrize("has_metadata", [True, False])
def test_plates_are_not_lost_where_a_search_leaves_out_the_modality(
    archive, tmp_path, has_metadata
):
    archive.held = exam(1, SOPClassUID=uid.ComputedRadiographyImageStorage)

    def answer(request):
        if "metadata" in request.path:
            return None if has_metadata else (404, {}, b"")
        status, headers, body = archive.answer(request)
        return status, headers, body.replace(b"00080060", b"00080064")

    archive.fail("instances\\?|metadata", answer)
    summary = cad.pull(archive.url, dates=JANUARY, out=tmp_path)
    assert (summary.images, len(summary.failures)) == ((2, 0) if has_metadata else (0, 1))


def test_a_study_in_which_nothing_is_listed_is_incomplete(archive, tmp_path):
    archive.held, archive.counts = exam(1), False
    archive.fail("instances\\?|metadata", (204, {}, b""))
    [failure] = cad.pull(archive.url, dates=JANUARY, out=tmp_path).failures
    assert "lists nothing in it" in failure


def test_the_table_of_another_list_is_kept(archive, tmp_path):
    archive.held = [*exam(1), *exam(2)]
    for numbers in (["001"], ["001"], ["009", "001"]):
        assert not cad.pull(archive.url, accessions=numbers, out=tmp_path).warnings
    earlier = (tmp_path / "pull.csv").read_bytes()
    [warning] = cad.pull(archive.url, accessions=["002"], out=tmp_path).warnings
    assert "pull-1.csv" in warning
    assert (tmp_path / "pull-1.csv").read_bytes() == earlier


def test_a_compressed_image_that_is_cut_short_is_called_so(archive, tmp_path):
    archive.held = exam(1, views=1)
    archive.held[0].compress(uid.RLELossless, generate_instance_uid=False)
    archive.fail("/series/", (200, MULTIPART, wrapped(encoded(archive.held[0])[:-900])))
    [failure] = cad.pull(archive.url, accessions=["001"], out=tmp_path).failures
    assert "ends before its pixels do" in failure


def test_a_redirect_to_no_address_is_a_clear_error(archive, tmp_path):
    archive.fail("GET", (302, {"Location": "http://[::1"}, b""))
    with pytest.raises(ArchiveError, match="redirects elsewhere"):
        cad.pull(archive.url, dates=JANUARY, out=tmp_path)
