"""A lesion that several readers, tables or files outline counts once."""

import json
from itertools import permutations

import nrrd
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cad.io import read_dataset
from tests.io import drawings
from tests.io.pictures import HEIGHT, WIDTH, save_dicom, save_raster
from tests.io.workbooks import save_table

SIZE = WIDTH, HEIGHT
HEADER = ["image", "x0", "y0", "x1", "y1"]
LESION, NEIGHBOUR, APART = (4, 4, 34, 34), (14, 12, 44, 42), (30, 64, 60, 90)


@pytest.fixture
def folder(tmp_path):
    save_dicom(tmp_path / "a.dcm", PatientID="1")
    return tmp_path


def moved(box, by=4):
    return tuple(edge + by for edge in box)


def tables(folder, *readings):
    return [
        save_table(folder / f"{number}.csv", [HEADER, *(["a.dcm", *box] for box in boxes)])
        for number, boxes in enumerate(readings)
    ]


def lesions(*paths):
    (case,) = read_dataset(*paths, readers="any").cases
    assert case.complete
    return sorted(mark.region.bounds for mark in case.clusters)


@pytest.mark.parametrize(
    ("readings", "count"),
    [
        ([[LESION, APART], [moved(LESION), moved(APART)]], 2),
        ([[LESION], [moved(LESION)], [moved(LESION, 8)]], 1),
        ([[LESION], [(6, 6, 14, 14)]], 1),
        ([[LESION], [moved(LESION, 26)]], 2),
        ([[LESION, NEIGHBOUR]], 2),
        ([[LESION, NEIGHBOUR], [moved(LESION), moved(NEIGHBOUR)]], 2),
        ([[LESION, NEIGHBOUR], [moved(LESION)]], 2),
        ([[LESION, APART], [(2, 2, 62, 92)]], 2),
        ([[LESION, LESION], [moved(LESION)]], 1),
    ],
    ids=[
        "four pixels apart",
        "three readers",
        "one within the other",
        "corners that touch",
        "one reader's two",
        "both readers' two",
        "one reader's two and another's one",
        "one box around another's two",
        "a row given twice",
    ],
)
def test_readers_outlines_are_matched_one_to_one(readings, count, folder):
    assert len(lesions(*tables(folder, *readings))) == count


@pytest.mark.parametrize(
    "column", ["reader", "Rater", "Annotator ID", "reviewer", "Reader initials", "created_by"]
)
def test_a_column_tells_the_readers_of_one_table_apart(column, folder):
    rows = [(LESION, "Ann"), (NEIGHBOUR, "ann"), (moved(LESION), "Bo")]
    save_table(folder / "marks.csv", [[*HEADER, column], *(["a.dcm", *at, by] for at, by in rows)])

    assert len(lesions(folder)) == 2


def test_a_lesion_that_two_readers_drew_is_not_put_down_to_one_of_them(folder):
    rows = [(LESION, "Bo"), (moved(LESION), "Ann"), (APART, "Bo")]
    save_table(folder / "marks.csv", [[*HEADER, "rater"], *(["a.dcm", *at, by] for at, by in rows)])

    marks = read_dataset(folder, readers="any").cases[0].clusters

    assert [mark.extra for mark in marks] == [{"rater": "Ann + Bo"}, {"rater": "Bo"}]


@pytest.mark.parametrize("tool", drawings.TOOLS)
@pytest.mark.parametrize(
    "names", [("cluster_reader1", "cluster_reader2"), ("MC rater A", "MC rater B")]
)
def test_the_names_of_shapes_tell_the_readers_of_one_file_apart(names, tool, folder):
    tool(folder, dict(zip(names, (LESION, moved(LESION)), strict=True)), SIZE)

    assert len(lesions(folder)) == 1


def test_the_names_of_segments_tell_the_readers_of_one_mask_apart(folder):
    layers = np.zeros((2, *SIZE), np.uint8)
    layers[0, 4:34, 4:34] = layers[1, 8:38, 8:30] = 1
    header = {"kinds": ["list", "domain", "domain"]}
    header |= {"Segment0_Name": "Reader A", "Segment1_Name": "Reader B"}
    nrrd.write(str(folder / "a.seg.nrrd"), layers, header)

    assert lesions(folder) == [LESION]


@pytest.mark.parametrize(
    "signed", [lambda by: {"annotator_id": by}, lambda by: {"attributes": {"Reader": by}}]
)
def test_a_field_tells_the_readers_of_one_coco_file_apart(signed, folder):
    file = drawings.coco(folder, {"cluster": LESION, "calcifications": moved(LESION)}, SIZE)
    fields = json.loads(file.read_text())
    for number, annotation in enumerate(fields["annotations"]):
        annotation.update(signed(number))
    file.write_text(json.dumps(fields))

    assert len(lesions(folder)) == 1


