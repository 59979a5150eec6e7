"""An evaluation as it builds up, and the results and tables that it ends as."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cad.core.marks import Case
from cad.evaluation.cohort import Member, describe_cohort, describe_flow
from cad.evaluation.folder import COLUMNS, Tables
from cad.evaluation.images.block_tally import BlockTally
from cad.evaluation.images.cancer import CancerSummary
from cad.evaluation.images.detection_summary import DetectionSummary
from cad.evaluation.images.diagnosis import diagnose
from cad.evaluation.images.outcomes import ImageOutcome, Repeats
from cad.evaluation.images.protocol import Protocol
from cad.evaluation.images.roc import LEVELS, roc_rows, units
from cad.evaluation.images.scoring import Change, Tested
from cad.evaluation.intervals import METHOD
from cad.evaluation.pathology import lesion_rows, pathology_warnings, states_pathology
from cad.io.results.manifest import Filed
from cad.training.pool import is_annotated

Row = dict[str, Any]


@dataclass
class Record:
    """What is kept of each test image once its detections are on disk.

    Attributes:
        members: Every image of the data set, by name.
        cases: Those that were tested.
        outcomes: Theirs, images by repeats. Folds of blocks have none.
        filed: What the manifest of the detections is to say of each.
        detector: What the methods are to say of our own detector, if it was that.
        unit: What each member is: an ``image``, or a tomosynthesis ``volume``.
        apart: The members that are of the other unit, and so are not counted here.
        uncounted: The specimens, biopsy views and second copies of this unit, which are no members.
    """

    members: Mapping[str, Member]
    tally: BlockTally
    cases: list[Case] = field(default_factory=list)
    outcomes: list[list[ImageOutcome]] = field(default_factory=list)
    filed: list[Filed] = field(default_factory=list)
    folds: list[Row] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    detector: dict[str, Any] | None = None
    unit: str = "image"
    apart: Mapping[str, Member] = field(default_factory=dict)
    uncounted: Sequence[Case] = ()

    @property
    def repeats(self) -> Repeats:
        """The outcomes, repeats by images."""
        return list(zip(*self.outcomes, strict=True))

    def add(self, tested: Tested) -> None:
        """Take in one test image."""
        case, place = tested.case, self.members[tested.case.name]
        self.cases.append(case)
        self.changes += tested.changes
        breast, exam = place.breast, place.exam
        self.outcomes.append([replace(each, breast=breast, exam=exam) for each in tested.outcomes])
        for verdicts in tested.verdicts:
            self.tally.add_image(verdicts, annotated=is_annotated(case))
        folds = [verdicts.fold for verdicts in tested.verdicts] or [0]  # another tool has no blocks
        for repeat, (fold, outcome) in enumerate(zip(folds, tested.outcomes, strict=True), 1):
            cells = case.name, case.patient, repeat, fold + 1, outcome.threshold, case.pseudonym
            self.folds.append(dict(zip(COLUMNS["folds"], cells, strict=True)))

    def summarise(self, protocol: Protocol) -> tuple[dict[str, Any], Tables]:
        """Return the results of ``metrics.json``, and the rows of every table."""
        metrics: dict[str, Any] = {
            "unit": self.unit,
            "cohort": describe_cohort([self.members[case.name] for case in self.cases]),
            "left_out": [{"image": name, "reason": why} for name, why in self.left_out.items()],
            "warnings": self.warnings + pathology_warnings(self.cases),
            "detector": self.detector,
            "intervals": METHOD,
            "flow": None,
            "detection": None,
            "classification": None,
            "cancer": None,
        }
        tables: dict[str, list[Row]] = {name: [] for name in COLUMNS}
        tables["iterations"], tables["folds"] = self.tally.rows(), self.folds
        tables["changes"] = [change._asdict() for change in self.changes]
        tables["disputed"] = [
            dict(
                zip(
                    COLUMNS["disputed"],
                    (c.name, c.patient, *m.region.bounds, m.reader),
                    strict=True,
                )
            )
            for c in self.cases
            for m in c.disputed
        ]
        if repeats := self.repeats:
            summary = DetectionSummary(repeats)
            extras = [row for case in self.cases for row in lesion_rows(case)]
            extras = [{k: cell for k, cell in row.items() if k != "slice"} for row in extras]
            levels = {level: diagnose(repeats, level, protocol) for level in LEVELS}
            metrics["detection"] = {**summary.metrics(extras), "image_auc": levels["image"]["auc"]}
            metrics["classification"] = levels
            listed = [member.case for member in self.members.values()]
            metrics["flow"] = describe_flow(listed, self.cases, self.uncounted)
            tables["froc"], tables["lesions"] = summary.curve(), list(self._lesions())
            tables["roc"] = [row for level in LEVELS for row in roc_rows(repeats, level)]
            tables["scores"] = [row for level in LEVELS for row in self._scores(repeats, level)]
            if any(map(states_pathology, self.cases)):
                cancer = CancerSummary(self.cases, repeats)
                metrics["cancer"] = cancer.metrics(summary, protocol)
                tables["cancer_roc"] = cancer.curves()
                by_cancer = (unit for level in LEVELS for unit in units(cancer.repeats[0], level))
                for row, unit in zip(tables["scores"], by_cancer, strict=True):
                    row["cancer"] = None if unit.truth is None else int(unit.truth)
        return metrics, tables

    def _lesions(self) -> Iterator[Row]:
        own = COLUMNS["lesions"]
        has_suspicion = any(s is not None for o, *_ in self.outcomes for s in o.lesion_suspicions)
        for case, (outcome, *_) in zip(self.cases, self.outcomes, strict=True):
            known = outcome.lesion_scores, outcome.lesion_suspicions, lesion_rows(case)
            for mark, score, suspicion, extra in zip(case.clusters, *known, strict=True):
                judged = score, outcome.threshold, int(outcome.reports(score))
                cells = case.name, case.patient, *mark.region.bounds, *judged
                # A user's column named like one of ours is kept under another name.
                theirs: Row = {
                    f"{key}_marked" if key in own else key: v for key, v in extra.items()
                }
                if self.unit == "volume":
                    theirs["slice"] = mark.slice
                suspected = {"detection_suspicion": suspicion} if has_suspicion else {}
                yield {**dict(zip(own, cells, strict=True)), **theirs, **suspected}

    def _scores(self, repeats: Repeats, level: str) -> Iterator[Row]:
        for unit in units(repeats[0], level):
            first = unit.images[0]
            place = self.members[first.image].case
            yield {
                "level": level,
                "patient": first.patient,
                "exam": place.exam,
                "laterality": None if level == "exam" else place.laterality,
                "image": first.image if len(unit.images) == 1 else None,
                "truth": None if unit.truth is None else int(unit.truth),
                "score": unit.score,
                "flagged": int(unit.flagged),
            }
