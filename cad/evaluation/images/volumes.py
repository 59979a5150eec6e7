"""Testing tomosynthesis volumes, in which a detection must have the right depth too."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from cad.core.marks import Case
from cad.detection.matching import HitRule
from cad.detection.model import Model
from cad.errors import DatasetError
from cad.evaluation.cohort import Member
from cad.evaluation.images.outcomes import judge
from cad.evaluation.images.protocol import Protocol
from cad.evaluation.images.scoring import Tested
from cad.io.datasets import problem_list
from cad.io.images import Source
from cad.io.images.opening import blaming, open_file
from cad.training.fingerprints import picture_fingerprint


@dataclass(frozen=True, eq=False)
class VolumeTester:
    """Tests a volume with a finished model, on so many cores. Workers call it."""

    model: Model
    threshold: float
    protocol: Protocol
    threads: int = 1

    def __call__(self, case: Case) -> Tested:
        source, model = Source(case), self.model
        search = model.search_volume(source.volume, self.threads)
        result = replace(
            search.result(0.0, model.name, model.sha256), series_sha256=source.series_key
        ).with_at_least(self.protocol.min_calcifications)
        hit = self.protocol.hit.through(source.volume.slices)
        outcome = judge(case, result, self.threshold, hit)
        fingerprint = picture_fingerprint(search.pictures.whole.pixels)
        return Tested(case, fingerprint, (), result, [], [outcome], [], source.key or "")


def rule_within(case: Case, hit: HitRule) -> HitRule:
    """Return the rule with the depths of a volume's slices, which its headers give."""
    with blaming(case.path):
        stored = open_file(case.path, as_volume=True).volume
    return hit.through(stored.slices) if stored else hit


def check_slices(volumes: Iterable[Member]) -> None:
    """Refuse the annotations that lie on a slice which their volume lacks."""
    problems = [
        f"{case.name}: has an annotation on slice {mark.slice}, but only {header.frames} slices. "
        "Give the stored frame's number, from 1."
        for case, header, *_ in volumes
        for mark in (*case.clusters, *case.disputed)
        if mark.slice and mark.slice > header.frames
    ]
    if problems:
        raise DatasetError(problem_list(problems))
