"""``cad review``: from results or images to a viewer in the browser, and a file of annotations."""

import os
import secrets
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cad.batch.workers import Progress
from cad.errors import DatasetError, SettingsError
from cad.io.datasets.readings import reader_id
from cad.io.images.spacing import given_spacing
from cad.io.zip_folders import is_there
from cad.reports.commands import command_line
from cad.reviewing.first_exams import first_images
from cad.reviewing.marks_file import UNNAMED_READER, MarksFile, default_path
from cad.reviewing.modes import Mode
from cad.reviewing.routes import Routes
from cad.reviewing.server import HOST, Server
from cad.reviewing.session import Session, next_commands
from cad.reviewing.sources import Listed, list_images
from cad.reviewing.worklist import Reading
from cad.workflows.detect_files import check_folder
from cad.workflows.paths import AnyPath, as_paths

_THIRD_READER = "arbiter"
_PAUSE_S = 0.05


@dataclass(frozen=True)
class Settings:
    """The choices of a review; ``cad.review`` describes them."""

    port: int | None = None
    browser: bool = True
    blind: bool = False
    reader: str = ""
    out: Path | None = None
    spacing_mm: float | None = None
    invert: bool | None = None
    aided: bool = False
    disputed: bool = False

    @property
    def mode(self) -> Mode:
        """What the reader is shown."""
        return Mode(self.blind, self.aided, self.disputed)


class _ClosedError(Exception):
    """Ends a listing that nobody is waiting for."""


def review(
    inputs: AnyPath | Sequence[AnyPath],
    *,
    port: int | None = None,
    browser: bool = True,
    blind: bool = False,
    aided: bool = False,
    disputed: bool = False,
    reader: str | None = None,
    out: AnyPath | None = None,
    spacing_mm: float | None = None,
    invert: bool | None = None,
) -> "Review":
    """Start the viewer of ``cad review``, and return while it runs. It prints nothing.

    It serves until it is closed or the program ends, so a script calls ``wait()`` on it.

    Args:
        inputs: A folder that ``cad detect`` wrote, a data set or a folder of images, or several.
        port: Where to listen on 127.0.0.1. By default 8765, or any free port if that is taken.
        browser: Open the page in the default browser.
        blind: Hide the detections, the annotations and all names, and shuffle the exams.
        aided: The same, but show the detections: the other half of a reader study.
        disputed: Open only the findings on which the readers of the inputs tie, under codes.
        reader: The reader's name. Each reader has a marks file of their own.
        out: The marks file, in place of ``review.csv`` beside the first input.
        spacing_mm: The side of a pixel, which overrides the files' and the data sets'.
        invert: Whether the images are negatives. By default, as their run took them.

    Raises:
        CadError: A setting is wrong, there is no image, or ``out`` is not a file of ours.
    """
    file = None if out is None else Path(out)
    settings = Settings(
        port, browser, blind, reader or "", file, spacing_mm, invert, aided, disputed
    )
    return Review(as_paths(inputs), settings)


