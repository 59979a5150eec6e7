import csv
import io
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from cad.errors import DatasetError
from cad.io.delimited import parse_number, read_sheet, read_text, write_csv

SAVED = {
    "plain": "name,size\nZoë,0.5\n".encode(),
    "semicolons": "name;size\r\nZoë;0,5\r\n".encode(),
    "tabs in UTF-16": "name\tsize\r\nZoë\t0,5\r\n".encode("utf-16"),
    "a byte order mark": "name,size\nZoë,0.5".encode("utf-8-sig"),
    "Windows-1252": "name,size\nZoë,0.5\n".encode("cp1252"),
    "old Mac line ends": "name,size\rZoë,0.5\r".encode(),
    "quotes and spaces": '" NAME ", Size \n Zoë, "0,5"\n'.encode(),
    "a title and empty rows": "Sizes, 2024;\n;\n\nname;size\n;\nZoë;0,5\n;\n".encode(),
    "a declared separator": "sep=;\nname;size\nZoë;0,5\n".encode(),
    "empty columns around": ",name,size,,\n,Zoë,0.5,,\n".encode(),
}


@pytest.mark.parametrize("required", [(), ["name"]])
@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(form, required, tmp_path):
    (tmp_path / "a.csv").write_bytes(SAVED[form])

    ((_, record),) = read_sheet(tmp_path / "a.csv", required=required).records()

    assert (record["name"], parse_number(record["size"])) == ("Zoë", 0.5)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_that_look_like_no_language_keep_their_letters(encoding, tmp_path):
    @given(st.text("abXY_1,\néèüÖÅñµ°±€ßç", min_size=1))
    @example("çeÖa.png,ñ1a1YYa")
    def check(names):
        text = "image,patient\n" + names
        (tmp_path / "a.csv").write_bytes(data := text.encode(encoding))
        assume(encoding != "cp1252" or "\ufffd" in data.decode(errors="replace"))
        assert read_text(tmp_path / "a.csv") == text

    check()


def test_a_byte_that_windows_1252_lacks_does_not_lose_the_table(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"name,note\nZo\xeb,\x81")

    assert read_sheet(tmp_path / "a.csv").rows[0].cells[0] == "Zoë"


def test_a_workbook_is_read_from_the_sheet_that_has_the_header(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read by two radiologists"])
    for title in ("First", "Second"):
        sheet = book.create_sheet(title)
        for row in (["Sizes"], [], ["Name", "Size"], ["007", 0.1 + 0.2], [None, 12], [7, 1.125]):
            sheet.append(row)
        sheet.merge_cells("A4:A5")
    book.save(tmp_path / "a.csv")  # known by its content

    sheet = read_sheet(tmp_path / "a.csv", required=["name"])

    assert sheet.rows == ((4, ("007", "0.3")), (5, ("007", "12")), (6, ("7", "1.125")))
    assert "only the sheet 'First' is read, not 'Second'" in sheet.warnings[0]


def test_rows_are_numbered_as_a_spreadsheet_shows_them(tmp_path):
    (tmp_path / "a.csv").write_text('Title\n\na,b\n"two\nlines",1\n\nlast,2\n')

    assert [row.number for row in read_sheet(tmp_path / "a.csv").rows] == [4, 6]


@pytest.mark.parametrize("cell", ["", "nan", "inf", "1e999", "1_0", "1,234.5", "0x10", "5 mm"])
def test_what_is_no_plain_finite_number_is_not_guessed(cell):
    assert parse_number(cell) is None


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"PK\x03\x04\x00", "cannot be read as a workbook"),
        (b"\x89PNG\x00", "not a text file"),
        (b"a,b\n1,2\n", "no header row that has 'name'"),
        (b'name,note\na,"open\nb,c\n', "row 2.*quotation mark"),
    ],
)
def test_an_unreadable_table_is_refused_with_the_cause(data, cause, tmp_path):
    (tmp_path / "a.csv").write_bytes(data)

    with pytest.raises(DatasetError, match=rf"a\.csv.*{cause}"):
        read_sheet(tmp_path / "a.csv", required=["name"])


def test_text_that_starts_like_a_formula_is_guarded_and_numbers_are_not(tmp_path):
    write_csv(tmp_path / "a.csv", ["a", "b"], [["=1+1", -2.5], ["@x", None], ["two\rlines", "+"]])

    text = (tmp_path / "a.csv").read_bytes().decode()
    assert list(csv.reader(io.StringIO(text, newline=""))) == [
        ["a", "b"],
        ["'=1+1", "-2.5"],
        ["'@x", ""],
        ["two\rlines", "'+"],
    ]


def test_what_we_write_we_read_back(tmp_path):
    @given(st.lists(st.text("a=+-@'\",;\n é", min_size=1).map(str.strip).filter(bool), min_size=1))
    def check(names):
        write_csv(tmp_path / "a.csv", ["name", "n"], [[name, 1] for name in names])
        sheet = read_sheet(tmp_path / "a.csv", required=["name"])
        assert [row.cells[0] for row in sheet.rows] == names

    check()


def test_any_bytes_give_a_table_or_a_dataset_error(tmp_path):
    @given(st.binary() | st.text('a,;\t"\r\n sep=').map(str.encode))
    def check(data):
        (tmp_path / "a.csv").write_bytes(data)
        with suppress(DatasetError):
            sheet = read_sheet(tmp_path / "a.csv")
            assert all(len(row.cells) >= len(sheet.header) for row in sheet.rows)

    check()
