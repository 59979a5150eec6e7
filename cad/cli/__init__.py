"""The command line: one thin module a command, which parses, calls its workflow and prints."""

import atexit
import gc
import io
import os
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # the default of 700 spends a tenth of the start on imports


def main() -> None:
    """Run the ``cad`` command."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a file's name may not fit the terminal's coding
            stream.reconfigure(errors="backslashreplace")
    # Our matrices are small, and OpenBLAS's idle threads would spin on the cores that we need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # spares a last search for garbage through every imported module

    from cad.cli.app import app

    app(prog_name="cad")
