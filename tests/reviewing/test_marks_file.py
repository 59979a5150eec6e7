import csv
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cad.core.geometry import Box
from cad.errors import CadError, SettingsError
from cad.io.datasets import read_dataset
from tests.reviewing.client import NORMAL, NOTHING, Client, boxed
from tests.reviewing.study import IMAGES, rows_of, said

STORED = Path(__file__).parent / "fixtures" / "review-1.csv"
BOX = [30, 100, 60, 140]


def test_the_file_alone_is_a_data_set_that_claims_no_more_than_was_said(serve, study):
    client = Client(serve().url)
    client.answer("P3_L_MLO", NORMAL)
    client.answer("P2_L_CC", boxed("a", BOX, "clear"))
    client.answer("P1_L_CC", boxed("a", BOX))
    client.answer("P1_L_MLO", boxed("a", BOX, complete=True))
    cases = read_dataset(study.marks).cases
    assert [(c.patient, c.spacing_mm, c.complete, len(c.clusters), c.clear) for c in cases] == [
        ("P3", 0.2, True, 0, ()),
        ("P2", 0.2, False, 0, (Box(*BOX),)),
        ("P1", 0.2, False, 1, ()),
        ("P1", 0.2, True, 1, ()),
    ]


@pytest.mark.parametrize("stored", ["review-1.csv", "review-2.csv"])
def test_a_stored_file_opens_whole(serve, study, stored):
    shutil.copy(STORED.with_name(stored), study.images / "review.csv")
    client = Client(serve(study.images).url)
    assert client.get("answers")["answers"] == {
        "0": NORMAL,
        "1": boxed("detection 150 180 191 221", [150, 180, 191, 221], "clear"),
        "4": boxed("drawn 0a1b2c3d", BOX),
    }


def test_what_a_spreadsheet_saved_meanwhile_is_kept(serve, study):
    client, file = Client(serve(study.images).url), study.images / "review.csv"
    client.answer("P1_R_CC", NORMAL)
    header, *rows = STORED.read_text().replace(",", ";").splitlines()
    lines = [f"{header};Pathology", *(f"{row};benign" for row in rows)]
    file.write_text("\r\n".join(lines), encoding="utf-8-sig", newline="")
    drawn = boxed("drawn 0a1b2c3d", BOX)
    client.answer("P1_L_CC", {**drawn, "complete": True}, before=drawn)
    cases = read_dataset(file).cases
    assert [case.complete for case in cases] == [True, False, True]
    assert cases[2].clusters[0].extra["pathology"] == "benign"


def test_the_users_own_marks_file_is_never_written(serve, study):
    own = study.images / "marks.csv"
    before = own.read_bytes()
    Client(serve(own).url).answer("P3_L_MLO", NORMAL)
    with pytest.raises(SettingsError, match="is left alone"):
        serve(own, out=own)
    shutil.copy(own, study.marks)
    with pytest.raises(SettingsError, match="is left alone"):
        serve()
    assert own.read_bytes() == study.marks.read_bytes() == before


def test_readers_and_blind_readings_are_kept_apart(serve, study):
    first = serve(reader="R1")
    Client(first.url).answer("P3_L_MLO", NORMAL)
    others = [serve(reader="R2"), serve(reader="R1", blind=True), serve()]
    assert [Client(each.url).get("answers")["answers"] for each in others] == [{}, {}, {}]
    assert Client(serve(reader="r1").url).get("answers")["answers"] == {"0": NORMAL}
    with pytest.raises(SettingsError, match="is an answer of R1"):
        serve(reader="R2", out=first.marks_file)
    with pytest.raises(SettingsError, match="cannot be part of a file's name"):
        serve(reader="R1/R2")


def test_two_reviews_of_one_file_keep_each_others_answers(serve, study):
    first, second = Client(serve().url), Client(serve().url)
    first.answer("P3_L_MLO", NORMAL)
    second.answer("P2_L_CC", NORMAL)
    first.answer("P1_L_CC", NORMAL)
    second.answer("P3_L_MLO", NOTHING, before=NORMAL)
    assert said(study.marks) == {("P2_L_CC", "normal"), ("P1_L_CC", "normal")}


def test_a_damaged_row_is_named_and_the_file_is_left_as_it_is(serve, study):
    file = study.images / "review.csv"
    file.write_text(STORED.read_text().replace("30,100", "thirty,100"))
    with pytest.raises(CadError, match="row 6, column x0"):
        serve(study.images)
    assert "thirty" in file.read_text()


def test_a_stored_file_with_ratings_opens_whole(serve, study):
    shutil.copy(STORED.with_name("review-3.csv"), study.images / "blind-review-r1.csv")
    client = Client(serve(study.images, blind=True, reader="R1").url)
    exam = {"exam": {"birads": "4B", "confidence": 85}}
    rated = {"label": "cluster", "box": BOX, "birads": "4A", "confidence": 70}
    assert sorted(
        client.get("answers")["answers"].values(), key=lambda each: len(each["boxes"])
    ) == [
        NORMAL | exam,
        {"complete": True, "boxes": {"drawn 0a1b2c3d": rated}, **exam},
    ]


def test_every_row_names_its_reader_and_mode_and_a_file_holds_one_mode(serve, study):
    shutil.copy(STORED, file := study.images / "review.csv")
    Client(serve(study.images).url).answer("P1_R_CC", NORMAL)
    assert {(row["reader"], row["mode"]) for row in rows_of(file)} == {("reader", "aided")}
    blind = serve(blind=True, out=study.results / "second.csv")
    Client(blind.url).step((0, NOTHING, NORMAL))
    assert [(e["reader"], e["mode"]) for e in rows_of(blind.marks_file)] == [("second", "unaided")]
    with pytest.raises(SettingsError, match="was answered with --blind"):
        serve(out=blind.marks_file)
    shutil.copy(STORED, file)
    with pytest.raises(SettingsError, match="was answered without --blind"):
        serve(study.images, out=file, blind=True)


