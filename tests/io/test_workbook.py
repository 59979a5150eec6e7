"""The fixtures are one workbook, as LibreOffice 7.4 saves it in each format."""

from contextlib import suppress
from datetime import date, datetime, time
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest
from hypothesis import given, settings

from cad.errors import DatasetError
from cad.io.delimited import read_sheet
from tests.io.damage import damaged
from tests.io.workbooks import cell, save_ods, save_table

FIXTURES = Path(__file__).parent / "fixtures"
STRICT = {
    b"schemas.openxmlformats.org/%s/2006" % part: b"purl.oclc.org/ooxml/%s" % part
    for part in (b"spreadsheetml", b"officeDocument")
}


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xls"])
def test_each_format_gives_the_cells_that_were_typed(suffix):
    sheet = read_sheet(FIXTURES / f"cells.{suffix}", required=["name"], check=False)

    assert sheet.rows == (
        (4, ("007", "0.3")),
        (5, ("007", "12")),  # under a merged cell
        (6, ("Zoë  Ж", "2024-02-01")),
        (7, ("a\nb", "2024-02-01 13:05:00")),
        (8, ("flag", "yes")),  # with a comment
        (9, ("error", "#DIV/0!")),
        (10, ("empty", "")),  # these two by a formula
        (11, ("text", "ab")),
        (12, ("unit", "0.07")),  # shown as 0.1 mm
    )
    assert sheet.warnings == ()  # of its hidden sheet


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xls"])
def test_a_formulas_error_is_refused_by_its_row_and_column(suffix):
    with pytest.raises(DatasetError, match="row 9, column value: holds the error #DIV/0!"):
        read_sheet(FIXTURES / f"cells.{suffix}", required=["name"])


def test_a_formula_that_was_never_calculated_is_not_an_empty_cell(tmp_path):
    save_table(tmp_path / "a.xlsx", [["name"], ["=1+1"]])
    save_ods(tmp_path / "a.ods", [cell("name"), cell("", 'table:formula="of:=1+1"')])

    for path in tmp_path.iterdir():
        with pytest.raises(DatasetError, match="row 2, column name: is a formula with no saved"):
            read_sheet(path)


def test_dates_times_and_truth_values_read_as_they_are_shown(tmp_path):
    row = [date(1999, 12, 31), datetime(2024, 2, 29, 8, 30), time(8, 30), True, 20240229]

    sheet = read_sheet(save_table(tmp_path / "a.xlsx", [list("abcde"), row]))

    assert sheet.rows[0].cells == tuple(map(str, row))


@pytest.mark.parametrize(
    "changes",
    [STRICT, {b"</fills>": b"<fill/></fills>"}, {b'family val="': b'family val="3'}],
    ids=["strict", "an empty fill", "an unknown font family"],
)
def test_a_workbook_reads_the_same_as_other_programs_save_it(changes, tmp_path):
    with ZipFile(FIXTURES / "cells.xlsx") as usual, ZipFile(tmp_path / "a.xlsx", "w") as other:
        for name in usual.namelist():
            content = usual.read(name)
            for old, new in changes.items():
                content = content.replace(old, new)
            other.writestr(name, content)

    ours, theirs = (
        read_sheet(path, required=["name"], check=False).rows
        for path in (FIXTURES / "cells.xlsx", tmp_path / "a.xlsx")
    )
    assert theirs == ours


def test_a_long_number_in_a_column_of_dates_stays_a_number(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "patient", 20240229
    book.active["A2"].number_format = "yyyy-mm-dd"
    book.save(tmp_path / "a.xlsx")

    assert read_sheet(tmp_path / "a.xlsx").rows[0].cells == ("20240229",)


def test_a_binary_workbook_is_refused_with_the_way_out(tmp_path):
    link = '<Relationship Id="1" Type="a/officeDocument" Target="xl/workbook.bin"/>'
    with ZipFile(tmp_path / "a.xlsb", "w") as archive:
        archive.writestr("_rels/.rels", f"<Relationships>{link}</Relationships>")

    with pytest.raises(DatasetError, match=r"\.xlsb workbooks are not read.* as \.xlsx"):
        read_sheet(tmp_path / "a.xlsb")


@pytest.mark.parametrize(
    ("suffix", "part"), [("xlsx", "xl/worksheets/sheet1.xml"), ("ods", "content.xml")]
)
def test_any_damage_to_a_sheet_gives_a_table_or_a_dataset_error(suffix, part, tmp_path):
    with ZipFile(FIXTURES / f"cells.{suffix}") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}

    @settings(max_examples=40)
    @given(damaged(parts[part], pieces=[b"9", b"-1", b"99999", b"Z", b"e"]))
    def check(data):
        with ZipFile(tmp_path / "a", "w") as archive:
            for name, content in (parts | {part: data}).items():
                archive.writestr(name, content)
        with suppress(DatasetError):
            sheet = read_sheet(tmp_path / "a", check=False)
            assert all(len(row.cells) >= len(sheet.header) for row in sheet.rows)

    check()


def test_a_number_has_the_leading_zeros_that_its_format_shows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["accession", "x", "y"])
    book.active.append([412345, 2.5, 7])
    for each, code in zip(book.active[2], ("00000000", "0000", "0.00"), strict=True):
        each.number_format = code
    book.save(tmp_path / "list.xlsx")
    assert read_sheet(tmp_path / "list.xlsx").rows[0].cells == ("00412345", "2.5", "7")
