"""A small DICOMweb archive on the loopback, with the faults that real ones have."""

import io
import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pydicom

from tests.io.pictures import dicom

JSON = {"Content-Type": "application/dicom+json; charset=utf-8"}
MULTIPART = {"Content-Type": 'multipart/related; type="application/dicom"; boundary="a b"'}
_STUDY = (
    "StudyInstanceUID",
    "AccessionNumber",
    "StudyDate",
    "StudyTime",
    "PatientID",
    "PatientName",
)
_INSTANCE = ("SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID", "Modality")


def exam(number, views=2, *, day="20240105", **tags):
    """Return a study's images. Study 7 has the accession number 007."""
    about = {
        "StudyInstanceUID": f"1.2.{number}",
        "AccessionNumber": f"{number:03}",
        "StudyDate": day,
        "StudyTime": "0930",
        "PatientID": f"ID-{number}",
        "PatientName": "Surname^Given",
    }
    own = [
        {"SeriesInstanceUID": f"1.2.{number}.{n}", "SOPInstanceUID": f"1.2.{number}.{n}.1"}
        for n in range(views)
    ]
    return [dicom(**about | each | tags) for each in own]


def encoded(dataset):
    file = io.BytesIO()
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()


def wrapped(content):
    return b"--a b\r\nContent-Type: application/dicom\r\n\r\n" + content + b"\r\n--a b--\r\n"


def receipt(sequence, uid, reason=None):
    item = pydicom.Dataset()
    item.ReferencedSOPInstanceUID = uid
    if reason:
        item.FailureReason = reason
    reply = pydicom.Dataset()
    setattr(reply, sequence, [item])
    return reply.to_json().encode()


@dataclass
class Archive:
    """What it holds and how it behaves. ``fault`` may answer a request in its place."""

    held: list = field(default_factory=list)
    cap: int = 10**6
    paging: str = "honest"  # or "ignored", or "within the cap"
    warns: bool = False
    knows_times: bool = True
    counts: bool = True
    fault: object = lambda request: None
    requests: list = field(default_factory=list)
    stored: dict = field(default_factory=dict)
    url: str = ""

    def fail(self, pattern, answer, times=10**6):
        """Give this answer, or what it returns, to the first requests that match."""
        left = iter(range(times))

        def fault(request):
            if re.search(pattern, f"{request.command} {request.path}") and next(left, -1) >= 0:
                return answer(request) if callable(answer) else answer
            return None

        self.fault = fault

    def downloads(self):
        return [each.path.rpartition("/")[2] for each in self.requests if "/series/" in each.path]

    def answer(self, request):
        url = urlsplit(request.path)
        query, parts = dict(parse_qsl(url.query)), url.path.split("/")[2:]
        if not url.path.startswith("/dicom-web/studies"):
            return 404, {}, b""
        if request.command == "POST":
            content = request.body.partition(b"\r\n\r\n")[2].rpartition(b"\r\n--")[0]
            uid = pydicom.dcmread(io.BytesIO(content)).SOPInstanceUID
            self.stored[uid] = content
            return 200, JSON, receipt("ReferencedSOPSequence", uid)
        if len(parts) == 1:
            return self._page(self._studies(query), query)
        own = [each for each in self.held if each.StudyInstanceUID == parts[1]]
        if parts[2] == "series":
            [found] = (each for each in own if each.SOPInstanceUID == parts[-1])
            return 200, MULTIPART, wrapped(encoded(found))
        records = [_record(each, _INSTANCE) for each in own]
        if parts[2] == "metadata":
            return 200, JSON, json.dumps(records).encode()
        return self._page(records, query)

    def _studies(self, query):
        days = query.get("StudyDate", "0-9").split("-")
        times = query.get("StudyTime", "0-9").split("-") if self.knows_times else ("0", "9")
        studies = {}
        for each in self.held:
            is_match = query.get("AccessionNumber", "") in each.AccessionNumber  # loosely
            is_match &= times[0] <= each.StudyTime.ljust(6, "0") <= times[1]
            if is_match and days[0] <= each.StudyDate <= days[-1]:
                studies.setdefault(each.StudyInstanceUID, []).append(each)
        return [
            _record(own[0], _STUDY)
            | {"00080061": {"vr": "CS", "Value": sorted({each.Modality for each in own})}}
            | ({"00201208": {"vr": "IS", "Value": [len(own)]}} if self.counts else {})
            for own in studies.values()
        ]

    def _page(self, records, query):
        records = records[: self.cap] if self.paging == "within the cap" else records
        rest = records[0 if self.paging == "ignored" else int(query.get("offset", 0)) :]
        page = rest[: min(self.cap, int(query["limit"]))]
        more = {"Warning": "299 a: There are 1 additional results that can be requested"}
        headers = JSON | (more if self.warns and len(page) < len(rest) else {})
        return (200, headers, json.dumps(page).encode()) if page else (204, {}, b"")


def _record(dataset, keywords):
    elements = (dataset[name] for name in keywords if name in dataset)
    return {f"{each.tag:08X}": each.to_json_dict(None, 0) for each in elements}


class _Request(BaseHTTPRequestHandler):
    def do_GET(self):
        archive = self.server.archive
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        archive.requests.append(self)
        status, headers, body = archive.fault(self) or archive.answer(self)
        with suppress(OSError):  # the client may have given up
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_CONNECT = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serving(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Request) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        scheme = "https" if tls else "http"
        server.archive = Archive(url=f"{scheme}://127.0.0.1:{server.server_port}/dicom-web")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.archive
        finally:
            server.shutdown()
