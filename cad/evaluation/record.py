"""An evaluation as it builds up, and the files that it ends as. docs/evaluation.md has formats."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cad.evaluation.images import block_tally
from cad.evaluation.images.block_tally import BlockTally
from cad.evaluation.images.detection_summary import lesion_extras, summarise_detection
from cad.evaluation.images.froc import froc_rows
from cad.evaluation.images.outcomes import ImageOutcome, write_outcomes
from cad.evaluation.images.scoring import Change, Tested
from cad.findings import NOTICE
from cad.io.delimited import write_csv
from cad.io.files import write_text
from cad.marks import Case
from cad.training.pool import is_annotated
from cad.training.trainer import count_cohort

FORMAT_VERSION = 1
_LESION_COLUMNS = ("image", "patient", "x0", "y0", "x1", "y1", "score", "threshold", "found")
_FROC_COLUMNS = ("false_marks", "sensitivity", "low", "high")


@dataclass
class Record:
    """What is kept of each test image once its detections are on disk."""

    tally: BlockTally
    cases: list[Case] = field(default_factory=list)
    outcomes: list[list[ImageOutcome]] = field(default_factory=list)  # images by repeats
    folds: list[tuple[str, str, int, int, float]] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def add(self, tested: Tested) -> None:
        """Take in one test image."""
        case = tested.case
        self.cases.append(case)
        self.changes += tested.changes
        if case.complete or case.clusters:
            self.outcomes.append(tested.outcomes)
        for verdicts, outcome in zip(tested.verdicts, tested.outcomes, strict=True):
            self.tally.add_image(verdicts, annotated=is_annotated(case))
            place = verdicts.repeat + 1, verdicts.fold + 1
            self.folds.append((case.name, case.patient, *place, outcome.threshold))

    def write(
        self, folder: Path, heading: Mapping[str, Any]
    ) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """Write the tables, and ``metrics.json`` last. Return it and each iteration's rates."""
        repeats = list(zip(*self.outcomes, strict=True))
        iterations = self.tally.rows()
        _write_records(folder / "iterations.csv", block_tally.COLUMNS, iterations)
        _write_records(folder / "froc.csv", _FROC_COLUMNS, froc_rows(*repeats) if repeats else [])
        write_csv(
            folder / "folds.csv", ("image", "patient", "repeat", "fold", "threshold"), self.folds
        )
        write_csv(folder / "changes.csv", Change._fields, self.changes)
        lesions = list(self._lesions(repeats[0])) if repeats else []
        columns = dict.fromkeys([*_LESION_COLUMNS, *(key for row in lesions for key in row)])
        _write_records(folder / "lesions.csv", list(columns), lesions)
        write_outcomes(folder, repeats)
        metrics = {
            "format_version": FORMAT_VERSION,
            "notice": NOTICE,
            **heading,
            "cohort": count_cohort(self.cases),
            "left_out": [{"image": name, "reason": why} for name, why in self.left_out.items()],
            "warnings": self.warnings,
            "detection": summarise_detection(repeats, self.cases) if repeats else None,
        }
        write_text(folder / "metrics.json", json.dumps(metrics, indent=1, allow_nan=False) + "\n")
        return metrics, iterations

    def _lesions(self, outcomes: Sequence[ImageOutcome]) -> Iterator[dict[str, Any]]:
        marks = (mark for case in self.cases for mark in case.clusters)
        scores = ((outcome, score) for outcome in outcomes for score in outcome.lesion_scores)
        for mark, (outcome, score), extra in zip(
            marks, scores, lesion_extras(self.cases), strict=True
        ):
            found = int(score is not None and score >= outcome.threshold)
            cells = (
                outcome.image,
                outcome.patient,
                *mark.region.bounds,
                score,
                outcome.threshold,
                found,
            )
            # A user's column named like one of ours is kept under another name.
            theirs = {f"{k}_marked" if k in _LESION_COLUMNS else k: v for k, v in extra.items()}
            yield {**dict(zip(_LESION_COLUMNS, cells, strict=True)), **theirs}


def _write_records(path: Path, columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> None:
    write_csv(path, columns, ([row.get(column) for column in columns] for row in rows))
