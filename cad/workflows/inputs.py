"""Opening the data sets of ``train`` and ``evaluate``, with every problem listed at once."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from cad.batch.workers import Progress
from cad.core.marks import MAJORITY, Case
from cad.errors import DatasetError
from cad.io.datasets import Survey, problem_list, survey_dataset


class Need(NamedTuple):
    """How many patients must have a cluster, and whether a report's word will do for its place.

    Where none must, any label will do.
    """

    patients: int
    reports: bool = False


def open_survey(
    paths: Sequence[Path],
    need: Need,
    spacing_mm: float | None,
    invert: bool | None,
    progress: Progress | None,
    readers: str = MAJORITY,
) -> Survey:
    """Read data sets as one, which must have the clusters that are needed."""
    survey = survey_dataset(
        *paths, spacing_mm=spacing_mm, invert=invert, readers=readers, progress=progress
    )
    shortage = _shortage(paths, survey.dataset.cases, need) if survey.dataset.cases else []
    if problems := [*survey.problems, *shortage]:
        # What was not understood may be why clusters are lacking.
        causes = (f"\n  Warning: {each}" for each in survey.dataset.warnings if shortage)
        raise DatasetError(problem_list(problems) + "".join(causes))
    return survey


def require_marked(
    paths: Sequence[Path], cases: Sequence[Case], need: Need, causes: Iterable[str]
) -> None:
    """Check again, once ``causes`` have cost the data set some images or marks."""
    if shortage := _shortage(paths, cases, need):
        raise DatasetError(problem_list([*causes, *shortage]))


def _shortage(paths: Sequence[Path], cases: Sequence[Case], need: Need) -> list[str]:
    folds, names = need.patients, ", ".join(map(str, paths))
    marked = len({c.patient for c in cases if c.clusters or (need.reports and c.positive)})
    labelled = any(case.has_cluster or case.complete for case in cases)
    if not (folds or labelled):
        return [f"{names}: has no labels. Label images `cluster`, `positive` or `normal`."]
    if folds and not marked:
        labels = "`cluster` or `positive`" if need.reports else "`cluster`"
        reported = any(case.positive for case in cases)
        return [
            f"{names}: has no marked cluster. Add rows labelled {labels} to a marks.csv."
            + " `positive` labels teach only with --network." * reported
            + (" `cad evaluate --model default` needs none." if labelled else "")
        ]
    if marked < folds:
        way_out = f"use --folds {marked}" if marked > 1 else "score a model with --model"
        return [
            f"{names}: {folds} folds need {folds} patients with clusters, and it has {marked}. "
            f"Mark more, or {way_out}."
        ]
    return []
