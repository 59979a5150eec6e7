"""``cad info``: how an image was understood, what a data set holds, or what a model is."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from cad.batch.workers import Workers, map_images
from cad.core.geometry import Box
from cad.core.mammogram import Mammogram
from cad.core.marks import Case, Dataset
from cad.errors import CadError, ImageError, SettingsError
from cad.features.breast import Breast, find_search_area
from cad.features.grid.tiling import grid_boxes
from cad.figures.drawing import inspection
from cad.io.annotations.masks import is_black_and_white
from cad.io.datasets import Survey, survey_dataset
from cad.io.datasets.aliases import find_aliases
from cad.io.datasets.listing import gathered
from cad.io.datasets.recognise import is_dataset_file
from cad.io.datasets.twins import suspects, twin_warnings
from cad.io.datasets.votes import count_annotations
from cad.io.images import Source, read_header
from cad.io.images.formats import first_bytes
from cad.io.images.header import Header, Spacing
from cad.io.images.spacing import choose_spacing, given_spacing
from cad.io.names import output_stems
from cad.io.results.sources import add_sources
from cad.io.zip_folders import is_folder
from cad.training.fingerprints import picture_fingerprint
from cad.training.labels import drop_marks_outside
from cad.workflows.detect_files import check_folder
from cad.workflows.detector import Detector
from cad.workflows.paths import AnyPath, as_paths

PICTURE_SUFFIX = ".info.png"
_LIKE_A_MASK = (
    "A black and white picture is read as a mammogram. If it is a mask, name it <image>_mask.png."
)
_MODEL_STARTS = (b"PK", b"\x80")  # a zip; or a pickle, of which the model reader says more


@dataclass
class Info:
    """What was learnt about a file or data set.

    Attributes:
        kind: ``image``, ``data set`` or ``model``.
        facts: JSON values by name. None comes from a patient's tags.
        warnings: What a user should know.
        problems: What must be mended before training or detection can use all of it.
        pictures: The files that were drawn.
    """

    kind: str
    facts: dict[str, Any]
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    pictures: list[Path] = field(default_factory=list)


class Reading(NamedTuple):
    """How to read images, and the folder for their pictures if any are wanted."""

    spacing_mm: float | None = None
    invert: bool | None = None
    out: Path | None = None


def info(
    path: AnyPath | Sequence[AnyPath] | None = None,
    *more_paths: AnyPath,
    out: AnyPath | None = None,
    spacing_mm: float | None = None,
    invert: bool | None = None,
    jobs: int | None = None,
) -> Info:
    """Describe an image, a data set or a model, as ``cad info`` does. It prints nothing.

    Args:
        path: What to describe. By default, the default model.
        *more_paths: Others, which are read with it as one data set, as in training.
        out: A folder for a picture of each image's breast outline, blocks and annotations.
        spacing_mm: The side of a pixel, which overrides the files' and the data set's.
        invert: Whether the images are negatives. By default, those with a bright background are.
        jobs: How many processes to use on a data set. By default, one a core.

    Raises:
        CadError: The file cannot be read at all. A data set's problems are returned instead.
    """
    reading = Reading(spacing_mm, invert, None if out is None else Path(out))
    paths = [*([] if path is None else as_paths(path)), *map(Path, more_paths)]
    return describe(paths, reading, Workers(jobs))


def describe(paths: Sequence[Path], reading: Reading, workers: Workers) -> Info:
    """Tell what kind of thing the paths are, and describe it. Several are one data set."""
    given_spacing(reading.spacing_mm)
    models = [path for path in paths if not is_dataset(path) and _is_model(path)]
    if models or not paths:
        if reading.out:
            raise SettingsError("--out draws images. Name an image or a data set, or leave it out.")
        if len(paths) > 1:
            raise SettingsError(f"{models[0]}: is a model, not part of a data set. Name it alone.")
        return Info("model", Detector.load(next(iter(models), None)).describe())
    if reading.out:
        check_folder(reading.out.absolute())
    if len(paths) > 1 or is_dataset(paths[0]):
        return _describe_dataset(paths, reading, workers)
    return _describe_image(paths[0], reading)


def is_dataset(path: Path) -> bool:
    """Tell whether a path is a folder, a table or an annotation file."""
    return is_folder(path) or is_dataset_file(path)


def _is_model(path: Path) -> bool:
    try:
        is_zip = path.is_file() and first_bytes(path).startswith(_MODEL_STARTS)
    except OSError:
        is_zip = False
    return is_zip or path.suffix == ".cadmodel"


class _Task(NamedTuple):
    case: Case
    picture: Path | None
    reading: Reading

    @property
    def path(self) -> Path:
        """What errors call the task."""
        return self.case.path


def _tasks(cases: Iterable[Case], reading: Reading) -> list[_Task]:
    cases, out = list(cases), reading.out
    stems = output_stems(case.name for case in cases)
    pictures = [out and out.absolute() / f"{stem}{PICTURE_SUFFIX}" for stem in stems]
    inputs = {os.path.realpath(case.path) for case in cases}
    for picture in filter(None, pictures):
        if os.path.realpath(picture) in inputs:
            raise SettingsError(f"{picture}: is an input, and would be overwritten. Change --out.")
    return [_Task(case, picture, reading) for case, picture in zip(cases, pictures, strict=True)]


def _read(source: Source) -> Mammogram:
    """A volume is looked at by its middle slice. Opening it has checked that it has them all."""
    return source.volume.image(source.volume.middle.number) if source.is_volume else source.image


def _source(task: _Task) -> Source:
    return Source(task.case.read_with(task.reading.spacing_mm, task.reading.invert))


def _check_annotations(
    task: _Task, image: Mammogram, breast: Breast, status: str = ""
) -> tuple[str, ...]:
    """Draw the picture if one is wanted, and warn of each annotation that training would drop."""
    kept, warnings = drop_marks_outside(task.case, breast)
    if task.picture:
        dropped = [mark for mark in task.case.clusters if mark not in kept.clusters]
        shapes = [
            (inspection.BLOCKS, _blocks(image)),
            (inspection.CLEAR, task.case.clear),
            (inspection.CLUSTER, [mark.region for mark in kept.clusters]),
            (inspection.OUTSIDE, [mark.region for mark in dropped]),
        ]
        inspection.write_inspection(task.picture, image, breast, shapes, status)
    return warnings


def _blocks(image: Mammogram) -> list[Box]:
    """The paper's grid needs a breast's outline, which a crop may lack."""
    try:
        return [Box(*box) for box in grid_boxes(image).tolist()]
    except ImageError:
        return []


def _describe_image(path: Path, reading: Reading) -> Info:
    header = read_header(path)
    (alias,) = find_aliases([path.absolute()], [header]) if reading.out else [""]
    (task,) = _tasks([Case(path, alias or path.name, patient="")], reading)
    source = _source(task)
    image = _read(source)
    found = Info("image", _image_facts(header, image, reading), list(image.warnings))
    if source.is_volume:
        found.facts |= _volume_facts(source)
    try:
        breast = find_search_area(image).without_margin()
    except ImageError as error:
        found.problems.append(str(error))
        return found
    found.facts["breast_share"] = round(float(breast.mask.mean()), 2)
    _check_annotations(task, image, breast)
    found.pictures += filter(None, [task.picture])
    return found


def _image_facts(header: Header, image: Mammogram, reading: Reading) -> dict[str, Any]:
    turned = "by --invert" if reading.invert else "as a negative"
    return {
        "format": header.format,
        "width": image.width,
        "height": image.height,
        "bits": header.bits,
        "levels": [int(image.pixels.min()), int(image.pixels.max())],
        "polarity": header.polarity + (f", then turned {turned}" if image.inverted else ""),
        "spacing_mm": image.spacing_mm,
        "spacing_source": image.spacing_source,
    }


def _volume_facts(source: Source) -> dict[str, Any]:
    slices = source.volume.slices
    return {
        "slices": len(slices),
        "step_mm": round(source.volume.step_mm, 3),
        "files": len(set(source.files)),
        "slice_spacing_mm": [slices[0].spacing_mm, slices[-1].spacing_mm],
    }


class _Seen(NamedTuple):
    warnings: tuple[str, ...]
    outside: tuple[str, ...]  # a warning for each annotation outside the breast
    fingerprint: str


def _look_at(task: _Task) -> _Seen:
    image = _read(_source(task))
    warnings = (
        (_LIKE_A_MASK, *image.warnings) if is_black_and_white(image.pixels) else image.warnings
    )
    outside: tuple[str, ...] = ()
    if task.picture or task.case.clusters:
        outside = _check_annotations(
            task, image, find_search_area(image).without_margin(), _status(task.case)
        )
    return _Seen(warnings, outside, picture_fingerprint(image.pixels))


def _status(case: Case) -> str:
    if case.clusters:
        return "Fully annotated" if case.complete else "Partly annotated"
    if case.is_disputed:
        return "Disputed"
    if case.positive:
        return "Positive, place unknown"
    return "Normal" if case.complete else "Unmarked"


def _describe_dataset(paths: Sequence[Path], reading: Reading, workers: Workers) -> Info:
    """Read every header, but decode only what is marked, is to be drawn, or may be a copy."""
    survey = survey_dataset(*paths, spacing_mm=reading.spacing_mm, progress=workers.progress)
    if reading.out:
        survey = survey.anonymous()
        add_sources(reading.out, survey.dataset.cases)
    dataset = survey.dataset
    if not dataset.cases and len(survey.problems) == 1:
        raise CadError(survey.problems[0])
    found = Info("data set", {}, list(dataset.warnings), list(survey.problems))
    read = list(_readable(survey))
    said = {each.case.name: each.warnings for each in read}
    maybe_copies = suspects([(each.case, each.header) for each in read], workers.progress)
    tasks = [
        task
        for task in _tasks(dataset.cases, reading)
        if task.case.name in said
        if task.picture or task.case.clusters or task.case.name in maybe_copies
    ]
    outside: list[str] = []
    pictures = []
    for outcome in map_images(_look_at, tasks, workers=workers, title="Checking"):
        if outcome.value is None:
            found.problems.append(str(outcome.error))
            continue
        said[outcome.item.case.name] = outcome.value.warnings
        pictures.append((outcome.item.case, outcome.value.fingerprint))
        outside += outcome.value.outside
        found.pictures += filter(None, [outcome.item.picture])
    found.facts = _dataset_facts(dataset, read) | {"clusters_outside_the_breast": len(outside)}
    found.warnings += twin_warnings(pictures)
    found.warnings += gathered((note, name) for name, notes in said.items() for note in notes)
    found.warnings += outside
    return found


class _Readable(NamedTuple):
    case: Case
    header: Header
    spacing: Spacing
    warnings: tuple[str, ...]


def _readable(survey: Survey) -> Iterator[_Readable]:
    for case, header in zip(survey.dataset.cases, survey.headers, strict=True):
        if header:
            override = given_spacing(case.spacing_mm, case.spacing_source)
            spacing, warnings = choose_spacing(header, override)
            yield _Readable(case, header, spacing, header.warnings + warnings)


def _dataset_facts(dataset: Dataset, read: Sequence[_Readable]) -> dict[str, Any]:
    cases = dataset.cases
    marked = [case for case in cases if case.clusters]
    normal = sum(case.is_normal for case in cases)
    positive = sum(case.positive and not case.clusters for case in cases)
    disputed = sum(case.is_disputed and not case.has_cluster for case in cases)
    spacings_mm = sorted({each.spacing.mm for each in read})
    return {
        "layout": dataset.layout,
        "patients": len({case.patient for case in cases}),
        "patients_with_clusters": len({case.patient for case in marked}),
        "images": len(cases),
        "images_with_clusters": len(marked),
        "normal_images": normal,
        "positive_images": positive,
        "disputed_images": disputed,
        "unmarked_images": len(cases) - len(marked) - normal - positive - disputed,
        **count_annotations(cases),
        "volumes": sum(each.header.frames > 1 for each in read),
        "clusters": sum(len(case.clusters) for case in cases),
        "clear_regions": sum(len(case.clear) for case in cases),
        "formats": dict(
            Counter(
                f"{each.header.bits}-bit {each.header.format.partition(',')[0]}" for each in read
            )
        ),
        "spacing_mm": spacings_mm[:1] + spacings_mm[1:][-1:],
        "spacing_sources": dict(Counter(each.spacing.source for each in read)),
    }
