"""What a cell of a data set says of cancer. None stands for not known."""

import re
from collections.abc import Iterable, Mapping

from cad.io.delimited import column_key

_OF_WORDS = ("pathology", "histology", "histopathology", "biopsy_result", "diagnosis")
_OF_YES_OR_NO = ("cancer", "malignant", "malignancy")
PATHOLOGY_KEYS = (*_OF_WORDS, *_OF_YES_OR_NO)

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


def is_cancer(column: str, cell: str) -> bool | None:
    """Read a cell of one of the ``PATHOLOGY_KEYS``."""
    key = column_key(cell)
    if column in _OF_YES_OR_NO and key in _YES_OR_NO and not cell.startswith("-"):
        return _YES_OR_NO[key]
    return True if _MALIGNANT.fullmatch(key) else False if _BENIGN.fullmatch(key) else None


def is_understood(column: str, cell: str) -> bool:
    """Tell whether a cell gives a pathology, or says that there is none."""
    return is_cancer(column, cell) is not None or bool(_UNKNOWN.fullmatch(column_key(cell)))


def cancer_cells(rows: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Return a cell of each column in which any of the rows states a cancer."""
    return {
        column: cell
        for row in rows
        for column, cell in row.items()
        if column in PATHOLOGY_KEYS and is_cancer(column, cell)
    }


def stated_columns(rows: Iterable[Mapping[str, str]]) -> set[str]:
    """Return the columns in which any of the rows says benign or malignant."""
    return {
        column
        for row in rows
        for column, cell in row.items()
        if column in PATHOLOGY_KEYS and is_cancer(column, cell) is not None
    }
