"""A fitted model: what its file holds, and how it scores blocks."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cad.core.mammogram import Mammogram
from cad.core.volume import Volume
from cad.detection.methods import METHODS, SCORE_DIGITS, Method
from cad.detection.pipeline import Search
from cad.detection.volumes import VolumeSearch
from cad.errors import ModelError, SettingsError
from cad.features.settings import FeatureSettings
from cad.forest import Forest
from cad.io.model_file import read_model, write_model

DEFAULT_MODEL = Path(__file__).with_name("default.cadmodel")


@dataclass(frozen=True, eq=False)
class Model:
    """All that a model file holds.

    Attributes:
        name: What results call it.
        method: How it measures an image and lays and groups blocks.
        forest: The trees that score the blocks.
        threshold: The lowest score that it reports, unless told otherwise.
        about: How it was trained, as JSON values.
        fingerprints: Of the images that its trees were fitted on.
        inherited_fingerprints: Of what it had learnt from before that, as its network has.
        sha256: Of its file, or empty if it has none.
        volume_threshold: What ``threshold`` is to images, if one has been set for tomosynthesis.
    """

    name: str
    method: Method
    forest: Forest
    threshold: float
    about: Mapping[str, Any]
    fingerprints: frozenset[str] = frozenset()
    inherited_fingerprints: frozenset[str] = frozenset()
    sha256: str = ""
    volume_threshold: float | None = None

    @property
    def seen(self) -> frozenset[str]:
        """The fingerprints of all that any part of it has learnt from."""
        return self.fingerprints | self.inherited_fingerprints

    def staged_scores(self, features: NDArray[np.floating]) -> dict[str, NDArray[np.float64]]:
        """Return each block's share of the trees' votes, as one learner's only iteration."""
        return {"model": self.forest.predict_proba(features)[None, :, 1].round(SCORE_DIGITS)}

    def search(self, image: Mammogram) -> Search:
        """Measure an image, and score its blocks."""
        return Search.of(self.method.measure(image), self)

    def search_volume(self, volume: Volume, threads: int = 1) -> VolumeSearch:
        """Do the same for each slab of a volume, on so many cores."""
        return VolumeSearch.of(volume, self, threads)

    def save(self, path: Path) -> None:
        """Write the model file."""
        metadata = {
            "name": self.name,
            "features": asdict(self.method.settings),
            "threshold": self.threshold,
            "about": self.about,
            "fingerprints": sorted(self.fingerprints),
            "inherited_fingerprints": sorted(self.inherited_fingerprints),
        }
        if self.volume_threshold is not None:
            metadata["volume_threshold"] = self.volume_threshold
        write_model(path, metadata, {"blocks": self.forest}, arrays=self.method.to_arrays())

    @classmethod
    def load(cls, path: Path) -> "Model":
        """Read a model file, or raise ``ModelError``. The name ``default`` means ours."""
        file = read_model(DEFAULT_MODEL if path == Path("default") and not path.is_file() else path)
        try:
            stored = file.metadata
            features = dict(stored["features"])
            kind, version = str(features.get("kind")), features["version"]
            if (kind, version) not in METHODS:
                raise ModelError(
                    f"{path}: is not a usable model file for this release, which lacks version "
                    f"{version!r} of the method {kind!r}. Upgrade mammo-cad."
                )
            of_volumes = stored.get("volume_threshold")
            model = cls(
                str(stored["name"]),
                METHODS[kind, version].from_arrays(FeatureSettings(**features), file.arrays),
                file.forests["blocks"],
                checked_threshold(stored["threshold"]),
                dict(stored["about"]),
                frozenset(stored["fingerprints"]),
                frozenset(stored.get("inherited_fingerprints", ())),
                file.sha256,
                None if of_volumes is None else checked_threshold(of_volumes),
            )
            if (model.forest.n_features, model.forest.value.shape[1]) != (
                len(model.method.feature_names),
                2,
            ):
                raise ValueError("its trees do not fit its features")
        except (LookupError, OverflowError, TypeError, ValueError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
            raise ModelError(
                f"{path}: is not a usable model file: {cause}. "
                "Copy it again, or make one with `cad train`."
            ) from error
        return model


def checked_threshold(threshold: float) -> float:
    """Return a threshold that is within the range of scores."""
    if not 0 <= threshold <= 1:
        raise SettingsError(f"The threshold is {threshold}; scores run from 0 to 1.")
    return float(threshold)
