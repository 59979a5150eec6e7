"""Test images that are no fair test: those that were learnt from, and those listed twice."""

from collections.abc import Iterator, Sequence, Set

from cad.core.marks import Case
from cad.io.datasets.twins import twin_warnings
from cad.training.fingerprints import patient_fingerprint

Pictures = Sequence[tuple[Case, str]]  # each test image, with its picture's fingerprint


def leak_warnings(pictures: Pictures, seen: Set[str], *, finished: bool) -> list[str]:
    """Return what flatters the results.

    Args:
        pictures: What was tested.
        seen: The fingerprints of all that was learnt from before the evaluation began.
        finished: Whether they are a finished model's, and not those of the folds' network.
    """
    return [*twin_warnings(pictures), *_learnt_from(pictures, seen, finished)]


def _learnt_from(pictures: Pictures, seen: Set[str], finished: bool) -> Iterator[str]:
    known = sum(fingerprint in seen for _, fingerprint in pictures)
    others = [case for case, fingerprint in pictures if fingerprint not in seen]
    related = [case.patient for case in others if patient_fingerprint(case.patient) in seen]
    learner = "The model" if finished else "The network, which every fold starts with,"
    if known:
        yield (
            f"{learner} was trained on {known:,} of these {len(pictures):,} images, so the "
            "results flatter it. Test on other patients."
        )
    if related:
        yield (
            f"{learner} was trained on public patients with the IDs of {len(related):,} "
            f"{'more ' if known else ''}of these images, such as {related[0]}. If they are the "
            "same women, the results flatter it: test on other patients."
        )
