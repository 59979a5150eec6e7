"""Finding the several pictures that one view of a breast may leave, of which only one counts."""

from collections.abc import Sequence
from dataclasses import replace

from cad.core.marks import Case
from cad.core.study import MAX_EXAM_IMAGES, PLAIN, SYNTHETIC, VOLUME, group_exams
from cad.io.images.header import Identity

_WHOLE_VIEWS = (PLAIN, SYNTHETIC, VOLUME)  # the best first


def with_copies(cases: Sequence[Case], headers: Sequence[Identity]) -> list[Case]:
    """Point each raw, synthetic or repeated file to the next better picture of its view.

    Two processed exposures of one view both count, as a large breast is taken in tiles.
    """
    marked = [replace(case, copy_of="") for case in cases]
    exams = [exam.images for exam in group_exams(cases) if len(exam.images) <= MAX_EXAM_IMAGES]
    for images in exams:
        ranked = sorted(images, key=lambda index: _rank(cases[index], headers[index]))
        for place, index in enumerate(ranked):
            for better in reversed(ranked[:place]):
                if _is_copy(cases[index], headers[index], cases[better], headers[better]):
                    marked[index] = replace(cases[index], copy_of=cases[better].name)
                    break
    return marked


def _rank(case: Case, header: Identity) -> tuple[int, bool, int]:
    return (
        _WHOLE_VIEWS.index(case.kind) if case.kind in _WHOLE_VIEWS else 0,
        header.raw,
        header.lesser,
    )


def _is_copy(case: Case, header: Identity, other: Case, others: Identity) -> bool:
    if case.kind != other.kind and not {case.kind, other.kind} <= set(_WHOLE_VIEWS):
        return False
    is_alike = (case.laterality, case.view) == (other.laterality, other.view)
    if _rank(case, header) == _rank(other, others):
        is_same_object = bool(header.instance) and header.instance == others.instance
        return is_same_object and is_alike and bool(case.laterality)
    return (is_alike and bool(case.laterality and case.view)) or bool(
        header.exposure & others.exposure
    )
