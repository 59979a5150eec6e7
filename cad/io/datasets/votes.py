"""From several readers' readings of an image to one truth."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from cad.core.findings import ARTERIAL, BENIGN
from cad.core.geometry import Region
from cad.core.marks import MAJORITY, Case, Mark
from cad.errors import SettingsError
from cad.io.annotations.lesions import Outline, all_lesions, denied_by
from cad.io.annotations.readers import pooled, reader_named
from cad.io.datasets.listing import warning_about
from cad.io.datasets.readings import DATA_SET, UNAIDED, Reading, names_of, reader_id

ANY, ALL = "any", "all"
RULES = (MAJORITY, ANY, ALL)


class _Verdict(Enum):
    ACCEPTED = auto()
    DISPUTED = auto()
    OUTVOTED = auto()


class _Finding(NamedTuple):
    """A lesion by its most typical outline, and the indices of the readings that outline it."""

    mark: Mark
    readings: set[int]


def checked_rule(rule: str, readings: Iterable[Reading]) -> str:
    """Return one of the ``RULES``, or the ``reader_id`` of a reader among the ``readings``."""
    if (word := rule.strip().lower()) in RULES:
        return word
    names = {each.sitting.reader: each.reader for each in readings if not each.is_silent}
    for key in (reader_id(rule), reader_named(rule).lower()):  # a shape's `Reader 2` is 2
        if key in names:
            return key
    known = ", ".join(sorted(names.values())) or "none"
    raise SettingsError(
        f"--readers is {rule!r}; use majority, any, all, or one of the readers: {known}."
    )


def settled(case: Case, readings: Sequence[Reading], rule: str = MAJORITY) -> Case:
    """Give a bare case the truth that a ``checked_rule`` makes of its readings."""
    heard = [each for each in readings if rule in (*RULES, each.sitting.reader)]
    if not any(entry.label or entry.calcium for each in heard for entry in each.entries):
        return case
    voters = _one_each(heard)
    findings = _findings(voters)
    denials = [
        (number, rejected.region, denied_by(rejected, [each.mark for each in findings]))
        for number, reading in enumerate(voters)
        for rejected in reading.clear
    ]
    whole = {number for number, reading in enumerate(voters) if reading.complete}
    marks: dict[_Verdict, list[Mark]] = {verdict: [] for verdict in _Verdict}
    standing = set()
    for index, (mark, ayes) in enumerate(findings):
        noes = (whole | {number for number, _, denied in denials if index in denied}) - ayes
        marks[verdict := _verdict(len(ayes), len(noes), rule)].append(mark)
        standing |= {index} if verdict is not _Verdict.OUTVOTED and noes else set()
    clusters, disputed = marks[_Verdict.ACCEPTED], marks[_Verdict.DISPUTED]
    unplaced = _of_unplaced(voters, rule)
    positive = unplaced is _Verdict.ACCEPTED
    undecided = unplaced is _Verdict.DISPUTED and not clusters
    was_read = bool(whole) and not (positive or undecided or any(r.is_in_doubt for r in heard))
    clear = [region for _, region, denied in denials if standing.isdisjoint(denied)]
    return replace(
        case,
        clusters=tuple(clusters),
        clear=tuple(dict.fromkeys(clear)),
        complete=was_read and not disputed,
        positive=positive,
        others=tuple(_others(heard)),
        readers=tuple(sorted(each.reader for each in voters)),
        disputed=tuple(disputed),
        outvoted=tuple(marks[_Verdict.OUTVOTED]),
        undecided=undecided,
        complete_elsewhere=was_read and bool(disputed),
    )


def dispute_warnings(cases: Sequence[Case]) -> list[str]:
    """Say where the readers tie, since such findings count for nothing."""
    return warning_about(
        "What the readers tie on is disputed, and is neither scored nor learnt from. A further "
        "reader can settle it. In",
        [case.name for case in cases if case.is_disputed],
    )


def count_annotations(cases: Sequence[Case]) -> dict[str, int]:
    """Count the readers, the findings that they did not agree on, and the other calcium."""
    kinds = [mark.kind for case in cases for mark in case.others]
    return {
        "readers": len({reader_id(name) for case in cases for name in case.readers}),
        "images_read_twice": sum(len(case.readers) > 1 for case in cases),
        "disputed": sum(len(case.disputed) or case.undecided for case in cases),
        "outvoted": sum(len(case.outvoted) for case in cases),
        **{f"{kind}_annotations": kinds.count(kind) for kind in (ARTERIAL, BENIGN)},
    }


def _one_each(readings: Sequence[Reading]) -> list[Reading]:
    """Give each reader one vote: that of her whole reading, and of the one that no tool swayed."""
    by_reader = defaultdict(list)
    for reading in readings:
        if not reading.is_silent:
            by_reader[reading.sitting.reader].append(reading)
    return [
        min(own, key=lambda r: (not (r.complete or r.positive), r.mode != UNAIDED, r.mode))
        for own in by_reader.values()
    ]


def _findings(voters: Sequence[Reading]) -> list[_Finding]:
    drawn = [(number, mark) for number, each in enumerate(voters) for mark in each.clusters]
    outlines = [Outline(mark.region, voters[n].sitting, slice=mark.slice) for n, mark in drawn]
    findings = []
    for lesion in all_lesions(outlines):
        # One who settles a dispute only repeats the box around another's outline.
        members = sorted((drawn[at] for at in lesion), key=lambda at: not voters[at[0]].complete)
        findings.append(_Finding(_as_one([mark for _, mark in members]), {n for n, _ in members}))
    return findings


def _as_one(marks: Sequence[Mark]) -> Mark:
    if len(marks) == 1:
        return marks[0]
    return replace(
        marks[0],
        extra=pooled([mark.extra for mark in marks]),
        reader=names_of(mark.reader or DATA_SET for mark in marks),
        slice=next((mark.slice for mark in marks if mark.slice), None),
    )


def _verdict(ayes: int, noes: int, rule: str) -> _Verdict:
    if rule == ANY or not noes or (rule == MAJORITY and ayes > noes):
        return _Verdict.ACCEPTED
    return _Verdict.DISPUTED if rule == MAJORITY and ayes == noes else _Verdict.OUTVOTED


def _of_unplaced(voters: Sequence[Reading], rule: str) -> _Verdict | None:
    """One who calls an image positive has no vote on any outline, but has one on the image."""
    if not any(each.positive for each in voters):
        return None
    normal = sum(each.complete and not each.clusters for each in voters)
    return _verdict(sum(each.has_cluster for each in voters), normal, rule)


def _others(readings: Sequence[Reading]) -> Iterator[Mark]:
    """Nobody is asked to outline all benign calcium, so one reader's word is enough."""
    drawn = [
        (each, Mark(e.calcium, e.extra, each.reader * (each.reader != DATA_SET), e.kind, e.slice))
        for each in readings
        for e in each.entries
        if isinstance(e.calcium, Region)
    ]
    for kind in dict.fromkeys(mark.kind for _, mark in drawn):
        own = [(each, mark) for each, mark in drawn if mark.kind == kind]
        outlines = [Outline(mark.region, each.sitting, slice=mark.slice) for each, mark in own]
        yield from (_as_one([own[at][1] for at in lesion]) for lesion in all_lesions(outlines))
