"""``cad evaluate``: cross-validate a preset, or score a model or another tool's detections."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from cad.batch.threads import threads_for
from cad.batch.workers import Workers
from cad.core.marks import MAJORITY, Case
from cad.detection.matching import HitRule
from cad.detection.model import Model
from cad.detection.pipeline import beyond_the_model
from cad.errors import DatasetError
from cad.evaluation import provenance
from cad.evaluation.cohort import gather_members, uncounted_beside
from cad.evaluation.folder import (
    DETECTIONS,
    VOLUMES,
    Tables,
    check_not_overwritten,
    write_evaluation,
)
from cad.evaluation.images.block_folds import LEAK_WARNING, tally_block_folds
from cad.evaluation.images.block_tally import BlockTally
from cad.evaluation.images.patient_folds import Judge, Repeat, fit_folds
from cad.evaluation.images.protocol import SPECIFICITY, Protocol
from cad.evaluation.images.scoring import Tested, Tester
from cad.evaluation.images.volumes import VolumeTester, check_slices
from cad.evaluation.leaks import leak_warnings
from cad.evaluation.record import Record
from cad.evaluation.running import run_models, run_table
from cad.evaluation.staging import staged
from cad.io.datasets import Survey
from cad.io.datasets.listing import warning_about
from cad.io.lock import hold_folder
from cad.io.results.manifest import Manifest, write_manifest
from cad.io.results.sources import SOURCES, sources_warning
from cad.reports.evaluation import write_report
from cad.training.pool import gather_pool
from cad.training.presets import Preset
from cad.workflows.detect_files import check_folder
from cad.workflows.evaluate_plan import Plan, choose_repeats, choose_subject
from cad.workflows.inputs import Need, open_survey, require_marked
from cad.workflows.paths import AnyPath, as_paths


@dataclass(frozen=True)
class Evaluated:
    """What an evaluation found. ``pandas.DataFrame`` takes any of its lists of rows.

    Attributes:
        metrics: The content of ``metrics.json``, with its ``warnings`` and what was ``left_out``.
        iterations: The rows of ``iterations.csv``.
        tables: The rows of every CSV file by its stem, such as ``froc``, ``roc`` and ``scores``.
        volumes: The same for the volumes, where a data set has both those and 2D images.
    """

    metrics: dict[str, Any]
    iterations: list[dict[str, Any]]
    tables: Tables = field(default_factory=dict, repr=False)
    volumes: "Evaluated | None" = field(default=None, repr=False)


def evaluate(
    datasets: AnyPath | Sequence[AnyPath],
    *,
    out: AnyPath,
    preset: str | None = None,
    from_model: AnyPath | None = None,
    network: bool = False,
    device: str | None = None,
    model: AnyPath | None = None,
    detections: AnyPath | None = None,
    threshold: float | None = None,
    hit: str = "default",
    learners: Sequence[str] = (),
    folds: int = 5,
    repeats: int | None = None,
    split: str = "patient",
    hide_marks: float = 0.0,
    block_mm: float | None = None,
    block_px: int | None = None,
    spacing_mm: float | None = None,
    invert: bool | None = None,
    readers: str = MAJORITY,
    min_calcifications: int = 0,
    prevalence: float | Sequence[float] = (),
    specificity: float = SPECIFICITY,
    names: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Evaluated:
    """Evaluate, and write the tables, figures and report. It prints nothing.

    Args:
        datasets: One data set or several, which are read as one.
        out: The folder to write to.
        preset: What to cross-validate, ``default`` or ``paper``.
        from_model: A model's file, or ``default``, from which each fold's training starts.
        network: Whether each fold goes on fitting the network too, as ``train`` does.
        device: Where PyTorch fits it: ``cpu``, or such as ``cuda``.
        model: A model's file, or ``default``, to score in place of that.
        detections: Or another tool's table of ``image,x,y,score``.
        threshold: The operating point, in place of the model's or each fold's own.
        hit: When a detection finds an annotation: ``default``, ``inside``, ``distance:MM`` or
            ``overlap:SHARE``.
        learners: In place of the preset's. The first is the detector.
        folds: How many folds.
        repeats: How often the patients are divided into them: once, or ten times for ``paper``.
        split: ``patient``, or ``block`` for the paper's protocol, which leaks.
        hide_marks: The share of each fold's training patients to treat as unmarked.
        block_mm: The side of a block.
        block_px: The same in pixels.
        spacing_mm: The side of a pixel, which overrides the files' and the data set's.
        invert: Whether the images are negatives. By default, those with a bright background are.
        readers: Whose word is the truth: ``majority``, ``any``, ``all`` or a reader's name.
        min_calcifications: Leave out the detections that have fewer calcifications than this.
        prevalence: One share or several, at which to give predictive values besides the set's.
        specificity: That at which a sensitivity is read off each ROC curve.
        names: Show the images' names in the figures and the report, in place of pseudonyms.
        seed: Fixes the folds, the samples and the learners.
        jobs: How many processes to use. By default, one a core.
        scheduler: The address of a Dask cluster that sees the same files.
    """
    subject = choose_subject(
        model, detections, preset, learners, block_mm, block_px, from_model, network, device
    )
    repeats = choose_repeats(subject, repeats)
    judging = threshold, HitRule.parse(hit), min_calcifications
    stated = tuple(np.atleast_1d(np.asarray(prevalence, float)).tolist()), specificity
    protocol = Protocol(folds, repeats, split, hide_marks, seed, *judging, *stated)
    plan = Plan(as_paths(datasets), subject, protocol, spacing_mm, invert, readers)
    return run_evaluation(plan, Path(out), Workers(jobs, scheduler), names=names)


def run_evaluation(plan: Plan, out: Path, workers: Workers, *, names: bool) -> Evaluated:
    """Do the work of ``evaluate``."""
    out, subject = out.absolute(), plan.subject
    check_folder(out)
    if not isinstance(subject, Preset) and subject.option == "detections":
        check_not_overwritten(subject.path, out)
    with hold_folder(out):
        with staged(out) as staging:
            reading = plan.spacing_mm, plan.invert, workers.progress, plan.readers
            survey = open_survey(plan.datasets, _marked_needed(plan), *reading).anonymous()
            first, *others = _records(plan, survey)
            done = _evaluate(plan, survey, first, (staging, out), workers, names)
        for record in others:
            with staged(folder := out / VOLUMES) as staging:
                volumes = _evaluate(plan, survey, record, (staging, folder), workers, names)
            done = replace(done, volumes=volumes)
    return done


def _records(plan: Plan, survey: Survey) -> list[Record]:
    """Begin a record for the 2D images and one for the volumes, where each can be evaluated."""
    parts, dataset = gather_members(survey), survey.dataset
    check_slices(parts.get("volume", {}).values())
    everyone = {name: member for part in parts.values() for name, member in part.items()}
    warnings = [*dataset.warnings]
    warnings += warning_about(
        "Specimens, biopsy views and second copies of a view are not scored",
        [case.name for case in dataset.cases if case.name not in everyone],
    )
    if isinstance(plan.subject, Preset) and (volumes := parts.pop("volume", None)):
        refusal = "Nothing is trained on tomosynthesis volumes; score a model on them with --model"
        if not parts:
            raise DatasetError(f"{plan.datasets[0]}: has no 2D image. {refusal} default.")
        warnings += warning_about(f"{refusal}. These are left out", list(volumes))
    for unit, part in list(parts.items()):
        if len(parts) > 1 and not any(m.case.has_cluster or m.case.complete for m in part.values()):
            warnings += warning_about(f"No {unit} is labelled, so these are left out", list(part))
            del parts[unit]
    if len(parts) > 1:
        warnings.append(
            f"The 2D images and the volumes are evaluated apart, the volumes in {VOLUMES}."
        )
    return [
        Record(
            part,
            BlockTally(plan.protocol),
            warnings=[*warnings],
            unit=unit,
            apart={name: member for name, member in everyone.items() if name not in part},
            uncounted=uncounted_beside(part, survey, unit),
        )
        for unit, part in parts.items()
    ]


def _evaluate(
    plan: Plan,
    survey: Survey,
    record: Record,
    folders: tuple[Path, Path],
    workers: Workers,
    names: bool,
) -> Evaluated:
    """Write one evaluation into the first of the ``folders``, from which it moves to the second."""
    (staging, out), protocol, need = folders, plan.protocol, _marked_needed(plan)
    model = _test(plan, staging, workers, record)
    causes = [*record.left_out.values(), *record.warnings]
    require_marked(
        plan.datasets, record.cases, need._replace(patients=min(1, need.patients)), causes
    )

    record.warnings = list(map(survey.redact, record.warnings))
    if record.filed:
        manifest = Manifest(record.filed, "evaluate", True, plan.datasets)
        write_manifest(staging / DETECTIONS, manifest)
    results, tables = record.summarise(protocol)
    heading = plan.describe(model, survey.redact)
    metrics = write_evaluation(staging, heading | results, tables, record.repeats, protocol.hit)
    drawn = write_report(staging, survey.dataset, workers, names=names)
    warnings = [*metrics["warnings"], *drawn.problems]
    if any(each.case.alias for each in record.filed):
        warnings.append(sources_warning(out / DETECTIONS / SOURCES))
    return Evaluated({**metrics, "warnings": warnings}, tables["iterations"], tables)


def _test(plan: Plan, out: Path, workers: Workers, record: Record) -> Model | None:
    """Fill in the record, and return the model if a finished one was scored."""
    subject = plan.subject
    if isinstance(subject, Preset):
        _cross_validate(plan, subject, out, workers, record)
    elif subject.option == "detections":
        run_table(subject.path, plan.protocol, out, record)
    else:
        model = Model.load(subject.path)
        _score_model(model, plan.protocol, out, workers, record)
        return model
    return None


def _marked_needed(plan: Plan) -> Need:
    """Return how many patients must have an annotated cluster."""
    if not isinstance(plan.subject, Preset):
        return Need(0)
    folds = plan.protocol.folds if plan.protocol.split == "patient" else 1
    return Need(folds, reports=bool(plan.subject.device))


def _score_model(
    model: Model, protocol: Protocol, out: Path, workers: Workers, record: Record
) -> None:
    if protocol.min_calcifications and not model.method.locates:
        raise beyond_the_model(model.name, "count", "--min-calcifications")
    own = model.volume_threshold if record.unit == "volume" else model.threshold
    if own is None and protocol.threshold is None:
        record.warnings.append(
            "The model has no threshold for volumes, so the one for 2D images is used. "
            "Set one with `cad calibrate`, on other volumes."
        )
    threshold = next(
        each for each in (protocol.threshold, own, model.threshold) if each is not None
    )
    tester: Callable[[Case], Tested]
    if record.unit == "volume":
        tester = VolumeTester(model, threshold, protocol, threads_for(len(record.members), workers))
    else:
        fold_of = {member.case.patient: 0 for member in record.members.values()}
        repeat = Repeat(fold_of, [Judge(model, threshold)])
        tester = Tester([repeat], protocol.hit, protocol.min_calcifications)
    pictures = run_models(tester, out, workers, record)
    record.warnings += leak_warnings(pictures, model.seen, finished=True)
    record.detector = provenance.of_model(model, pictures, record.unit)


def _cross_validate(
    plan: Plan, preset: Preset, out: Path, workers: Workers, record: Record
) -> None:
    protocol, listed = plan.protocol, [member.case for member in record.members.values()]
    if protocol.min_calcifications and not preset.method().locates:
        raise beyond_the_model(preset.name, "count", "--min-calcifications")
    pool = gather_pool(listed, preset, protocol.seed, workers)
    record.left_out.update(pool.failures)
    checked = {each.case.name: each.case for each in pool.measured_cases}
    cases = [case for case in listed if case.name not in pool.failures]
    trainable = [checked.get(case.name, case) for case in cases]
    causes = [*pool.failures.values(), *pool.warnings()]
    require_marked(plan.datasets, trainable, _marked_needed(plan), causes)
    repeats: list[Repeat] = []
    if protocol.split == "patient":
        repeats = fit_folds(cases, pool.measured_cases, preset, protocol, workers)
        tester = Tester(repeats, protocol.hit, protocol.min_calcifications)
        pictures = run_models(tester, out, workers, record)
    else:
        record.tally = tally_block_folds(pool.measured_cases, preset, protocol)
        record.cases += checked.values()
        record.warnings += [LEAK_WARNING, *pool.warnings()]
        pictures = [(each.case, each.fingerprint) for each in pool.measured_cases]
    record.warnings += leak_warnings(pictures, preset.inherited().seen, finished=False)
    record.detector = provenance.of_folds(preset, repeats, pictures)