class Review:
    """A running viewer. As a context manager, it closes at the end of the block.

    A large folder is listed while its first exams are read. ``images``, ``exams`` and ``warnings``
    wait for the end of that.

    Attributes:
        url: The page's address, with its token.
        marks_file: Where the answers are saved. It appears with the first of them.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        settings: Settings,
        announce: Callable[[str], None] = lambda _: None,
        progress: Progress = lambda *_: nullcontext(lambda: None),
        warn: Callable[[str], None] = lambda _: None,
    ) -> None:
        _check(paths, settings)
        self._paths, self._settings, self._progress = paths, settings, progress
        usual = default_path(paths[0], settings.reader, settings.mode)
        self.marks_file = Path(os.path.realpath(settings.out or usual))
        # Readers who are told apart only by their files must not pass for one.
        fallback = settings.out.stem if settings.out else UNNAMED_READER
        fallback = _THIRD_READER if settings.disputed else fallback
        self._marks = MarksFile(self.marks_file, settings.reader, settings.mode, fallback)
        self._session = Session(self._marks, settings.mode, warn)
        self._listed: Future[list[str]] = Future()
        self._is_closed = False
        token = secrets.token_hex(16)
        self._routes = Routes(token)
        self._server = Server(self._routes.app, settings.port)
        self.url = f"http://{HOST}:{self._server.port}/?token={token}"
        try:
            announce(self.url)  # before the listing, which is long for an archive
            self._begin_listing()
        except BaseException:
            self.close()
            raise
        if settings.browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=(self.url,), daemon=True).start()

    @property
    def warnings(self) -> list[str]:
        """About the results and the data sets."""
        while not wait([self._listed], _PAUSE_S).done:
            pass  # on Windows, Ctrl+C cannot end a wait that has no limit
        return self._listed.result()

    @property
    def images(self) -> int:
        """How many images are listed."""
        return sum(len(each.images) for each in self._readings)

    @property
    def exams(self) -> int:
        """How many entries the work list has."""
        return len(self._readings)

    @property
    def _readings(self) -> list[Reading]:
        _ = self.warnings
        return self._session.worklist.readings

    @property
    def next_commands(self) -> list[str]:
        """The commands that can use what has been saved."""
        if self._settings.disputed and self.marks_file.exists():
            files = dict.fromkeys([*(path.resolve() for path in self._paths), self.marks_file])
            return [command_line("evaluate", *files, "--model", "default", "--out", "scored")]
        return next_commands(self._marks) if self.marks_file.exists() else []

    def wait(self) -> None:
        """Serve until ``close`` is called from another thread, or Ctrl+C is pressed."""
        _ = self.warnings  # raises if the listing has failed
        self._server.wait()

    def close(self) -> None:
        """Stop serving. Every answer is saved already."""
        self._is_closed = True
        self._server.close()
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<cad review at {self.url}>"

    def _begin_listing(self) -> None:
        settings = self._settings
        first = first_images(self._paths, self._marks, settings.mode)
        if not first:
            self._listed.set_result(self._list(self._progress))
            return
        reading = settings.spacing_mm, settings.invert
        first = [each._replace(case=each.case.read_with(*reading)) for each in first]
        self._session.show(first, is_all=False)
        self._routes.session = self._session
        threading.Thread(target=self._list_the_rest, args=(first,), daemon=True).start()

    def _list_the_rest(self, shown: Sequence[Listed]) -> None:
        try:
            self._listed.set_result(self._list(self._giving_way, shown))
        except _ClosedError:
            self._listed.set_result([])
        except Exception as error:  # raised again for whoever waits
            self._listed.set_exception(error)

    @contextmanager
    def _giving_way(self, title: str, total: int) -> Iterator[Callable[[], None]]:
        """Show progress, and pause while the reader waits: Python runs one thread at a time."""

        def step() -> None:
            while self._routes.is_busy and not self._is_closed:
                time.sleep(_PAUSE_S)
            if self._is_closed:
                raise _ClosedError
            advance()

        with self._progress(title, total) as advance:
            yield step

    def _list(self, progress: Progress, shown: Sequence[Listed] = ()) -> list[str]:
        paths, reading = self._paths, (self._settings.spacing_mm, self._settings.invert)
        sources = list_images(paths, self._marks, *reading, progress, shown)
        images = sources.images
        is_own = self.marks_file in (path.resolve() for path in paths)
        if is_own and not self._settings.disputed:  # or each box would show twice
            images = [each._replace(case=each.case.without_annotations()) for each in images]
        if self._settings.disputed and not is_own:
            _check_arbiter(self._marks.reader, images)
        if self._is_closed:
            raise _ClosedError
        about_answers = self._session.show(images)
        self._routes.session = self._session
        return [*sources.warnings, *about_answers]


def _check_arbiter(reader: str, images: Sequence[Listed]) -> None:
    """A reader has one vote, so a second of hers would settle nothing."""
    tied = {name for each in images if each.case.disputed for name in each.case.readers}
    if reader_id(reader) in map(reader_id, tied):
        raise SettingsError(
            f"{reader} has voted on these findings already, and has only one vote. Give --reader "
            "another name, such as consensus."
        )


def _check(paths: Sequence[Path], settings: Settings) -> None:
    given_spacing(settings.spacing_mm)
    if settings.aided and (settings.blind or settings.disputed):
        raise SettingsError(
            "--aided shows the detections, which --blind and --disputed hide. Give it alone."
        )
    if not paths:
        raise SettingsError("No input was named. Give a folder of results or of images.")
    for path in paths:
        if not is_there(path):
            raise DatasetError(f"{path}: does not exist. Check the path.")
    if settings.out and (settings.out.suffix.lower() != ".csv" or settings.out.is_dir()):
        raise SettingsError(f"{settings.out}: is no CSV file. Give --out a name such as mine.csv.")
    if settings.out:
        check_folder(settings.out.absolute().parent)