def test_two_reviews_that_save_at_the_same_time_lose_no_answer(serve, study):
    def draw(number):
        client, image = clients[number % 2], number % len(IMAGES)
        return client.step((image, NOTHING, boxed(f"drawn {number}", BOX)))[0]

    clients = Client(serve().url), Client(serve().url)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(draw, range(100))) == {200}
    assert sum(row["label"] == "cluster" for row in rows_of(study.marks)) == 100


def add_columns(file, headings, *rows):
    with file.open(encoding="utf-8", newline="") as old:
        lines = [
            [*own, *more] for own, more in zip(csv.reader(old), [headings, *rows], strict=True)
        ]
    with file.open("w", encoding="utf-8", newline="") as new:
        csv.writer(new).writerows(lines)


def test_columns_are_kept_whatever_their_headings(serve, study):
    client = Client(serve().url)
    client.answer("P3_L_MLO", NORMAL)
    headings = ["#", "Note", "note", "note", "", "?", "Mode", "Origin"]
    add_columns(study.marks, headings, list("abcdefgh"))
    client.answer("P2_L_CC", NORMAL), client.answer("P3_L_MLO", boxed("a", BOX, "clear"), NORMAL)
    header, first, *_ = study.marks.read_text("utf-8").splitlines()
    assert (header.split(",")[-8:], first.split(",")[-8:]) == (headings, list("abcdefgh"))


def test_a_users_own_column_that_has_one_of_our_names_is_kept(serve, study):
    shutil.copy(STORED, file := study.images / "review.csv")
    add_columns(file, ["Confidence"], *[["high"]] * 5)
    drawn = boxed("drawn 0a1b2c3d", BOX)
    Client(serve(study.images).url).answer("P1_L_CC", boxed("drawn 0a1b2c3d", [1, 1, 9, 9]), drawn)
    assert [row["Confidence"] for row in rows_of(file)] == ["high"] * 5


def test_notes_outlive_every_change_of_their_answer_and_return_with_it(serve, study):
    def change(*answers):
        for after in answers:
            assert client.answer("P1_L_CC", after, before=held.pop())[0] == 200
            held.append(after)
        return {row["origin"]: row["note"] for row in rows_of(study.marks)}

    one, other = boxed("a", BOX), boxed("b", [1, 1, 9, 9], complete=True)
    both = {"complete": False, "boxes": one["boxes"] | other["boxes"]}
    client, held = Client(serve().url), [NOTHING]
    client.answer("P1_L_CC", both, before=held.pop()), held.append(both)
    add_columns(study.marks, ["note"], ["dense"], ["benign"], ["malignant"])
    typed = {"": "dense", "a": "benign", "b": "malignant"}

    assert change(both | {"complete": True}) == {"a": "benign; dense", "b": "malignant"}
    assert read_dataset(study.marks).cases[0].complete
    assert change(other) == {"b": "malignant; deleted box: benign; dense"}
    assert change(both) == typed
    assert change(NOTHING) == typed
    client = Client(serve().url)
    assert client.get("answers")["answers"] == {}
    assert change(NORMAL) == typed
    assert read_dataset(study.marks).cases[0].is_normal
    assert change(both) == typed


def test_a_corrected_spacing_or_polarity_reaches_the_answers_so_far(serve, study):
    Client(serve(spacing_mm=0.1).url).answer("P3_L_MLO", NORMAL)
    serve(spacing_mm=0.15, invert=False)
    assert [(row["spacing_mm"], row["invert"]) for row in rows_of(study.marks)] == [("0.15", "no")]


def test_an_exams_rating_and_time_stand_on_every_row_of_its_images(serve, study):
    client = Client(serve().url)
    left, right, other = map(client.id_of, ("P1_L_CC", "P1_R_CC", "P2_L_CC"))
    client.step(times=[{"image": left, "seconds": 10}, {"image": other, "seconds": 3}])
    assert not study.marks.exists()
    client.step((right, NOTHING, NORMAL), times=[{"image": left, "seconds": 2}])
    client.step((left, NOTHING, NOTHING | {"exam": {"birads": "4C", "confidence": 0}}))
    client = Client(serve().url)
    for _ in range(2):  # as when a reply is lost
        client.step(id="one", times=[{"image": left, "seconds": 0.5}])
    client.answer("P1_L_MLO", boxed("a", BOX))
    cells = [(e["exam_birads"], e["exam_confidence"], e["seconds"]) for e in rows_of(study.marks)]
    assert cells == [("4C", "0", "12.5")] * 4
    assert [case.complete for case in read_dataset(study.marks).cases] == [True, False, False]


@pytest.mark.parametrize("rating", [{"birads": "7"}, {"confidence": 101}, {"confidence": "a"}])
def test_a_rating_off_the_scale_is_refused(serve, study, rating):
    assert Client(serve().url).answer("P3_L_MLO", NORMAL | {"exam": rating})[0] == 400
    assert not study.marks.exists()


def test_a_deleted_file_is_back_when_the_review_ends(serve, study):
    with serve() as review:
        Client(review.url).answer("P3_L_MLO", NORMAL)
        study.marks.unlink()
    assert said(study.marks) == {("P3_L_MLO", "normal")}
