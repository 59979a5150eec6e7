import re
from contextlib import suppress

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cad.core.geometry import Box, Circle
from cad.errors import DatasetError
from cad.io import read_dataset
from cad.io.datasets import survey_dataset
from tests.io.damage import damaged
from tests.io.pictures import PICTURE_8, save_raster
from tests.io.workbooks import save_table

HEADER = "image,patient,spacing_mm,label,x0,y0,x1,y1,x,y,radius,mask,pathology\n"
TABLE = HEADER + (
    "scans/a.png,007,0.2,cluster,10,20,30.5,40,,,,,benign\n"
    "scans/a.png,007,0.2,cluster,,,,,15,60,4,,malignant\n"
    "scans/é.png,007,,normal\n"
    "scans/c.png,7,,cluster,,,,,,,,outline.png\n"
    "scans/c.png,,,unmarked\n"
    "scans/d.png,8,,clear,1,2,3,4\n"
)


@pytest.fixture
def read(tmp_path):
    for name in "aécd":
        save_raster(tmp_path / f"scans/{name}.png")
    mask = np.zeros_like(PICTURE_8)
    save_raster(tmp_path / "blank.png", mask)
    mask[5:25, 8:18] = 255
    save_raster(tmp_path / "outline.png", mask)

    def read_table(text):
        (tmp_path / "marks.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_dataset(tmp_path / "marks.csv")

    return read_table


@pytest.mark.parametrize(
    "saved",
    [
        TABLE,
        TABLE.replace(",", ";").replace("0.2", "0,2").replace("30.5", "30,5").encode("cp1252"),
        TABLE.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        "Marks, first reading\n\n" + TABLE.replace("/", "\\").replace("\n", "\n,,,\n"),
        TABLE.replace(HEADER, HEADER.upper().replace("_", " ")).replace("cluster", " Cluster "),
        TABLE.replace("é", "e\N{COMBINING ACUTE ACCENT}"),
        TABLE.replace(",,", ",NA,").replace(",,", ",NaN,"),
        TABLE.replace("0.2", "0.2 mm").replace("30.5", "30.5px"),
    ],
    ids=["plain", "semicolons", "UTF-16", "title", "capitals", "accents", "from R", "units"],
)
def test_a_table_means_the_same_however_it_was_saved(saved, read, tmp_path):
    a, normal, partly, cleared = read(saved).cases

    assert (a.path, a.name, a.spacing_mm) == (tmp_path / "scans/a.png", "scans/a.png", 0.2)
    assert [case.patient for case in (a, normal, partly)] == ["007", "007", "7"]
    assert [mark.region for mark in a.clusters] == [Box(10, 20, 30.5, 40), Circle(15, 60, 4)]
    assert [mark.extra for mark in a.clusters] == [
        {"pathology": "benign"},
        {"pathology": "malignant"},
    ]
    assert [case.complete for case in (a, normal, partly, cleared)] == [True, True, False, False]
    assert normal.is_normal
    assert [mark.region.bounds for mark in partly.clusters] == [Box(8, 5, 18, 25)]
    assert cleared.clear == (Box(1, 2, 3, 4),)


def test_with_no_label_column_a_region_is_a_cluster(read):
    marked, other = read("image,x,y,radius\nscans/a.png,5,6,7\nscans/c.png,,,\n").cases

    assert (len(marked.clusters), marked.complete, other.complete) == (1, True, False)


def test_a_region_with_an_empty_label_is_neither_cluster_nor_clear(read):
    dataset = read(HEADER + "scans/a.png,1,,cluster,1,2,3,4\nscans/a.png,1,,,5,6,7,8\n")

    (case,) = dataset.cases
    assert (len(case.clusters), case.clear, case.complete) == (1, (), False)
    assert re.search("no label are left unmarked.*row 3", dataset.warnings[0])


def test_three_decimals_are_a_fraction_where_another_coordinate_shows_it(read):
    (case,) = read(HEADER + "scans/a.png,1,,cluster,1.125,2,30.5,40").cases

    assert case.clusters[0].region == Box(1.125, 2, 30.5, 40)


def test_a_positive_image_is_neither_normal_nor_fully_annotated(read):
    (case,) = read("image,label\nscans/a.png,Positive\n").cases

    assert (case.positive, case.has_cluster, case.clusters) == (True, True, ())
    assert (case.complete, case.is_normal) == (False, False)


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("exam,laterality,view", "01,L,MLO"),
        ("Study ID,Side,View Position", "01,left,medio-lateral oblique"),
        ("exam,view", "01,L-MLO"),
    ],
)
def test_the_exam_side_and_view_are_read_as_people_write_them(columns, cells, read):
    (case,) = read(f"image,{columns}\nscans/a.png,{cells}\n").cases

    assert (case.exam, case.laterality, case.view) == ("01", "L", "MLO")


