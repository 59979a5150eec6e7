"""All printing. Results go to standard output; warnings, errors and progress to standard error.

Text is printed as it is, never read as markup.
"""

import re
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import typer

from cad.cli import advice

if TYPE_CHECKING:
    from cad.reports.tables import Table

EXIT_FAILED = 1
EXIT_WRONG_CALL = 2
EXIT_INTERRUPTED = 130  # the shell's 128 + SIGINT

NOTE_COLUMNS = 100
LOG_EVERY_S = 10.0  # often enough to show life in a log, seldom enough to keep it short
LONG_TASK = 1000  # a task of so many steps is announced, so that a log is not silent until then

# A file's name could otherwise move the cursor or recolour the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str = "") -> None:
    """Print a result."""
    _print(text, error_stream=False)


def note(text: str) -> None:
    """Print a remark that is no result."""
    _print(text, error_stream=True)


def warn(text: str) -> None:
    """Print a warning."""
    _print(advice.fitted(text), error_stream=True, label="Warning: ", colour="yellow")


def error(text: str) -> None:
    """Print an error."""
    _print(advice.fitted(text), error_stream=True, label="Error: ", colour="red")


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1) -> None:
    """Print a table that is never cut or wrapped. The first ``left`` columns align left."""
    lines = [list(header), *([_printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        say(table_row(line, widths, left=left))


def titled_table(content: "Table") -> None:
    """Print a table under its title, with its note."""
    say(f"\n{content.title}:")
    table(content.header, content.rows, left=content.left)
    say(textwrap.fill(content.note, NOTE_COLUMNS))


def table_row(cells: Sequence[object], widths: Sequence[int], *, left: int = 1) -> str:
    """Lay out one row of a table whose rows are printed as they come."""
    return "  ".join(
        str(cell).ljust(width) if column < left else str(cell).rjust(width)
        for column, (cell, width) in enumerate(zip(cells, widths, strict=True))
    ).rstrip()


def count(number: int, noun: str) -> str:
    """Return such words as ``1 image`` or ``1,200 images``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def rate(share: float | None) -> str:
    """Return a share with three decimals, or a dash where it is undefined."""
    return "-" if share is None else f"{share:.3f}"


def progress(title: str, total: int) -> AbstractContextManager[Callable[[], None]]:
    """Show progress and the time left. The context gives a function to call after each step."""
    return (_bar if total > 1 and sys.stderr.isatty() else _log_lines)(title, total)


@contextmanager
def _bar(title: str, total: int) -> Iterator[Callable[[], None]]:
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("left"),
        console=Console(stderr=True, soft_wrap=True, markup=False, highlight=False, emoji=False),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # results bound for a file must still go there
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda: bar.advance(task)


@contextmanager
def _log_lines(title: str, total: int) -> Iterator[Callable[[], None]]:
    started = last_line = time.monotonic()
    done = 0
    if total >= LONG_TASK:
        note(f"{title}: 0 of {total:,}")

    def advance() -> None:
        nonlocal done, last_line
        done += 1
        now = time.monotonic()
        if now - last_line >= LOG_EVERY_S and done < total:
            last_line = now
            left = timedelta(seconds=round((now - started) / done * (total - done)))
            note(f"{title}: {done:,} of {total:,}, about {left} left")

    yield advance


def _print(text: str, *, error_stream: bool, label: str = "", colour: str | None = None) -> None:
    stream = sys.stderr if error_stream else sys.stdout  # looked up now: a bar swaps them
    if label and stream.isatty():
        label = typer.style(label, fg=colour, bold=True)
    print(label + _printable(text), file=stream, flush=True)


def _printable(text: str) -> str:
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)
