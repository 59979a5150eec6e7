"""The cells of a table as pandas and lists hold them: missing ones, and text."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cad.errors import SettingsError

Texts = Mapping[int, NDArray[np.str_]]  # for each column of text, its categories in order

_MISSING_TEXT = ("", "nan", "NaN", "<NA>")  # NumPy makes text of a NaN that stands among names


def is_missing(cells: NDArray[Any]) -> NDArray[np.bool_]:
    """Tell which of a column's cells are NaN, None, pandas' NA or empty text."""
    if cells.dtype.kind not in "OU":
        return np.asarray(cells != cells)
    is_none = np.array([cell is None for cell in cells], dtype=bool)
    return np.asarray(is_none | np.isin(np.char.strip(cells.astype(str)), _MISSING_TEXT))


def find_texts(cells: NDArray[Any], is_categorical: NDArray[np.bool_]) -> Texts:
    """Return the categories of each nominal column that does not hold numbers."""
    return {
        int(i): np.unique(cells[~is_missing(cells[:, i]), i].astype(str))
        for i in np.flatnonzero(is_categorical)
        if _numbers(cells[:, i]) is None
    }


def as_numbers(cells: NDArray[Any], texts: Texts, names: Sequence[object]) -> NDArray[np.float64]:
    """Return the cells with text as its category's number. A new category gets the next one."""
    rows = np.empty(cells.shape)
    for i, column in enumerate(cells.T):
        if i in texts:
            known, text = texts[i], column.astype(str)
            codes = np.where(np.isin(text, known), known.searchsorted(text), len(known))
            rows[:, i] = np.where(is_missing(column), np.nan, codes)
        elif (numbers := _numbers(column)) is not None:
            rows[:, i] = numbers
        else:
            raise SettingsError(
                f"The column {names[i]!r} holds text. If it holds categories, name it in "
                "categorical_features and fit again; otherwise make it numbers, or leave it out."
            )
    return rows


def _numbers(column: NDArray[Any]) -> NDArray[np.float64] | None:
    try:
        return np.where(is_missing(column), np.nan, column).astype(np.float64)
    except ValueError:
        return None