def test_a_side_that_is_not_understood_is_pointed_out(read):
    dataset = read("image,patient,label,laterality\nscans/a.png,1,normal,both\n")

    assert dataset.warnings == (
        "The laterality 'both' is not used; write L or R. In: scans/a.png.",
    )


def test_a_given_spacing_overrides_the_tables(read, tmp_path):
    read(TABLE)

    cases = read_dataset(tmp_path / "marks.csv", spacing_mm=0.05).cases

    assert {(case.spacing_mm, case.spacing_source) for case in cases} == {(0.05, "given")}


def test_a_row_given_twice_is_one_mark(read):
    assert len(read(HEADER + 2 * "scans/a.png,1,,cluster,1,2,3,4\n").cases[0].clusters) == 1


def test_a_column_that_nearly_has_our_name_is_pointed_out(read):
    dataset = read("image,label,Patient code\nscans/a.png,normal,1\n")

    assert dataset.warnings[0].endswith("only if it is named patient, so not: patient_code.")


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("xmin,ymin,xmax,ymax", "10,20,30,60"),
        ("width,height,X Min,Y Min,X Max,Y Max", "70,96,10,20,30,60"),
        ("x1,y1,x2,y2", "10,20,30,60"),
        ("left,top,right,bottom", "10,20,30,60"),
        ("xtl,ytl,xbr,ybr", "10,20,30,60"),
        ("min_row,min_col,max_row,max_col", "20,10,60,30"),
        ("x,y,x2,y2", "10,20,30,60"),
        ("xmin,ymin,xmax,ymax,width,height", "10,20,30,60,21,41"),
        ("X,Y,BX,BY,Width,Height", "20,40,10,20,20,40"),
        ("x,y,width,height", "10,20,20,40"),
        ("bbox_x,bbox_y,bbox_w,bbox_h", "10,20,20,40"),
        ("x_center,y_center,w,h", "20,40,20,40"),
        ("x,y,radius,width,height", "10,20,,20,40"),
    ],
)
def test_columns_are_known_by_their_usual_other_names(columns, cells, read):
    dataset = read(f"FileName,Patient ID,class,{columns}\nscans/a,007,Microcalcification,{cells}")

    (case,) = dataset.cases
    assert (case.name, case.patient, dataset.warnings) == ("scans/a.png", "007", ())
    assert [mark.region for mark in case.clusters] == [Box(10, 20, 30, 60)]


def test_a_pathology_is_a_cluster_unless_other_classes_name_calcifications(read):
    header, rows = "image,class,x,y,r\n", "scans/d.png,benign,1,2,3\nscans/c.png,mass,1,2,3\n"

    alone, beside = read(header + rows), read(header + rows + "scans/a.png,calc,1,2,3")

    assert [len(case.clusters) for case in alone.cases] == [1, 0]
    assert alone.cases[0].clusters[0].extra == {"class": "benign"}
    assert [len(case.clusters) for case in beside.cases] == [0, 0, 1]
    assert "'benign' is not understood" in beside.warnings[0]


@pytest.mark.parametrize("column", ["class", "category", "class_id"])
@pytest.mark.parametrize("word", ["Herd", "肿块", "1", "0.0", "C", "?", ""])
def test_a_class_that_says_nothing_makes_no_cluster_and_no_normal_image(column, word, read):
    header, row = f"image,{column},x,y,r\n", f"scans/a.png,{word},1,2,3\n"

    for dataset in (read(header + row), read(header + row + "scans/c.png,mass,1,2,3")):
        assert not any(case.has_cluster or case.complete for case in dataset.cases)
        assert f"The {column} {word or 'no class'!r} does not say" in " ".join(dataset.warnings)


@pytest.mark.parametrize("word", ["Herd", "1", "?"])
def test_the_user_can_say_what_a_class_means(word, read, tmp_path):
    (tmp_path / "meanings.csv").write_text(f"name,label\n{word},cluster\n+,other")

    cases = read(f"image,class,x,y,r\nscans/a.png,{word},1,2,3\nscans/c.png,+,1,2,3").cases

    assert [(len(case.clusters), case.complete) for case in cases] == [(1, True), (0, True)]


def test_another_column_names_the_lesion_where_the_class_is_a_number_or_a_pathology(read):
    rows = "scans/a.png,1,calcification,1,2,3\nscans/c.png,malignant,mass,1,2,3"

    assert [len(case.clusters) for case in read("image,class,type,x,y,r\n" + rows).cases] == [1, 0]


