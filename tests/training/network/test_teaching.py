"""Training with ``--network``, from end to end, on phantoms and in very few steps."""

import json
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import cad
from cad.core.geometry import Box
from cad.core.marks import Mark
from cad.detection.model import Model
from cad.errors import DatasetError, SettingsError
from cad.evaluation.images import scoring
from cad.evaluation.images.patient_folds import Judge
from cad.io.datasets import read_dataset
from cad.reports.network import folds_verdict, verdict
from cad.training import teaching
from cad.training.comparison import Comparison
from cad.training.measured_cases import Measurer
from cad.training.network import committee, excerpts
from cad.training.network.tuning import Tuning
from cad.training.presets import PRESETS, choose_preset
from tests.phantoms import COHORT, HERE, QUICK, phantom, write_cohort

SHIPPED = Model.load(Path("default"))


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(committee, "_FEWEST_STEPS", 2)
    monkeypatch.setattr(committee, "_STEPS_PER_LESION", 0)
    monkeypatch.setattr(excerpts, "_MOST_AN_IMAGE", 2)
    monkeypatch.setitem(PRESETS, "default", QUICK["default"])


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return write_cohort(tmp_path_factory.mktemp("cohort") / "set", COHORT)


@pytest.fixture
def rounds(monkeypatch, tmp_path):
    """The seed and the pictures of each round that is run, with a cache that holds none yet."""
    monkeypatch.setenv("CAD_CACHE", str(tmp_path / "cache"))
    seen, run = [], Tuning.run

    def recorded(tuning, network, pictures, seed):
        seen.append((seed, pictures))
        return run(tuning, network, pictures, seed)

    monkeypatch.setattr(Tuning, "run", recorded)
    return seen


def held_out_says(monkeypatch, before, after, error=0.1):
    monkeypatch.setattr(teaching, "compare", lambda *_: Comparison(before, after, error, 4))


def train(data, out, **options):
    cad.train(data, out=out, network=True, jobs=1, **options)
    return Model.load(out)


def test_a_network_that_gains_is_written_as_an_ordinary_model(cohort, tmp_path, monkeypatch):
    held_out_says(monkeypatch, 0.5, 0.6)
    model = train(cohort, out := tmp_path / "mine.cadmodel")

    assert model.about["network"]["kept"]
    assert model.method.network.digest != SHIPPED.method.network.digest
    shapes = [{n: a.shape for n, a in m.method.to_arrays().items()} for m in (model, SHIPPED)]
    assert shapes[0] == shapes[1]  # so it holds no pixels
    with zipfile.ZipFile(out) as mine, zipfile.ZipFile(cad.detection.model.DEFAULT_MODEL) as ours:
        assert set(mine.namelist()) == set(ours.namelist())
    assert model.seen > SHIPPED.seen
    assert "held out" in model.about["threshold_rule"]
    new = phantom(99)
    best = cad.Detector.load(out).detect(new.image, threshold=0).clusters[0]
    assert new.clusters[0].box.contains(best.x, best.y)


def test_the_callers_later_threads_keep_their_share_of_the_cores(cohort, tmp_path):
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    train(cohort, tmp_path / "mine.cadmodel")
    with ThreadPoolExecutor(1) as later:
        after = later.submit(torch.get_num_threads).result()
    torch.set_num_threads(before)
    assert after == 3


def test_a_small_loss_within_its_standard_error_is_put_down_to_chance(
    cohort, tmp_path, monkeypatch
):
    held_out_says(monkeypatch, 0.5, 0.48, 0.03)
    account = train(cohort, tmp_path / "mine.cadmodel").about["network"]

    assert account["kept"]
    assert "kept, since so small a loss is likely to be chance" in verdict(account)
    assert verdict(account | {"sensitivity": 0.5}).endswith("The new network is kept.")


@pytest.mark.parametrize(("after", "error"), [(0.44, 0.3), (0.48, 0.01), (0.5, 0)])
def test_a_network_that_loses_or_changes_nothing_leaves_what_training_gives_without_it(
    cohort, tmp_path, monkeypatch, after, error
):
    held_out_says(monkeypatch, 0.5, after, error)
    model = train(cohort, tmp_path / "mine.cadmodel")
    cad.train(cohort, out=tmp_path / "plain.cadmodel", from_model="default", jobs=1)
    plain = Model.load(tmp_path / "plain.cadmodel")

    assert not model.about["network"]["kept"]
    assert model.method.network.digest == SHIPPED.method.network.digest
    assert model.threshold == plain.threshold
    np.testing.assert_array_equal(model.forest.threshold, plain.forest.threshold)


def test_each_patient_is_judged_by_a_member_that_never_learnt_from_her(
    cohort, tmp_path, monkeypatch, rounds
):
    judged, apart = {}, teaching._measured_apart
    monkeypatch.setattr(teaching, "_measured_apart", lambda *a: judged.update(a[2]) or apart(*a))
    train(cohort, tmp_path / "mine.cadmodel")

    assert len(rounds) == 3 * 3
    for (_, fold, _), pictures in rounds:
        assert {each.patient for each in pictures} == {p for p in judged if judged[p] != fold}


