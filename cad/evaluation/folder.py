"""An evaluation's folder, written and read back. docs/evaluation.md describes the files."""

import json
import math
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from cad.core import NOTICE
from cad.core.geometry import Box
from cad.core.marks import Dataset, Mark
from cad.detection.matching import HitRule
from cad.errors import DatasetError, ResultsError, SettingsError
from cad.evaluation.images.detection_summary import DetectionSummary, within_reach
from cad.evaluation.images.froc import CURVE_RATES
from cad.evaluation.images.outcomes import ImageOutcome, Repeats
from cad.io.delimited import parse_number, read_sheet, read_text, write_csv
from cad.io.files import write_text

FORMAT_VERSION = 1  # files, columns and keys may be added within it; none changes its meaning
METRICS, OUTCOMES, DETECTIONS = "metrics.json", "outcomes.json", "detections"
VOLUMES = "volume-evaluation"  # within that of the 2D images, where a data set has both
STAGING = ".cad-evaluation"  # holds an evaluation until it is whole

Cells = Mapping[str, str]
Curves = dict[str, list[tuple[float, float]]]
Tables = Mapping[str, list[dict[str, Any]]]  # the rows of each CSV file, by its stem

_RATES = ("fnr", "fpr", "fdr")
COLUMNS = {
    "iterations": (
        *("learner", "blocks", "iteration", *_RATES, "tp", "fn", "fp", "tn"),
        *(f"{rate}_{kind}" for kind in ("sd", "pooled") for rate in _RATES),
    ),
    "froc": ("false_marks", "sensitivity", "low", "high", "threshold"),
    "roc": ("level", "threshold", "false_positive_rate", "sensitivity"),
    "cancer_roc": ("level", "threshold", "false_positive_rate", "sensitivity"),
    "scores": ("level", "patient", "exam", "laterality", "image", "truth", "score", "flagged"),
    "folds": ("image", "patient", "repeat", "fold", "threshold", "pseudonym"),
    "changes": ("image", *Box._fields, "score_start", "score_final", "change"),
    "disputed": ("image", "patient", *Box._fields, "reader"),
    "lesions": ("image", "patient", *Box._fields, "score", "threshold", "found"),
}


class FrocPoint(NamedTuple):
    """The share of clusters found at a rate of false positives, and its 95% interval."""

    false_marks: float
    sensitivity: float
    low: float
    high: float

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "FrocPoint":
        """Return the point in a row of froc.csv."""
        return cls(*(_required(str(row[column])) for column in cls._fields))


class Rates(NamedTuple):
    """A learner's errors on the ``sampled`` or on ``all`` blocks. NaN stands for undefined."""

    learner: str
    blocks: str
    iteration: int
    fnr: float
    fpr: float
    fdr: float
    fnr_sd: float
    fpr_sd: float
    fdr_sd: float
    tp: float
    fn: float
    fp: float
    tn: float


class Lesion(NamedTuple):
    """An annotation's outcome in the first repeat. Its score is NaN if nothing ever hit it."""

    image: str
    patient: str
    box: Box
    score: float
    threshold: float
    found: bool
    extra: Cells


class Change(NamedTuple):
    """A positive block that was ``gained`` or ``lost`` between the first and last iteration."""

    image: str
    box: Box
    score_start: float
    score_final: float
    change: str


@dataclass(frozen=True)
class Evaluation:
    """A saved evaluation.

    Attributes:
        roc: Each level's points, as (false positive rate, sensitivity).
        cancer_roc: The same with cancer as the endpoint, and those of ``suspicion``.
        thresholds: Those of the first repeat, by image.
    """

    folder: Path
    metrics: dict[str, Any]
    hit: HitRule
    froc: list[FrocPoint]
    roc: Curves
    cancer_roc: Curves
    rates: list[Rates]
    lesions: list[Lesion]
    changes: list[Change]
    thresholds: dict[str, float]

    def as_judged(self, dataset: Dataset) -> Dataset:
        """Return the data set with the annotations that were scored.

        An image whose annotations are no longer exactly those gets the recorded boxes.
        """
        has_depth = self.metrics.get("unit") == "volume"
        scored: dict[str, list[Mark]] = defaultdict(list)
        for lesion in self.lesions:
            number = parse_number(lesion.extra.get("slice", "")) if has_depth else None
            scored[lesion.image].append(Mark(lesion.box, slice=int(number) if number else None))
        cases = (
            case
            if [Mark(m.region.bounds, slice=m.slice if has_depth else None) for m in case.clusters]
            == scored[case.name]
            else replace(case, clusters=tuple(scored[case.name]), complete=False)
            for case in dataset.cases
        )
        return replace(dataset, cases=tuple(cases))


