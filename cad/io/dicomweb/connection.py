"""Requests to an archive: tried again where that may help, and otherwise explained.

No message repeats what the archive or a library said, which may hold a secret or a patient's name.
"""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from itertools import count
from typing import Any, Self, TypeVar
from urllib.parse import urljoin, urlsplit

import requests
from dicomweb_client import DICOMwebClient

from cad.io.dicomweb.access import HOW_TO_SIGN_IN, Access, ArchiveError, ItemError

WAITS_S = (1.0, 2.0, 4.0)  # before each further try
MAX_WAIT_S = 60  # however long a busy archive asks for
MAX_IN_A_ROW = 6  # failures, which is more than one exam of four views
_BUSY = (408, 429, 502, 503, 504)
_WRONG_PLACE = (400, 404, 405)
_IN_ONE_PIECE = 1 << 40  # the client's upload in pieces would be empty when tried again

Answer = TypeVar("Answer")


class BrokenAnswerError(Exception):
    """An answer arrived damaged, and may be whole the next time."""


class OutageError(ArchiveError):
    """The archive is down, silent or busy."""


class _Session(requests.Session):
    """Talks to the named archive alone, and remembers its latest answer."""

    def __init__(self, access: Access) -> None:
        super().__init__()
        self.latest = requests.Response()
        self.has_more = False
        self.trust_env = False  # no .netrc, and no proxy that could read what passes
        if access.is_encrypted and not access.is_local:
            self.proxies = requests.utils.get_environ_proxies(access.url)
        self.verify = str(access.ca_file) if access.ca_file else True
        self.headers["Accept"] = "application/dicom+json"
        if access.authorization:
            self.headers["Authorization"] = access.authorization

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        request.headers.pop("Host", None)  # the client's lacks the port
        self.latest = answer = super().send(request, **options)
        # Taken out, since the client would log it.
        self.has_more |= "additional results" in answer.headers.pop("Warning", "").lower()
        if (kind := answer.headers.get("Content-Type", "")).lower().startswith("application/"):
            answer.headers["Content-Type"] = kind.partition(";")[0].strip().lower()
        return answer

    def get_redirect_target(self, resp: requests.Response) -> str | None:
        if (target := super().get_redirect_target(resp)) is None:
            return None
        is_repeated = resp.request.method == "GET" or resp.status_code in (307, 308)
        with suppress(ValueError):  # it is no address
            if is_repeated and urlsplit(urljoin(resp.url, target))[:2] == urlsplit(resp.url)[:2]:
                return target
        raise requests.TooManyRedirects


