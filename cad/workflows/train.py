"""``cad train``: from data sets to a model file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cad.batch.workers import Workers
from cad.core.marks import MAJORITY
from cad.errors import SettingsError
from cad.training.fingerprints import is_among
from cad.training.learners import require_storable
from cad.training.measured_cases import MeasuredCase
from cad.training.pool import gather_pool
from cad.training.presets import Preset, choose_preset
from cad.training.trainer import train_model
from cad.workflows.detector import Detector
from cad.workflows.inputs import Need, open_survey, require_marked
from cad.workflows.model_out import check_model_out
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
    preset: str | None = None,
    from_model: AnyPath | None = None,
    network: bool = False,
    device: str | None = None,
    learner: str | None = None,
    block_mm: float | None = None,
    block_px: int | None = None,
    spacing_mm: float | None = None,
    invert: bool | None = None,
    readers: str = MAJORITY,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Trained:
    """Fit a model on marked and unmarked images. It prints nothing.

    Args:
        datasets: One data set or several, which are read as one.
        out: The model file to write.
        preset: ``default``, or ``paper`` for Li and Zhou's pipeline.
        from_model: A model's file, or ``default``, whose trees are the start. New ones join them
            only if they do better on held-out patients.
        network: Whether to go on fitting the network too, which needs PyTorch. It starts from
            ``from_model`` or the shipped model, and is dropped if held-out patients lose by it.
        device: Where PyTorch fits it: ``cpu``, or such as ``cuda``.
        learner: In place of the preset's.
        block_mm: The side of a block.
        block_px: The same in pixels.
        spacing_mm: The side of a pixel, which overrides the files' and the data set's.
        invert: Whether the images are negatives. By default, those with a bright background are.
        readers: Whose word is the truth: ``majority``, ``any``, ``all`` or a reader's name.
        seed: Fixes the samples, the folds and the trees.
        jobs: How many processes to use. By default, one a core.
        scheduler: The address of a Dask cluster that sees the same files.
    """
    start = Path(from_model) if from_model else None
    learners = (learner,) if learner else ()
    chosen = choose_preset(preset, learners, block_mm, block_px, start, network, device)
    workers = Workers(jobs, scheduler)
    return run_training(
        as_paths(datasets), Path(out), chosen, spacing_mm, invert, seed, workers, readers
    )


def run_training(
    paths: Sequence[Path],
    out: Path,
    preset: Preset,
    spacing_mm: float | None,
    invert: bool | None,
    seed: int,
    workers: Workers,
    readers: str = MAJORITY,
) -> Trained:
    """Do the work of ``train``."""
    if seed < 0:
        raise SettingsError(f"--seed is {seed}; use 0 or more.")
    require_storable(preset.learners[0])
    check_model_out(out)
    need = Need(1, reports=bool(preset.device))
    dataset = open_survey(paths, need, spacing_mm, invert, workers.progress, readers).dataset
    pool = gather_pool(dataset.cases, preset, seed, workers)
    warnings = [*dataset.warnings, *pool.warnings(), *_seen_before(pool.measured_cases, preset)]
    cases = [measured_case.case for measured_case in pool.measured_cases]
    require_marked(paths, cases, need, [*pool.failures.values(), *warnings])
    train_model(pool.measured_cases, preset, seed, out.stem, workers).save(out)
    return Trained(Detector.load(out), list(pool.failures.items()), warnings)


def _seen_before(images: Sequence[MeasuredCase], preset: Preset) -> Iterator[str]:
    seen = preset.inherited().seen
    if count := sum(is_among(seen, each.case.patient, each.fingerprint) for each in images):
        yield (
            f"{'The start' if preset.start else 'The network'} has already learnt from {count:,} "
            "of these images or their patients, so the held-out results flatter it."
        )
