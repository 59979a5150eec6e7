"""Measure the counts, sizes and suspicion in docs/evidence.md.

    python scripts/benchmark_measures.py DATA [PART...] [--model FILE] [--groups N]

DATA holds the folders cbis, inbreast and scanners. The parts are spheres, singles, minimum,
descriptors and time. The descriptors need a model that has not seen the `check` women.
"""

import argparse
import csv
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

import cad
from cad.core.findings import Result
from cad.core.mammogram import Mammogram
from cad.core.marks import Case
from cad.detection.matching import match
from cad.detection.methods.maps import LesionBlocks
from cad.detection.model import Model
from cad.training.descriptors import TERMS

NORMAL, NORMAL_SPACING_MM = "scanners/inbreast_native_normal.png", 0.07
CROP_PX = 432  # 30 mm
SPHERES_MM = (0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8)
PEAK_PER_MM = 25  # in deviations of the pixels' noise: a sphere of 0.3 mm peaks at 7.5
BLUR_MM = 0.05
NEAR_MM = 0.5
RATES = (0.25, 0.5, 1.0)
RESAMPLES = 1000

Column = NDArray[Any]


class Benchmark:
    def __init__(self, data: Path, model: Model, groups: int) -> None:
        self._data, self._model, self._detector = data, model, cad.Detector(model)
        self._groups = groups
        self._found: dict[Path, Result] = {}

    def spheres(self) -> None:
        """Groups of 6 to 15 equal spheres, each in its own crop of a normal digital image."""
        for diameter_mm in SPHERES_MM:
            random, errors = np.random.default_rng(0), []
            for crop in normal_crops(self._data, self._groups, random):
                centres = scatter(random, int(random.integers(6, 16)), diameter_mm)
                image = replace(crop, pixels=with_spheres(crop.pixels, centres, diameter_mm))
                best = self._detector.detect(image, threshold=0).clusters[0]
                sizes = [each.diameter_mm for each in best.calcifications] or [0]
                extent_mm = pdist(centres).max() * NORMAL_SPACING_MM + diameter_mm
                errors.append(
                    (
                        len(best.specks) / len(centres) - 1,
                        np.median(sizes) - diameter_mm,
                        best.extent_mm - extent_mm,
                    )
                )
            count, size, extent = np.median(errors, axis=0)
            within = (np.abs(errors) <= (0.15, 0.1, 1.0)).sum(axis=0)
            print(
                f"{diameter_mm} mm: median errors of count {count:+.0%}, diameter {size:+.2f} mm, "
                f"extent {extent:+.2f} mm; of {self._groups}, "
                f"within 15%, 0.1 mm and 1 mm: {within}"
            )

    def singles(self) -> None:
        """INbreast's outlined calcifications, and the number found in its normal images."""
        cases = {case.name: case for case in self._cases("inbreast")}
        with (self._data / "inbreast/single-calcifications.csv").open() as file:
            listed = list(csv.DictReader(file))
        pairs, found = [], Counter[str]()
        for row in listed:
            result = self._result(cases[row["image"]])
            ours = [each for _, each in result.calcifications()]
            places = np.reshape([(each.x, each.y) for each in ours], (-1, 2))
            gaps_mm = cdist([(float(row["x"]), float(row["y"]))], places)[0] * result.spacing_mm
            if gaps_mm.min(initial=np.inf) <= NEAR_MM:
                pairs.append((float(row["size_mm"]), ours[gaps_mm.argmin()].diameter_mm))
                found[cases[row["image"]].patient] += 1
        theirs, sizes = np.transpose(pairs)
        print(f"{len(pairs)} of {len(listed)} have a calcification within {NEAR_MM} mm")
        [(patient, most)] = Counter(cases[row["image"]].patient for row in listed).most_common(1)
        print(f"In the woman who has the most: {found[patient]} of {most}")
        print(f"Sizes: theirs {quartiles(theirs)}, ours less theirs {quartiles(sizes - theirs)}")
        print(f"Spearman's correlation {spearmanr(theirs, sizes).statistic:.2f}")
        normal = (self._result(case) for case in cases.values() if case.is_normal)
        print(f"In a normal image: {quartiles([len(r.calcification_rows()) for r in normal])}")

    def minimum(self) -> None:
        """Clusters found at equal rates of false positives, for each --min-calcifications."""
        cases = [case for case in self._cases("inbreast") if case.is_normal or case.clusters]
        for least in (0, 1, 2, 3, 5):
            print(f"{least} or more: {self._operating_points(cases, least)}")

    def descriptors(self) -> None:
        """Agreement with CBIS-DDSM on the `check` women, by each crop's best cluster."""
        cases = [
            case
            for case in self._cases("cbis")
            if case.extra["split"] == "check" and case.extra["kind"] != "mass"
        ]
        best = [self._result(case).clusters[0] for case in cases]
        patients = np.array([case.patient for case in cases])
        column = {key: np.array([case.extra.get(key) for case in cases]) for key in cases[0].extra}
        malignant, fine = column["pathology"] == "malignant", column["kind"] == "fine"
        suspicion = np.array([each.suspicion or 0 for each in best])
        assessment, other_films = column["assessment"].astype(int), column["scanner"] != "dba"
        for title, scores, kept in (
            ("suspicion, fine", suspicion, fine),
            ("suspicion, fine without DBA", suspicion, fine & other_films),
            ("suspicion, all", suspicion, np.ones_like(fine)),
            ("suspicion, all without DBA", suspicion, other_films),
            ("BI-RADS, fine and not incomplete", assessment, fine & (assessment > 0)),
        ):
            area = interval(roc_auc_score, patients[kept], malignant[kept], scores[kept])
            print(f"AUC of {title} ({kept.sum()} crops): {area}")
        for name, terms in TERMS.items():
            truth = np.array([terms.of(case) or "" for case in cases])
            ours = np.array([getattr(each, name) or "" for each in best])
            if not any(ours):
                print(f"The model gives no {name}.")
                continue
            for title, kept in (("all", truth != ""), ("fine", (truth != "") & fine)):
                print(f"{name}, {kept.sum()} {title}:")
                agreement(patients[kept], truth[kept], ours[kept])

    def time(self) -> None:
        """The time of measuring as a share of the rest of detection, on one thread."""
        cv2.setNumThreads(1)
        shares = []
        for case in (case for case in self._cases("inbreast") if case.clusters):
            image, started = cad.io.read_case(case), time.process_time()
            search = self._model.search(image)
            searched = time.process_time()
            assert isinstance(search.blocks, LesionBlocks)
            search.blocks.calcifications.outlined(image)  # again, to time it alone
            outlining = time.process_time() - searched
            search.result(self._model.threshold)
            measuring = time.process_time() - searched
            shares.append(measuring / (searched - started - outlining))
        print(f"Measuring adds {quartiles(shares)}, and {max(shares):.2f} at most")

    def _operating_points(self, cases: Sequence[Case], least: int) -> str:
        true, false = [], []
        for case in cases:
            result = self._result(case)
            clusters = [each for each in result.clusters if len(each.specks) >= least]
            finders = match(case.clusters, clusters, result.spacing_mm)
            true += [0 if index is None else clusters[index].score for index in finders]
            false += [each.score for each in clusters if case.is_normal]
        normal, threshold = sum(case.is_normal for case in cases), self._model.threshold
        ranked = sorted(false, reverse=True) + [0] * (normal + 1)
        found = [sum(score > ranked[int(rate * normal)] for score in true) for rate in RATES]
        return (
            f"{found} of {len(true)} at {RATES} false positives per image; at the threshold "
            f"{sum(score >= threshold for score in true)} "
            f"with {sum(score >= threshold for score in false) / normal:.2f}"
        )

    def _cases(self, name: str) -> Sequence[Case]:
        return cad.io.read_dataset(self._data / name).cases

    def _result(self, case: Case) -> Result:
        if case.path not in self._found:
            self._found[case.path] = self._detector.detect(cad.io.read_case(case), threshold=0)
        return self._found[case.path]


