"""Setting a threshold for a rate of false positives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cad.core.marks import Case
from cad.detection.model import Model
from cad.detection.pipeline import Search
from cad.io.images import Source
from cad.training.fingerprints import picture_fingerprint
from cad.training.measured_cases import Measurer

FALSE_POSITIVES_PER_IMAGE = 0.5  # what training aims at
MEAN_RATES = (0.25, 0.5, 1.0, 2.0)  # those over which a mean sensitivity is taken
_ROUNDING = 1e-9  # 0.29 of 100 images allows 29


@dataclass(frozen=True)
class Detections:
    """The scores of all of an image's candidate clusters, its fingerprint, and its warnings."""

    scores: tuple[float, ...]
    fingerprint: str
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class DetectionScorer:
    """Scores a case through the cache, keeping little, so that any number fit. Workers call it."""

    model: Model

    def __call__(self, case: Case) -> Detections:
        image = Measurer(self.model.method)(case)
        scores = tuple(each.score for each in Search.of(image.measurement, self.model).candidates())
        return Detections(scores, image.fingerprint, image.measurement.frame.warnings)


@dataclass(frozen=True)
class VolumeScorer:
    """Does the same for a volume, on so many cores."""

    model: Model
    threads: int = 1

    def __call__(self, case: Case) -> Detections:
        search = self.model.search_volume(Source(case).volume, self.threads)
        scores = tuple(each.score for each in search.candidates())
        fingerprint = picture_fingerprint(search.pictures.whole.pixels)
        return Detections(scores, fingerprint, search.found.warnings)


def threshold_for(
    false_scores: Sequence[Sequence[float]], rate: float = FALSE_POSITIVES_PER_IMAGE
) -> float:
    """Return the lowest threshold at which these images have no more false positives each."""
    ranked = sorted((score for image in false_scores for score in image), reverse=True)
    allowed = int(rate * len(false_scores) + _ROUNDING)
    first_refused = ranked[allowed] if allowed < len(ranked) else 0
    return min(1.0, round(first_refused + 1e-4, 4))


def calibrated(
    model: Model, images: Sequence[Detections], rate: float, kind: str, unit: str = "image"
) -> Model:
    """Return the model with its threshold for each ``unit``, image or volume, set on these."""
    rule = f"{rate:g} false positives per {unit} on {len(images):,} {kind} {unit}s"
    threshold = threshold_for([image.scores for image in images], rate)
    model = replace(model, fingerprints=model.fingerprints | {each.fingerprint for each in images})
    if unit == "volume":
        about = {**model.about, "volume_threshold_rule": rule}
        return replace(model, volume_threshold=threshold, about=about)
    return replace(model, threshold=threshold, about={**model.about, "threshold_rule": rule})