def test_unmarked_images_teach_only_after_the_supervised_iteration(cohort, tmp_path, rounds):
    iterations = train(cohort, tmp_path / "mine.cadmodel").about["network"]["iterations"]

    assert [row["iteration"] for row in iterations] == [None, 0, 1, 2]
    assert [row["pseudo_labels"] > 0 for row in iterations] == [False, False, True, True]
    for (*_, iteration), pictures in rounds:
        assert any(each.confidence is not None for each in pictures) == (iteration > 0)


def test_a_killed_run_goes_on_to_the_same_model(cohort, tmp_path, monkeypatch, rounds):
    held_out_says(monkeypatch, 0.5, 0.6)
    whole = train(cohort, tmp_path / "whole.cadmodel")
    monkeypatch.setenv("CAD_CACHE", str(tmp_path / "another"))
    run = Tuning.run

    def killed(tuning, network, pictures, seed):
        if seed[-1] == 2:
            raise KeyboardInterrupt
        return run(tuning, network, pictures, seed)

    with monkeypatch.context() as patch:
        patch.setattr(Tuning, "run", killed)
        with pytest.raises(KeyboardInterrupt):
            train(cohort, tmp_path / "mine.cadmodel")
    rounds.clear()
    resumed = train(cohort, tmp_path / "mine.cadmodel")

    assert [seed[-1] for seed, _ in rounds] == [2, 2, 2]
    assert resumed.method.network.digest == whole.method.network.digest


def test_reports_alone_will_do_for_the_network_but_not_for_trees(tmp_path, rounds):
    rows = [(name, name, "cluster" if name < "d" else "normal") for name in "abcdef"]
    cases = read_dataset(write_cohort(tmp_path / "set", rows)).cases
    lines = [f"{c.path},{c.patient},0.2,{'positive' if c.clusters else 'normal'}" for c in cases]
    (table := tmp_path / "reports.csv").write_text(
        "\n".join(["image,patient,spacing_mm,label", *lines])
    )

    model = train(table, tmp_path / "mine.cadmodel")

    assert model.about["network"]["lesions"] == 3
    assert all(sum(bool(each.findings) for each in pictures) == 2 for _, pictures in rounds[:3])
    assert "For 3 of those clusters a report gave no place" in verdict(model.about["network"])
    with pytest.raises(DatasetError, match=r"has no marked cluster.*only with --network"):
        cad.train(table, out=tmp_path / "trees.cadmodel", jobs=1)


def measured(cohort, *names):
    cases = [case for case in read_dataset(cohort).cases if case.path.stem in names]
    return list(map(Measurer(SHIPPED.method), cases))


def answered(image, **known):
    return replace(image, case=replace(image.case.without_annotations(), **known))


def best_block(image):
    return Box(*SHIPPED.method.blocks(image.measurement).boxes[0].tolist())


def test_a_reports_cluster_is_not_put_where_a_reader_answered_clear(cohort):
    [image] = measured(cohort, "c")
    refused = best_block(image)
    [placed] = teaching._placed([answered(image, positive=True, clear=(refused,))], SHIPPED.method)
    [mark] = placed.case.clusters
    assert not refused.contains(*mark.region.centre)


def test_with_no_clear_tissue_but_other_calcium_no_network_is_fitted(cohort, rounds):
    images = [answered(each, clusters=each.case.clusters) for each in measured(cohort, "c", "d")]
    for image in measured(cohort, "e", "f"):
        box = best_block(image)
        images.append(answered(image, clear=(box,), others=(Mark(box, kind="benign"),)))
    account = teaching.teach(images, choose_preset(None, network=True), 0, HERE).account
    assert (account["kept"], rounds) == (False, [])


@pytest.mark.parametrize("clear_patients", [0, 1])
def test_a_network_with_too_few_candidates_to_be_judged_is_not_kept(
    cohort, monkeypatch, clear_patients
):
    def without_clear_candidates(images, *_):
        marked = [answered(each, clusters=each.case.clusters) for each in images[:2]]
        return marked + images[2 : 2 + clear_patients]

    monkeypatch.setattr(teaching, "_measured_apart", without_clear_candidates)
    images = measured(cohort, "c", "d", "e", "f")
    validation, account = teaching.teach(images, choose_preset(None, network=True), 0, HERE)

    assert validation.fitted.method.network.digest == SHIPPED.method.network.digest
    assert "could not be judged" in verdict(account)


def test_a_cached_round_serves_only_the_same_lessons_on_the_same_device(
    cohort, monkeypatch, rounds
):
    runs, start = [], SHIPPED.method.network
    monkeypatch.setattr(Tuning, "run", lambda *_: runs.append(1) or start)
    [(_, [picture, *_])] = excerpts.cut_excerpts(measured(cohort, "c"), SHIPPED.method, 0, HERE)
    for device, confidence in [("cpu", 0.8), ("cpu", 0.8), ("cpu", 0.9), ("cuda", 0.9)]:
        member = committee._Member([], [], Tuning(start, 1, device, lambda: None), (0, 0))
        weighed = replace(picture, confidence=np.full(picture.contents.shape, confidence))
        member.learn(start, [weighed], 1)
    assert len(runs) == 3


