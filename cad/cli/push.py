"""``cad push``."""

from pathlib import Path
from typing import Annotated

import typer

from cad.cli import archive_options, console
from cad.core import NOTICE
from cad.io.dicomweb.access import TIMEOUT_S, Access


def push(
    results: Annotated[
        Path, typer.Argument(metavar="RESULTS", help="A folder that `cad detect --dicom` wrote.")
    ],
    url: archive_options.Url,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what would be sent, and send nothing.")
    ] = False,
    ca_file: archive_options.CaFile = None,
    timeout: archive_options.Timeout = TIMEOUT_S,
) -> None:
    """Store a run's DICOM objects in a hospital's archive, over DICOMweb.

    They join the patients' studies, where clinicians may see them. To sign in, set
    CAD_PACS_TOKEN, or CAD_PACS_USER and CAD_PACS_PASSWORD.
    """
    from cad.workflows.push import Push, Refusal

    def show(refusal: Refusal) -> None:
        console.error(f"{refusal.file}: {refusal.reason}.")

    run = Push(results, Access.to(url, ca_file, timeout), console.progress)
    summary = run.summary
    for warning in summary.warnings:
        console.warn(warning)
    for refusal in summary.failures:
        show(refusal)
    objects = console.count(len(summary.files), "object")
    console.say(
        f"{'Would send' if dry_run else 'Sending'} {objects} of "
        f"{archive_options.studies(summary.studies)} to {summary.url}. {NOTICE}"
    )
    console.table(("Kind", "Objects"), sorted(summary.kinds.items()))
    if dry_run:
        console.say("\n".join(["", *map(str, summary.files)]))
    else:
        try:
            run.carry_out(console.progress, show)
        finally:
            console.say(f"The archive stored {len(summary.stored):,} of {objects}.")
    if summary.failures:
        raise typer.Exit(console.EXIT_FAILED)
