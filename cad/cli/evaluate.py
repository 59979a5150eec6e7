"""``cad evaluate``."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from cad.cli import console, options
from cad.core import NOTICE

_OF_IMAGES = ("at-rates", "accuracy", "confusion", "predictive", "at-specificity")
_OF_CANCER = ("cancer-clusters", "cancer-accuracy", "cancer-predictive", "suspicion")
_OF_BLOCKS = ("blocks-sampled", "blocks-all")


def evaluate(
    datasets: options.Datasets,
    out: options.OutFolder,
    preset: options.Preset = None,
    from_model: options.FromModel = None,
    network: options.Network = False,
    device: options.Device = None,
    model: options.Model = None,
    detections: Annotated[
        Path | None,
        typer.Option(
            metavar="CSV", readable=False, help="Score another tool's table of image,x,y,score."
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="T", help="The operating point. [default: the model's]"),
    ] = None,
    hit: Annotated[
        str,
        typer.Option(
            metavar="RULE",
            help="When a cluster is found: default, inside, distance:MM or overlap:SHARE.",
        ),
    ] = "default",
    learner: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="In place of the preset's; repeat it to compare several."
        ),
    ] = None,
    folds: Annotated[int, typer.Option(metavar="N", help="How many folds.")] = 5,
    repeats: Annotated[
        int | None,
        typer.Option(metavar="N", help="How often to draw them. [default: 1; paper: 10]"),
    ] = None,
    split: Annotated[
        str, typer.Option(metavar="patient|block", help="Blocks are the paper's way, and leak.")
    ] = "patient",
    hide_marks: Annotated[
        float,
        typer.Option(metavar="SHARE", help="Treat this share of training patients as unmarked."),
    ] = 0.0,
    block_mm: options.BlockMm = None,
    block_px: options.BlockPx = None,
    spacing: options.Spacing = None,
    invert: options.Invert = None,
    readers: options.Readers = "majority",
    min_calcifications: options.MinCalcifications = 0,
    prevalence: Annotated[
        list[float] | None,
        typer.Option(metavar="SHARE", help="Give predictive values at this too; may be repeated."),
    ] = None,
    specificity: Annotated[
        float, typer.Option(metavar="SHARE", help="Give the sensitivity at this specificity.")
    ] = 0.9,
    names: options.Names = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Cross-validate on a data set, or score a model or another tool on it."""
    from cad.detection.matching import HitRule
    from cad.evaluation.folder import VOLUMES
    from cad.evaluation.images.protocol import Protocol
    from cad.workflows.evaluate import run_evaluation
    from cad.workflows.evaluate_plan import Plan, choose_repeats, choose_subject

    learners = learner or ()
    subject = choose_subject(
        model, detections, preset, learners, block_mm, block_px, from_model, network, device
    )
    repeats = choose_repeats(subject, repeats)
    judging = threshold, HitRule.parse(hit), min_calcifications
    stated = tuple(prevalence or ()), specificity
    protocol = Protocol(folds, repeats, split, hide_marks, seed, *judging, *stated)
    plan = Plan(datasets, subject, protocol, spacing, invert, readers)
    done = run_evaluation(plan, out, options.workers(jobs, scheduler), names=names)
    parts = {out: done} | ({out / VOLUMES: done.volumes} if done.volumes else {})
    for warning in dict.fromkeys(w for each in parts.values() for w in each.metrics["warnings"]):
        console.warn(warning)
    for folder, part in parts.items():
        _show_cohort(part.metrics)
        _show_results(part.metrics, part.iterations)
        gap = "\n" * (part is done and done.volumes is not None)
        console.say(f"\nOpen {folder / 'report.html'}. {NOTICE}{gap}")
    failures = [failure for part in parts.values() for failure in part.metrics["left_out"]]
    for failure in failures:
        console.error(failure["reason"])
    if failures:
        raise typer.Exit(console.EXIT_FAILED)


def _show_cohort(metrics: Mapping[str, Any]) -> None:
    from cad.reports.methods import reference_standard
    from cad.reports.network import folds_verdict, networks_of

    cohort, settings, count = metrics["cohort"], metrics["settings"], console.count
    kinds = [f"{cohort[f'{kind}_images']:,} {kind}" for kind in ("normal", "unmarked")]
    if cohort["positive_images"]:
        kinds.insert(0, f"{cohort['positive_images']:,} positive")
    if cohort["disputed_images"]:
        kinds.append(f"{cohort['disputed_images']:,} disputed")
    if cohort["clusters"]:
        kinds.insert(
            0, f"{count(cohort['clusters'], 'cluster')} in {cohort['images_with_clusters']:,}"
        )
    pictures = count(cohort["images"], metrics["unit"])
    everyone = f"{pictures} of {count(cohort['patients'], 'patient')}"
    console.say(f"{everyone}: {', '.join(kinds)}.")
    if truth := reference_standard(metrics):
        console.say(truth)
    if settings["model"]:
        console.say(f"Model {settings['model']['name']}; nothing was trained.")
    elif settings["detections"]:
        every = ", all of which count at the operating point" * (settings["threshold"] is None)
        console.say(f"The detections in {settings['detections']}{every}.")
    else:
        leak = ", which leaks" if settings["split"] == "block" else ""
        start = f", from the model {settings['from']['name']}" if "from" in settings else ""
        console.say(
            f"Preset {settings['preset']}{start}: "
            f"{settings['folds']} folds by {settings['split']}{leak}, "
            f"{count(settings['repeats'], 'repeat')}, seed {settings['seed']}."
        )
        if networks_of(metrics):
            console.say(textwrap.fill(folds_verdict(metrics), console.NOTE_COLUMNS))


def _show_results(metrics: Mapping[str, Any], iterations: Sequence[Mapping[str, Any]]) -> None:
    from cad.evaluation.folder import rates_of
    from cad.reports.evaluation_tables import evaluation_tables, headlines, reports_blocks

    tables = evaluation_tables(metrics, list(map(rates_of, iterations)))
    is_about_blocks = metrics["settings"]["preset"] == "paper"
    of_blocks, others = _OF_BLOCKS * reports_blocks(metrics), _OF_IMAGES + _OF_CANCER
    for name in of_blocks + others if is_about_blocks else (*others, "network", *of_blocks):
        if name in tables:
            console.titled_table(tables[name])
    if chief := headlines(metrics):
        console.say("\nIn short:")
    for result, words in chief:
        console.say(f"{result}  {words}")
