"""What is sent, and what is believed of the archive's answer."""

import json

import pydicom
import pytest

import cad
from cad.io.dicomweb import ArchiveError
from tests.io.dicomweb.faulty import JSON, receipt


def objects(results, stem=""):
    return sorted(results.rglob(f"{stem}*.dcm"))


def sent(archive):
    return sorted(archive.stored.values())


def content(files):
    return sorted(file.read_bytes() for file in files)


def test_every_object_is_announced_and_then_sent_unchanged(archive, results, run):
    expected = objects(results)
    (results / "stray.sr.dcm").write_bytes((results.parent / "images/a.dcm").read_bytes())

    listed = run("push", results, archive.url, "--dry-run")
    assert (listed.exit_code, archive.requests) == (0, [])
    assert all(str(file) in listed.stdout for file in expected)

    done = run("push", results, archive.url)
    assert done.exit_code == 0
    assert f"Sending {len(expected)} objects of 2 studies to {archive.url}" in done.stdout
    assert "Mammography CAD SR" in done.stdout
    assert sent(archive) == content(expected)


def test_there_is_no_default_destination(results, run):
    assert "Missing argument 'URL'" in run("push", results).output


def change_the_image(results):
    with (results.parent / "images/a.dcm").open("ab") as file:
        file.write(b"\0\0")


def search_the_other_anew(results):
    image = results.parent / "images/b.dcm"
    cad.detect(image, out=results, threshold=0.99, dicom=True, overlay=False, jobs=1)


def lose_the_result(results):
    (results / "a.json").unlink()


@pytest.mark.parametrize("outdate", [change_the_image, search_the_other_anew, lose_the_result])
def test_outdated_objects_are_held_back(archive, results, outdate):
    outdate(results)
    [warning] = cad.push(results, archive.url).warnings
    assert objects(results, "a.")
    assert sent(archive) == content(objects(results, "b."))
    assert "Outdated objects are not sent" in warning
    assert "a.dcm" in warning


def test_results_are_sent_after_their_images_are_deleted(archive, results):
    manifest = results / "manifest.jsonl"
    manifest.write_text(manifest.read_text().replace("images/a.dcm", "images/gone.dcm"))
    assert sorted(cad.push(results, archive.url).stored) == objects(results)


def test_a_stopped_run_and_one_without_objects_are_refused(archive, results):
    manifest = results / "manifest.jsonl"
    finished = manifest.read_text()
    manifest.write_text(finished.replace('"finished": true', '"finished": false'))
    with pytest.raises(cad.CadError, match="was stopped"):
        cad.push(results, archive.url)
    manifest.write_text(finished)
    for file in objects(results):
        file.unlink()
    with pytest.raises(cad.CadError, match=r"no DICOM objects.*--dicom"):
        cad.push(results, archive.url)
    assert not archive.requests


@pytest.mark.parametrize("share", [0, 0.3, 0.6, 0.99])
def test_objects_that_are_cut_short_are_named_and_not_sent(archive, results, share):
    for file in objects(results, "a."):
        file.write_bytes(file.read_bytes()[: int(file.stat().st_size * share)])
    summary = cad.push(results, archive.url)
    assert sorted(each.file for each in summary.failures) == objects(results, "a.")
    assert sent(archive) == content(objects(results, "b."))


XML = b"""<NativeDicomModel><DicomAttribute keyword="FailedSOPSequence" vr="SQ"><Item>
<DicomAttribute keyword="FailureReason" vr="US"><Value>290</Value></DicomAttribute>
</Item></DicomAttribute></NativeDicomModel>"""
REFUSALS = [
    ((202, JSON, receipt("FailedSOPSequence", "1.2", 0x0122)), "this kind of object (reason 0122)"),
    ((200, JSON, receipt("FailedSOPSequence", "1.2", 0xA701)), "out of space"),
    ((409, JSON, receipt("FailedSOPSequence", "1.2", 0xC000)), "cannot understand"),
    ((202, {"Content-Type": "application/dicom+xml"}, XML), "this kind of object"),
    ((504, {}, b""), "silent, busy or down"),
    ((413, {}, b"too large"), "answered 413"),
    ((409, JSON, json.dumps(["junk"]).encode()), "answered 409"),
    ((202, {}, b""), "does not say that it stored it"),
    ((200, {"Content-Type": "text/html"}, b"<html>"), "does not say that it stored it"),
    ((200, JSON, receipt("ReferencedSOPSequence", "1.2")), "does not say that it stored it"),
]


@pytest.mark.parametrize(("answer", "reason"), REFUSALS)
def test_a_refused_object_is_named_and_the_rest_are_stored(archive, results, run, answer, reason):
    refused = results / "a.pr.dcm"
    archive.fail("POST", lambda request: refused.read_bytes() in request.body and answer)

    done = run("push", results, archive.url)

    [error] = done.stderr.splitlines()
    assert done.exit_code == 1
    assert error.startswith(f"Error: {refused}: ")
    assert reason in error
    assert sent(archive) == content(set(objects(results)) - {refused})


def test_a_large_object_is_whole_when_it_is_sent_again(archive, results):
    report = pydicom.dcmread(results / "a.sr.dcm")
    report.add_new("EncapsulatedDocument", "OB", bytes(3 << 20))
    report.save_as(results / "a.sr.dcm")
    busy = iter([(503, {}, b""), (429, {"Retry-After": "0"}, b"")])
    archive.fail("POST", lambda request: len(request.body) > 3 << 20 and next(busy, None))

    assert not cad.push(results, archive.url).failures
    assert sent(archive) == content(objects(results))


def test_an_archive_without_storage_stops_the_push_at_once(archive, results):
    archive.fail("POST", (405, {}, b""))
    with pytest.raises(ArchiveError, match="offers no such storage"):
        cad.push(results, archive.url)
    assert len(archive.requests) == 1


@pytest.mark.parametrize(("stored", "tried"), [(0, 1), (1, 7)])
def test_an_archive_that_is_down_or_goes_down_stops_the_push(archive, results, stored, tried):
    archive.fail("POST", lambda _: len(archive.stored) == stored and (503, {}, b""))
    with pytest.raises(ArchiveError, match="is busy or down"):
        cad.push(results, archive.url)
    assert len(archive.requests) == stored + 4 * (tried - stored)
