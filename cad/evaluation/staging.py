"""Putting a new evaluation in the place of an old one, so that no reader meets half of each."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cad.errors import ResultsError, way_out
from cad.evaluation.folder import COLUMNS, DETECTIONS, METRICS, OUTCOMES, STAGING, VOLUMES
from cad.io.results import read_result
from cad.io.results.folder import CLUSTERS, ResultsFolder
from cad.io.results.manifest import MANIFEST, read_manifest, write_manifest
from cad.io.results.sources import SOURCES

_PAGES = ("report.html", "methods.txt", "tables.html", "tables.tex")
_FIGURES = (
    "froc",
    "roc",
    "cancer-roc",
    "suspicion-roc",
    "flow",
    "iterations-sampled",
    "iterations-all",
    "gallery",
    "changes",
)


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Give a hidden folder, whose files replace those of the evaluation once the block ends.

    ``metrics.json`` goes first and comes last, and without it readers refuse the folder.
    """
    staging, outdated = folder / STAGING, _outdated(folder)
    shutil.rmtree(staging, ignore_errors=True)
    try:
        yield staging
    except BaseException:
        shutil.rmtree(staging, ignore_errors=True)
        raise
    try:
        _swap(staging, folder, outdated)
    except OSError as error:
        raise ResultsError(
            f"{error.filename}: cannot be replaced ({error.strerror}). {way_out(error)}"
        ) from error


def _outdated(folder: Path) -> list[Path]:
    """Return the files of an earlier evaluation, which the new one may not all have."""
    results = ResultsFolder.open(folder / DETECTIONS)
    files = [results.files(each).result for each in results.images]
    if (results.path / MANIFEST).exists():
        is_of_detect = results.manifest.command == "detect"
    else:  # only the results of `cad detect` had a fingerprint
        is_of_detect = (results.path / CLUSTERS).exists() or any(
            read_result(file).fingerprint for file in files[:1]
        )
    if is_of_detect:
        raise ResultsError(
            f"{results.path}: holds results of `cad detect`, which an evaluation would overwrite. "
            "Choose another --out."
        )
    return [
        *(
            folder / name
            for name in (METRICS, OUTCOMES, *_PAGES, *(f"{table}.csv" for table in COLUMNS))
        ),
        *(
            folder / "figures" / f"{name}.{form}"
            for name in _FIGURES
            for form in ("png", "pdf", "svg")
        ),
        *files,
        *(results.path / name for name in (MANIFEST, SOURCES) if files),
        *(_outdated(folder / VOLUMES) if (folder / VOLUMES / METRICS).exists() else ()),
    ]


def _swap(staging: Path, folder: Path, outdated: list[Path]) -> None:
    for path in outdated:
        path.unlink(missing_ok=True)
        with suppress(OSError):  # an emptied folder may be named after a patient
            for parent in path.relative_to(folder).parents[:-1]:
                (folder / parent).rmdir()
    if (staging / DETECTIONS / MANIFEST).exists():  # its places are seen from where it lies
        write_manifest(folder / DETECTIONS, read_manifest(staging / DETECTIONS))
    rewritten = (staging / DETECTIONS / MANIFEST, staging / DETECTIONS / SOURCES)
    files = [Path(top, name) for top, _, names in os.walk(staging) for name in names]
    for file in sorted(set(files) - set(rewritten), key=lambda file: file == staging / METRICS):
        target = folder / file.relative_to(staging)
        target.parent.mkdir(parents=True, exist_ok=True)
        file.replace(target)
    shutil.rmtree(staging)
