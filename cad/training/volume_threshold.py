"""A model's threshold for volumes, where there are no real ones to set it on."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle

from cad.detection.model import Model
from cad.simulation.breast_3d import draw_breast
from cad.simulation.tomosynthesis import ARCS, sweep
from cad.training.calibration import threshold_for

FALSE_POSITIVES_PER_VOLUME = 1.0
_HEIGHT_MM = 200.0  # of the frame around a middling breast, which is a quarter as thick
_SINGLES = 6


def with_volume_threshold(
    model: Model, seed: int = 0, volumes: int = 12, height_mm: float = _HEIGHT_MM
) -> Model:
    """Return the model with a threshold from simulated volumes that hold no cluster.

    They hold none of the tissue that misleads the model in real images, which real volumes show
    too. So the threshold is never below the one that was set on those images.
    """
    simulated = threshold_for(
        list(_false_scores(model, seed, volumes, height_mm)), FALSE_POSITIVES_PER_VOLUME
    )
    rule = (
        f"the threshold for images, or if higher the {simulated:g} that gives "
        f"{FALSE_POSITIVES_PER_VOLUME:g} false positive per volume on {volumes} simulated volumes"
    )
    return replace(
        model,
        volume_threshold=max(simulated, model.threshold),
        about={**model.about, "volume_threshold_rule": rule},
    )


def _false_scores(model: Model, seed: int, volumes: int, height_mm: float) -> Iterator[list[float]]:
    for own, arc in zip(range(seed, seed + volumes), cycle(ARCS.values())):
        breast, _ = draw_breast(
            own, clusters=0, singles=_SINGLES, height_mm=height_mm, thickness_mm=height_mm / 4
        )
        yield [each.score for each in model.search_volume(sweep(breast, arc, own)).candidates()]
