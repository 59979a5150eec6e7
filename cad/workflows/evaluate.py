"""``cad evaluate``: cross-validate a preset, or score a finished model."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cad.batch.workers import Workers, map_images
from cad.detection.model import Model
from cad.errors import ResultsError, SettingsError
from cad.evaluation.images.block_folds import LEAK_WARNING, tally_block_folds
from cad.evaluation.images.block_tally import BlockTally
from cad.evaluation.images.patient_folds import Repeat, Scorer, fit_folds
from cad.evaluation.images.protocol import Protocol
from cad.evaluation.images.scoring import Tester
from cad.evaluation.record import Record
from cad.io.names import output_stems
from cad.io.results import read_result, write_result
from cad.marks import Case, Dataset
from cad.reports.evaluation import write_report
from cad.training.pool import Notes, gather_pool
from cad.training.presets import Preset, choose_preset
from cad.workflows.detect_files import check_folder
from cad.workflows.evaluate_heading import describe_run
from cad.workflows.inputs import open_dataset, require_marked
from cad.workflows.paths import AnyPath, as_paths

PAPER_REPEATS = 10


@dataclass(frozen=True)
class Evaluated:
    """What an evaluation found.

    Attributes:
        metrics: The content of ``metrics.json``, with its ``warnings`` and what was ``left_out``.
        iterations: The rows of ``iterations.csv``.
    """

    metrics: dict[str, Any]
    iterations: list[dict[str, Any]]


def evaluate(
    datasets: AnyPath | Sequence[AnyPath],
    *,
    out: AnyPath,
    preset: str | None = None,
    model: AnyPath | None = None,
    learners: Sequence[str] = (),
    folds: int = 5,
    repeats: int | None = None,
    split: str = "patient",
    hide_marks: float = 0.0,
    block_mm: float | None = None,
    block_px: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Evaluated:
    """Evaluate, and write the tables, figures and report to ``out``. It prints nothing.

    The arguments are those of ``cad evaluate``; ``model="default"`` scores the default model.
    """
    subject = choose_subject(model, preset, learners, block_mm, block_px)
    protocol = choose_protocol(subject, folds, repeats, split, hide_marks, seed)
    return run_evaluation(
        as_paths(datasets), Path(out), subject, protocol, Workers(jobs, scheduler)
    )


def choose_subject(
    model: AnyPath | None,
    preset: str | None,
    learners: Sequence[str],
    block_mm: float | None,
    block_px: int | None,
) -> Preset | Path:
    """Return what is evaluated: a preset to fit in each fold, or a model's file."""
    if model is None:
        names = (learners,) if isinstance(learners, str) else tuple(learners)
        return choose_preset(preset or "default", names, block_mm, block_px)
    if preset or learners or block_mm is not None or block_px is not None:
        raise SettingsError("--model trains nothing, so it takes no preset, learner or block size.")
    return Path(model)


def choose_protocol(
    subject: Preset | Path,
    folds: int,
    repeats: int | None,
    split: str,
    hide_marks: float,
    seed: int,
) -> Protocol:
    """Return the protocol. The paper's preset is quick, and is repeated as in the paper."""
    is_model = isinstance(subject, Path)
    if is_model and (split != "patient" or hide_marks or repeats not in (None, 1)):
        raise SettingsError(
            "--model trains nothing, so it takes no split, repeats or hidden marks."
        )
    if repeats is None:
        repeats = PAPER_REPEATS if isinstance(subject, Preset) and subject.as_in_paper else 1
    return Protocol(folds, repeats, split, hide_marks, seed)


