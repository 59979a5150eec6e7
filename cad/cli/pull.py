"""``cad pull``."""

from pathlib import Path
from typing import Annotated

import typer

from cad.cli import archive_options, console, options
from cad.io.dicomweb.access import TIMEOUT_S, Access


def pull(
    url: archive_options.Url,
    out: options.OutFolder,
    accessions: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Accession numbers, one to a line or in a table."),
    ] = None,
    dates: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="FIRST LAST", help="All mammography of these days, as 2024-03-31."),
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The table's column of accession numbers.")
    ] = None,
    identifiers: Annotated[
        bool, typer.Option("--identifiers", help="Put the accession numbers in pull.csv.")
    ] = False,
    ca_file: archive_options.CaFile = None,
    timeout: archive_options.Timeout = TIMEOUT_S,
) -> None:
    """Fetch mammograms from a hospital's archive, over DICOMweb.

    Run again, it fetches only what is missing. To sign in, set CAD_PACS_TOKEN, or CAD_PACS_USER
    and CAD_PACS_PASSWORD.
    """
    from cad.workflows.pull import TABLE, Pull

    run = Pull(Access.to(url, ca_file, timeout), out, accessions, dates, column)
    summary, shown = run.summary, len(run.summary.warnings)
    for warning in summary.warnings:
        console.warn(warning)
    try:
        run.carry_out(console.progress, identifiers=identifiers)
    finally:
        for warning in summary.warnings[shown:]:
            console.warn(warning)
        for failure in summary.failures:
            console.error(failure)
    studies = sum(bool(each.images) for each in summary.studies)
    console.say(
        f"{console.count(summary.images, 'image')} of {archive_options.studies(studies)} in {out}. "
        f"See {out / TABLE} for each study."
    )
    if kept := summary.images - summary.fetched:
        console.note(f"Kept {console.count(kept, 'image')} already there.")
    if summary.images:
        console.note("The folders name nobody, but the files' headers still do.")
    if summary.failures:
        raise typer.Exit(console.EXIT_FAILED)
