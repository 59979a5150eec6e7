"""The ``cad`` command: its subcommands, and how a failure becomes a message and an exit status.

`cad --help` imports every command's module, so each imports its workflow inside its function.
"""

import errno
import functools
import inspect
from collections.abc import Callable
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

import cad
from cad.cli import advice, console
from cad.errors import CadError, SettingsError, way_out

# In the order of `cad --help`. Each is a function in the module of its name.
COMMANDS = (
    *("detect", "review", "calibrate", "train", "suggest", "evaluate", "figures", "contrast"),
    *("readers", "compare", "info", "pull", "push", "sample"),
)


class _Commands(TyperGroup):
    """Builds only the command that is called for, since building them all slows every start."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        for name in [cmd_name] if cmd_name in COMMANDS else COMMANDS:  # a slip gets suggestions
            if name not in self.commands:
                alone = typer.Typer(add_completion=False, rich_markup_mode=None)
                alone.command()(guarded(getattr(import_module(f"cad.cli.{name}"), name)))
                self.commands[name] = typer.main.get_command(alone)
        return self.commands.get(cmd_name)


app = typer.Typer(
    cls=_Commands,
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
