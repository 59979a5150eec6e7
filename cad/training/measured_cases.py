"""The images of a data set, measured through the cache."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from cad.batch.cache import Arrays, cached_arrays
from cad.detection.methods import Method
from cad.features.breast.tissue import Tissue, cut_tissue
from cad.features.measurement import Frame, Measurement
from cad.features.points import MeasuredPoints
from cad.features.specks.bands import Bands, split_bands
from cad.io.images import read_case
from cad.mammogram import Mammogram
from cad.marks import Case
from cad.training.labels import drop_marks_outside
from cad.training.simulated_copies import SIMULATION_VERSION, SimulatedCopy, measure_copy


@dataclass(frozen=True, eq=False)
class MeasuredCase:
    """One measured image.

    Attributes:
        case: What training may know about it: a mark outside the breast is left out.
        measurement: Its numbers.
        fingerprint: The same for the same picture, whatever its file and bit depth.
        warnings: About its marks.
        copies: Itself with simulated clusters placed in it.
    """

    case: Case
    measurement: Measurement
    fingerprint: str
    warnings: tuple[str, ...] = ()
    copies: tuple[SimulatedCopy, ...] = ()

    def unmarked(self) -> "MeasuredCase":
        """Return the case as if nobody had read it."""
        return replace(self, case=replace(self.case, clusters=(), clear=(), complete=False))


@dataclass(frozen=True)
class Measurer:
    """Measures a case, with as many copies as ``copies`` gives for its name. Workers call it."""

    method: Method
    copies: dict[str, int] = field(default_factory=dict)

    def __call__(self, case: Case) -> MeasuredCase:
        # Each step runs once at most, and not at all if the cache has every answer.
        image = cache(partial(read_case, case))
        tissue = cache(lambda: cut_tissue(image(), self.method.settings.finest_mm))
        bands = cache(lambda: split_bands(tissue()))

        key = {**self.method.cache_key, "spacing_mm": case.spacing_mm}
        arrays = cached_arrays(case.path, key, lambda: self._measure(image()))
        frame, fingerprint = _frame(arrays, case.name), str(arrays["fingerprint"])
        real = self.method.unpack(frame, arrays)
        copies = []
        for number in range(self.copies.get(case.name, 0)):
            copy_key = {**key, "copy": number, "simulation": SIMULATION_VERSION}
            make = partial(_measure_copy, tissue, bands, real.measured_points, fingerprint, number)
            stored = cached_arrays(case.path, copy_key, make)
            seen = Measurement(
                replace(frame, spacing_mm=frame.spacing_mm * float(stored["zoom"])),
                MeasuredPoints(stored["points"], stored["posed_mm"], stored["features"]),
                real.breast_mask,
            )
            copies.append(
                SimulatedCopy(
                    seen, stored["owner"], stored["native"], stored["gap_mm"], number % 2 == 1
                )
            )
        case, warnings = drop_marks_outside(case, real)
        return MeasuredCase(case, real, fingerprint, warnings, tuple(copies))

    def _measure(self, image: Mammogram) -> Arrays:
        measurement = self.method.measure(image)
        return {
            **self.method.pack(measurement),
            "frame": np.array(json.dumps(asdict(replace(measurement.frame, name="")))),
            "fingerprint": np.array(picture_fingerprint(image.pixels)),
        }


def picture_fingerprint(pixels: NDArray[np.integer]) -> str:
    """Return a digest of which pixels outshine their neighbours: no change of levels alters it."""
    sample = pixels[::8, ::8]
    return hashlib.sha256(np.packbits(sample[:, 1:] > sample[:, :-1]).tobytes()).hexdigest()[:16]


def _measure_copy(
    tissue: Callable[[], Tissue],
    bands: Callable[[], Bands],
    real: MeasuredPoints,
    fingerprint: str,
    number: int,
) -> Arrays:
    # Seeded by the picture and not by --seed, so that every run can share the cache.
    random = np.random.default_rng([int(fingerprint, 16), number])
    return measure_copy(tissue(), bands(), real, random, digital=number % 2 == 1)


def _frame(arrays: Arrays, name: str) -> Frame:
    fields = json.loads(str(arrays["frame"]))
    return Frame(**{**fields, "name": name, "warnings": tuple(fields["warnings"])})
