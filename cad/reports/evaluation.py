"""An evaluation's figures, tables and report.html, drawn from its saved files alone."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from jinja2 import UndefinedError
from matplotlib.figure import Figure

from cad.batch.workers import Workers
from cad.core.marks import Dataset
from cad.errors import ImageError
from cad.evaluation.folder import (
    DETECTIONS,
    METRICS,
    Curves,
    Evaluation,
    FrocPoint,
    read_evaluation,
    understanding,
)
from cad.evaluation.images.cancer import SUSPICION
from cad.evaluation.images.volumes import rule_within
from cad.figures import style
from cad.figures.charts.curves import RocCurve, froc_figure, iterations_figure, roc_figure
from cad.figures.charts.flow import flow_figure
from cad.figures.charts.publication import FORMATS, credit, save_figure
from cad.figures.drawing import gallery
from cad.figures.drawing.gallery import Section, Tile
from cad.figures.drawing.spots import Spot
from cad.figures.saved import Entry, Picture, read_entries, with_annotations
from cad.io.files import write_text
from cad.io.results.folder import ResultsFolder
from cad.reports.anonymity import Anonymity
from cad.reports.evaluation_tables import (
    evaluation_tables,
    headlines,
    manuscript_tables,
    reports_blocks,
)
from cad.reports.methods import methods, reference_standard
from cad.reports.pages import counted, data_url, write_page
from cad.reports.tables import write_tables
from cad.reports.wording import credit_of, interval, level_name, unit_of

_GAINED = style.FOUND._replace(name="gained")
_LOST = style.MISSED._replace(name="lost")


@dataclass
class Drawn:
    """The files that were written, what went wrong, and what the results did not allow."""

    files: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add_chart(self, stem: Path, figure: Figure, source: str = "") -> None:
        """Save a chart in every format, saying which detector is its ``source``, if any is."""
        if source:
            credit(figure, f"Results of {source}")
        for form in FORMATS:
            self.files.append(stem.with_suffix(f".{form}"))
            save_figure(figure, self.files[-1])

    def add_gallery(
        self, stem: Path, sections: Sequence[Section], remark: str = "", *, names: bool
    ) -> None:
        """Save a gallery in every format, if it has anything to show."""
        if any(tile.view for section in sections for tile in section.tiles):
            surface = gallery.draw_gallery(sections, remark, names=names)
            for form in FORMATS:
                self.files.append(stem.with_suffix(f".{form}"))
                surface.save(self.files[-1])


def write_report(
    evaluation_dir: Path, dataset: Dataset, workers: Workers | None = None, *, names: bool = False
) -> Drawn:
    """Add report.html, its tables and a folder of figures to a finished evaluation."""
    evaluation, drawn = read_evaluation(evaluation_dir), Drawn()
    results = ResultsFolder.open(evaluation_dir / DETECTIONS)
    report = Report(evaluation, results, dataset, workers or Workers(), drawn, names)
    report.write(evaluation_dir / "figures", evaluation_dir)
    return drawn


class Report:
    """All that goes into a report. What it writes, and fails to, is added to ``drawn``.

    Attributes:
        entries: The first repeat's results, each at the threshold of its fold.
    """

    def __init__(
        self,
        evaluation: Evaluation,
        results: ResultsFolder,
        dataset: Dataset,
        workers: Workers,
        drawn: Drawn,
        names: bool,
    ) -> None:
        self.evaluation, self.workers, self.drawn, self.names = evaluation, workers, drawn, names
        images, _ = with_annotations(results, dataset.cases)
        judged = evaluation.as_judged(Dataset(tuple(each.case for each in images))).cases
        self._cases = {case.name: case for case in (*dataset.cases, *judged)}
        self._is_illustrated = bool(dataset.cases)
        self.entries: list[Entry] = []
        if evaluation.metrics.get("detection") and dataset.cases:
            drawn.problems += results.problems
            for entry in read_entries(results.path, images, drawn.problems):
                if (threshold := evaluation.thresholds.get(entry.result.image)) is not None:
                    case = self._cases[entry.case.name]
                    judged_entry = in_depth(replace(entry, case=case, hit=evaluation.hit))
                    self.entries.append(judged_entry.at(threshold))

    def write(self, figures_dir: Path, pages_dir: Path) -> None:
        """Write the figures into one folder, and the tables and the page into another."""
        evaluation, page = self.evaluation, pages_dir / "report.html"
        with understanding(evaluation.folder / METRICS):
            charts = dict(self._charts())
            anonymity = None if self.names else Anonymity(self._cases.values())
            metrics = anonymity.metrics(evaluation.metrics) if anonymity else evaluation.metrics
            tables = evaluation_tables(metrics, evaluation.rates)
            source, paragraphs = credit_of(metrics), methods(metrics, evaluation.hit)
        for name, chart in charts.items():
            self.drawn.add_chart(figures_dir / name, chart, "" if name == "flow" else source)

        outcomes = gallery.outcome_sections(self.entries) if self.entries else []
        changes = self._change_sections()
        sections = gallery.cropped([*outcomes, *changes], self.workers, self.drawn.problems)
        outcomes, changes = sections[: len(outcomes)], sections[len(outcomes) :]
        remark = f"Results of {source}."
        self.drawn.add_gallery(figures_dir / "gallery", outcomes, remark, names=self.names)
        self.drawn.add_gallery(figures_dir / "changes", changes, remark, names=self.names)

        extras = [lesion.extra for lesion in evaluation.lesions]
        with understanding(evaluation.folder / METRICS, UndefinedError):
            write_page(
                page,
                "report.html",
                metrics=metrics,
                names=self.names,
                called=anonymity.image if anonymity else str,
                source=source,
                unit=unit_of(metrics),
                methods=paragraphs,
                reports_blocks=reports_blocks(metrics),
                headlines=headlines(evaluation.metrics),
                reference_standard=reference_standard(metrics),
                tables=tables,
                lesions=evaluation.lesions,
                lesion_columns=anonymity.columns(extras) if anonymity else next(iter(extras), {}),
                charts={name: _svg_url(figures_dir / f"{name}.svg") for name in charts},
                outcomes=outcomes,
                changes=changes,
                problems=list(map(anonymity.text if anonymity else str, self.drawn.problems)),
                tile_url=lambda t: data_url(gallery.tile_jpeg(t.view, t.spot), "image/jpeg"),
            )
        text = pages_dir / "methods.txt"
        write_text(text, "\n".join(f"{title}. {words}\n" for title, words in paragraphs.items()))
        for_paper = write_tables(pages_dir / "tables", manuscript_tables(metrics, tables))
        self.drawn.files += [page, text, *for_paper]

    def _charts(self) -> Iterator[tuple[str, Figure]]:
        evaluation, metrics = self.evaluation, self.evaluation.metrics
        unit = unit_of(metrics)
        counts = metrics["cohort"]["clusters"], metrics["cohort"]["patients_with_clusters"]
        if evaluation.froc and (detection := metrics["detection"]):
            kind, point = f"{detection['false_marks_on']} {unit}", detection["at_threshold"]
            yield "froc", froc_chart(evaluation.froc, *counts, kind, point)
        if evaluation.roc:
            yield "roc", _roc_chart(evaluation.roc, metrics["classification"], unit, "a cluster")
        of_cancer = dict(evaluation.cancer_roc)
        suspicion = of_cancer.pop(SUSPICION, None)
        if of_cancer:
            levels = metrics["cancer"]["classification"]
            yield "cancer-roc", _roc_chart(of_cancer, levels, unit, "cancer")
        if suspicion:
            yield "suspicion-roc", _suspicion_chart(suspicion, metrics["cancer"][SUSPICION])
        if flow := metrics.get("flow"):
            yield "flow", flow_figure(flow, unit)
        for blocks in ("sampled", "all"):
            rows = [row for row in evaluation.rates if row.blocks == blocks]
            if any(row.iteration for row in rows):
                yield f"iterations-{blocks}", iterations_figure(rows, metrics["learner_titles"])

    def _change_sections(self) -> list[Section]:
        """Li and Zhou's Fig. 4, with the blocks that were lost beside those that were gained."""
        cases = self._cases if self._is_illustrated else {}
        tiles: dict[str, list[Tile]] = {"gained": [], "lost": []}
        for change in sorted(self.evaluation.changes, key=lambda c: c.score_start - c.score_final):
            if change.image in cases and change.change in tiles:
                spot = Spot(_GAINED if change.change == "gained" else _LOST, "", change.box)
                caption = f"score {change.score_start:.2f} → {change.score_final:.2f}"
                tiles[change.change].append(Tile(Picture(cases[change.image]), spot, caption))
        if not any(tiles.values()):
            return []
        order = "by change of score"
        return [
            gallery.spread_section("Missed at the start, found at the end", tiles["gained"], order),
            gallery.spread_section("Found at the start, missed at the end", tiles["lost"], order),
        ]


