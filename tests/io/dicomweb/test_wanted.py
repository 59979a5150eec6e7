from datetime import date

import openpyxl
import pytest

from cad.errors import CadError
from cad.io.dicomweb.wanted import accession_rows, read_accessions, read_days


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (b"007\nA 12\n", (1, 2)),
        (b"\xef\xbb\xbf\r\n 007 \r\n\r\nA 12\r\n007", (2, 4)),
        ("007\nA 12\n".encode("utf-16"), (1, 2)),
        (b'accession\n="007"\n"=""A 12"""\n', (2, 3)),
        (b"'007\n'A 12',\n", (1, 2)),
        ("\u202a007\u202c\n\ufeffA 12\u200b\n".encode(), (1, 2)),
        (b"AccessionNumber\n007\nA 12\n", (2, 3)),
        (b'Cohort\n\nage;Accession No.;note\n51;"007";#REF!\n52;;\n53;A 12;\n', (4, 6)),
    ],
)
def test_numbers_stay_text_and_know_their_rows(tmp_path, content, rows):
    (tmp_path / "list").write_bytes(content)
    assert read_accessions(tmp_path / "list") == dict(zip(["007", "A 12"], rows, strict=True))


def test_a_workbooks_column_may_have_any_name_that_is_given(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Alter", "Auftrag"], [51, "007"], [52, 123456789012]):
        book.active.append(row)
    book.save(tmp_path / "list.xlsx")
    assert list(read_accessions(tmp_path / "list.xlsx", "auftrag")) == ["007", "123456789012"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("007\n00*\n", "row 2: '00\\*' holds a wildcard"),
        ("accession\n1.23457E+11\n", "row 2: a spreadsheet has rounded"),
        ("age,order\n51,007\n", "several columns.*--column"),
        ("007, 008\n", "several columns"),
        ("accession\n007,008\n", "row 2: has more cells"),
        ("accession\n", "holds no accession number"),
        ("", "is empty"),
    ],
)
def test_a_list_that_might_fetch_the_wrong_studies_is_refused(tmp_path, content, message):
    (tmp_path / "list.csv").write_text(content)
    with pytest.raises(CadError, match=f"list.csv.*{message}"):
        read_accessions(tmp_path / "list.csv")


def test_a_programs_numbers_must_be_text():
    with pytest.raises(CadError, match="as text"):
        accession_rows([7])


def test_dates_have_their_year_first():
    assert read_days(["2024-02-29", "20240301"]) == (date(2024, 2, 29), date(2024, 3, 1))
    for wrong in ("01/02/2024", "01022024", "2023-02-29"):
        with pytest.raises(CadError, match="no date with its year first"):
            read_days([wrong, "2030-01-01"])
    with pytest.raises(CadError, match="runs backwards"):
        read_days([date(2024, 2, 1), date(2024, 1, 1)])


def test_a_whole_number_that_pandas_wrote_as_a_float_is_whole(tmp_path):
    (tmp_path / "list.csv").write_text(",accession\n0,412345.0\n1,\n2,24.10\n")
    assert read_accessions(tmp_path / "list.csv") == {"412345": 2, "24.10": 4}


def test_a_second_sheet_of_bare_numbers_is_not_passed_over(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["007"])
    book.create_sheet("controls").append(["008"])
    book.save(tmp_path / "list.xlsx")
    with pytest.raises(CadError, match="on several sheets"):
        read_accessions(tmp_path / "list.xlsx")
