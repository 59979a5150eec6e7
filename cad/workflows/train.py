"""``cad train``: from data sets to a model file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cad.batch.workers import Workers
from cad.detection.detector import Detector
from cad.errors import SettingsError
from cad.training.learners import LEARNERS
from cad.training.pool import gather_pool
from cad.training.presets import Preset, choose_preset
from cad.training.trainer import train_model
from cad.workflows.detect_files import check_folder
from cad.workflows.inputs import open_dataset, require_marked
from cad.workflows.paths import AnyPath, as_paths


@dataclass(frozen=True)
class Trained:
    """What training gave.

    Attributes:
        detector: The model, as read back from its file. ``describe()`` has its history.
        failures: The ``(image, error)`` of each image that could not be used.
        warnings: About the data sets and their images.
    """

    detector: Detector
    failures: list[tuple[str, str]]
    warnings: list[str]


def train(
    datasets: AnyPath | Sequence[AnyPath],
    *,
    out: AnyPath,
    preset: str = "default",
    learner: str | None = None,
    block_mm: float | None = None,
    block_px: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Trained:
    """Fit a model on marked and unmarked images, and write it to ``out``. It prints nothing.

    The arguments are those of ``cad train``.
    """
    chosen = choose_preset(preset, (learner,) if learner else (), block_mm, block_px)
    return run_training(as_paths(datasets), Path(out), chosen, seed, Workers(jobs, scheduler))


def run_training(
    paths: Sequence[Path], out: Path, preset: Preset, seed: int, workers: Workers
) -> Trained:
    """Do the work of ``train``."""
    if seed < 0:
        raise SettingsError(f"--seed is {seed}; use 0 or more.")
    _check_learner(preset.learners[0])
    _check_out(out)
    dataset = open_dataset(paths)
    pool = gather_pool(dataset.cases, preset, seed, workers)
    warnings = [*dataset.warnings, *pool.warnings()]
    cases = [measured_case.case for measured_case in pool.measured_cases]
    require_marked(paths, cases, 1, [*pool.failures.values(), *warnings])
    train_model(pool.measured_cases, preset, seed, out.stem).save(out)
    return Trained(Detector.load(out), list(pool.failures.items()), warnings)


def _check_learner(name: str) -> None:
    if not LEARNERS[name].exports_forest:
        names = ", ".join(each for each, learner in LEARNERS.items() if learner.exports_forest)
        raise SettingsError(
            f"{name} is for comparison in `cad evaluate`. A model can hold: {names}."
        )


def _check_out(out: Path) -> None:
    """Refuse, before the long work, to write over anything but a model."""
    check_folder(out.absolute().parent)
    if out.is_dir():
        raise SettingsError(f"{out}: is a folder. Give --out a file, such as mine.cadmodel.")
    if out.is_file() and out.stat().st_size:
        with out.open("rb") as file:
            if b"model.json" not in file.read(64):  # a zip begins with its first member's name
                raise SettingsError(f"{out}: exists and is not a model. Give --out another name.")
