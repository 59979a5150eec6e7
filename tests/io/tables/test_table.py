import numpy as np
import openpyxl
import pytest

from cad.errors import DatasetError
from cad.io import read_table

NAN = np.nan
ARFF = """% A comment, with a 'quote
@RELATION 'a test'

@attribute 'blood pressure' REAL % mmHg
@attribute\tsite {'left, upper', "right", '50%', unused}
@attribute class{yes,no}
@data
1.5, 'left, upper', no
?,right,yes % a comment
-2e1,'50%',?
"""
CSV = "age,size,site,outcome\n61,1.5,left,sick\n47,,right,well\n52,1200.25,?,\n"


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, encoding="utf-8", **options):
        (tmp_path / "table").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "table", **options)

    return write_and_read


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_arff_keeps_the_declared_order(read, ending):
    table = read(ARFF.replace("\n", ending))
    np.testing.assert_array_equal(table.X, [[1.5, 0], [NAN, 1], [-20, 2]])
    assert table.y.tolist() == [1, 0, -1]
    assert table.categorical.tolist() == [False, True]
    assert table.feature_names == ("blood pressure", "site")
    assert table.categories == ((), ("left, upper", "right", "50%", "unused"))
    assert (table.target, table.class_names) == ("class", ("yes", "no"))


def test_sparse_and_tab_separated_arff_rows_are_read(read):
    table = read(ARFF + "{}\n{0 3, 1 'left, upper', 2 no}\n4\tright\tno\n")
    np.testing.assert_array_equal(table.X[3:], [[0, 0], [3, 0], [4, 1]])
    assert table.y[3:].tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,right", "line 11: 2 values for 3 attributes"),
        ("1,middle,no", "line 11, column 'site': 'middle' is not among the declared"),
        ("high,right,no", "line 11, column 'blood pressure': 'high' is not a number"),
        ("1,right,no,{2}", "line 11: the row ends in a weight"),
        ("{7 1}", "line 11: expected an index below 3"),
    ],
)
def test_a_bad_arff_row_is_named(read, row, message):
    with pytest.raises(DatasetError, match=message):
        read(ARFF + row)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CSV, "utf-8"),
        (CSV, "utf-8-sig"),
        (CSV.replace(",", "\t"), "utf-16"),
        (CSV.replace(",", ";").replace(".", ","), "cp1252"),
        (CSV.replace(",", ";").replace(".", ",").replace("1200", "1.200"), "utf-8"),
        (CSV.replace("1200.25", '"1,200.25"'), "utf-8"),
        (CSV.replace("1200.25", "$1200.25").replace("1.5", "150%"), "utf-8"),
        (CSV.replace("1.5", "1.5 mm").replace("1200.25", "1200.25mm"), "utf-8"),
        (CSV.replace("?", "NA").replace("47,,", "47,#N/A,"), "utf-8"),
        ("Our study,,,\n\n" + CSV + ",,,\nExported on Monday\n", "utf-8"),
        (CSV.replace("\n47", "\nage,size,site,outcome\n47"), "utf-8"),
        ("".join(f",{line},\n" for line in CSV.splitlines()), "utf-8"),
    ],
)
def test_csv_reads_the_same_however_it_was_saved(read, text, encoding):
    table = read(text, encoding)
    np.testing.assert_array_equal(table.X, [[61, 1.5, 0], [47, NAN, 1], [52, 1200.25, NAN]])
    assert table.y.tolist() == [0, 1, -1]
    assert table.categorical.tolist() == [False, False, True]
    assert table.class_names == ("sick", "well")


def test_a_comma_that_could_mean_either_is_refused_unless_the_table_tells(read):
    with pytest.raises(DatasetError, match=r"row 2, column 'a'.*decimals or thousands"):
        read('a,b,c\n"1,200",1,x\n900,2,y\n')
    assert read('a,b,c\n"1,200",1.5,x\n900,2,y\n').X[0, 0] == 1200
    assert read('a,b,c\n"1,200","1,5",x\n900,2,y\n').X[0, 0] == 1.2


