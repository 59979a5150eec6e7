"""A table in words, as the terminal, the report and a manuscript all show it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cad.io.files import write_text
from cad.reports.pages import write_page

_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # which after a row's end would open an option
    "*": "{*}",
    "±": r"$\pm$",
    "\N{EN DASH}": "--",
    "\n": " ",
}
_HEADING_LINE = re.compile(r"\S.{0,10}(?= |$)|\S+")  # so that a table keeps within the page


class Table(NamedTuple):
    """Text in rows. The first ``left`` columns are words, and the rest numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    left: int = 1


def write_tables(stem: Path, tables: Sequence[Table]) -> list[Path]:
    """Write tables as HTML, which Word opens or takes by pasting, and as LaTeX.

    Args:
        stem: The path of both files, without the suffix.
        tables: In the order in which to number them.
    """
    page, source = stem.with_suffix(".html"), stem.with_suffix(".tex")
    write_page(page, "tables.html", tables=tables)
    write_text(source, "\n".join(["% Needs \\usepackage{booktabs}.\n", *map(_latex, tables)]))
    return [page, source]


def _latex(table: Table) -> str:
    sides = "l" * table.left + "r" * (len(table.header) - table.left)
    header = (
        rf"\shortstack[{side}]{{{_rows([[line] for line in _HEADING_LINE.findall(cell)], ' ')}}}"
        for side, cell in zip(sides, table.header, strict=True)
    )
    lines = (
        r"\begin{table}[!htbp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{_escaped(table.title)}.}}",
        r"\smallskip",
        rf"\begin{{tabular}}{{{sides}}}",
        r"\toprule",
        " & ".join(header) + r" \\",
        r"\midrule",
        _rows(table.rows, "\n") + r" \\",
        r"\bottomrule",
        r"\end{tabular}",
        rf"\par\smallskip\parbox{{\linewidth}}{{{_escaped(table.note)}}}",
        r"\end{table}",
    )
    return "\n".join(lines) + "\n"


def _rows(rows: Sequence[Sequence[str]], gap: str) -> str:
    return rf" \\{gap}".join(" & ".join(map(_escaped, row)) for row in rows)


def _escaped(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))