def check_not_overwritten(table: Path, folder: Path) -> None:
    """Refuse an input that one of the evaluation's own tables would replace."""
    files = (place / f"{name}.csv" for place in (folder, folder / VOLUMES) for name in COLUMNS)
    ours = {os.path.realpath(file).casefold() for file in files}
    if os.path.realpath(table).casefold() in ours:
        raise SettingsError(f"{table}: would be overwritten by the results. Choose another --out.")


def is_evaluation(folder: Path) -> bool:
    """Tell whether ``cad evaluate`` wrote to a folder, even if it was stopped."""
    return any((folder / name).exists() for name in (METRICS, OUTCOMES, STAGING))


def write_evaluation(
    folder: Path, metrics: Mapping[str, Any], tables: Tables, repeats: Repeats, hit: HitRule
) -> dict[str, Any]:
    """Write the tables, the outcomes, and last ``metrics.json``, whose content is returned."""
    for name, own in COLUMNS.items():
        columns = list(dict.fromkeys([*own, *(key for row in tables[name] for key in row)]))
        cells = ([row.get(column) for column in columns] for row in tables[name])
        write_csv(folder / f"{name}.csv", columns, cells)
    write_outcomes(folder, repeats, hit)
    rows = {name: len(tables[name]) for name in COLUMNS}  # by which a cut-off table is known
    whole = {"format_version": FORMAT_VERSION, "notice": NOTICE, **metrics, "rows": rows}
    write_text(folder / METRICS, json.dumps(whole, indent=1, allow_nan=False) + "\n")
    return whole


def write_outcomes(folder: Path, repeats: Repeats, hit: HitRule) -> None:
    """Save the outcomes of each repeat, and the rule that they were judged by."""
    stored = [[asdict(outcome) for outcome in repeat] for repeat in repeats]
    whole = {"format_version": FORMAT_VERSION, "hit": str(hit), "repeats": stored}
    write_text(folder / OUTCOMES, json.dumps(whole))


def read_outcomes(folder: Path) -> tuple[Repeats, HitRule]:
    """Undo ``write_outcomes``."""
    # Release 0.1.0 recorded only among the settings that the detections came from a table.
    with understanding(path := folder / METRICS):
        of_table = path.exists() and bool(_read_json(path)["settings"].get("detections"))
    with understanding(folder / OUTCOMES):
        stored = _read_json(folder / OUTCOMES)
        repeats = [[_outcome(each, of_table) for each in repeat] for repeat in stored["repeats"]]
        return repeats, HitRule.parse(stored.get("hit", "default"))


def read_metrics(folder: Path) -> dict[str, Any]:
    """Return the content of ``metrics.json``."""
    with understanding(folder / METRICS):
        return _read_json(folder / METRICS)


def read_evaluation(folder: Path) -> Evaluation:
    """Read all that figures and the report are made from."""
    with understanding(folder / METRICS):
        metrics = _read_json(folder / METRICS)
        hit = HitRule.parse(metrics["settings"].get("hit", "default"))
        counts = dict(metrics.get("rows", {}))
        has_curve = bool(metrics["detection"] and metrics["detection"]["at_rates"])
        highest = math.inf
        if has_curve and metrics["settings"].get("detections"):  # 0.1.0 stored it extended flat
            highest = DetectionSummary(read_outcomes(folder)[0]).highest_rate
            metrics["detection"] = within_reach(metrics["detection"], highest)

    with _table(folder, "froc", counts) as rows:
        froc = [point for point in map(FrocPoint.of, rows) if point.false_marks <= highest]
        last = max((rate for rate in CURVE_RATES if rate <= highest), default=0)
        if has_curve and (froc[-1].false_marks if froc else 0) < last:
            raise ValueError("it is cut off")
    roc, of_cancer = (_curves(folder, name, counts) for name in ("roc", "cancer_roc"))
    with _table(folder, "iterations", counts) as rows:
        rates = list(map(rates_of, rows))
    with _table(folder, "lesions", counts) as rows:
        lesions = list(map(_lesion, rows))
    with _table(folder, "changes", counts) as rows:
        changes = list(map(_change, rows))
    with _table(folder, "folds", counts) as rows:
        thresholds = {r["image"]: _required(r["threshold"]) for r in rows if r["repeat"] == "1"}
    return Evaluation(
        folder, metrics, hit, froc, roc, of_cancer, rates, lesions, changes, thresholds
    )


