"""What became of each image's marks and detections: all that a FROC curve needs."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from cad.detection.matching import match
from cad.errors import ResultsError
from cad.findings import Result
from cad.io.files import write_text
from cad.marks import Case

FILE = "outcomes.json"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class ImageOutcome:
    """One image's detections, judged against its marks.

    Attributes:
        image: Its name in the data set.
        patient: Whose it is.
        complete: Whether a detection that finds no mark is known to be false.
        lesion_scores: For each marked cluster, the score that finds it, or None if none does.
        other_scores: Those of the detections that find no mark.
        threshold: The operating threshold, chosen without this image.
    """

    image: str
    patient: str
    complete: bool
    lesion_scores: tuple[float | None, ...]
    other_scores: tuple[float, ...]
    threshold: float

    @property
    def is_normal(self) -> bool:
        """Whether the image is known to hold no cluster."""
        return self.complete and not self.lesion_scores


def judge(case: Case, result: Result, threshold: float | None = None) -> ImageOutcome:
    """Judge a result. The operating threshold defaults to the result's own."""
    hits = match(case.clusters, result.clusters, result.spacing_mm)
    return ImageOutcome(
        case.name,
        case.patient,
        case.complete,
        tuple(None if hit is None else result.clusters[hit].score for hit in hits),
        tuple(each.score for index, each in enumerate(result.clusters) if index not in hits),
        result.threshold if threshold is None else threshold,
    )


def write_outcomes(folder: Path, repeats: Sequence[Sequence[ImageOutcome]]) -> None:
    """Save the outcomes of each repeat in an evaluation's folder."""
    stored = [[asdict(outcome) for outcome in repeat] for repeat in repeats]
    write_text(folder / FILE, json.dumps({"format_version": FORMAT_VERSION, "repeats": stored}))


def read_outcomes(folder: Path) -> list[list[ImageOutcome]]:
    """Undo ``write_outcomes``."""
    path = folder / FILE
    try:
        stored = json.loads(path.read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise ResultsError(f"{path}: is from a newer release. Upgrade mammo-cad.")
        return [
            [
                ImageOutcome(
                    str(each["image"]),
                    str(each["patient"]),
                    bool(each["complete"]),
                    tuple(None if s is None else float(s) for s in each["lesion_scores"]),
                    tuple(map(float, each["other_scores"])),
                    float(each["threshold"]),
                )
                for each in repeat
            ]
            for repeat in stored["repeats"]
        ]
    except OSError as error:
        raise ResultsError(
            f"{path}: cannot be read ({error.strerror}). Name the --out of `cad evaluate`."
        ) from error
    except (LookupError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise ResultsError(f"{path}: is damaged. Run `cad evaluate` again.") from error
