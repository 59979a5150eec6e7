"""Opening the data sets of ``train`` and ``evaluate``, with every problem listed at once."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from cad.batch.workers import Progress
from cad.core.marks import MAJORITY, Case, Dataset
from cad.errors import DatasetError
from cad.io.datasets import Survey, problem_list, survey_dataset
from cad.training.folds import marked_patients


def open_dataset(
    paths: Sequence[Path],
    folds: int = 1,
    *,
    spacing_mm: float | None = None,
    invert: bool | None = None,
    readers: str = MAJORITY,
    progress: Progress | None = None,
) -> Dataset:
    """Read data sets as one, which must have a marked patient for each fold."""
    return open_survey(paths, folds, spacing_mm, invert, progress, readers).dataset


def open_survey(
    paths: Sequence[Path],
    folds: int,
    spacing_mm: float | None,
    invert: bool | None,
    progress: Progress | None,
    readers: str = MAJORITY,
) -> Survey:
    """Do the same, and keep the headers. With no folds to fit, any label will do."""
    survey = survey_dataset(
        *paths, spacing_mm=spacing_mm, invert=invert, readers=readers, progress=progress
    )
    shortage = _shortage(paths, survey.dataset.cases, folds) if survey.dataset.cases else []
    if problems := [*survey.problems, *shortage]:
        # What was not understood may be why clusters are lacking.
        causes = (f"\n  Warning: {each}" for each in survey.dataset.warnings if shortage)
        raise DatasetError(problem_list(problems) + "".join(causes))
    return survey


def require_marked(
    paths: Sequence[Path], cases: Sequence[Case], folds: int, causes: Iterable[str]
) -> None:
    """Check again, once ``causes`` have cost the data set some images or marks."""
    if shortage := _shortage(paths, cases, folds):
        raise DatasetError(problem_list([*causes, *shortage]))


def _shortage(paths: Sequence[Path], cases: Sequence[Case], folds: int) -> list[str]:
    marked, names = len(marked_patients(cases)), ", ".join(map(str, paths))
    labelled = any(case.has_cluster or case.complete for case in cases)
    if not (folds or labelled):
        return [f"{names}: has no labels. Label images `cluster`, `positive` or `normal`."]
    if folds and not marked:
        return [
            f"{names}: has no marked cluster. Add rows labelled `cluster` to a marks.csv."
            + (" `cad evaluate --model default` needs none." if labelled else "")
        ]
    if marked < folds:
        way_out = f"use --folds {marked}" if marked > 1 else "score a model with --model"
        return [
            f"{names}: {folds} folds need {folds} patients with clusters, and it has {marked}. "
            f"Mark more, or {way_out}."
        ]
    return []
