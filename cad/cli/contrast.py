"""``cad contrast``."""

from pathlib import Path
from typing import Annotated

import typer

from cad.cli import console, options


def contrast(
    a: Annotated[
        Path, typer.Argument(metavar="DIR_A", readable=False, help="What `cad evaluate` wrote.")
    ],
    b: Annotated[
        Path, typer.Argument(metavar="DIR_B", readable=False, help="The same, of another model.")
    ],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="DIR", help="Also write the table and a figure."),
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Compare two evaluations of the same patients, with paired intervals and P values."""
    from cad.reports.evaluation_tables import contrast_table
    from cad.workflows.contrast import contrast as compare

    found = compare(a, b, out=out, seed=seed)
    for warning in found.warnings:
        console.warn(warning)
    console.say(f"A is {a}, B is {b}.")
    console.titled_table(contrast_table(found))
    if out:
        console.say(f"\nWrote the table{' and the figure' if found.curve else ''} in {out}.")