class Connection:
    """One thread's line to an archive.

    Args:
        access: Where it is.
        stop: Once this is set, work under way ends with an ``ArchiveError``.
    """

    def __init__(self, access: Access, stop: threading.Event | None = None) -> None:
        self.access, self._stop = access, stop or threading.Event()
        self._outages = Counter[str]()  # in a row, in each kind of task
        self.session = _Session(access)
        self.client = DICOMwebClient(
            access.url, self.session, chunk_size=_IN_ONE_PIECE, timeout=access.timeout_s
        )
        self.client.set_http_retry_params(retry=False)  # it knows only some of the faults

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.session.close()

    def check_stop(self, wait_s: float = 0) -> None:
        """Raise if the command is ending, or comes to within some seconds."""
        if self._stop.wait(wait_s):
            raise ArchiveError("The command was stopped.")

    def ask(self, request: Callable[[], Answer]) -> Answer:
        """Carry out a request that is safe to repeat.

        Raises:
            ItemError: The archive fails this request.
            ArchiveError: It would fail any.
        """
        for tried in count():
            self.check_stop()
            try:
                return request()
            except (requests.RequestException, BrokenAnswerError) as error:
                fault, may_pass = self._explain(error)
            if not may_pass or tried == len(WAITS_S):
                break
            asked = self.session.latest.headers.pop("Retry-After", "")
            self.check_stop(min(int(asked), MAX_WAIT_S) if asked.isdecimal() else WAITS_S[tried])
        raise fault  # outside the handler, so that no traceback leads to the request

    @contextmanager
    def bearing_outages(self, task: str) -> Iterator[None]:
        """Blame an outage on one item at first: a failed disk must not bar the way to the rest."""
        try:
            yield
        except OutageError:
            self._outages[task] += 1
            if self._outages[task] >= MAX_IN_A_ROW:
                raise
            raise ItemError("the archive was silent, busy or down") from None
        self._outages[task] = 0

    def not_dicomweb(self, cause: str) -> ArchiveError:
        """Return the error for an address at which something else answers."""
        return ArchiveError(
            f"{self.access.url}: {cause}. Check that this is the archive's DICOMweb root, which "
            "often ends in /dicom-web or /rs, and not its viewer or a page for signing in."
        )

    def _explain(self, error: Exception) -> tuple[ArchiveError, bool]:
        """Return what to tell the user, and whether the fault may pass."""
        url, again = self.access.url, "Finished work is kept: run the same command to go on."
        if isinstance(error, requests.HTTPError):
            return self._explain_status(self.session.latest.status_code, again)
        if isinstance(error, requests.exceptions.SSLError) and "EOF" not in str(error):
            return ArchiveError(f"{url}: {_about_tls(str(error))}"), False
        if isinstance(error, requests.TooManyRedirects):
            return self.not_dicomweb("redirects elsewhere, where nothing is sent"), False
        if isinstance(error, requests.JSONDecodeError):
            return self.not_dicomweb("does not answer in DICOM JSON"), True
        if isinstance(error, BrokenAnswerError):
            return ItemError(str(error)), True
        if isinstance(error, requests.Timeout) or "timed out" in str(error):
            silent = f"was silent for {self.access.timeout_s:g} s. Try later, or raise --timeout"
            return OutageError(f"{url}: {silent}. {again}"), True
        if isinstance(error, requests.ConnectionError) and "aborted" not in str(error):
            cause = "cannot be reached. Check the address, the network and that the archive is up"
            return OutageError(f"{url}: {cause}. {again}"), True
        return ItemError("the archive broke off its answer"), True

    def _explain_status(self, status: int, again: str) -> tuple[ArchiveError, bool]:
        url, said = self.access.url, status_words(status)
        if status == HTTPStatus.UNAUTHORIZED:
            cause, verb = "wants to know who we are", "Set"
            if self.access.authorization:
                cause, verb = "refuses our password or token, which may have expired", "Check"
            return ArchiveError(f"{url}: {cause} ({said}). {verb} {HOW_TO_SIGN_IN}."), False
        if status in _BUSY:
            return OutageError(f"{url}: is busy or down ({said}). Try later. {again}"), True
        may_pass = status == HTTPStatus.INTERNAL_SERVER_ERROR
        return ItemError(f"the archive answered {said}", status), may_pass

    def fatal(self, error: ItemError, service: str) -> ArchiveError:
        """Return the error for a failed request without which nothing can be done."""
        if error.status in _WRONG_PLACE:
            return self.not_dicomweb(f"offers no such {service} ({status_words(error.status)})")
        way_out = "Try later, or ask the archive's administrator."
        if error.status == HTTPStatus.FORBIDDEN:
            way_out = f"Check {HOW_TO_SIGN_IN}, and ask its administrator for the right."
        return ArchiveError(f"{self.access.url}: the {service} failed: {error}. {way_out}")


def status_words(status: int) -> str:
    """Return such words as ``403 Forbidden``."""
    with suppress(ValueError):
        return f"{status} {HTTPStatus(status).phrase}"
    return str(status)


def _about_tls(said: str) -> str:
    if "mismatch" in said or "doesn't match" in said:
        return "has a certificate for another name. Use the name that is on the certificate."
    if "certificate has expired" in said:
        return "has a certificate that has expired. Tell the archive's administrator."
    if "CERTIFICATE_VERIFY_FAILED" in said:
        return (
            "has a certificate that no trusted authority signed. If your hospital has its own "
            "authority, name that one's certificate with --ca-file."
        )
    return "agrees on no TLS connection. Check the port, and whether the address begins http://."
