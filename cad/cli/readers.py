"""``cad readers``."""

from pathlib import Path
from typing import Annotated

import typer

from cad.cli import console, options
from cad.core import NOTICE


def readers(
    out: options.OutFolder,
    marks: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="MARKS",
            readable=False,
            help="Marks files of `cad review`, or a data set with readers.",
        ),
    ] = None,
    truth: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DATASET", readable=False, help="The reference standard for comparing modes."
        ),
    ] = None,
    ratings: Annotated[
        Path | None,
        typer.Option(
            metavar="TABLE", readable=False, help="A table of reader,mode,case,truth,rating."
        ),
    ] = None,
) -> None:
    """Measure how well readers agree, and compare their reading with and without detections."""
    from cad.reports.reader_tables import reader_tables
    from cad.workflows.readers import run_readers

    results = run_readers(marks or (), truth or (), ratings, out, console.progress)
    for warning in results["warnings"]:
        console.warn(warning)
    for table in reader_tables(results):
        console.titled_table(table)
    console.say(f"\nWrote readers.json, the tables and the figures in {out}. {NOTICE}")
