"""``cad review``: from results or images to a viewer in the browser, and a file of annotations."""

import os
import secrets
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cad.batch.workers import Progress
from cad.errors import DatasetError, SettingsError
from cad.io.images.spacing import given_spacing
from cad.io.zip_folders import is_there
from cad.reviewing.marks_file import MarksFile, default_path
from cad.reviewing.routes import Routes
from cad.reviewing.server import HOST, Server
from cad.reviewing.session import Session, next_commands
from cad.reviewing.sources import list_images
from cad.workflows.detect_files import check_folder
from cad.workflows.paths import AnyPath, as_paths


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


def review(
    inputs: AnyPath | Sequence[AnyPath],
    *,
    port: int | None = None,
    browser: bool = True,
    blind: bool = False,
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
        blind: Hide the detections and the data set's annotations.
        reader: The reader's name. Each reader has a marks file of their own.
        out: The marks file, in place of ``review.csv`` beside the first input.
        spacing_mm: The side of a pixel, which overrides the files' and the data sets'.
        invert: Whether the images are negatives. By default, as their run took them.

    Raises:
        CadError: A setting is wrong, there is no image, or ``out`` is not a file of ours.
    """
    file = None if out is None else Path(out)
    settings = Settings(port, browser, blind, reader or "", file, spacing_mm, invert)
    return Review(as_paths(inputs), settings)


class Review:
    """A running viewer. As a context manager, it closes at the end of the block.

    Attributes:
        url: The page's address, with its token.
        marks_file: Where the answers are saved. It appears with the first of them.
        images: How many images are listed.
        exams: How many entries the work list has.
        warnings: About the results and the data sets.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        settings: Settings,
        announce: Callable[[str], None] = lambda _: None,
        progress: Progress = lambda *_: nullcontext(lambda: None),
    ) -> None:
        _check(paths, settings)
        usual = default_path(paths[0], settings.reader, blind=settings.blind)
        self.marks_file = Path(os.path.realpath(settings.out or usual))
        self._marks = MarksFile(self.marks_file, settings.reader)
        token = secrets.token_hex(16)
        self._routes = Routes(token)
        self._server = Server(self._routes.app, settings.port)
        self.url = f"http://{HOST}:{self._server.port}/?token={token}"
        try:
            announce(self.url)  # before the listing, which is long for an archive
            self._list(paths, settings, progress)
        except BaseException:
            self.close()
            raise
        if settings.browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=(self.url,), daemon=True).start()

    @property
    def next_commands(self) -> list[str]:
        """The commands that can use what has been saved."""
        return next_commands(self._marks)

    def wait(self) -> None:
        """Serve until ``close`` is called from another thread, or Ctrl+C is pressed."""
        self._server.wait()

    def close(self) -> None:
        """Stop serving. Every answer is saved already."""
        self._server.close()
        if self._routes.session:
            self._routes.session.pictures.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<cad review at {self.url}>"

    def _list(self, paths: Sequence[Path], settings: Settings, progress: Progress) -> None:
        sources = list_images(paths, self._marks, settings.spacing_mm, settings.invert, progress)
        images = sources.images
        if self.marks_file in (path.resolve() for path in paths):  # or each box would show twice
            images = [each._replace(case=each.case.without_annotations()) for each in images]
        about_answers = self._marks.attach([each.case for each in images])
        session = Session(images, self._marks, blind=settings.blind)
        self.images, self.exams = len(images), len(session.worklist.readings)
        self.warnings = [*sources.warnings, *about_answers]
        self._routes.session = session


def _check(paths: Sequence[Path], settings: Settings) -> None:
    given_spacing(settings.spacing_mm)
    if not paths:
        raise SettingsError("No input was named. Give a folder of results or of images.")
    for path in paths:
        if not is_there(path):
            raise DatasetError(f"{path}: does not exist. Check the path.")
    if settings.out and (settings.out.suffix.lower() != ".csv" or settings.out.is_dir()):
        raise SettingsError(f"{settings.out}: is no CSV file. Give --out a name such as mine.csv.")
    if settings.out:
        check_folder(settings.out.absolute().parent)
