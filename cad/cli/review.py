"""``cad review``."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from cad.cli import console, options


def review(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="RESULTS_OR_DATASET",
            readable=False,
            help="A folder from `cad detect`, a data set or a folder of images, or several.",
        ),
    ],
    port: Annotated[
        int | None,
        typer.Option(metavar="N", help="Where to listen. [default: 8765, or any that is free]"),
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Print the address, and open no browser.")
    ] = False,
    blind: Annotated[
        bool, typer.Option("--blind", help="Hide detections, annotations and names; shuffle.")
    ] = False,
    aided: Annotated[
        bool, typer.Option("--aided", help="As --blind, but with the detections in view.")
    ] = False,
    disputed: Annotated[
        bool, typer.Option("--disputed", help="Open only the findings on which readers tie.")
    ] = False,
    reader: Annotated[
        str, typer.Option(metavar="NAME", help="Keep this reader's answers in a file of their own.")
    ] = "",
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", metavar="FILE", help="The marks file. [default: review.csv in the input]"
        ),
    ] = None,
    spacing: options.Spacing = None,
    invert: options.Invert = None,
) -> None:
    """Read exams in the browser: check the detections, and save your annotations."""
    from cad.workflows.review import Review, Settings

    settings = Settings(port, not no_browser, blind, reader, out, spacing, invert, aided, disputed)
    with (
        Review(inputs, settings, console.say, console.progress, console.warn) as running,
        suppress(KeyboardInterrupt),  # the usual way to end
    ):
        for warning in running.warnings:
            console.warn(warning)
        images, exams = console.count(running.images, "image"), console.count(running.exams, "exam")
        console.say(f"Serving {images} in {exams}. Press Ctrl+C to stop.")
        console.say(f"Each answer is saved at once to {running.marks_file}.")
        running.wait()
    if commands := running.next_commands:
        console.say("\n  ".join(["\nYour answers are saved. To use them:", *commands]))
