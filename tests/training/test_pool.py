from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from cad.io.datasets import read_dataset
from cad.training import measured_cases, pool
from cad.training.measured_cases import Measurer, picture_fingerprint
from cad.training.presets import PRESETS
from tests.phantoms import HERE, phantom
from tests.training.cases import cases, kind_of


@pytest.fixture
def plan(monkeypatch):
    """Return the images that a pool would measure, and how many copies of each it would make."""

    def planned(offered, preset="default", seed=0):
        copies = {}

        def record(measurer, chosen, **_):
            copies.update({case.name: measurer.copies.get(case.name, 0) for case in chosen})
            return []

        monkeypatch.setattr(pool, "map_images", record)
        pool.gather_pool(offered, PRESETS[preset], seed, HERE)
        return copies

    return planned


def test_an_archive_gives_every_annotated_image_and_a_bounded_sample_of_the_rest(plan):
    archive = cases(marked=700, clear=400, normal=5000, unmarked=50_000)
    assert Counter(map(kind_of, plan(archive))) == {
        "marked": 700,
        "clear": 400,
        "normal": pool.MAX_NORMAL_IMAGES,
        "unmarked": pool.MAX_UNMARKED_IMAGES,
    }


def test_simulated_copies_do_not_grow_with_the_marked_images(plan):
    some, many = (sum(plan(cases(marked=count)).values()) for count in (2000, 20_000))
    assert 0 < some == many


def test_the_seed_fixes_the_sample(plan):
    archive = cases(marked=2, unmarked=1000)
    assert plan(archive) == plan(archive) != plan(archive, seed=1)


def test_the_papers_preset_takes_all_of_a_small_set_and_simulates_nothing(plan):
    small = cases(marked=20, unmarked=68)
    assert plan(small, "paper") == {case.name: 0 for case in small}


def test_a_warning_that_many_images_earn_is_said_once():
    notes = pool.Notes()
    for name in "abc":
        notes.add(name, (), ["Lossy."])
    notes.add("d", ["d: a stray mark."], ["Coarse."])
    assert notes.lines() == ["d: a stray mark.", "a and 2 more: Lossy.", "d: Coarse."]


def test_the_cache_gives_the_same_numbers_without_reading_the_image(cohort, tmp_path, monkeypatch):
    monkeypatch.setenv("CAD_CACHE", str(tmp_path))
    case = read_dataset(cohort).cases[0]
    measurer = Measurer(PRESETS["default"].method(), {case.name: 2})
    fresh = measurer(case)
    assert measurer(replace(case, spacing_mm=0.15)).measurement.frame.spacing_mm == 0.15

    monkeypatch.setattr(measured_cases, "read_case", lambda case: pytest.fail("read again"))
    cached = measurer(case)
    assert cached.case == case
    for one, other in zip((fresh, *fresh.copies), (cached, *cached.copies), strict=True):
        assert one.measurement.frame == other.measurement.frame
        np.testing.assert_equal(
            vars(one.measurement.measured_points), vars(other.measurement.measured_points)
        )


def test_a_method_with_other_arrays_does_not_share_the_cache(cohort, tmp_path, monkeypatch):
    monkeypatch.setenv("CAD_CACHE", str(tmp_path))
    case, method = read_dataset(cohort).cases[0], PRESETS["paper"].method()
    for digest in ("one", "other", "one"):
        monkeypatch.setattr(type(method), "measuring_digest", digest)
        Measurer(method)(case)
    assert sum(path.is_file() for path in tmp_path.rglob("*")) == 2


def test_a_fingerprint_knows_a_picture_at_any_bit_depth():
    pixels, other = ((phantom(seed).image.pixels >> 4).astype(np.uint8) for seed in (0, 1))
    deeper = pixels.astype(np.uint16) * 16 + 500
    assert picture_fingerprint(pixels) == picture_fingerprint(deeper) != picture_fingerprint(other)
