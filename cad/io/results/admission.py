"""Joining the images that a user names with those that a results folder already has.

An image keeps its name, its files and its pseudonyms for as long as the folder lasts, and a new
one takes none of another's.
"""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from cad.core.marks import Case
from cad.io.datasets import Survey
from cad.io.datasets.progress import Progress, tracked
from cad.io.datasets.study import Sighting, resolve_study
from cad.io.images import read_identity
from cad.io.images.header import Identity
from cad.io.names import distinct_names, folded, output_stems
from cad.io.results.folder import ResultsFolder
from cad.io.results.manifest import Filed, Pseudonyms
from cad.io.zip_folders import is_there

_STUDY_DIGITS = 16


class Admitted(NamedTuple):
    """A study as one whole.

    Attributes:
        named: The survey's images, whose cases keep their annotations. Each has what the folder
            had on record for it, if anything.
        earlier: The folder's other images, with their patients and exams brought up to date.
        sightings: What is said of each of both, in that order.
        before: By their index, the records that the named images had. One whose stem is not the
            image's now is of a name that it no longer goes by.
    """

    named: list[Filed]
    earlier: list[Filed]
    sightings: list[Sighting]
    before: dict[int, Filed]


def admit(
    folder: ResultsFolder, survey: Survey, progress: Progress | None, taken: Collection[str] = ()
) -> Admitted:
    """Resolve the survey's images and the folder's together, under the folder's pseudonyms.

    Nobody new is given one of those, or one that is otherwise ``taken``.
    """
    found = folder.find(survey.dataset.cases)
    before = {number: folder.images[index] for number, index in found.items()}
    others = sorted(set(range(len(folder.images))) - set(found.values()))
    earlier = [folder.images[index] for index in others]
    cases = [each.case for each in survey.sightings]
    kept = {n: old for n, old in before.items() if not _takes_new_name(cases[n], old.case)}
    names, stems = _names_and_stems(cases, kept, earlier)

    given = folder.manifest.pseudonyms
    by_study = {each.study: each for each in given if each.study}
    sightings = [
        _as_before(each, before.get(number), by_study, name, kept.get(number))
        for number, (each, name) in enumerate(zip(survey.sightings, names, strict=True))
    ]
    sightings += map(_seen_again, tracked(earlier, "Reading earlier headers", progress))
    used = {name for each in given for name in (each.patient, each.exam)}
    resolved = _resolved(sightings, len(cases), {*used, *taken})

    named = []
    for number, (case, each) in enumerate(zip(resolved, survey.sightings, strict=False)):
        filed = kept.get(number) or Filed(case, stems[number])
        named.append(replace(filed, case=case, study=_study_digest(each.identity) or filed.study))
    earlier = [
        replace(e, case=case) for e, case in zip(earlier, resolved[len(cases) :], strict=True)
    ]
    return Admitted(named, earlier, sightings, before)


def _takes_new_name(case: Case, old: Case) -> bool:
    """A file that was renamed does, and so does one whose name turns out to be a patient's."""
    if case.alias:
        return case.alias != old.alias and is_there(case.path)
    return not old.alias and case.path.name != old.path.name and not is_there(old.path)


def _names_and_stems(
    cases: Sequence[Case], kept: dict[int, Filed], earlier: Sequence[Filed]
) -> tuple[list[str], list[str]]:
    filed = [*kept.values(), *earlier]
    new = [number for number in range(len(cases)) if number not in kept]
    paths = [cases[number].path for number in new]
    hidden = [bool(cases[number].alias) for number in new]
    names = distinct_names(
        [cases[number].name for number in new],
        [path.parents[-1] if hide else path for path, hide in zip(paths, hidden, strict=True)],
        taken={folded(each.case.name) for each in filed},
    )
    stems = output_stems(names, taken={folded(each.stem) for each in filed})
    both = {number: (old.case.name, old.stem) for number, old in kept.items()}
    both |= zip(new, zip(names, stems, strict=True), strict=True)
    ordered = [both[number] for number in range(len(cases))]
    return [name for name, _ in ordered], [stem for _, stem in ordered]


def _as_before(
    sighting: Sighting,
    old: Filed | None,
    by_study: dict[str, Pseudonyms],
    name: str,
    kept: Filed | None,
) -> Sighting:
    """Give an image its name here, and the pseudonyms that it or its study has had here."""
    study = _study_digest(sighting.identity)
    if old and old.study and study and old.study != study:  # another's image has taken its place
        old = None
    is_hidden = sighting.case.alias or (kept and kept.case.alias)
    case = replace(sighting.case, name=name, alias=name if is_hidden else "")
    if known := Pseudonyms.of(old) if old else by_study.get(study):
        case = replace(case, pseudonym=known.patient, exam=known.exam)
        return sighting._replace(case=case, named_in="")
    return sighting._replace(case=case)


def _seen_again(filed: Filed) -> Sighting:
    """No identifier is stored, so an earlier image's header is read again to know a later visit."""
    identity = read_identity(filed.path) or Identity()
    if filed.study and _study_digest(identity) != filed.study:
        identity = Identity()
    return Sighting(filed.case, identity)


def _resolved(sightings: Sequence[Sighting], named: int, taken: set[str]) -> list[Case]:
    """Resolve the folder's own images first, so that theirs is the better claim to a pseudonym."""
    order = [*range(named, len(sightings)), *range(named)]
    cases = dict(zip(order, resolve_study([sightings[i] for i in order], taken), strict=True))
    return [cases[index] for index in range(len(sightings))]


def _study_digest(identity: Identity) -> str:
    return identity.study and hashlib.sha256(identity.study.encode()).hexdigest()[:_STUDY_DIGITS]
