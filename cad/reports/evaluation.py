"""An evaluation's figures and report.html, drawn from its saved files alone."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from cad.batch.workers import Workers
from cad.figures import style
from cad.figures.charts.curves import froc_figure, iterations_figure
from cad.figures.charts.publication import FORMATS, save_figure
from cad.figures.drawing import gallery
from cad.figures.drawing.gallery import Section, Tile
from cad.figures.drawing.spots import Spot
from cad.figures.evaluation import Evaluation, read_evaluation, understanding
from cad.figures.saved import Entry, Picture, read_entries
from cad.marks import Dataset
from cad.reports.pages import counted, data_url, write_page

REPORT = "report.html"
FIGURES = ("froc", "iterations-sampled", "iterations-all", "gallery", "changes")

_GAINED = style.FOUND._replace(name="gained")
_LOST = style.MISSED._replace(name="lost")


@dataclass
class Drawn:
    """The files that were written, what went wrong, and what the results did not allow."""

    files: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add_chart(self, stem: Path, figure: Figure) -> None:
        """Save a chart in every format."""
        for form in FORMATS:
            self.files.append(stem.with_suffix(f".{form}"))
            save_figure(figure, self.files[-1])

    def add_gallery(self, stem: Path, sections: Sequence[Section], remark: str = "") -> None:
        """Save a gallery in every format, if it has anything to show."""
        if any(tile.view for section in sections for tile in section.tiles):
            surface = gallery.draw_gallery(sections, remark)
            for form in FORMATS:
                self.files.append(stem.with_suffix(f".{form}"))
                surface.save(self.files[-1])


def write_report(evaluation_dir: Path, dataset: Dataset, workers: Workers | None = None) -> Drawn:
    """Add report.html and a folder of figures to a finished evaluation."""
    folder = evaluation_dir / "figures"
    for stale in (folder / f"{name}.{form}" for name in FIGURES for form in FORMATS):
        with suppress(OSError):  # this evaluation may not have all the figures of the last one
            stale.unlink()
    drawn = Drawn()
    evaluation = read_evaluation(evaluation_dir)
    entries = list(evaluated_entries(evaluation, dataset, drawn.problems))
    figures = Report(evaluation, dataset, entries, workers or Workers(), drawn)
    figures.write(folder, evaluation_dir / REPORT)
    return drawn


def evaluated_entries(
    evaluation: Evaluation, dataset: Dataset, problems: list[str]
) -> Iterator[Entry]:
    """Yield the first repeat's results, each at the threshold of its fold."""
    if evaluation.metrics.get("detection") and dataset.cases:
        folder = evaluation.folder / "detections"
        for entry in read_entries(folder, evaluation.as_judged(dataset), problems):
            threshold = evaluation.thresholds.get(entry.result.image, math.nan)
            if not math.isnan(threshold):
                yield entry.at(threshold)


@dataclass(frozen=True)
class Report:
    """All that goes into a report. What it writes, and fails to, is added to ``drawn``."""

    evaluation: Evaluation
    dataset: Dataset
    entries: Sequence[Entry]
    workers: Workers
    drawn: Drawn

    def write(self, figures_dir: Path, page: Path) -> None:
        """Write the figures into a folder, and the page that holds copies of them."""
        evaluation = self.evaluation
        with understanding(evaluation.folder):
            charts = dict(self._charts())
        for name, chart in charts.items():
            self.drawn.add_chart(figures_dir / name, chart)

        outcomes = gallery.outcome_sections(self.entries) if self.entries else []
        changes = self._change_sections()
        sections = gallery.cropped([*outcomes, *changes], self.workers, self.drawn.problems)
        outcomes, changes = sections[: len(outcomes)], sections[len(outcomes) :]
        self.drawn.add_gallery(figures_dir / "gallery", outcomes)
        self.drawn.add_gallery(figures_dir / "changes", changes)

        with understanding(evaluation.folder):
            write_page(
                page,
                "report.html",
                metrics=evaluation.metrics,
                rates=evaluation.rates,
                lesions=evaluation.lesions,
                charts={name: _svg_url(figures_dir / f"{name}.svg") for name in charts},
                outcomes=outcomes,
                changes=changes,
                problems=self.drawn.problems,
                tile_url=lambda t: data_url(gallery.tile_jpeg(t.view, t.spot), "image/jpeg"),
            )
        self.drawn.files.append(page)

    def _charts(self) -> Iterator[tuple[str, Figure]]:
        evaluation = self.evaluation
        cohort: dict[str, Any] = evaluation.metrics["cohort"]
        if evaluation.froc and (detection := evaluation.metrics["detection"]):
            point = detection["at_threshold"]
            operating = point["false_marks"]["value"], point["sensitivity"]["value"]
            subject = froc_subject(cohort["clusters"], cohort["patients_with_clusters"])
            kind = detection["false_marks_on"]
            yield "froc", froc_figure(evaluation.froc, subject, kind, operating)
        for blocks in ("sampled", "all"):
            rows = [row for row in evaluation.rates if row.blocks == blocks]
            if any(row.iteration for row in rows):
                titles = evaluation.metrics["learner_titles"]
                yield f"iterations-{blocks}", iterations_figure(rows, titles)

    def _change_sections(self) -> list[Section]:
        """Li and Zhou's Fig. 4, with the blocks that were lost beside those that were gained."""
        cases = {case.name: case for case in self.dataset.cases}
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


def froc_subject(clusters: int, patients: int) -> str:
    """Return the legend's name for a curve, which says how little it may rest on."""
    return f"{counted(clusters, 'cluster')}, {counted(patients, 'patient')}"


def _svg_url(path: Path) -> str:
    return data_url(path.read_bytes(), "image/svg+xml")
