"""The images of a data set, measured through the cache."""

import json
from dataclasses import asdict, dataclass, replace

import numpy as np

from cad.batch.cache import Arrays, cached_arrays
from cad.core.mammogram import Mammogram
from cad.core.marks import Case
from cad.detection.methods import Method
from cad.features.measurement import Frame, Measurement
from cad.io.images import Source
from cad.training.fingerprints import picture_fingerprint
from cad.training.labels import drop_marks_outside


@dataclass(frozen=True, eq=False)
class MeasuredCase:
    """One measured image.

    Attributes:
        case: What training may know about it: a mark outside the breast is left out.
        measurement: Its numbers.
        fingerprint: The same for the same picture, whatever its file and bit depth.
        warnings: About its marks.
        sha256: Of its file.
    """

    case: Case
    measurement: Measurement
    fingerprint: str
    warnings: tuple[str, ...] = ()
    sha256: str = ""

    def unmarked(self) -> "MeasuredCase":
        """Return the case as if nobody had read it."""
        return replace(self, case=self.case.without_annotations())


@dataclass(frozen=True)
class Measurer:
    """Measures a case. Workers call it."""

    method: Method

    def __call__(self, case: Case) -> MeasuredCase:
        source = Source(case)
        key = {**self.method.cache_key, **case.reading}
        arrays = cached_arrays(source.key, key, lambda: self._measure(source.image))
        measurement = self.method.unpack(_frame(arrays, case.name), arrays)
        case, warnings = drop_marks_outside(case, measurement)
        return MeasuredCase(
            case, measurement, str(arrays["fingerprint"]), warnings, source.key or ""
        )

    def _measure(self, image: Mammogram) -> Arrays:
        measurement = self.method.measure(image)
        return {
            **self.method.pack(measurement),
            "frame": np.array(json.dumps(asdict(replace(measurement.frame, name="")))),
            "fingerprint": np.array(picture_fingerprint(image.pixels)),
        }


def _frame(arrays: Arrays, name: str) -> Frame:
    fields = json.loads(str(arrays["frame"]))
    as_tuples = {key: tuple(value) for key, value in fields.items() if isinstance(value, list)}
    return Frame(**{**fields, **as_tuples, "name": name})
