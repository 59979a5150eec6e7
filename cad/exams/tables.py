"""Results as rows for clusters, images, breasts and exams. docs/results.md has the columns.

Only what the manifest keeps of each image is held. Results are read back one at a time.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from cad.core.findings import CALCIFICATION_COLUMNS, CLUSTER_COLUMNS, OTHER_COLUMNS, Row
from cad.core.study import group_exams
from cad.errors import SettingsError
from cad.exams.pairing import nipple_mm
from cad.exams.stage import Load, counting
from cad.io.results.folder import EXAM_SUFFIX, EXAMS
from cad.io.results.manifest import Filed

COLUMNS = {
    "clusters": (
        *CLUSTER_COLUMNS,
        *("nipple_mm", "both_views", "partner_image", "partner_rank", "counted"),
    ),
    "calcifications": CALCIFICATION_COLUMNS,
    "others": OTHER_COLUMNS,
    "images": (
        *("image", "patient", "exam", "laterality", "view", "clusters", "score", "both_views"),
        *("kind", "counted", "pseudonym", "warnings", "arterial_mm2"),
    ),
    "breasts": (
        *("patient", "exam", "laterality", "images", "clusters", "score"),
        *("both_views", "views", "failed", "arterial_mm2"),
    ),
    "exams": (
        *("patient", "exam", "images", "clusters", "score", "both_views", "failed", "report"),
        "day",
    ),
}


class Identifiers(NamedTuple):
    """What a hospital calls an image's patient and exam, where it is known, and the exam's date."""

    patient: str
    exam: str
    date: date | None


class Tables:
    """Makes the rows of a study's tables.

    Args:
        images: Those that have a result, and those that failed.
        load: Reads an image's result.
        identifiers: By each image's name, what to write in place of pseudonyms.
        only: The names of the images to give rows for, with their breasts and exams.
    """

    def __init__(
        self,
        images: Sequence[Filed],
        load: Load,
        identifiers: Mapping[str, Identifiers] | None = None,
        only: Collection[str] | None = None,
    ) -> None:
        self._images, self._load, self._identifiers = images, load, identifiers
        self._counts = counting(images)
        self._shown = [each.is_done and (only is None or each.case.name in only) for each in images]
        self.exams = [
            exam
            for exam in group_exams([each.case for each in images])
            if self._has_row(exam.images)
        ]

    @property
    def done(self) -> list[Filed]:
        """The images that have rows."""
        return [each for each, is_shown in zip(self._images, self._shown, strict=True) if is_shown]

    def columns(self, table: str) -> Sequence[str]:
        """Return the columns of the ``table`` of that name in ``COLUMNS``."""
        if table not in COLUMNS:
            raise SettingsError(f"There is no table {table!r}. Choose from {', '.join(COLUMNS)}.")
        is_dated = table == "exams" and self._identifiers is not None
        return (*COLUMNS[table], *["date"] * is_dated)

    def rows(self, table: str) -> Iterator[Row]:
        """Yield that table's rows."""
        columns = self.columns(table)
        make = {
            "clusters": self._clusters,
            "calcifications": self._calcifications,
            "others": self._others,
            "images": self._each_image,
            "breasts": self._breasts,
            "exams": self._exams,
        }
        return ({column: row[column] for column in columns} for row in make[table]())

    def _has_row(self, images: Sequence[int]) -> bool:
        return any(self._shown[index] and self._counts[index] for index in images)

    def _listed(self) -> Iterator[tuple[Filed, int]]:
        for each, is_shown, counts in zip(self._images, self._shown, self._counts, strict=True):
            if is_shown:
                yield each, int(counts)

    def _clusters(self) -> Iterator[Row]:
        for filed, counts in (pair for pair in self._listed() if pair[0].clusters):
            result = self._load(filed)
            for own, (row, cluster) in enumerate(zip(result.rows(), result.clusters, strict=True)):
                partner = filed.partners.get(own)
                yield row | {
                    "nipple_mm": nipple_mm(result, cluster),
                    "both_views": int(partner is not None),
                    "partner_image": partner and partner[0],
                    "partner_rank": partner and partner[1] + 1,
                    "counted": counts,
                }

    def _calcifications(self) -> Iterator[Row]:
        for filed in self.done:
            yield from self._load(filed).calcification_rows()

    def _others(self) -> Iterator[Row]:
        for filed in self.done:
            yield from self._load(filed).other_rows()

    def _each_image(self) -> Iterator[Row]:
        for filed, counts in self._listed():
            own = {
                "image": filed.case.name,
                "counted": counts,
                "warnings": " ".join(filed.warnings),
            }
            yield self._summed([filed]) | own

    def _breasts(self) -> Iterator[Row]:
        for breast in (each for exam in self.exams for each in exam.breasts if self._has_row(each)):
            yield self._summed([self._images[index] for index in breast if self._counts[index]])

    def _exams(self) -> Iterator[Row]:
        for exam in self.exams:
            stems = (self._images[i].stem for i in exam.images if self._images[i].report)
            report = next((f"{EXAMS}/{stem}{EXAM_SUFFIX}" for stem in stems), "")
            own = [self._images[index] for index in exam.images if self._counts[index]]
            yield self._summed(own) | {"report": report}

    def _summed(self, images: Sequence[Filed]) -> Row:
        done, case = [each for each in images if each.is_done], images[0].case
        known = (self._identifiers or {}).get(case.name, Identifiers("", "", None))
        areas_mm2 = [each.arterial_mm2 for each in done if each.arterial_mm2 is not None]
        return {
            **{
                key: getattr(case, key)
                for key in ("laterality", "view", "kind", "pseudonym", "day")
            },
            "patient": known.patient or case.patient,
            "exam": known.exam or case.exam,
            "date": known.date and known.date.isoformat(),
            "images": len(done),
            "failed": len(images) - len(done),
            "clusters": sum(each.clusters for each in done),
            "score": max(each.score for each in done),
            "arterial_mm2": max(areas_mm2, default=None),  # each view shows the same arteries
            "both_views": int(any(each.partners for each in done)),
            "views": " ".join(sorted({each.case.view for each in done} - {""})),
        }