def _curves(folder: Path, name: str, counts: Mapping[str, int]) -> Curves:
    """Return a table's ROC curves, or none if the release that wrote the folder had no such."""
    curves: Curves = {}
    if name in counts:
        with _table(folder, name, counts) as rows:
            for row in rows:
                point = _required(row["false_positive_rate"]), _required(row["sensitivity"])
                curves.setdefault(row["level"], []).append(point)
    return curves


def rates_of(row: Mapping[str, Any]) -> Rates:
    """Return the rates in a row of iterations.csv."""
    numbers = (_number("" if row[key] is None else str(row[key])) for key in Rates._fields[3:])
    return Rates(row["learner"], row["blocks"], int(row["iteration"]), *numbers)


def pooled_rates(tp: float, fn: float, fp: float, tn: float) -> dict[str, float | None]:
    """Return the rates of summed counts. Unequal folds set them apart from the folds' means."""
    parts = zip(_RATES, ((fn, tp), (fp, tn), (fp, tp)), strict=True)
    return {
        name: round(own / (own + rest), 5) if own + rest else None for name, (own, rest) in parts
    }


@contextmanager
def understanding(path: Path, *also: type[Exception]) -> Iterator[None]:
    """Turn a missing file, field or column, or one of the errors ``also``, into one line."""
    usual = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)
    faults: tuple[type[Exception], ...] = (*usual, *also)
    try:
        yield
    except OSError as error:
        raise ResultsError(
            f"{error.filename or path}: cannot be read ({error.strerror}). "
            "Name the --out of `cad evaluate`."
        ) from error
    except faults as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ResultsError(
            f"{path}: is damaged ({cause}). Run `cad evaluate` to make it again."
        ) from error


def _read_json(path: Path) -> dict[str, Any]:
    if not (path.parent / METRICS).exists() and (path.parent / STAGING).exists():
        raise ResultsError(
            f"{path.parent}: holds an evaluation that did not finish. Run `cad evaluate` again."
        )
    stored: dict[str, Any] = json.loads(path.read_bytes())
    if stored["format_version"] > FORMAT_VERSION:
        raise ResultsError(
            f"{path}: is in format {stored['format_version']}, and this version of cad reads up "
            f"to {FORMAT_VERSION}. Upgrade mammo-cad."
        )
    return stored


@contextmanager
def _table(folder: Path, name: str, counts: Mapping[str, int]) -> Iterator[list[Cells]]:
    """Give a whole table's rows, and blame its file for what goes wrong with them."""
    path = folder / f"{name}.csv"
    with understanding(path):
        try:
            text, sheet = read_text(path), read_sheet(path, required=COLUMNS[name][:1])
        except DatasetError as error:
            raise error.__cause__ or ValueError("it holds no table") from None
        if not text.endswith(("\n", "\r")) or len(sheet.rows) < counts.get(name, 0):
            raise ValueError("it is cut off")
        yield [row for _, row in sheet.records()]


def _number(cell: str) -> float:
    """Return a cell's number, or NaN for an empty one, which stands for an undefined value."""
    return _required(cell) if cell else math.nan


def _required(cell: str) -> float:
    number = parse_number(cell)
    if number is None:
        raise ValueError(f"{cell!r} is not a number")
    return number


def _box(row: Cells) -> Box:
    return Box(*(_required(row[edge]) for edge in Box._fields))


def _lesion(row: Cells) -> Lesion:
    score, threshold = _number(row["score"]), _number(row["threshold"])
    found = _required(row["found"]) == 1
    extra = {column: cell for column, cell in row.items() if column not in COLUMNS["lesions"]}
    return Lesion(row["image"], row["patient"], _box(row), score, threshold, found, extra)


def _change(row: Cells) -> Change:
    scores = _number(row["score_start"]), _number(row["score_final"])
    return Change(row["image"], _box(row), *scores, row["change"])


def _outcome(stored: Mapping[str, Any], of_table: bool) -> ImageOutcome:
    breast, exam = (None if stored.get(k) is None else int(stored[k]) for k in ("breast", "exam"))
    return ImageOutcome(
        str(stored["image"]),
        str(stored["patient"]),
        bool(stored["complete"]),
        tuple(None if score is None else float(score) for score in stored["lesion_scores"]),
        tuple(map(float, stored["other_scores"])),
        float(stored["threshold"]),
        bool(stored.get("positive")),
        breast,
        exam,
        bool(stored.get("may_be_cut", of_table)),
        tuple(map(float, stored.get("disputed_scores", ()))),
        tuple(
            None if each is None else float(each) for each in stored.get("lesion_suspicions", ())
        ),
    )
