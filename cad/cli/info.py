"""``cad info``."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from cad.cli import console, options

Facts = Mapping[str, Any]
Lines = Iterator[tuple[str, str]]


def info(
    path: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE_OR_DATASET",
            readable=False,
            help="An image, a data set or a model. [default: the default model]",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", metavar="DIR", help="Draw each image's mask, blocks and marks."
        ),
    ] = None,
    spacing: Annotated[
        float | None, typer.Option(metavar="MM", help="Read the images at this pixel spacing.")
    ] = None,
    invert: Annotated[bool, typer.Option("--invert", help="Read the images as negatives.")] = False,
    jobs: options.Jobs = None,
) -> None:
    """Show how an image is read, what a data set holds, or what a model is."""
    from cad.workflows.info import Reading, describe

    found = describe(path, Reading(spacing, invert, out), options.workers(jobs, None))
    show = {"image": _image, "data set": _dataset, "model": _nested}[found.kind]
    lines = [(found.kind.capitalize(), str(path or "the default")), *show(found.facts)]
    if found.pictures and out:
        lines.append(("Pictures", f"{len(found.pictures):,} in {out}"))
    width = max(len(name) for name, _ in lines)
    for name, value in lines:
        console.say(f"{name:{width}}  {value}".rstrip())
    for warning in found.warnings:
        console.warn(warning)
    for problem in found.problems:
        console.error(problem)
    if found.problems:
        raise typer.Exit(console.EXIT_FAILED)


def _image(facts: Facts) -> Lines:
    width, height, spacing_mm = facts["width"], facts["height"], facts["spacing_mm"]
    yield "Format", facts["format"]
    yield (
        "Size",
        f"{width} x {height} pixels, {width * spacing_mm:.0f} x {height * spacing_mm:.0f} mm",
    )
    yield "Depth", "{} bits; levels {} to {} as read".format(facts["bits"], *facts["levels"])
    yield "Polarity", facts["polarity"]
    yield "Spacing", f"{spacing_mm:.4g} mm ({facts['spacing_source']})"
    if "breast_share" in facts:
        yield "Breast", f"{facts['breast_share']:.0%} of the image"


def _dataset(facts: Facts) -> Lines:
    yield "Layout", facts["layout"]
    yield "Patients", "{patients:,}, {patients_with_clusters:,} with clusters".format_map(facts)
    images = "{images_with_clusters:,} with clusters, {normal_images:,} normal, {unmarked_images:,}"
    yield "Images", f"{facts['images']:,}: {images.format_map(facts)} unmarked"
    if facts["positive_images"]:
        yield "", f"and {facts['positive_images']:,} positive, with the cluster's place unknown"
    outside = facts["clusters_outside_the_breast"]
    usable = f", {facts['clusters'] - outside:,} of them in the breast" if outside else ""
    yield "Clusters", f"{facts['clusters']:,}{usable}"
    if facts["clear_regions"]:
        yield "Clear regions", f"{facts['clear_regions']:,}"
    if facts["formats"]:
        yield "Formats", _counted(facts["formats"])
        spacings = " to ".join(f"{spacing_mm:.4g}" for spacing_mm in facts["spacing_mm"])
        yield "Spacing", f"{spacings} mm: {_counted(facts['spacing_sources'])}"


def _counted(counts: Mapping[str, int]) -> str:
    return "; ".join(f"{name} ({count:,})" for name, count in counts.items())


def _nested(facts: Facts, indent: str = "") -> Lines:
    """Lay out any JSON, since an older or newer model file may say other things."""
    for key, value in facts.items():
        name = key.replace("_", " ")
        name = indent + name if indent else name.capitalize()
        if isinstance(value, dict):
            yield name, ""
            yield from _nested(value, indent + "  ")
        elif value and isinstance(value, list) and all(isinstance(row, dict) for row in value):
            yield from ((name if row is value[0] else "", _words(row)) for row in value)
        else:
            yield name, _words(value)


def _words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key.replace('_', ' ')} {_words(each)}" for key, each in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_words, value)) or "none"
    if isinstance(value, float):
        return f"{value:.4g}"
    return "none" if value is None else str(value)
