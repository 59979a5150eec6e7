"""What became of each image's annotations and detections: all that the measures need."""

from collections.abc import Sequence
from dataclasses import dataclass

from cad.core.findings import Result
from cad.core.marks import Case
from cad.detection.matching import DEFAULT_HIT, HitRule, match


@dataclass(frozen=True)
class ImageOutcome:
    """One image's detections, judged against its annotations.

    Attributes:
        image: Its name in the data set.
        patient: Whose it is.
        complete: Whether a detection that finds no annotation is known to be false.
        lesion_scores: For each annotated cluster, the score that finds it, or None if none does.
        other_scores: Those of the detections that find no annotation.
        threshold: The operating threshold, chosen without this image.
        positive: Whether it is said to hold a cluster whose place is unknown.
        breast: A number that the views of one breast share, or None if that was not recorded.
        exam: Likewise for one exam.
        may_be_cut: Whether detections below some score may be missing, as from a supplied table.
            Our own models list every candidate that any threshold could report.
        disputed_scores: Those of the detections of disputed findings, neither right nor wrong.
        lesion_suspicions: For each annotated cluster, that of the detection that finds it, if any.
    """

    image: str
    patient: str
    complete: bool
    lesion_scores: tuple[float | None, ...]
    other_scores: tuple[float, ...]
    threshold: float
    positive: bool = False
    breast: int | None = None
    exam: int | None = None
    may_be_cut: bool = False
    disputed_scores: tuple[float, ...] = ()
    lesion_suspicions: tuple[float | None, ...] = ()

    @property
    def is_normal(self) -> bool:
        """Whether the image is known to hold no cluster."""
        return self.complete and not self.lesion_scores

    @property
    def has_cluster(self) -> bool:
        """Whether it is known to hold one."""
        return self.positive or bool(self.lesion_scores)

    @property
    def scores(self) -> list[float]:
        """Those of all its detections."""
        found = (score for score in self.lesion_scores if score is not None)
        return [*found, *self.other_scores, *self.disputed_scores]

    def reports(self, score: float | None) -> bool:
        """Tell whether a detection with this score is reported at the operating point."""
        return score is not None and score >= self.threshold


Repeats = Sequence[Sequence[ImageOutcome]]


def judge(
    case: Case, result: Result, threshold: float | None = None, hit: HitRule = DEFAULT_HIT
) -> ImageOutcome:
    """Judge a result. The operating threshold defaults to the result's own."""
    hits = match(case.clusters, result.clusters, result.spacing_mm, hit)
    unmatched = (each for index, each in enumerate(result.clusters) if index not in hits)
    scores: dict[bool, list[float]] = {True: [], False: []}
    for each in unmatched:
        is_disputed = 0 in match(case.disputed, [each], result.spacing_mm, hit)
        scores[is_disputed].append(each.score)
    return ImageOutcome(
        case.name,
        case.patient,
        shows_false_positives(case),
        tuple(None if index is None else result.clusters[index].score for index in hits),
        tuple(scores[False]),
        result.threshold if threshold is None else threshold,
        case.positive,
        disputed_scores=tuple(scores[True]),
        lesion_suspicions=tuple(None if n is None else result.clusters[n].suspicion for n in hits),
    )


def shows_false_positives(case: Case) -> bool:
    """Tell whether a detection is false that finds neither a cluster nor a disputed finding.

    An image that has only disputed findings is neither normal nor annotated, so none counts on it.
    """
    return case.complete or (case.complete_elsewhere and bool(case.clusters))