def test_answers_alone_set_a_threshold_on_the_images_with_no_known_cluster(
    cohort, tmp_path, monkeypatch
):
    held_out_says(monkeypatch, 0.5, 0.6)
    lines = ["image,patient,spacing_mm,label,x0,y0,x1,y1"]
    for case in read_dataset(cohort).cases:
        answers = [("cluster", *mark.region.bounds) for mark in case.clusters]
        if case.is_normal:  # a reader rejects every candidate, wherever the network puts them
            height, width = cad.read_mammogram(case.path, spacing_mm=0.2).pixels.shape
            answers += [("clear", 0, 0, width, height)]
        answers += [("unmarked", *[""] * 4)]
        lines += [",".join(map(str, (case.path, case.patient, 0.2, *each))) for each in answers]
    (table := tmp_path / "answers.csv").write_text("\n".join(lines))

    model = train(table, tmp_path / "mine.cadmodel")

    assert "on 6 unmarked images, held out" in model.about["threshold_rule"]


def test_with_one_marked_patient_no_network_is_fitted(tmp_path, rounds):
    data = write_cohort(tmp_path / "set", [("a", "A", "cluster"), ("b", "B", "normal")])
    model = train(data, tmp_path / "mine.cadmodel")
    assert (model.about["network"]["kept"], rounds) == (False, [])
    assert model.method.network.digest == SHIPPED.method.network.digest


def test_each_fold_is_tested_by_its_own_network_which_saw_none_of_its_patients(
    tmp_path, monkeypatch, rounds
):
    # Each fold needs two normal women, or its network may have too few candidates to be judged.
    cohort = write_cohort(tmp_path / "set", [*COHORT, ("i", "I", "normal"), ("j", "J", "normal")])
    held_out_says(monkeypatch, 0.5, 0.6)
    tested_by, measurer = {}, scoring.Measurer

    def recording(method):
        return lambda case: (
            tested_by.update({case.patient: method.network.digest}) or measurer(method)(case)
        )

    monkeypatch.setattr(scoring, "Measurer", recording)
    monkeypatch.setattr(
        "cad.batch.workers._answers", lambda work, items, _: (work(i) for i in items)
    )
    done = cad.evaluate(cohort, out=tmp_path / "out", network=True, folds=2, jobs=1)

    fold_of = {row["patient"]: row["fold"] for row in done.tables["folds"]}
    assert len({(fold_of[patient], digest) for patient, digest in tested_by.items()}) == 2
    assert len({*tested_by.values(), SHIPPED.method.network.digest}) == 3
    for number, (_, pictures) in enumerate(rounds):
        assert {fold_of[each.patient] for each in pictures} == {
            2 if number < len(rounds) / 2 else 1
        }
    metrics = json.loads((tmp_path / "out/metrics.json").read_text("utf-8"))
    assert "--network" in metrics["command"]
    methods = (tmp_path / "out/methods.txt").read_text("utf-8")
    assert "It was kept in 2 of 2 folds" in methods
    assert "brings its threshold to 0.5" in methods
    assert "brings its threshold to 0.5" in folds_verdict(metrics)  # which the terminal shows
    assert "tables give it as 0.5, on the pooled scale" in methods
    assert {row["threshold"] for row in done.tables["folds"]} == {0.5}
    assert "Fitting the network" in (tmp_path / "out/report.html").read_text("utf-8")


@pytest.mark.parametrize("factor", [0.1, 4])
def test_a_folds_odds_are_multiplied_so_that_its_threshold_meets_the_others(cohort, factor):
    [image] = measured(cohort, "c")
    own = Judge(SHIPPED, 0.5).search(image.measurement).scores
    moved = Judge(SHIPPED, 0.5, own_threshold=1 / (1 + factor)).search(image.measurement).scores

    np.testing.assert_allclose(moved, factor * own / (factor * own + 1 - own), atol=1e-5)


@pytest.mark.parametrize("device", ["cuda:99", "gpu", "", "meta"])
def test_a_device_that_cannot_work_is_refused_before_anything_is_read(tmp_path, device):
    with pytest.raises(SettingsError, match=f"--device is '{device}'.*Leave out --device"):
        train(tmp_path / "absent", tmp_path / "mine.cadmodel", device=device)


def test_a_model_with_another_method_is_no_start(cohort, tmp_path):
    cad.train(cohort, out=(start := tmp_path / "paper.cadmodel"), preset="paper", jobs=1)
    with pytest.raises(SettingsError, match=r"paper\.cadmodel: has no network of today's design"):
        train(cohort, tmp_path / "mine.cadmodel", from_model=start)
