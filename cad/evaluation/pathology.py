"""Which clusters and images are cancers, by the data set's pathology. None stands for not known."""

from collections.abc import Iterable, Mapping

from cad.core.marks import Case
from cad.io.datasets.listing import warning_about
from cad.io.datasets.pathology import PATHOLOGY_KEYS, cancer_cells, is_cancer, is_understood


def lesion_cancers(case: Case) -> list[bool | None]:
    """Tell which of an image's clusters are malignant."""
    return [is_cancer(*_cell(row)) for row in lesion_rows(case)]


def lesion_rows(case: Case) -> list[dict[str, str]]:
    """Return each cluster's other columns, with those of its image.

    A pathology passes from the image only if no annotation has its own, which the image's would
    merely repeat; and a cancer only to a lone cluster, since of several any may be benign.
    """
    shared = dict(case.extra)
    if _has_own(case) or (len(case.clusters) > 1 and is_cancer(*_cell(shared))):
        shared = {column: cell for column, cell in shared.items() if column not in PATHOLOGY_KEYS}
    return [{**shared, **mark.extra} for mark in case.clusters]


def has_cancer(case: Case) -> bool | None:
    """Tell whether an image shows a cancer. A normal one does not, unless its pathology says so."""
    if cancer_cells([case.extra, *(mark.extra for mark in (*case.clusters, *case.others))]):
        return True
    if lesions := lesion_cancers(case):
        # A benign cluster says nothing of the part of its image that nobody read.
        is_partial = case.is_disputed or (_has_own(case) and not case.complete)
        return None if None in lesions or is_partial else False
    own = _cell(case.extra)
    return is_cancer(*own) if own[1] or not case.is_normal else False


def states_pathology(case: Case) -> bool:
    """Tell whether the data set calls anything in an image benign or malignant."""
    return any(is_cancer(*cell) is not None for cell in _cells(case))


def pathology_warnings(cases: Iterable[Case]) -> list[str]:
    """Name the words that are not understood, and say which would be."""
    strange = (
        repr(cell)
        for case in cases
        for column, cell in _cells(case)
        if not is_understood(column, cell)
    )
    return warning_about(
        "A pathology that is not understood counts as unknown. Write benign or malignant for",
        sorted(strange),
    )


def _has_own(case: Case) -> bool:
    marks = *case.clusters, *case.others, *case.disputed, *case.outvoted
    return any(_cell(mark.extra)[1] for mark in marks)


def _cells(case: Case) -> list[tuple[str, str]]:
    return [_cell(row) for row in (case.extra, *(mark.extra for mark in case.clusters))]


def _cell(row: Mapping[str, str]) -> tuple[str, str]:
    """Return the column that speaks for a row, and its cell: the first that is understood."""
    filled = [(column, row[column]) for column in PATHOLOGY_KEYS if row.get(column)]
    return min(filled, key=lambda each: is_cancer(*each) is None, default=("", ""))