def run_evaluation(
    paths: Sequence[Path], out: Path, subject: Preset | Path, protocol: Protocol, workers: Workers
) -> Evaluated:
    """Do the work of ``evaluate``."""
    out = out.absolute()
    check_folder(out)
    tested = Model.load(subject) if isinstance(subject, Path) else subject
    needed = protocol.folds if isinstance(tested, Preset) and protocol.split == "patient" else 1
    dataset = open_dataset(paths, needed)
    record = Record(BlockTally(protocol), warnings=list(dataset.warnings))
    if isinstance(tested, Model):
        fold_of = {case.patient: 0 for case in dataset.cases}
        repeats = [Repeat(fold_of, [Scorer(tested, tested.threshold)])]
    else:
        repeats = _cross_validate(paths, dataset, tested, protocol, needed, workers, record)
    _forget_earlier(out)
    if repeats:
        _test(dataset.cases, repeats, out, workers, record)
    require_marked(paths, record.cases, 1, [*record.left_out.values(), *record.warnings])

    metrics, iterations = record.write(out, describe_run(paths, subject, tested, protocol))
    drawn = write_report(out, replace(dataset, cases=tuple(record.cases)), workers)
    return Evaluated({**metrics, "warnings": [*metrics["warnings"], *drawn.problems]}, iterations)


def _forget_earlier(out: Path) -> None:
    """Remove an earlier evaluation's results, which would pass for this one's."""
    for path in list((out / "detections").rglob("*.json")):
        with suppress(ResultsError):  # then the file is somebody else's
            if read_result(path).fingerprint is None:  # those of `cad detect` have one
                path.unlink()


def _cross_validate(
    paths: Sequence[Path],
    dataset: Dataset,
    preset: Preset,
    protocol: Protocol,
    needed: int,
    workers: Workers,
    record: Record,
) -> list[Repeat]:
    """Fit the folds of patients. Folds of blocks are tested here too, and leave none to return."""
    pool = gather_pool(dataset.cases, preset, protocol.seed, workers)
    record.left_out.update(pool.failures)
    checked = {measured_case.case.name: measured_case.case for measured_case in pool.measured_cases}
    cases = [case for case in dataset.cases if case.name not in pool.failures]
    trainable = [checked.get(case.name, case) for case in cases]
    require_marked(paths, trainable, needed, [*pool.failures.values(), *pool.warnings()])
    if protocol.split == "patient":
        return fit_folds(cases, pool.measured_cases, preset, protocol, workers)
    record.tally = tally_block_folds(pool.measured_cases, preset, protocol)
    record.cases += checked.values()
    record.warnings += [LEAK_WARNING, *pool.warnings()]
    return []


def _test(
    cases: Sequence[Case], repeats: Sequence[Repeat], out: Path, workers: Workers, record: Record
) -> None:
    stems = dict(
        zip((case.name for case in cases), output_stems(case.name for case in cases), strict=True)
    )
    model, notes, seen = repeats[0].scorers[0].source, Notes(), 0
    pictures: dict[str, list[Case]] = {}
    readable = [case for case in cases if case.name not in record.left_out]
    for outcome in map_images(Tester(repeats), readable, workers=workers, title="Testing"):
        case, tested = outcome.item, outcome.value
        if tested is None:
            record.left_out[case.name] = str(outcome.error)
            continue
        write_result(out / "detections" / f"{stems[case.name]}.json", tested.result, case.path)
        record.add(tested)
        notes.add(case.name, tested.mark_warnings, tested.result.warnings)
        pictures.setdefault(tested.fingerprint, []).append(case)
        seen += isinstance(model, Model) and tested.fingerprint in model.fingerprints
    record.warnings += [*notes.lines(), *_twin_warnings(pictures.values())]
    if seen:
        record.warnings.append(
            f"The model was trained on {seen:,} of these {len(record.cases):,} images, so its "
            "figures flatter it. Cross-validate instead, or score it on other patients."
        )
    if not any(case.is_normal for case in record.cases):
        record.warnings.append(
            "The set has no normal images, so false marks are counted on the marked ones."
            if any(case.complete for case in record.cases)
            else "No image is fully marked or normal, so false marks cannot be counted."
        )


def _twin_warnings(pictures: Iterable[Sequence[Case]]) -> list[str]:
    """Warn of one picture under two patients, which folds by patient cannot keep together."""
    twins = [
        f"{other.name}: is the same picture as {first.name}"
        for first, *others in pictures
        for other in others
        if other.patient != first.patient
    ]
    more = f" ({len(twins):,} such pairs in all)" if len(twins) > 1 else ""
    return [
        f"{twin}, under another patient{more}. It counts twice, and can leak across folds: "
        "remove one."
        for twin in twins[:1]
    ]