def normal_crops(data: Path, count: int, random: np.random.Generator) -> list[Mammogram]:
    """Return squares of tissue from a digital image that has no calcification."""
    whole = cad.read_mammogram(data / NORMAL, spacing_mm=NORMAL_SPACING_MM)
    depth = cv2.distanceTransform((whole.pixels > 0).view(np.uint8), cv2.DIST_C, 3)
    corners = np.argwhere(depth[CROP_PX // 2 : -CROP_PX, CROP_PX // 2 : -CROP_PX] > CROP_PX / 2)
    return [
        replace(whole, pixels=whole.pixels[top : top + CROP_PX, left : left + CROP_PX])
        for top, left in random.choice(corners, count)
    ]


def scatter(random: np.random.Generator, count: int, diameter_mm: float) -> NDArray[np.float64]:
    """Return centres in the middle 8 mm of a crop, with 0.3 mm or more between the spheres."""
    centres_mm = np.empty((0, 2))
    while len(centres_mm) < count:
        place = random.uniform(-4, 4, (1, 2))
        if cdist(place, centres_mm).min(initial=np.inf) > diameter_mm + 0.3:
            centres_mm = np.vstack([centres_mm, place])
    return centres_mm / NORMAL_SPACING_MM + CROP_PX / 2


def with_spheres(
    tissue: NDArray[np.integer], centres: NDArray[np.float64], diameter_mm: float
) -> NDArray[np.uint16]:
    """Add each sphere's thickness along the beam, blurred as a detector blurs it."""
    y, x = np.indices(tissue.shape)
    gaps_mm = np.min([np.hypot(x - cx, y - cy) for cx, cy in centres], axis=0) * NORMAL_SPACING_MM
    thickness_mm = np.sqrt(np.clip(diameter_mm**2 - 4 * gaps_mm**2, 0, None))
    noise = np.std(tissue - cv2.GaussianBlur(tissue.astype(float), (0, 0), 3))
    shadow = cv2.GaussianBlur(thickness_mm, (0, 0), BLUR_MM / NORMAL_SPACING_MM)
    return np.asarray(np.rint(tissue + PEAK_PER_MM * noise * shadow).clip(0, 65535), np.uint16)


def agreement(patients: Column, truth: Column, ours: Column) -> None:
    commonest, count = Counter(truth.tolist()).most_common(1)[0]
    gains = (ours == truth).astype(int) - (truth == commonest)
    print(f"  agrees in {interval(np.mean, patients, ours == truth)}")
    print(
        f"  always {commonest}: {count / len(truth):.2f}; gain {interval(np.mean, patients, gains)}"
    )
    for term in sorted(set(truth)):
        print(f"  {term} is called {dict(Counter(ours[truth == term].tolist()).most_common())}")


def interval(statistic: Callable[..., float], patients: Column, *columns: Column) -> str:
    """Return a statistic with its 95% interval over resamples of the patients."""
    rows = [np.flatnonzero(patients == each) for each in np.unique(patients)]
    draws = np.random.default_rng(0).integers(len(rows), size=(RESAMPLES, len(rows)))
    taken = (np.concatenate([rows[index] for index in draw]) for draw in draws)
    values = [statistic(*(column[each] for column in columns)) for each in taken]
    low, high = np.percentile(values, [2.5, 97.5])
    return f"{statistic(*columns):.3f} ({low:.2f} to {high:.2f})"


def quartiles(values: Iterable[float]) -> str:
    low, median, high = np.percentile(list(values), [25, 50, 75])
    return f"a median of {median:.2f} (quartiles {low:.2f} and {high:.2f})"


def main() -> None:
    parts = ("spheres", "singles", "minimum", "descriptors", "time")
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=parts, metavar="PART")
    parser.add_argument("--model", type=Path, default=Path("default"))
    parser.add_argument("--groups", type=int, default=20, help="of spheres, for each diameter")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()!r}; choose from {', '.join(parts)}")

    benchmark = Benchmark(arguments.data, Model.load(arguments.model), arguments.groups)
    for part in arguments.parts:
        print(f"== {part}")
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
