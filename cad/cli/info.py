"""``cad info``."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cad.cli import console, options

if TYPE_CHECKING:
    from cad.workflows.info import Info

Facts = Mapping[str, Any]
Lines = Iterator[tuple[str, str]]


def info(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE_OR_DATASET]...",
            readable=False,
            help="Images, models, or data sets to read as one. [default: the default model]",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", metavar="DIR", help="Draw each image's outline, blocks and annotations."
        ),
    ] = None,
    spacing: Annotated[
        float | None, typer.Option(metavar="MM", help="Read the images at this pixel spacing.")
    ] = None,
    invert: options.Invert = None,
    jobs: options.Jobs = None,
) -> None:
    """Show how an image is read, what a data set holds, or what a model is."""
    from cad.errors import ImageError, ModelError
    from cad.workflows.info import Reading, describe, is_dataset

    paths = paths or []
    is_one = len(paths) < 2 or out or any(map(is_dataset, paths))
    has_failed = False
    for number, group in enumerate([paths] if is_one else [[path] for path in paths]):
        try:
            found = describe(group, Reading(spacing, invert, out), options.workers(jobs, None))
        except (ImageError, ModelError) as error:
            console.error(str(error))
            has_failed = True
            continue
        if number:
            console.say()
        _print(found, ", ".join(map(str, group)) or "the default", out)
        has_failed |= bool(found.problems)
    if has_failed:
        raise typer.Exit(console.EXIT_FAILED)


def _print(found: "Info", name: str, out: Path | None) -> None:
    show = {"image": _image, "data set": _dataset, "model": _nested}[found.kind]
    lines = [(found.kind.capitalize(), name), *show(found.facts)]
    if found.pictures and out:
        lines.append(("Pictures", f"{len(found.pictures):,} in {out}"))
    width = max(len(name) for name, _ in lines)
    for name, value in lines:
        console.say(f"{name:{width}}  {value}".rstrip())
    for warning in found.warnings:
        console.warn(warning)
    for problem in found.problems:
        console.error(problem)


def _image(facts: Facts) -> Lines:
    width, height, spacing_mm = facts["width"], facts["height"], facts["spacing_mm"]
    yield "Format", facts["format"]
    yield (
        "Size",
        f"{width} x {height} pixels, {width * spacing_mm:.0f} x {height * spacing_mm:.0f} mm",
    )
    if "slices" in facts:
        files = console.count(facts["files"], "file")
        yield "Volume", f"{facts['slices']} slices, {facts['step_mm']:.3g} mm apart, in {files}"
    yield "Depth", "{} bits; levels {} to {} as read".format(facts["bits"], *facts["levels"])
    yield "Polarity", facts["polarity"]
    ends = dict.fromkeys(f"{each:.4g}" for each in facts.get("slice_spacing_mm", [spacing_mm]))
    yield "Spacing", f"{' to '.join(ends)} mm ({facts['spacing_source']})"
    if "breast_share" in facts:
        yield "Breast", f"{facts['breast_share']:.0%} of the image"


def _dataset(facts: Facts) -> Lines:
    yield "Layout", facts["layout"]
    yield "Patients", "{patients:,}, {patients_with_clusters:,} with clusters".format_map(facts)
    kinds = [
        f"{facts['images_with_clusters']:,} with clusters",
        *[f"{facts['positive_images']:,} positive with no place"] * bool(facts["positive_images"]),
        f"{facts['normal_images']:,} normal",
        *[f"{facts['disputed_images']:,} disputed"] * bool(facts["disputed_images"]),
        f"{facts['unmarked_images']:,} unmarked",
    ]
    yield "Images", f"{facts['images']:,}: {', '.join(kinds)}"
    if facts["volumes"]:
        yield "Volumes", f"{facts['volumes']:,} of those images"
    outside = facts["clusters_outside_the_breast"]
    usable = f", {facts['clusters'] - outside:,} of them in the breast" if outside else ""
    yield "Clusters", f"{facts['clusters']:,}{usable}"
    if facts["images_read_twice"]:
        yield (
            "Readers",
            "{readers:,}; findings disputed: {disputed:,}; outvoted: {outvoted:,}".format_map(
                facts
            ),
        )
    if facts["arterial_annotations"] or facts["benign_annotations"]:
        yield (
            "Other calcium",
            "{arterial_annotations:,} arterial, {benign_annotations:,} benign".format_map(facts),
        )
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
