"""From columns of text to the arrays that learners take."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cad.errors import DatasetError
from cad.io.delimited import column_key, read_text
from cad.io.tables.arff import is_arff, read_arff
from cad.io.tables.columns import Column, RawTable
from cad.io.tables.numbers import proven_marks
from cad.io.tables.spreadsheet import read_spreadsheet
from cad.io.tables.values import as_categories, as_numbers, is_numeric
from cad.io.workbook import is_workbook

CLASS_KEYS = ("class", "label", "target")
IDENTIFIER_WORDS = ("id", "index", "unnamed")
LEAST_ROWS_TO_TELL = 20  # in fewer, a real attribute may well differ in every row


@dataclass(frozen=True, eq=False)
class Table:
    """Examples for a learner.

    Attributes:
        X: Rows by attributes. A category is its index in ``categories``; NaN is missing.
        y: Each row's index in ``class_names``, or -1 if it is unlabelled.
        categorical: Which attributes are nominal.
        feature_names: The name of each attribute.
        categories: The values of each attribute; none for a numeric one.
        class_names: The classes, in the order declared (ARFF) or sorted (CSV).
        target: The name of the class column.
        warnings: What was left out or assumed.
    """

    X: NDArray[np.float64]
    y: NDArray[np.intp]
    categorical: NDArray[np.bool_]
    feature_names: tuple[str, ...]
    categories: tuple[tuple[str, ...], ...]
    class_names: tuple[str, ...]
    target: str
    warnings: tuple[str, ...] = ()


def read_table(
    path: str | os.PathLike[str],
    *,
    target: str | None = None,
    nominal: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> Table:
    """Read ARFF, CSV or a workbook. A row whose class is empty or ``?`` is unlabelled.

    An error names the row and the column. ARFF may be dense or sparse, but may have no row weights.
    In a CSV file or a workbook:

    - An empty cell, ``?``, ``NA``, ``N/A``, ``#N/A``, ``NaN`` or ``null`` is missing, and in the
      class column unlabelled. ``-1`` is a class.
    - Numbers may have decimal commas, grouped digits, ``%``, a currency sign, or one unit for a
      column. ``1,200`` is refused if nothing tells which the comma is.
    - Text in a column of mostly numbers is an error, so that a typing slip does not make it
      nominal.
    - ``benign``, ``Benign`` and ``benign.`` are one category, with a warning.
    - An identifier is left out, with a warning: text that differs in each of 20 or more rows, or
      distinct whole numbers under a name such as ``id``.
    - With no header, the first row is data, with a warning.

    Args:
        path: The file, known by its content.
        target: The class column. By default one named class, label or target, else the last.
        nominal: Columns whose values are categories exactly as written, even if they look like
            numbers or differ only in letter case.
        ignore: Columns to leave out. Those that only identify a row are left out anyway.
    """
    path = Path(path)
    text = "" if is_workbook(path) else read_text(path)
    raw = read_arff(path, text) if is_arff(text) else read_spreadsheet(path)
    ignored, forced = ([_named(raw, name) for name in names] for names in (ignore, nominal))
    columns = [column for column in raw.columns if column not in ignored]
    classes = _class_column(raw, columns) if target is None else _named(raw, target)
    columns = [column for column in columns if column is not classes]
    columns = [column for column in columns if column in forced or not _drop(raw, column)]
    if not columns or not classes.filled:
        raise DatasetError(
            f"{path}: needs classes in {classes.name!r}, and an attribute beside them. "
            "If the classes are in another column, name it with --target."
        )
    numeric = [column for column in columns if column not in forced and is_numeric(column)]
    marks = proven_marks({cell for column in numeric for cell in column.filled})
    read = [
        (as_numbers(raw, column, marks), ())
        if column in numeric
        else as_categories(raw, column, exact=column in forced)
        for column in columns
    ]
    labels, class_names = as_categories(raw, classes, exact=classes in forced)
    if {"-1", "0", "1"} <= set(class_names):
        raw.warnings.append("-1 was read as a class. If it means unlabelled, empty those cells.")
    return Table(
        X=np.column_stack([values for values, _ in read]),
        y=np.nan_to_num(labels, nan=-1).astype(np.intp),
        categorical=np.array([column not in numeric for column in columns]),
        feature_names=tuple(column.name for column in columns),
        categories=tuple(names for _, names in read),
        class_names=class_names,
        target=classes.name,
        warnings=tuple(f"{path}: {warning}" for warning in raw.warnings),
    )


def _named(raw: RawTable, name: str) -> Column:
    found = [column for column in raw.columns if column.name == name] or [
        column for column in raw.columns if column_key(column.name) == column_key(name)
    ]
    if len(found) != 1:
        names = ", ".join(repr(column.name) for column in raw.columns)
        raise DatasetError(
            f"{raw.path}: has {len(found) or 'no'} columns named {name!r}. Name one of {names}."
        )
    return found[0]


def _class_column(raw: RawTable, columns: list[Column]) -> Column:
    if not columns:
        raise DatasetError(f"{raw.path}: has no column left. Ignore fewer.")
    named = [column for column in columns if column_key(column.name) in CLASS_KEYS]
    return (named or columns)[-1]


def _drop(raw: RawTable, column: Column) -> bool:
    """Leave out a column that only tells rows apart: in a sorted file it gives the class away."""
    if column.declared is not None or len(set(column.filled)) < len(column.cells):
        return False
    words = column_key(column.name).split("_")
    if is_numeric(column):
        is_whole = all(cell.isdecimal() for cell in column.filled)
        identifies = is_whole and (words[0] in IDENTIFIER_WORDS or words[-1] == "id")
    else:
        identifies = len(column.cells) >= LEAST_ROWS_TO_TELL
    if identifies:
        raw.warnings.append(f"{column.name!r} was left out, as it only identifies each row.")
    return identifies
