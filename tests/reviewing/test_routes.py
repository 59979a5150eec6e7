import numpy as np
import pytest

from cad.reviewing import pictures
from tests.reviewing.client import Client, boxed
from tests.reviewing.study import HEIGHT, image_of


def pixels(client, stem, x0, y0, x1, y1, step):
    query = f"x0={x0}&y0={y0}&x1={x1}&y1={y1}&step={step}"
    status, body = client.ask(f"images/{client.id_of(stem)}/pixels?{query}")
    return np.frombuffer(body, "<u2").reshape((y1 - y0) // step, -1) if status == 200 else status


def test_exams_are_listed_most_suspicious_first(serve):
    exams = Client(serve().url).get("worklist")["exams"]
    assert [(each["title"], each["score"], each["clusters"]) for each in exams] == [
        ("P1", 0.9, 3),
        ("P2", 0.7, 1),
        ("P3", None, 0),
    ]


def test_pixels_come_at_full_depth_and_coarser_ones_are_their_means(serve):
    client, stored = Client(serve().url), image_of("P1_L_CC").pixels[100:160, 20:60]
    assert stored.max() > 255
    assert np.array_equal(pixels(client, "P1_L_CC", 20, 100, 60, 160, 1), stored)
    means = stored.reshape(15, 4, 10, 4).mean(axis=(1, 3))
    assert pixels(client, "P1_L_CC", 20, 100, 60, 160, 4) == pytest.approx(means, abs=0.51)
    assert pixels(client, "P1_L_CC", 0, 0, 10, HEIGHT + 1, 1) == 422


def test_a_cluster_names_its_partner_in_the_other_view(serve):
    images = {each["name"]: each for each in Client(serve().url).get("exams/0")}
    (above,), (oblique,), (alone,) = (
        images[f"P1_{view}.png"]["findings"] for view in ("L_CC", "L_MLO", "R_CC")
    )
    assert above["partner"] == {"image": images["P1_L_MLO.png"]["id"], "origin": oblique["origin"]}
    assert above["measures"]["nipple_mm"] == 28.0  # 140 pixels of 0.2 mm
    assert "partner" not in alone


@pytest.mark.parametrize(
    "answer",
    [boxed("a", [0, 0, 10, HEIGHT + 1]), boxed("a", [9, 9, 9, 20]), boxed("a", [0, 0, 9, 9], "b")],
)
def test_a_box_that_the_marks_file_could_not_hold_is_refused(serve, study, answer):
    status, body = Client(serve().url).answer("P3_L_MLO", answer)
    assert (status, study.marks.exists()) == (422, False)
    assert b"P3_L_MLO.png" in body


def test_decoded_images_are_held_within_a_bound(serve, monkeypatch):
    decoded = []
    presented = pictures._presented
    monkeypatch.setattr(pictures, "HELD_BYTES", image_of("P1_L_CC").pixels.nbytes)
    monkeypatch.setattr(pictures, "_presented", lambda im: decoded.append(im.name) or presented(im))
    client = Client(serve().url)
    for index in (0, 0, 1, 2, 3, 3, 0):
        client.get(f"images/{index}")
    assert [name[:2] for name in decoded] == ["P3", "P2", "P1", "P1", "P3"]
