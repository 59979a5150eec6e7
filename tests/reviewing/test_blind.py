import re
from pathlib import Path

import pytest

from cad.errors import CadError
from tests.reviewing.archive import VIEWS, write_archive, write_exam
from tests.reviewing.client import NORMAL, NOTHING, Client
from tests.reviewing.study import rows_of


def all_that_is_sent(client):
    exams = client.get("worklist")["exams"]
    images = [index for exam in exams for index in exam["images"]]
    replies = [client.step((index, NOTHING, NORMAL)) for index in images]
    paths = ["worklist", "answers", *(f"exams/{each['id']}" for each in exams)]
    replies += [client.ask(path) for path in (*paths, *(f"images/{index}" for index in images))]
    return b" ".join(body for _, body in replies).decode()


@pytest.mark.usefixtures("other_calcium")
@pytest.mark.parametrize("mode", ["blind", "aided"])
def test_no_name_path_or_annotation_reaches_the_page_even_in_an_error(serve, study, mode):
    with (study.images / "marks.csv").open("a") as table:
        table.write("P1_L_CC.png,P1,0.2,cluster,40,180,80,220\nP1_R_CC.png,P1,0.2,positive\n")
    review = serve(**{mode: True})
    (study.images / "P2_L_CC.png").write_bytes(b"not a picture")
    (study.results / "P1_R_MLO.json").write_bytes(b"{")
    sent = all_that_is_sent(Client(review.url))
    review.marks_file.write_text("damaged")
    sent += Client(review.url).ask("answers")[1].decode()
    assert not re.findall(r'P[123]|/|\.png|\.csv|annotation|data set|exam-|"positive":true', sent)
    assert ["detection 40" in sent, "benign" in sent, '"score":0.9' in sent] == [
        mode == "aided"
    ] * 3


def order_of(serve, folder, reader):
    """Return the women in the order of reading, each with the code under which she is shown."""
    review = serve(folder, blind=True, reader=reader)
    client = Client(review.url)
    exams = client.get("worklist")["exams"]
    ids = [index for each in exams for index in each["images"]]
    assert ids == sorted(ids)
    client.step(*((each["images"][0], NOTHING, NORMAL) for each in exams))
    women = [int(Path(row["image"]).stem[-3:]) for row in rows_of(review.marks_file)]
    review.close()
    review.marks_file.unlink()
    return list(zip(women, (each["title"] for each in exams), strict=True))


def test_each_reader_has_her_own_order_which_holds_as_the_study_grows_and_moves(serve, tmp_path):
    folder = write_archive(tmp_path / "archive", 20, VIEWS[1:2])
    first, second = order_of(serve, folder, "R1"), order_of(serve, folder, "R2")
    women = [[woman for woman, _ in each] for each in (first, second)]
    assert sorted(women[0]) == sorted(women[1]) == list(range(20))
    assert len({*map(tuple, women), tuple(range(20))}) == 3
    assert not {title for _, title in first} & {title for _, title in second}

    write_exam(folder, 3, views=VIEWS[:1]), write_exam(folder, 25)
    grown = order_of(serve, folder.rename(tmp_path / "moved"), "r1")
    assert [each for each in grown if each[0] != 25] == first


def test_a_study_is_read_once_without_the_detections_and_once_with(serve, study):
    reviews = serve(reader="R1", blind=True), serve(reader="R1", aided=True)
    titles = []
    for review in reviews:
        client = Client(review.url)
        assert client.get("answers")["answers"] == {}
        client.step((0, NOTHING, NORMAL))
        titles += [each["title"] for each in client.get("worklist")["exams"]]
    assert len(set(titles)) == 6
    rows = [row for each in reviews for row in rows_of(each.marks_file)]
    assert [(row["reader"], row["mode"]) for row in rows] == [("R1", "unaided"), ("R1", "aided")]
    with pytest.raises(CadError, match="needs detections"):
        serve(study.images, aided=True)
    with pytest.raises(CadError, match="Give it alone"):
        serve(aided=True, blind=True)