def in_depth(entry: Entry) -> Entry:
    """Return an entry whose rule knows its volume's depths. Drawing it names a file that fails."""
    if entry.result.slices and entry.case.clusters:
        with suppress(ImageError):
            return replace(entry, hit=rule_within(entry.case, entry.hit))
    return entry


def froc_chart(
    points: Sequence[FrocPoint],
    clusters: int,
    patients: int,
    counted_on: str,
    operating: Mapping[str, Any] | None,
) -> Figure:
    """Draw a FROC curve whose legend says how little it may rest on."""
    subject = f"{counted(clusters, 'cluster')}, {counted(patients, 'patient')}"
    dot = None
    if operating:
        dot = operating["false_marks"]["value"], operating["sensitivity"]["value"]
    return froc_figure(points, subject, counted_on, dot)


def _roc_chart(curves: Curves, levels: Mapping[str, Any], unit: str, endpoint: str) -> Figure:
    def curve(name: str) -> RocCurve:
        level = levels[name]
        units = counted(level["positive"] + level["negative"], level_name(name, unit))
        operating = 1 - level["specificity"]["value"], level["sensitivity"]["value"]
        return RocCurve(f"{units}: AUC {interval(level['auc'])}", curves[name], operating)

    key = f"Positive means {endpoint}. Symbols show the operating point"
    return roc_figure(list(map(curve, curves)), key)


def _suspicion_chart(points: Sequence[tuple[float, float]], found: Mapping[str, Any]) -> Figure:
    key = (
        f"Clusters found: {found['malignant']:,} malignant and {found['benign']:,} benign, "
        f"of {counted(found['patients'], 'patient')}"
    )
    return roc_figure([RocCurve(f"Suspicion: AUC {interval(found['auc'])}", points)], key)


def _svg_url(path: Path) -> str:
    return data_url(path.read_bytes(), "image/svg+xml")
