"""``cad calibrate``."""

from pathlib import Path
from typing import Annotated

import typer

from cad.cli import console, options


def calibrate(
    datasets: options.Datasets,
    out: options.OutModel,
    fp_per_image: Annotated[
        float | None, typer.Option(metavar="RATE", help="The wanted false positives per image.")
    ] = None,
    fp_per_volume: Annotated[
        float | None,
        typer.Option(metavar="RATE", help="The same for tomosynthesis. [default: that rate]"),
    ] = None,
    model: options.Model = None,
    spacing: options.Spacing = None,
    invert: options.Invert = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Set a model's threshold on your own normal images or volumes."""
    from cad.workflows.calibrate import run_calibration, wanted_rates

    start, workers = model or Path("default"), options.workers(jobs, scheduler)
    rates = wanted_rates(fp_per_image, fp_per_volume)
    done = run_calibration(datasets, rates, out, start, spacing, invert, workers)
    for warning in done.warnings:
        console.warn(warning)
    for unit, reached in done.reached.items():
        used = console.count(
            reached.images, f"{'unmarked' if reached.upper_bound else 'normal'} {unit}"
        )
        rate = "{value:.2f} false positives per {unit} (95% interval {low:.2f} to {high:.2f})"
        console.say(
            f"On {used} of {console.count(reached.patients, 'patient')}, a threshold of "
            f"{reached.threshold:g} gives {rate.format(unit=unit, **reached.false_positives)}."
        )
        if reached.upper_bound:
            console.say(
                f"That rate is an upper bound, since unmarked {unit}s may hold real clusters."
            )
    console.say(f"Wrote {out}. Use it with `cad detect --model`.")
    for _, error in done.failures:
        console.error(error)
    if done.failures:
        raise typer.Exit(console.EXIT_FAILED)