@pytest.mark.parametrize(("column", "plain", "other"), [("rotation", 0, 30), ("Frame", 1, 12)])
def test_a_rotation_or_a_slice_that_is_not_used_is_pointed_out(column, plain, other, read):
    row = "scans/a.png,7,10,20,30,40,"

    dataset = read(f"image,patient,x0,y0,x1,y1,{column}\n{row}{plain}\n{row}{other}")

    (warning,) = dataset.warnings
    assert re.fullmatch(rf"The column {column.lower()} is not used, [^:]*: [^,]*, row 3.", warning)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("column", range(1, 7))
@pytest.mark.parametrize("error", ["#VALUE!", "#NAME?", "#BEZUG!"])
def test_a_spreadsheets_error_is_an_error_in_any_column(error, column, suffix, tmp_path):
    header, row = (
        ["image", "patient", "x0", "y0", "x1", "y1", "age"],
        ["a.png", 7, 1, 2, 30, 40, 60],
    )
    rows = [header, row, [*row[:column], error, *row[column + 1 :]]]
    save_raster(tmp_path / "a.png")
    save_table(tmp_path / f"marks{suffix}", rows)

    survey = survey_dataset(tmp_path)

    (problem,) = survey.problems
    assert f"row 3, column {header[column]}: holds the error {error}" in problem
    assert not survey.dataset.cases[0].complete


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_box_that_a_lookup_did_not_find_is_not_taken_as_absent(suffix, tmp_path):
    rows = [["image", "x0", "y0", "x1", "y1"], ["a.png", 1, 2, 30, 40], ["a.png", *["#N/A"] * 4]]
    save_raster(tmp_path / "a.png")
    save_table(tmp_path / f"marks{suffix}", rows)

    dataset = read_dataset(tmp_path)

    assert (len(dataset.cases[0].clusters), dataset.cases[0].complete) == (1, False)
    assert re.search("#N/A.*row 3", dataset.warnings[0])


def test_points_in_a_table_are_grouped(read):
    (case,) = read("image,spacing_mm,x,y\nscans/a.png,0.1,10,20\nscans/a.png,,30,40").cases

    assert [mark.region for mark in case.clusters] == [Box(5, 15, 36, 46)]


@pytest.mark.parametrize("region", ['bbox\nscans/a.png,"[1, 2, 3, 4]"', "row,col\nscans/a.png,4,5"])
def test_a_region_in_unknown_columns_is_a_problem(region, read):
    with pytest.raises(DatasetError, match=r"row 2: the region in (bbox|row, col) is not underst"):
        read(f"image,{region}")


def test_a_table_of_which_nothing_is_understood_names_its_columns(read):
    warnings = read("image,patient,age,befund\nscans/a.png,1,60,Kalk").warnings

    assert re.search(r"are not understood .*: befund\.$", warnings[0])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("image,label,a,b,c,d\nscans/a.png,,1,2,3,4\nscans/c.png,normal", ": a, b, c, d."),
        ("image,note,x,y,r\nscans/a.png,spiculated mass,5,6,7", "named label, so not: note."),
        ("image,x,y,radius_mm\nscans/a.png,5,6,2", "The column radius_mm is not understood"),
    ],
)
def test_a_column_that_would_change_the_reading_is_named(table, message, read):
    assert message in read(table).warnings[0]


def test_a_table_that_states_another_image_size_is_an_error(read):
    with pytest.raises(DatasetError, match=r"row 2: was drawn on an image of 140 x 192"):
        read("filename,width,height,xmin,ymin,xmax,ymax\nscans/a.png,140,192,10,20,30,60")


@pytest.mark.parametrize("cell", ["a", "a.png", "SCANS/A.PNG", r"D:\study\scans\a.png"])
def test_an_image_is_found_by_the_end_of_its_path(cell, read):
    dataset = read(f"image,patient,label\n{cell},1,normal")

    assert dataset.cases[0].name.lower() == "scans/a.png"


@pytest.mark.parametrize("cell", ["a.png", "other/c.png", "/home/other/c.png"])
def test_an_image_is_not_taken_from_another_folder_or_chosen_from_two(cell, read, tmp_path):
    save_raster(tmp_path / "more/a.png")

    with pytest.raises(DatasetError, match="does not exist"):
        read(f"image,label\n{cell},normal")


def test_a_patient_is_one_however_her_accents_are_coded(read):
    rows = "scans/a.png,Zoé\nscans/c.png,Zoe\N{COMBINING ACUTE ACCENT}"

    assert {case.patient for case in read("image,patient\n" + rows).cases} == {"Zoé"}


