"""What a data set's own column says of cancer. None stands for not known."""

import re
from collections.abc import Iterable, Mapping

from cad.core.marks import Case
from cad.io.datasets.listing import warning_about
from cad.io.delimited import column_key

_OF_WORDS = ("pathology", "histology", "histopathology", "biopsy_result", "diagnosis")
_OF_YES_OR_NO = ("cancer", "malignant", "malignancy")
COLUMNS = (*_OF_WORDS, *_OF_YES_OR_NO)

# A whole cell must match, so that "no malignancy" and "suspicious for DCIS" are never cancers.
_MALIGNANT = re.compile(
    r"m|malignant|malignancy|cancer|b5[a-d]?|idc|ilc|"
    r"((low|intermediate|high)_grade_)?(dcis|ductal_carcinoma_in_situ)|"
    r"(invasive_)?((ductal|lobular)_)?(carcinoma|cancer)|invasive"
)
_BENIGN = re.compile(
    r"b|b[12]|benign(_with(out)?_callback)?|normal|negative|no[nt]?_?(malignant|malignancy|cancer)"
)
_UNKNOWN = re.compile(r"|uncertain|unknown|unproven|none|n_?a|nan|b[34]|high_risk|not_biopsied")
_YES_OR_NO = {
    **dict.fromkeys(("1", "1_0", "yes", "y", "true", "positive"), True),
    **dict.fromkeys(("0", "0_0", "no", "n", "false"), False),
}


def lesion_cancers(case: Case) -> list[bool | None]:
    """Tell which of an image's clusters are malignant."""
    return [_verdict(*_cell(row)) for row in lesion_rows(case)]


def lesion_rows(case: Case) -> list[dict[str, str]]:
    """Return each cluster's other columns, with those of its image.

    A pathology passes from the image only if no annotation has its own, which the image's would
    merely repeat; and a cancer only to a lone cluster, since of several any may be benign.
    """
    shared = dict(case.extra)
    if _has_own(case) or (len(case.clusters) > 1 and _verdict(*_cell(shared))):
        shared = {column: cell for column, cell in shared.items() if column not in COLUMNS}
    return [{**shared, **mark.extra} for mark in case.clusters]


def has_cancer(case: Case) -> bool | None:
    """Tell whether an image shows a cancer. A normal one does not, unless its pathology says so."""
    own = _cell(case.extra)
    lesions = lesion_cancers(case)
    if _verdict(*own) or any(lesions) or any(_verdict(*_cell(m.extra)) for m in case.others):
        return True
    if lesions:
        return None if None in lesions or case.is_disputed else False
    return _verdict(*own) if own[1] or not case.is_normal else False


def states_pathology(case: Case) -> bool:
    """Tell whether the data set calls anything in an image benign or malignant."""
    return any(_verdict(*cell) is not None for cell in _cells(case))


def pathology_warnings(cases: Iterable[Case]) -> list[str]:
    """Name the words that are not understood, and say which would be."""
    strange = (
        repr(cell)
        for case in cases
        for column, cell in _cells(case)
        if _verdict(column, cell) is None and not _UNKNOWN.fullmatch(column_key(cell))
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
    filled = [(column, row[column]) for column in COLUMNS if row.get(column)]
    return min(filled, key=lambda each: _verdict(*each) is None, default=("", ""))


def _verdict(column: str, cell: str) -> bool | None:
    key = column_key(cell)
    if column in _OF_YES_OR_NO and key in _YES_OR_NO and not cell.startswith("-"):
        return _YES_OR_NO[key]
    return True if _MALIGNANT.fullmatch(key) else False if _BENIGN.fullmatch(key) else None
