"""The addresses that the viewer asks for. An image goes by its place in the list, never by path."""

import json
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from cad.core import NOTICE
from cad.core.mammogram import ASSUMED
from cad.errors import CadError, ImageError
from cad.reviewing.answers import Answer, Change
from cad.reviewing.findings import describe_images
from cad.reviewing.guard import Guard
from cad.reviewing.pictures import Picture
from cad.reviewing.session import Session, Step

_Item = TypeVar("_Item")

_VIEWER = Path(__file__).with_name("viewer")
_SHARED = Path(__file__).parents[1] / "reports" / "templates" / "shared"  # with the offline pages
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}  # Windows' own list is unreliable
_GIVE_WAY_S = 0.1  # after a request for a picture, since the next is on its way
_LONGEST_STAY_S = 24 * 3600


class Routes:
    """The review's web application. It serves the page at once, and the rest given a ``session``.

    Args:
        token: The secret that every request must carry.
    """

    def __init__(self, token: str) -> None:
        self.session: Session | None = None
        self._showing: list[None] = []  # one for each request that a reader is waiting for
        self._shown_at = -math.inf
        page = (_VIEWER / "index.html").read_text(encoding="utf-8")
        self._page = page.replace("{{ token }}", token).replace("{{ notice }}", NOTICE)
        self._assets = {
            prefix + file.relative_to(folder).as_posix(): file
            for prefix, folder in (("", _VIEWER), ("shared/", _SHARED))
            for file in folder.rglob("*")
            if file.suffix in _MEDIA_TYPES
        }
        below_token = [
            Route("/worklist", self._worklist),
            Route("/exams/{index:int}", self._exam),
            Route("/images/{index:int}", self._image),
            Route("/images/{index:int}/pixels", self._pixels),
            Route("/answers", self._answers),
            Route("/answers", self._change, methods=["POST"]),
            Route("/{name:path}", self._asset),
        ]
        routes = [
            Route("/", self._home),
            Route("/unsaved/{review}", self._unsaved),
            Mount(f"/{token}", routes=below_token),
        ]
        self.app: ASGIApp = Guard(
            Starlette(routes=routes, exception_handlers={CadError: self._told}), token
        )

    @property
    def is_busy(self) -> bool:
        """Whether the reader is waiting for a picture, so that other work should pause."""
        return bool(self._showing) or time.monotonic() < self._shown_at + _GIVE_WAY_S

    @contextmanager
    def _awaited(self) -> Iterator[None]:
        self._showing.append(None)
        try:
            yield
        finally:
            self._shown_at = time.monotonic()
            self._showing.pop()

    @property
    def _ready(self) -> Session:
        if self.session is None:
            raise HTTPException(503, "The images are still being listed.")
        return self.session

    async def _home(self, request: Request) -> Response:
        return HTMLResponse(self._page)

    async def _unsaved(self, request: Request) -> Response:
        """Hand back the cookies that hold answers. viewer/data/outbox.js says why."""
        ours = (each for each in request.cookies.items() if each[0].startswith("cad-unsaved-"))
        return _json(dict(ours))

    async def _asset(self, request: Request) -> Response:
        if request.path_params["name"] not in self._assets:
            raise HTTPException(404)
        file = self._assets[request.path_params["name"]]
        return Response(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix])

    def _worklist(self, request: Request) -> Response:
        return _json(self.session and self.session.listing())

    def _exam(self, request: Request) -> Response:
        session = self._ready
        worklist = session.worklist
        images = _chosen(worklist.by_id, request).images
        with self._awaited():
            for index in images:
                session.pictures.start(index, worklist.images[index].case)
            return _json(describe_images(worklist, images))

    def _picture(self, request: Request) -> Picture:
        case = _chosen(self._ready.worklist.images, request).case
        pictures, index = self._ready.pictures, request.path_params["index"]
        with self._awaited():
            if "slice" in request.query_params:
                return pictures.slice(index, case, _number(request, "slice"))
            return pictures.start(index, case).result()

    def _image(self, request: Request) -> Response:
        picture = self._picture(request)
        image, slices = picture.image, picture.volume.slices if picture.volume else ()
        return _json(
            {
                "width": image.width,
                "height": image.height,
                "spacingMm": image.spacing_mm,
                "spacingIsAssumed": image.spacing_source == ASSUMED,
                "warnings": image.warnings,
                "breast": picture.breast,
                "wall": picture.lie.wall,
                "isSideways": picture.lie.is_sideways,
                "isUpsideDown": picture.lie.is_upside_down,
                "fileId": self._ready.pictures.seen[request.path_params["index"]].file_id,
                "firstWindow": picture.window,
                "slices": [
                    {"number": each.number, "depthMm": each.depth_mm, "spacingMm": each.spacing_mm}
                    for each in slices
                ],
            }
        )

    def _pixels(self, request: Request) -> Response:
        x0, y0, x1, y1, step = (_number(request, key) for key in ("x0", "y0", "x1", "y1", "step"))
        pixels = self._picture(request).pixels((x0, y0, x1, y1), step)
        return Response(pixels, media_type="application/octet-stream")

    def _answers(self, request: Request) -> Response:
        known = _number(request, "known") if "known" in request.query_params else None
        return _json(self._ready.answers(known))

    async def _change(self, request: Request) -> Response:
        session = self._ready
        try:
            sent = await request.json()
            known, step = int(sent["known"]), _step(sent)
        except RecursionError as error:
            raise HTTPException(400, "The answer is nested too deeply. Reload the page.") from error
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
            raise HTTPException(400, "The answer was not understood. Reload the page.") from error
        images = [*(each.image for each in step.changes), *step.seconds]
        if not all(index in session.worklist.exam_of for index in images):
            raise HTTPException(404)
        with self._awaited():
            return _json(await run_in_threadpool(session.change, step, known))

    async def _told(self, request: Request, error: Exception) -> Response:
        """422 refuses a request for good. After 409, as for a full disk, the page tries again."""
        status = 422 if isinstance(error, ImageError) else 409
        return PlainTextResponse(self._ready.told(error).encode(errors="backslashreplace"), status)


def _step(sent: Any) -> Step:
    changes = [
        Change(
            int(each["image"]),
            Answer.from_json(each["before"]),
            Answer.from_json(each["after"]),
            str(each.get("fileId", "")),
        )
        for each in sent["changes"]
    ]
    seconds = {int(each["image"]): float(each["seconds"]) for each in sent.get("times", ())}
    if not all(0 <= each <= _LONGEST_STAY_S for each in seconds.values()):
        raise ValueError(f"no time on an exam: {seconds}")
    return Step(changes, seconds, str(sent.get("id", "")), sent.get("isLate") is True)


def _chosen(items: Sequence[_Item], request: Request) -> _Item:
    index: int = request.path_params["index"]
    if index >= len(items):
        raise HTTPException(404)
    return items[index]


def _number(request: Request, key: str) -> int:
    try:
        return int(request.query_params.get(key, ""))
    except ValueError:
        raise HTTPException(400, f"{key} must be a whole number.") from None


def _json(value: object) -> Response:
    """Keep to ASCII, in which even a file name that is not valid text can travel."""
    return Response(json.dumps(value, separators=(",", ":")), media_type="application/json")
