"""``cad detect``."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cad.cli import console, options
from cad.core import NOTICE

if TYPE_CHECKING:
    from cad.core.findings import Cluster
    from cad.io.results.csv_files import FailedInput
    from cad.workflows.detect_image import Done
    from cad.workflows.detect_run import Run, Summary

HEADER = ("Image", "Cluster", "Score", "x", "y", "Calcifications", "Extent (mm)")
NUMBER_WIDTH = 5
MAX_NAME_WIDTH = 60  # one long name should not push every row off the screen
SAME_WARNING_TIMES = 3  # an archive often earns one warning thousands of times


def detect(
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT", readable=False, help="Images, folders or data sets."),
    ],
    out: options.OutFolder = Path("cad-results"),
    model: options.Model = None,
    spacing: Annotated[
        float | None,
        typer.Option(metavar="MM", help="The side of a pixel, in place of the files' own."),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(
            metavar="T", help="The lowest score to report; 0 lists all. [default: the model's]"
        ),
    ] = None,
    min_calcifications: options.MinCalcifications = 0,
    masks: Annotated[
        bool, typer.Option("--masks", help="Also write label images of the calcifications.")
    ] = False,
    no_overlay: Annotated[bool, typer.Option("--no-overlay", help="Draw no pictures.")] = False,
    invert: options.Invert = None,
    names: options.Names = False,
    dicom: Annotated[
        bool, typer.Option("--dicom", help="Also write the findings as DICOM, for a viewer.")
    ] = False,
    identifiers: Annotated[
        bool,
        typer.Option("--identifiers", help="Put patient IDs and accession numbers in the tables."),
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Redo results that are up to date.")
    ] = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Find microcalcification clusters in images, folders or data sets.

    Writes a JSON file and an overlay for each image, and tables of clusters, calcifications,
    images, breasts and exams. Run again, it does only what is missing or has changed. For
    research, not for diagnosis.
    """
    from cad.workflows.detect_image import Settings
    from cad.workflows.detect_run import Run

    workers = options.workers(jobs, scheduler)
    settings = Settings(
        out.absolute(),
        spacing,
        threshold,
        not no_overlay,
        invert,
        dicom,
        force,
        identifiers,
        masks,
        min_calcifications,
        names,
    )
    run = Run(inputs, model, settings, workers.progress)
    for warning in run.summary.warnings:
        console.warn(warning)
    for failure in run.summary.failures:
        console.error(failure.error)

    screen = _Screen(max((len(case.name) for case in run.cases), default=0), bool(run.volumes))
    shown = len(run.summary.warnings)
    summary = run.carry_out(workers, screen.show)
    screen.count_unshown_warnings()
    for warning in summary.warnings[shown:]:
        console.warn(warning)
    if summary.images or len(run.cases) > 1:
        _sum_up(summary, _thresholds(run), out)
    if summary.failures:
        raise typer.Exit(console.EXIT_FAILED)


class _Screen:
    """Prints each image's rows, warnings or error as it finishes."""

    def __init__(self, name_width: int, has_slices: bool) -> None:
        self._titles = titles = (*HEADER, *["Slice"] * has_slices)
        least = min(name_width, MAX_NAME_WIDTH), *[NUMBER_WIDTH] * (len(titles) - 1)
        self._widths = [max(len(title), width) for title, width in zip(titles, least, strict=True)]
        self._has_header = False
        self._warned: Counter[str] = Counter()

    def show(self, event: "Done | FailedInput") -> None:
        from cad.io.results.csv_files import FailedInput

        if isinstance(event, FailedInput):
            console.error(event.error)
            return
        name = event.result.image
        for warning in event.filed.warnings:
            self._warned[warning] += 1
            if self._warned[warning] <= SAME_WARNING_TIMES:
                console.warn(f"{name}: {warning}")
        if not self._has_header:
            self._has_header = True
            self._row(*self._titles)
        for rank, cluster in enumerate(event.result.clusters, start=1):
            place = round(cluster.x), round(cluster.y)
            cells = f"{cluster.score:.2f}", *place, *_count_and_extent(cluster)
            self._row(name, rank, *cells, cluster.slice or "")
        if not event.result.clusters:
            self._row(name, "none", *[""] * (len(HEADER) - 1))

    def count_unshown_warnings(self) -> None:
        for warning, times in self._warned.items():
            if times > SAME_WARNING_TIMES:
                console.warn(
                    f"Likewise {console.count(times - SAME_WARNING_TIMES, 'more image')}: {warning}"
                )

    def _row(self, *cells: object) -> None:
        console.say(console.table_row(cells[: len(self._widths)], self._widths))


def _count_and_extent(cluster: "Cluster") -> tuple[object, str]:
    """Return the last two cells. A model that outlines nothing gives only the side of a box."""
    if cluster.extent_mm is None:
        return len(cluster.specks) or "-", f"box {cluster.size_mm:.1f}"
    return len(cluster.specks), f"{cluster.extent_mm:.1f}"


def _thresholds(run: "Run") -> str:
    of_images, of_volumes = f"{run.work.threshold:.3g}", f"{run.work.volume_threshold:.3g}"
    if run.volumes == len(run.cases):
        return of_volumes
    is_other = run.volumes and of_volumes != of_images
    return f"{of_images}, or {of_volumes} in volumes" if is_other else of_images


def _sum_up(summary: "Summary", threshold: str, out: Path) -> None:
    from cad.io.results.folder import FAILURES, INDEX

    count = console.count
    found = f"{count(summary.clusters, 'cluster')} in {count(summary.images, 'image')}"
    console.say(f"\n{found} at threshold {threshold}. {NOTICE}")
    page = f"; open {out / INDEX}" if summary.images + summary.earlier > 1 else ""
    console.say(f"Results are in {out}{page}")
    if summary.reused:
        console.note(f"Kept {count(summary.reused, 'result')} already done; --force redoes them.")
    if summary.earlier:
        console.note(f"The tables also list {count(summary.earlier, 'image')} of earlier runs.")
    if summary.passed_over:
        console.note(f"Passed over {count(summary.passed_over, 'other file')}.")
    if summary.failures:
        console.note(f"{count(len(summary.failures), 'input')} failed: see {out / FAILURES}")
