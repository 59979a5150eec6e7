"""The ``cad`` command: its subcommands, and how a failure becomes a message and an exit status.

Every command's module is imported here, so each imports its workflow inside its function.
"""

import errno
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, NoReturn

import typer

import cad
from cad.cli import (
    advice,
    calibrate,
    compare,
    console,
    contrast,
    detect,
    evaluate,
    figures,
    info,
    pull,
    push,
    readers,
    review,
    suggest,
    train,
)
from cad.errors import CadError, SettingsError, way_out

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,  # brackets in a file's name are not markup
    pretty_exceptions_enable=False,  # those tracebacks can show variables, a patient's included
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        console.say(f"cad {cad.__version__}")
        raise typer.Exit


@app.callback()
def _cad(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find microcalcification clusters in mammograms. For research, not for diagnosis."""


def _stop(message: str, status: int) -> NoReturn:
    console.error(message)
    raise typer.Exit(status)


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Make a command end with a message, not a traceback, on whatever is not a bug."""

    @functools.wraps(command)
    @advice.having(inspect.signature(command).parameters)
    def run(*args: Any, **kwargs: Any) -> None:
        try:
            command(*args, **kwargs)
        except SettingsError as error:
            _stop(str(error), console.EXIT_WRONG_CALL)
        except CadError as error:
            _stop(str(error), console.EXIT_FAILED)
        except OSError as error:
            if error.errno != errno.ENAMETOOLONG:  # even asking whether it exists raises this
                raise
            _stop(f"{error.filename}: {error.strerror}. {way_out(error)}", console.EXIT_FAILED)
        except KeyboardInterrupt:
            console.note("Interrupted. Finished work is kept: run the same command to go on.")
            raise typer.Exit(console.EXIT_INTERRUPTED) from None

    return run


def _add(command: Callable[..., None]) -> None:
    app.command()(guarded(command))


# In the order of `cad --help`.
_add(detect.detect)
_add(review.review)
_add(calibrate.calibrate)
_add(train.train)
_add(suggest.suggest)
_add(evaluate.evaluate)
_add(figures.figures)
_add(contrast.contrast)
_add(readers.readers)
_add(compare.compare)
_add(info.info)
_add(pull.pull)
_add(push.push)
