"""A network that has seen no CBIS-DDSM label, unlike the shipped one."""

from dataclasses import replace
from pathlib import Path

from cad.io.datasets import read_dataset
from cad.training.network.pictures import read_picture
from cad.training.network.schedule import annealing, fit_network
from cad.training.presets import Preset
from scripts.make_default_model.cases import shippable_cases
from scripts.make_default_model.recipe import over


def simulated_preset(data: Path, work: Path, steps: int, seed: int) -> Preset:
    """Return the default preset, over a network fitted on simulated calcium alone.

    Its tissue is that of the whole images of women who have no crop.
    """
    with_crops = {case.patient for case in read_dataset(data / "cbis").cases}
    pictures = [read_picture(c) for c in shippable_cases(data) if c.patient not in with_crops]
    rounds = [replace(plan, real=False) for plan in annealing([steps // 3] * 3, 3e-3)]
    return over(fit_network([(pictures, rounds)], work, seed, print), pictures)