def test_a_typing_slip_does_not_turn_numbers_into_categories(read):
    text = CSV.replace("47", "4y")
    with pytest.raises(DatasetError, match=r"row 3, column 'age': '4y'.*--nominal"):
        read(text)
    assert read(text, nominal=["Age"]).categories[0] == ("4y", "52", "61")


def test_spellings_of_one_word_are_one_category_unless_told_otherwise(read):
    text = "x,y\n1,benign\n2,Benign\n3,benign.\n4,benign\n5,malignant\n"
    table = read(text)
    assert (table.class_names, table.y.tolist()) == (("benign", "malignant"), [0, 0, 0, 0, 1])
    assert "'Benign' was read as 'benign'" in table.warnings[0]
    assert len(read(text, nominal=["y"]).class_names) == 4


def test_the_class_column_is_found_by_name_or_given(read):
    assert read(CSV.replace("site", "Class")).class_names == ("left", "right")
    table = read(CSV, target="site", ignore=["outcome"])
    assert (table.feature_names, table.y.tolist()) == (("age", "size"), [0, 1, -1])
    with pytest.raises(DatasetError, match=r"no columns named 'sight'. Name one of 'age', "):
        read(CSV, target="sight")


def test_numbered_classes_sort_as_numbers_and_minus_one_is_a_class(read):
    table = read("x,y\n1,10\n2,-1\n3,2\n4,2.0\n")
    assert (table.class_names, table.y.tolist()) == (("-1", "2", "10"), [2, 0, 1, 1])
    assert "If it means unlabelled" in read("x,y\n1,0\n2,-1\n3,1\n").warnings[0]


def test_columns_that_only_identify_rows_are_left_out_with_a_warning(read):
    rows = "".join(f"{i},{900 + i},P{i},{i},{i // 15}\n" for i in range(30))
    table = read(",Patient ID,name,dose,y\n" + rows)
    assert table.feature_names == ("dose",)
    assert len(table.warnings) == 3


def test_a_file_without_a_header_keeps_its_first_row(read):
    table = read("5.1,0.2,setosa\n4.9,0.3,setosa\n6.3,2.5,virginica\n")
    assert table.X[:, 0].tolist() == [5.1, 4.9, 6.3]
    assert "looks like data" in table.warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows below its header"),
        ("a,b\n1,\n2,\n", "needs classes in 'b'"),
        ("a\nx\ny\n", "an attribute beside them"),
        (CSV + "1,2,left,sick,extra\n", "row 5: has 5 cells under a header of 4"),
        (CSV.replace("61", "1e60"), "'1e60' is not a number like the rest"),
        (ARFF.split("@data")[0], "no rows after a @data line"),
        (ARFF.replace("REAL", "relational"), "line 4: 'blood pressure' has the type"),
    ],
)
def test_an_unusable_table_says_why(read, text, message):
    with pytest.raises(DatasetError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("name", "shape", "nominal", "missing", "classes"),
    [
        ("colic", (368, 22), 15, 1927, [232, 136]),
        ("hypothyroid", (3163, 25), 18, 5329, [151, 3012]),
        ("mammography", (11183, 6), 0, 0, [10923, 260]),
        ("vote", (435, 16), 16, 392, [267, 168]),
    ],
)
def test_uci_tables_have_their_known_counts(real_data, name, shape, nominal, missing, classes):
    table = read_table(real_data / "uci" / f"{name}.arff")
    assert (table.X.shape, table.categorical.sum()) == (shape, nominal)
    assert (np.isnan(table.X).sum(), np.bincount(table.y).tolist()) == (missing, classes)


def test_a_workbook_gives_the_numbers_in_its_cells(tmp_path):
    book = openpyxl.Workbook()
    for row in (["size", "count", "class"], [1.125, 2, "sick"], [2.375, None, "well"], [3, 4]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")

    table = read_table(tmp_path / "a.xlsx")

    np.testing.assert_array_equal(table.X, [[1.125, 2], [2.375, np.nan], [3, 4]])
    assert (table.y.tolist(), table.class_names) == ([0, 1, -1], ("sick", "well"))
