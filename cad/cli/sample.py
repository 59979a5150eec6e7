"""``cad sample``."""

from pathlib import Path
from typing import Annotated

import typer

from cad.cli import console


def sample(
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR", help="A new or empty folder.")
    ] = Path("sample_data"),
) -> None:
    """Write a small synthetic data set, on which to try the other commands."""
    from cad.workflows.sample import sample as write

    console.say(f"Wrote twelve synthetic mammograms and their marks.csv to {write(out)}.")
    console.say("No person was imaged, so results on them say nothing about accuracy.")
