"""The options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cad.cli import console

if TYPE_CHECKING:
    from cad.batch.workers import Workers

Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", metavar="N", help="Worker processes. [default: one a core]"),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        "--scheduler", metavar="ADDRESS", help="Work on a Dask cluster that sees the same files."
    ),
]
Model = Annotated[
    Path | None,
    typer.Option("--model", metavar="FILE", help="A model file from `cad train`, or `default`."),
]
FromModel = Annotated[
    Path | None,
    typer.Option("--from", metavar="MODEL", help="Start from this model, or from `default`."),
]
Network = Annotated[
    bool, typer.Option("--network", help="Go on fitting the network too. It needs PyTorch.")
]
Device = Annotated[
    str | None,
    typer.Option("--device", metavar="DEVICE", help="Where, such as cuda. [default: cpu]"),
]
OutModel = Annotated[
    Path, typer.Option("--out", "-o", metavar="FILE", help="The model file to write.")
]
OutFolder = Annotated[
    Path, typer.Option("--out", "-o", metavar="DIR", help="The folder to write to.")
]
Datasets = Annotated[
    list[Path],
    typer.Argument(metavar="DATASET", readable=False, help="A marks.csv, or a data set's folder."),
]
Preset = Annotated[
    str | None,
    typer.Option("--preset", metavar="default|paper", help="Our method, or Li and Zhou's."),
]
BlockMm = Annotated[
    float | None, typer.Option("--block-mm", metavar="MM", help="The side of a block.")
]
BlockPx = Annotated[
    int | None, typer.Option("--block-px", metavar="N", help="The side of a block, in pixels.")
]
Names = Annotated[
    bool,
    typer.Option(
        "--names/--no-names",
        help="Show the images' names in figures, not pseudonyms.",
        show_default=False,
    ),
]
Invert = Annotated[
    bool | None,
    typer.Option(
        "--invert/--no-invert",
        help="The images are negatives, or are not. [default: told by their background]",
        show_default=False,
    ),
]
MinCalcifications = Annotated[
    int, typer.Option(metavar="N", help="Leave out clusters with fewer calcifications.")
]
Readers = Annotated[
    str,
    typer.Option(
        "--readers", metavar="RULE", help="Whose word is the truth: majority, any, all or a name."
    ),
]
Spacing = Annotated[
    float | None,
    typer.Option("--spacing", metavar="MM", help="The side of a pixel, for every image."),
]
Seed = Annotated[
    int, typer.Option("--seed", metavar="N", min=0, max=2**32 - 1, help="Fixes every random draw.")
]


def workers(jobs: int | None, scheduler: str | None) -> "Workers":
    """Turn ``--jobs`` and ``--scheduler`` into workers that show their progress."""
    from cad.batch.workers import Workers

    return Workers(jobs=jobs, scheduler=scheduler, progress=console.progress)
