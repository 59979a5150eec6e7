"""``cad contrast``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cad.cli import console, options

if TYPE_CHECKING:
    from cad.evaluation.images.contrast import Difference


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
    """Compare two evaluations of the same patients, with paired intervals."""
    from cad.workflows.contrast import contrast as compare

    found = compare(a, b, out=out, seed=seed)
    for warning in found.warnings:
        console.warn(warning)
    console.say(f"A is {a}, B is {b}.")
    console.say(
        f"{console.count(found.images, 'image')}, with {console.count(found.clusters, 'cluster')} "
        f"of {console.count(found.patients_with_clusters, 'patient')}. "
        f"False marks are per {found.false_marks_on} image.\n"
    )
    console.table(("Measure", "A", "B", "B - A", "95% interval"), map(_row, found.measures))
    console.say("\nWhere an interval holds 0, these patients cannot tell A from B.")
    if out:
        console.say(f"Wrote contrast.csv{' and its figure' if found.curve else ''} in {out}.")


def _row(row: "Difference") -> list[str]:
    where = "" if row.false_marks is None else f" at {row.false_marks:g} false marks"
    return [
        row.measure[0].upper() + row.measure[1:] + where,
        f"{row.a:.3f}",
        f"{row.b:.3f}",
        f"{row.difference:+.3f}",
        f"{row.low:+.3f} to {row.high:+.3f}",
    ]
