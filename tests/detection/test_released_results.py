"""Every candidate that release 0.1.0 found in three sample images, with each kind of model.

``shipped-1.cadmodel`` is that release's default model. Neither the models nor the record are ever
made again: if a test here fails, results have changed under every user's stored model.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import cad

FIXTURES = Path(__file__).with_name("fixtures")
SPACING_MM = {"synthetic_02.dcm": None, "synthetic_04.png": 0.15, "synthetic_11.png": 0.15}
# Processors round 32-bit sums differently, which can move the last digit that is reported.
POINT_PX, SCORE = 0.11, 2e-5


@pytest.mark.parametrize("model", ["shipped-1", "default-1", "paper-1"])
@pytest.mark.parametrize("name", SPACING_MM)
def test_a_released_model_still_gives_every_recorded_candidate(sample_data, model, name):
    recorded = json.loads((FIXTURES / "candidates-1.json").read_text())[model][name]
    image = cad.read_mammogram(sample_data / name, spacing_mm=SPACING_MM[name])

    result = cad.Detector.load(FIXTURES / f"{model}.cadmodel").detect(image, threshold=0)

    assert [list(each.box) for each in result.clusters] == [
        each["box"] for each in recorded["clusters"]
    ]
    for found, expected in zip(result.clusters, recorded["clusters"], strict=True):
        assert [found.x, found.y] == pytest.approx(expected["point"], abs=POINT_PX)
        assert found.score == pytest.approx(expected["score"], abs=SCORE)
        assert found.size_mm == expected["size_mm"]
        np.testing.assert_allclose(found.specks, expected["specks"], atol=POINT_PX)
    blocks = sorted([*each.box, each.score] for each in result.blocks)
    np.testing.assert_allclose(blocks, recorded["blocks"], rtol=0, atol=SCORE)
