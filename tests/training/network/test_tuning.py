"""What a trained network is shown, what it is held to, and that it learns."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import logit

from cad.core.geometry import Box
from cad.core.marks import Case, Mark
from cad.detection.model import Model
from cad.features.maps.plane import padded_contrast
from cad.io.datasets import read_dataset
from cad.training.measured_cases import Measurer
from cad.training.network import excerpts
from cad.training.network.excerpts import Excerpts, Quota, cut_excerpts
from cad.training.network.loss import held_loss
from cad.training.network.pictures import Content, Picture
from cad.training.network.pseudo_labels import lessons
from cad.training.network.truth import NO, SOMEWHERE, UNKNOWN
from cad.training.network.tuning import Tuning
from tests.phantoms import COHORT, HERE, write_cohort

METHOD = Model.load(Path("default")).method


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    cases = read_dataset(write_cohort(tmp_path_factory.mktemp("cohort") / "set", COHORT)).cases
    return list(map(Measurer(METHOD), cases))


def best_logit(network, picture):
    return network.maps(padded_contrast(picture.plane)).clusters.max()


def test_each_annotation_has_an_excerpt_that_shows_its_calcium(images):
    for case, pictures in cut_excerpts(images, METHOD, 0, HERE):
        marked = [each for each in pictures if each.findings]
        assert len(marked) == len(case.clusters)
        for picture in marked:
            logits = METHOD.network.maps(padded_contrast(picture.plane)).clusters
            assert picture.contents.flat[logits.argmax()] == Content.LESION


def test_no_number_of_images_gives_more_excerpts_than_the_quotas(images, monkeypatch):
    monkeypatch.setattr(excerpts, "_LESIONS", Quota("lesions", 2, 22))
    monkeypatch.setattr(
        excerpts, "_CANDIDATES", {0: Quota("clear", 3, 16), -1: Quota("unread", 0, 16)}
    )
    pictures = [each for _, own in cut_excerpts(images * 3, METHOD, 0, HERE) for each in own]
    assert len(pictures) == 5
    assert sum(each.plane.nbytes for each in pictures) <= 4 * 16**2 * (2 * 22**2 + 3 * 16**2)


def unread(chance):
    """An excerpt, and a committee's log odds, which give one place in it this chance."""
    logits = np.full((16, 16), logit(0.01), np.float32)
    logits[8, 8] = logit(chance)
    contents = np.full((16, 16), Content.UNREAD, np.uint8)
    return Picture("p", "", np.zeros((256, 256), np.float32), contents, (), False), logits


def taught(*chances, unmarked=True, **known):
    beliefs = dict(map(unread, chances))
    image = Excerpts(Case(Path("a"), "a", "p", **known), list(beliefs))
    return lessons([image], beliefs, unmarked=unmarked)


@pytest.mark.parametrize(
    ("chance", "content", "confidence"),
    [(0.2, Content.UNREAD, 0.8), (0.97, Content.LESION, 0.97)],
)
def test_a_confident_label_weighs_as_much_as_its_confidence(chance, content, confidence):
    [picture] = taught(chance)
    assert picture.contents[8, 8] == content
    assert picture.confidence[[8, 0], [8, 0]] == pytest.approx([confidence, 0.99])


@pytest.mark.parametrize("chance", [0.3, 0.9])
def test_nothing_is_taught_in_or_around_a_doubtful_place(chance):
    [picture] = taught(chance)
    assert (picture.contents[4:13, 4:13] == Content.UNKNOWN).all()
    assert (picture.contents[0, 0], picture.findings) == (Content.UNREAD, ())


def test_a_reports_cluster_is_placed_on_the_likeliest_excerpt_even_in_the_first_iteration():
    lesion, other = taught(0.3, 0.6, positive=True, unmarked=False)
    assert (lesion.contents[8, 8], lesion.confidence[8, 8]) == (Content.LESION, pytest.approx(0.6))
    assert (other.contents == Content.UNKNOWN).all()


def test_a_report_adds_no_second_cluster_to_the_one_that_a_reader_placed():
    pictures = taught(0.3, 0.6, positive=True, clusters=(Mark(Box(0, 0, 9, 9)),))
    assert [each.findings for each in pictures] == [(), ()]


def slopes(truth, shift):
    """Return the loss's slope for each map of cells, once all have moved so far from the start."""
    start = torch.zeros(1, 2, 8, 8), torch.zeros(1, 3, 4, 4)
    cells = torch.full((1, 3, 4, 4), shift, requires_grad=True)
    held_loss(
        (start[0], cells), start, torch.full((1, 3, 4, 4), truth, dtype=torch.uint8)
    ).backward()
    return cells.grad.sum((0, 2, 3)).sign().tolist()


def test_a_normal_image_lowers_the_map_of_clusters_but_not_those_of_other_calcium():
    assert slopes(NO, -2.0) == [1, -1, -1]


def test_the_start_holds_whatever_the_truth_leaves_open_and_nothing_else():
    assert slopes(UNKNOWN, 2.0) == [1, 1, 1]
    assert slopes(UNKNOWN, 0.0) == [0, 0, 0]
    assert slopes(SOMEWHERE, 2.0) == [-1, -1, -1]


def test_the_network_learns_an_artefact_and_still_finds_clusters(images):
    cut = [each for _, own in cut_excerpts(images, METHOD, 0, HERE) for each in own]
    lesions = [each for each in cut if each.findings]
    clear = [p for p in cut if p.contents[8, 8] == Content.CLEAR and not p.findings][:8]
    lattice = np.zeros((256, 256), np.float32)
    lattice[100:150, 100:150] = np.kron(np.ones((3, 3)), np.pad(np.ones((4, 4)), (0, 13)))[:50, :50]
    spoilt = [
        replace(p, plane=p.plane + 12 * np.diff(p.plane[::3, ::3]).std() * lattice) for p in clear
    ]

    start = METHOD.network
    tuned = Tuning(start, 20, "cpu", lambda: None).run(start, [*lesions[1:], *spoilt[1:]], [0])

    assert best_logit(start, spoilt[0]) > 0 > best_logit(tuned, spoilt[0])
    assert best_logit(tuned, lesions[0]) > 0
