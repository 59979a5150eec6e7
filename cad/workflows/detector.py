"""The detector: a model file, ready to run."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from cad.batch.threads import threads_for
from cad.core.findings import Result
from cad.core.volume import Volume
from cad.detection.methods.maps import Maps
from cad.detection.model import DEFAULT_MODEL, Model, checked_threshold
from cad.detection.volumes import SlabPictures
from cad.figures.notebook import OverlayOf
from cad.io.images import Readable, read_view

_NO_VOLUME_THRESHOLD = (
    "The model has no threshold for volumes, so the one for 2D images is used. "
    "Set one with `cad calibrate`, on your own volumes."
)


class Detector:
    """Finds microcalcification clusters. Get one from ``Detector.load``."""

    def __init__(self, model: Model) -> None:
        self._model = model

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None) -> "Detector":
        """Load a model file from ``cad train``, or with no path the default model.

        Raises:
            ModelError: The file is missing, damaged, or from a newer release.
        """
        return cls(Model.load(DEFAULT_MODEL if path is None else Path(path)))

    @property
    def name(self) -> str:
        """The model's name."""
        return self._model.name

    @property
    def sha256(self) -> str:
        """The digest of the model's file."""
        return self._model.sha256

    @property
    def threshold(self) -> float:
        """The lowest score that is reported by default."""
        return self._model.threshold

    @property
    def volume_threshold(self) -> float:
        """The same for tomosynthesis. A model that has none of its own uses ``threshold``."""
        own = self._model.volume_threshold
        return self.threshold if own is None else own

    @property
    def counts_calcifications(self) -> bool:
        """Whether its clusters list their calcifications, as those of the paper's preset do not."""
        return self._model.method.locates

    @property
    def outlines_calcifications(self) -> bool:
        """Whether it also outlines and measures them, as models of the first release do not."""
        return self._model.method.outlines

    def describe(self) -> dict[str, Any]:
        """Return the model's settings, training data and history, as JSON values."""
        own = {
            "name": self.name,
            "sha256": self.sha256,
            "threshold": self.threshold,
            "volume_threshold": self._model.volume_threshold,
            "features": asdict(self._model.method.settings),
        }
        return own | {key: value for key, value in self._model.about.items() if key not in own}

    def detect(self, image: "Readable | Volume", *, threshold: float | None = None) -> Result:
        """Find the clusters in one image, or on every core in one tomosynthesis volume.

        Args:
            image: A ``Mammogram``, or anything that ``read_mammogram`` takes.
            threshold: The lowest score to report, in place of the model's own; 0 lists all.

        Raises:
            ImageError: The image is unreadable, or holds no breast.
        """
        threshold = None if threshold is None else checked_threshold(threshold)
        view = read_view(image)
        if isinstance(view, Volume):
            result, _ = detect_in_volume(self, view, threshold, threads_for(1))
        else:
            least = self.threshold if threshold is None else threshold
            result = self._model.search(view).result(least, self.name, self.sha256)
        return result.shown_by(OverlayOf(image))

    def _open(self) -> None:
        if isinstance(self._model.method, Maps):
            self._model.method.network.open()


@contextmanager
def getting_ready(detector: Detector) -> Iterator[None]:
    """Load what the first search will need, on another core while this one decodes its image."""
    with ThreadPoolExecutor(1) as aside:
        aside.submit(detector._open)  # should it fail, the search tries again and says why
        yield


def detect_in_volume(
    detector: Detector, volume: Volume, threshold: float | None, threads: int
) -> tuple[Result, SlabPictures]:
    """Return a volume's result, with the pictures that its overlay needs."""
    model = detector._model
    if threshold is None and model.volume_threshold is None:
        volume = replace(volume, warnings=(*volume.warnings, _NO_VOLUME_THRESHOLD))
    search = model.search_volume(volume, threads)
    least = detector.volume_threshold if threshold is None else threshold
    return search.result(least, model.name, model.sha256), search.pictures
