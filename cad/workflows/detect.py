"""``cad detect``: from images, folders and data sets to a folder of results."""

from collections.abc import Sequence
from pathlib import Path

from cad.batch.workers import Workers
from cad.workflows.detect_image import Settings
from cad.workflows.detect_run import Run, Summary
from cad.workflows.paths import AnyPath, as_paths


def detect(
    inputs: AnyPath | Sequence[AnyPath],
    *,
    out: AnyPath = "cad-results",
    model: AnyPath | None = None,
    spacing_mm: float | None = None,
    threshold: float | None = None,
    overlay: bool = True,
    invert: bool | None = None,
    dicom: bool = False,
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    identifiers: bool = False,
    masks: bool = False,
    min_calcifications: int = 0,
    names: bool = False,
) -> Summary:
    """Find clusters and write the files that ``cad detect`` writes. It prints nothing.

    A bad input is listed in the summary's ``failures``, and the rest are done.

    Args:
        inputs: An image, a folder or a data set, or several.
        out: The folder to write to. Results in it that are still up to date are kept, and its
            tables list them beside this run's.
        model: A model file, in place of the default model.
        spacing_mm: The side of a pixel, which overrides the files' and the data sets'.
        threshold: The lowest score to report, in place of the model's own.
        overlay: Draw a picture of each result.
        invert: Whether the images are negatives. By default, those with a bright background are.
        dicom: Also write a picture, a report and a presentation state for each DICOM image,
            and a Mammography CAD SR for each exam.
        force: Do every image again.
        jobs: How many processes to use. By default, one a core.
        scheduler: The address of a Dask scheduler, whose workers are used instead.
        identifiers: Put the headers' patient IDs and accession numbers in the tables, in place
            of pseudonyms.
        masks: Also write a label image of each image's calcifications, as NRRD; and with
            ``dicom``, as a DICOM Segmentation too.
        min_calcifications: Leave out the clusters that have fewer calcifications than this.
        names: Title each overlay with its image's name, in place of a pseudonym, side and view.

    Raises:
        CadError: A setting or the model is wrong, the results cannot be written, or another
            run is writing to ``out``.
    """
    settings = Settings(
        Path(out).absolute(),
        spacing_mm,
        threshold,
        overlay,
        invert,
        dicom,
        force,
        identifiers,
        masks,
        min_calcifications,
        names,
    )
    run = Run(as_paths(inputs), None if model is None else Path(model), settings)
    return run.carry_out(Workers(jobs, scheduler))