@pytest.mark.parametrize(("second", "is_told"), [(moved(LESION), True), (NEIGHBOUR, False)])
def test_nearly_equal_outlines_that_name_no_reader_are_pointed_out(second, is_told, folder):
    dataset = read_dataset(*tables(folder, [LESION, second]))

    assert len(dataset.cases[0].clusters) == 2
    assert any("count as two clusters" in each for each in dataset.warnings) == is_told


@pytest.mark.parametrize("name", ["masks_reader{}/a.png", "masks/a_reader{}.png"])
@pytest.mark.parametrize("readers", ["12", "AB"])
def test_masks_may_be_kept_under_their_readers_number_or_letter(readers, name, tmp_path):
    save_dicom(tmp_path / "images/a.dcm")
    for reader, (x0, y0, x1, y1) in zip(readers, (LESION, (8, 8, 30, 38)), strict=True):
        pixels = np.zeros((HEIGHT, WIDTH), np.uint8)
        pixels[y0:y1, x0:x1] = 255
        save_raster(tmp_path / name.format(reader), pixels)

    assert lesions(tmp_path) == [LESION]


def test_the_order_of_tables_and_of_their_rows_does_not_matter(folder):
    near, side = st.integers(0, 5).map(lambda step: 6 * step), st.sampled_from([12, 24])
    box = st.builds(lambda x, y, w, h: (x, y, x + w, y + h), near, near, side, side)

    @settings(max_examples=25)
    @given(st.lists(st.lists(box, min_size=1, max_size=4, unique=True), min_size=2, max_size=3))
    def check(readings):
        found = lesions(*tables(folder, *readings))
        assert max(map(len, readings)) <= len(found) <= sum(map(len, readings))
        for order in permutations(tables(folder, *(boxes[::-1] for boxes in readings))):
            assert lesions(*order) == found

    check()


def test_the_outline_that_agrees_best_is_kept_with_what_the_others_say(folder):
    paths = tables(folder, [LESION], [moved(LESION)])
    rows = [[*HEADER, "pathology"], ["a.dcm", *moved(LESION, 8), "malignant"]]

    dataset = read_dataset(*paths, save_table(folder / "biopsy.csv", rows))

    (mark,) = dataset.cases[0].clusters
    assert (mark.region, mark.extra) == (moved(LESION), {"pathology": "malignant"})
    assert "counted once" in dataset.warnings[0]


@pytest.mark.parametrize("tool", drawings.TOOLS)
def test_each_readers_folder_holds_annotations_of_the_same_images(tool, tmp_path):
    save_dicom(tmp_path / "images/a.dcm")
    tool(tmp_path / "reader1", {"cluster": LESION, "cluster 2": APART}, SIZE)
    pixels = np.zeros((HEIGHT, WIDTH), np.uint8)
    pixels[8:38, 8:30] = 255
    save_raster(tmp_path / "reader2/a.png", pixels)

    assert lesions(tmp_path) == [LESION, APART]


@pytest.mark.parametrize(("stems", "count"), [(("a_1", "a_2"), 2), (("a_reader1", "a_reader2"), 1)])
def test_numbered_files_are_one_readers_unless_they_name_readers(stems, count, folder):
    for stem, box in zip(stems, (LESION, moved(LESION, 12)), strict=True):
        drawings.imagej(folder, {"": box}, SIZE, stem)

    assert len(lesions(folder)) == count


def test_outlines_whose_boxes_overlap_but_which_do_not_meet_stay_two(folder):
    triangles = [[4, 4], [60, 4], [4, 60]], [[64, 10], [64, 64], [10, 64]]
    for stem, points in zip(("a_ann", "a_bo"), triangles, strict=True):
        drawings.labelme_shapes(folder, [("cluster", "polygon", points)], SIZE, stem)

    assert len(lesions(folder)) == 2


@pytest.mark.parametrize(("places", "count"), [((10, 20), 0), ((10, 20, 30), 1)])
def test_two_readers_marks_of_one_calcification_are_not_two_of_a_group(places, count, folder):
    rows = [["a.dcm", "calcification", x + by, 40, by] for x in places for by in (0, 2)]
    save_table(folder / "marks.csv", [["image", "label", "x", "y", "reader"], *rows])

    assert len(read_dataset(folder).cases[0].clusters) == count