def test_a_workbook_in_a_folder_is_its_table(tmp_path):
    save_raster(tmp_path / "a.png")
    book = openpyxl.Workbook()
    for row in (["Image", "Patient", "x0", "y0", "x1", "y1"], ["a.png", 7, 1.125, 2, 30, 40]):
        book.active.append(row)
    book.save(tmp_path / "Marks.xlsx")

    (case,) = read_dataset(tmp_path).cases

    assert (case.patient, case.clusters[0].region) == ("7", Box(1.125, 2, 30, 40))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("scans/a.png,1,,cluster,1,two,3,4", "row 2, column y0: 'two' is not a number"),
        ("scans/a.png,1,,cluster,1,2,3,", "row 2, column y1: is empty"),
        ("scans/a.png,1,,cluster,10,20,5,30", "row 2, column x1: 5 is not past x0"),
        ("scans/a.png,1,,cluster,,,,,1,2,0", "row 2, column radius"),
        ('scans/a.png,1,0.1,cluster,1,"1,203",3,"1,291"', "row 2, column y0: .* Write 1203"),
        ('scans/a.png,1,0.1,cluster,1,"1,203",3,"1,291.5"', "row 2, column y0: .* Write 1203"),
        ("scans/a.png,1,0.1,cluster,1,1.203,3,1.291", "row 2, column y0: .* or thousands"),
        (
            "scans/a.png,1,,cluster,0.2,0.7,0.27,0.76",
            "row 2: the box is under a pixel wide.*pixels",
        ),
        ("scans/a.png,1,,cluster,,,,,0.2,0.7,0.05", "row 2: the circle is under a pixel wide"),
        ("scans/a.png,1,,cluster", "row 2: has no region"),
        ("scans/a.png,1,,maybe,1,2,3,4", "row 2, column label: 'maybe' is no label"),
        ("scans/a.png,1,,normal,1,2,3,4", "row 2, column label: .*clear"),
        ("scans/a.png,1,70,normal", "row 2, column spacing_mm: .*millimetres"),
        (",1,,normal", "row 2, column image: is empty"),
        ("scans/a.png,1,0,2,normal,,,,,,,,,benign", "row 2: has 14 cells under a header of 13"),
        ("scans/gone.png,1,,normal", r"row 2: .*gone\.png: does not exist"),
        ("scans/a.png,1,,cluster,,,,,80,40,3", r"row 2: the annotation at \(80, 40\) .* 70 x 96"),
        ("scans/a.png,1,,cluster,,,,,8,4,1e99", "row 2: the annotation at"),
        ("scans/a.png,1,,cluster,,,,,,,,blank.png", "row 2: the mask .* is blank"),
        ("scans/a.png,1,,normal\nscans/a.png,1,,positive", "row 2: calls .* normal, but"),
        ("scans/a.png,1,,normal\nscans/a.png,2,,normal", "row 3, column patient: .* two patients"),
        ("scans/a.png,1,0.1,normal\nscans/a.png,1,0.2,normal", "row 3, .* two spacings"),
        ("scans/a.png,1,,normal\nscans/a.png,1,,cluster,1,2,3,4", "row 2: calls .* normal, but"),
    ],
)
def test_an_error_names_the_row_and_column(rows, message, read):
    with pytest.raises(DatasetError, match=rf"marks\.csv, {message}"):
        read(HEADER + rows)


def test_the_columns_that_describe_an_image_get_no_warning(tmp_path):
    save_raster(tmp_path / "a.png")
    (tmp_path / "marks.csv").write_text("image,patient,study_date,invert\na.png,7,2024-01-31,no")

    assert not read_dataset(tmp_path).warnings


def test_a_no_break_space_does_not_make_one_patient_two(read):
    dataset = read("image,patient\nscans/a.png,P 7\nscans/c.png,P\N{NO-BREAK SPACE}7")

    assert {case.patient for case in dataset.cases} == {"P 7"}


def test_a_stray_cell_in_a_workbook_is_not_blamed_on_a_comma(tmp_path):
    save_raster(tmp_path / "a.png")
    save_table(tmp_path / "marks.xlsx", [["image", "label"], ["a.png", "normal", "seen twice"]])

    with pytest.raises(DatasetError, match=r"row 2: .* empty the cells to the right"):
        read_dataset(tmp_path)


def test_all_problems_are_listed_together(read):
    rows = "gone.png,1,,normal\nscans/a.png,1,,cluster,500,2,600,4\nscans/a.png,2,,unmarked\n,\t,x"

    with pytest.raises(DatasetError, match="has 4 problems") as raised:
        read(HEADER + rows)

    assert all(word in str(raised.value) for word in ("gone.png", "outside", "two patients"))


def test_any_bytes_give_a_data_set_or_a_dataset_error(read):
    pieces = [b",", b'"', b"\n", b";", b"-", b"1e308", b"nan", b"../", b"/", b"\xff", b"x" * 300]

    @given(damaged(TABLE.encode(), pieces=pieces) | damaged(TABLE.encode()) | st.binary())
    def check(data):
        with suppress(DatasetError):
            assert all(case.path.is_file() for case in read(data).cases)

    check()
