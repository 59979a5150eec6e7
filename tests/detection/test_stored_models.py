"""A stored model of each version of each method, and what it found in the sample data.

They are never made again. If one fails, a measurement has changed under every user's model: make
the change a new version of the method, and keep the old one for the models that name it.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import cad
from cad.detection.model import Model

FIXTURES = Path(__file__).with_name("fixtures")


def largest_features(model_path, image):
    """Return each feature's largest value. The scores of such plain clusters hide small changes."""
    method = Model.load(model_path).method
    return method.blocks(method.measure(image)).measured_points.features.max(axis=0)


@pytest.mark.parametrize(
    ("preset", "version", "threshold", "rounding"),
    [
        ("maps", 2, 0.5, 0.02),
        ("maps", 1, 0.2, 0.02),
        ("default", 1, 0.1, 0.02),
        ("paper", 1, 0.1, 0),
    ],
)
@pytest.mark.parametrize("name", ["synthetic_02.dcm", "synthetic_11.png"])
def test_a_stored_model_still_gives_its_recorded_clusters(
    sample_data, preset, version, threshold, rounding, name
):
    recorded = json.loads((FIXTURES / f"clusters-{version}.json").read_text())[preset][name]
    image = cad.read_mammogram(sample_data / name, spacing_mm=recorded["spacing_mm"])
    path = FIXTURES / f"{preset}-{version}.cadmodel"

    clusters = cad.Detector.load(path).detect(image, threshold=threshold).clusters

    found = np.array(sorted((each.x, each.y, each.score) for each in clusters))
    expected = np.array(sorted(recorded["clusters"]))
    np.testing.assert_allclose(found[:, :2], expected[:, :2], atol=1)
    np.testing.assert_allclose(found[:, 2], expected[:, 2], atol=rounding)
    np.testing.assert_allclose(
        largest_features(path, image), recorded["largest_features"], rtol=1e-3, atol=rounding
    )
