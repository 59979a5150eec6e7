"""Who may ask the review server for anything: the page at the printed address, and no other."""

from secrets import compare_digest

from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOCAL_HOSTS = ("127.0.0.1", "localhost", "[::1]")
MOST_REQUEST_MB = 4  # a request holds one change to one exam, and a box takes 100 bytes
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; img-src data:; frame-ancestors 'none'"),
    (b"cache-control", b"no-store"),  # keeps mammograms off the browser's disk
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


class Guard:
    """Passes on only the requests that carry the token, to a local name, from our own page.

    One that is too large to be an answer is refused unread.

    The page itself is at ``/?token=TOKEN``, and all that it loads is below ``/TOKEN/``. A cookie
    would not do, as browsers send those to every port.

    Args:
        app: What is guarded.
        token: The secret in the printed address.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        request = Request(scope)
        refusal = self._refusal(request)
        respond = PlainTextResponse(refusal, 403) if refusal else _too_large(request) or self._app
        await respond(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> str | None:
        host = request.headers.get("host", "")
        name, _, port = host.rpartition(":")
        # Any port will do, since an SSH tunnel may begin at another.
        if (name if port.isdigit() else host) not in _LOCAL_HOSTS:
            return "cad review answers only at 127.0.0.1. From another computer, use an SSH tunnel."
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "cad review answers only its own page."
        in_path = request.scope["path"].removeprefix("/").partition("/")[0]
        offered = request.query_params.get("token", in_path)
        if not compare_digest(offered.encode(errors="replace"), self._token):
            return "Open the whole address that cad review printed. Each start has a new token."
        return None


def _too_large(request: Request) -> PlainTextResponse | None:
    """Judge by the stated length, which the server holds a request to, so that nothing is read."""
    if "transfer-encoding" in request.headers:
        return PlainTextResponse("A request must state its length, and not come in chunks.", 411)
    if (length := int(request.headers.get("content-length", 0))) > MOST_REQUEST_MB * 10**6:
        return PlainTextResponse(
            f"The request is {length:,} bytes, and cad review takes {MOST_REQUEST_MB} MB at most. "
            "Send fewer changes at once.",
            413,
        )
    return None
