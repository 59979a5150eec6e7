"""``cad train``."""

import textwrap
from typing import Annotated, Any

import typer

from cad.cli import console, options


def train(
    datasets: options.Datasets,
    out: options.OutModel,
    preset: options.Preset = None,
    from_model: options.FromModel = None,
    network: options.Network = False,
    device: options.Device = None,
    learner: Annotated[
        str | None, typer.Option(metavar="NAME", help="A learner in place of the preset's.")
    ] = None,
    block_mm: options.BlockMm = None,
    block_px: options.BlockPx = None,
    spacing: options.Spacing = None,
    invert: options.Invert = None,
    readers: options.Readers = "majority",
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Fit a model on marked and unmarked images."""
    from cad.training.presets import choose_preset
    from cad.workflows.train import run_training

    learners = (learner,) if learner else ()
    chosen = choose_preset(preset, learners, block_mm, block_px, from_model, network, device)
    trained = run_training(
        datasets, out, chosen, spacing, invert, seed, options.workers(jobs, scheduler), readers
    )
    for warning in trained.warnings:
        console.warn(warning)
    _show(trained.detector.describe())
    console.say(f"Wrote {out}. Use it with `cad detect --model`.")
    for _, error in trained.failures:
        console.error(error)
    if trained.failures:
        raise typer.Exit(console.EXIT_FAILED)


def _show(about: dict[str, Any]) -> None:
    on, count = about["trained_on"], console.count
    console.say(
        f"Trained {about['learner']} on {count(on['images'], 'image')} of "
        f"{count(on['patients'], 'patient')}, with {count(on['clusters'], 'marked cluster')}."
    )
    if "network" in about:
        _show_network(about["network"])
    console.say(
        f"Blocks: {on['positive_blocks']:,} positive, {on['negative_blocks']:,} negative and "
        f"{on['unlabelled_blocks']:,} unlabelled."
    )
    console.say(f"\nRates are on {about['rates_on']}.")
    console.table(
        ("Iteration", "Pseudo-labels", "FNR", "FPR", "FP/(FP+TP)"),
        (
            [
                row["iteration"],
                row["pseudo_labels"],
                *(console.rate(row[k]) for k in ("fnr", "fpr", "fdr")),
            ]
            for row in about["iterations"]
        ),
        left=0,
    )
    kept = count(about["pseudo_labels_kept"], "pseudo-label")
    console.say(f"\nKept iteration {about['iteration_kept']}, with {kept}.")
    if "adaptation" in about:
        console.say(_against_start(**about["adaptation"]))
    console.say(f"Threshold {about['threshold']:g}: {about['threshold_rule']}.")


def _show_network(account: dict[str, Any]) -> None:
    from cad.reports.network import network_table, verdict

    if account["iterations"]:
        console.titled_table(network_table([account]))
    console.say(f"\n{textwrap.fill(verdict(account), console.NOTE_COLUMNS)}\n")
    whose = "the new network" if account["kept"] else "the start's network"
    console.say(f"The rest is about the trees, which were fitted over {whose}.")


def _against_start(
    start: str,
    new_share: float,
    start_sensitivity: float | None,
    mixed_sensitivity: float | None,
    standard_error: float | None,
) -> str:
    unchanged = f"so the trees of {start} are kept as they were"
    if start_sensitivity is None:
        return (
            "Too few patients are annotated, or no image is annotated fully, to tell whether new "
            f"trees beat the start, {unchanged}."
        )
    verdict = (
        f"That beats the start, so the new trees have {new_share:.0%} of the votes."
        if new_share
        else f"That does not clearly beat the start, {unchanged}."
    )
    return (
        f"On held-out patients, the mean sensitivity is {start_sensitivity:.3f} for the start and "
        f"{mixed_sensitivity:.3f} with new trees beside it (standard error of the difference "
        f"{standard_error:.3f}).\n{verdict}"
    )
