"""``cad suggest``."""

from pathlib import Path
from typing import Annotated

import typer

from cad.cli import console, options


def suggest(
    datasets: options.Datasets,
    out: options.OutFolder = Path("cad-results"),
    model: options.Model = None,
    count: Annotated[int, typer.Option(metavar="N", help="How many regions to ask about.")] = 40,
    spacing: options.Spacing = None,
    invert: options.Invert = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Pick the unmarked regions most worth marking, and write a page to answer them on."""
    from cad.reports.commands import polarity_flags, train_command
    from cad.workflows.suggest import run_suggest

    suggested = run_suggest(
        datasets, out, model, count, options.workers(jobs, scheduler), spacing, invert
    )
    for warning in suggested.warnings:
        console.warn(warning)
    regions = suggested.regions
    patients = console.count(len({region.patient for region in regions}), "patient")
    short = ", which is all there are" if len(regions) < count else ""
    console.say(f"Picked {console.count(len(regions), 'region')} of {patients}{short}.")
    console.say(f"Wrote {suggested.table} and {suggested.page}.")
    console.say("Answer on the page and save. Then, to train on every round so far:")
    flags = *polarity_flags(invert), "--network"
    console.say(f"  {train_command(*datasets, suggested.answers, *flags)}")
    for _, error in suggested.failures:
        console.error(error)
    if suggested.failures:
        raise typer.Exit(console.EXIT_FAILED)
