"""The options of the commands that talk to an archive."""

from pathlib import Path
from typing import Annotated

import typer

Url = Annotated[str, typer.Argument(metavar="URL", help="The archive's DICOMweb root.")]
CaFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Trust this authority's certificate (PEM) for the archive."),
]
Timeout = Annotated[
    float, typer.Option(metavar="SECONDS", help="How long the archive may stay silent.")
]


def studies(number: int) -> str:
    """Return such words as ``1 study`` or ``1,200 studies``."""
    return f"{number:,} {'study' if number == 1 else 'studies'}"
