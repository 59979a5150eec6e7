"""One reader's review: what the page may ask for, and what it may change."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from cad.errors import CadError, DatasetError, ImageError, ResultsError
from cad.io.delimited import column_key
from cad.io.files import file_id_of
from cad.io.images import read_header
from cad.reports.commands import command_line, train_command
from cad.reviewing.answers import (
    CLUSTER,
    DISPUTED,
    UNRATED,
    Answer,
    Change,
    RefusedError,
    merged,
    origin_of,
)
from cad.reviewing.findings import Json, slice_of
from cad.reviewing.marks_file import UNNAMED_READER, MarksFile
from cad.reviewing.modes import Mode
from cad.reviewing.pictures import Pictures, Seen
from cad.reviewing.sources import Listed
from cad.reviewing.worklist import Reading, Worklist

_KEY_DIGITS = 16
_MISSING = "The marks file has been deleted or moved. Your next answer writes all of it again."


class Step(NamedTuple):
    """What a page sends at once, to be saved whole or not at all.

    Attributes:
        changes: To images' answers.
        seconds: Newly spent on exams, each under one of its images.
        id: By which it is known if it comes again.
        is_late: Whether it could not be saved at first, so that newer answers may have come.
    """

    changes: Sequence[Change]
    seconds: Mapping[int, float]
    id: str = ""
    is_late: bool = False


class Session:
    """Joins the work list to the marks file. Its methods may be called from any thread.

    Args:
        marks: Where answers go.
        mode: What the reader is shown.
        warn: Told of the errors that a masked reader's page may not show.
    """

    def __init__(self, marks: MarksFile, mode: Mode, warn: Callable[[str], None]) -> None:
        self.worklist = Worklist([], mode, marks.reader)
        self.pictures = Pictures()
        self._marks, self._mode, self._warn = marks, mode, cache(warn)
        self._is_all_listed = False
        self._steps: set[str] = set()
        self._unwritten_s: dict[tuple[int, ...], float] = {}  # on exams that have no row yet
        self._lock = threading.Lock()

    def show(self, images: Sequence[Listed], *, is_all: bool = True) -> list[str]:
        """Put images on the work list in place of those so far, and return any warning.

        Raises:
            DatasetError: They hold nothing of what the mode is for.
        """
        worklist = Worklist(images, self._mode, self._marks.reader, self.worklist)
        if self._mode.disputed and not worklist.readings:
            raise DatasetError(
                "No finding is disputed in these inputs. Name the marks files of all the readers."
            )
        if self._mode.aided and not worklist.has_results:
            raise DatasetError("--aided needs detections. Name a folder that `cad detect` wrote.")
        with self._lock:
            self._marks.is_all_listed = is_all
            warnings = self._marks.attach([each.case for each in images])
            self.worklist, self._is_all_listed = worklist, is_all
        return warnings

    def close(self) -> None:
        """Stop decoding, and put the marks file back if it has gone."""
        self.pictures.close()
        with self._lock, suppress(CadError):
            if not self._marks.path.exists() and self._marks.path.parent.is_dir():
                self._marks.refresh()
                if self._marks.is_missing:
                    with self._marks.editing():
                        self._marks.save({})

    def listing(self) -> Json:
        """Return the work list."""
        with self._lock:
            worklist, is_all_listed, marks = self.worklist, self._is_all_listed, self._marks
        return {
            "review": _key(f"{marks.path} {column_key(marks.reader)} {self._mode.name}"),
            "exams": [_entry(worklist, reading) for reading in worklist.readings],
            "isAllListed": is_all_listed,
            **self._mode._asdict(),
            "hasResults": worklist.has_results,
            "reader": "" if marks.reader == UNNAMED_READER else marks.reader,
            "file": "your marks file" if self._mode.is_masked else str(marks.path),
        }

    def told(self, error: Exception) -> str:
        """Return what the page may say of an error. Most messages hold a path."""
        if isinstance(error, RefusedError) or not self._mode.is_masked:
            return str(error)
        self._warn(str(error))
        what = "This image" if isinstance(error, ImageError) else "The marks file or an image"
        return f"{what} cannot be used just now. The terminal of cad review says why."

    def answers(self, known: int | None = None) -> Json:
        """Return every saved answer, unless the revision ``known`` is still the latest."""
        with self._lock:
            self._marks.refresh()
            if self._marks.is_missing:
                return self._saved(self.worklist.exam_of) | {"problem": _MISSING}
            if known == self._marks.revision:
                return {"revision": known, "isAllListed": self._is_all_listed}
            return self._saved(self.worklist.exam_of)

    def change(self, step: Step, known: int) -> Json:
        """Save a step, and return what the page does not yet know.

        Args:
            step: From the page.
            known: The latest revision that the page has seen.
        """
        file_ids = {self.worklist.files[each.image]: self._checked(each) for each in step.changes}
        with self._lock, self._marks.editing():
            is_up_to_date = known == self._marks.revision
            changed = [] if self._has_saved(step) else self._save(step, file_ids)
            self._steps.add(step.id)
            if is_up_to_date:
                return {**self._saved(changed), "only": changed}
            return self._saved(self.worklist.exam_of)

    def _has_saved(self, step: Step) -> bool:
        """Its page may have closed before it heard so, and its time must not count twice."""
        is_in_force = all(self._answer(each.image) == each.after for each in step.changes)
        return bool(step.id and step.id in self._steps) or (
            step.is_late and bool(step.changes) and is_in_force
        )

    def _checked(self, change: Change) -> str:
        """Refuse a change that cannot be right, and return the id of its image's file."""
        name, path = self.worklist.names[change.image], self.worklist.images[change.image].case.path
        if not (seen := self.pictures.seen.get(change.image)):
            try:
                header = read_header(path)
            except ImageError as error:  # its disk may come back, so the page must try again
                self._warn(str(error))
                raise ResultsError(f"{name}: cannot be read just now. Put it back.") from error
            seen = Seen(header.width, header.height, file_id_of(path), header.frames)
        change.check(name, seen.width, seen.height, seen.slices)
        if change.file_id and seen.file_id and change.file_id != seen.file_id:
            raise RefusedError(f"{name}: has been replaced since. Reload the page, and read it.")
        if self._mode.disputed and change.after.complete and not change.before.complete:
            raise RefusedError(f"{name}: only its disputed findings can be answered here.")
        return seen.file_id

    def _save(self, step: Step, file_ids: Mapping[str, str]) -> list[int]:
        """Make the changes, and repeat each exam's rating and time on all its answered images."""
        exam_of, new, ratings = self.worklist.exam_of, {}, {}
        for change in step.changes:
            current = self._answer(change.image)
            if step.is_late and change.is_overtaken(current):
                name = self.worklist.names[change.image]
                raise RefusedError(f"{name}: has a newer answer, which stands.")
            new[change.image] = merged(current, change.before, change.after)
            if change.before.exam != change.after.exam:
                ratings[exam_of[change.image]] = change.after.exam
        unwritten = {}
        for exam in {exam_of[image] for image in (*new, *step.seconds)}:
            saved = [self._answer(image) for image in exam]
            rated = (each.exam for each in saved if each.exam != UNRATED)
            rating = ratings.get(exam, next(rated, UNRATED))
            seconds = max(self._unwritten_s.get(exam, 0.0), *(each.seconds for each in saved))
            seconds += sum(step.seconds.get(image, 0.0) for image in exam)
            for image, old in zip(exam, saved, strict=True):
                if image in new or not old.is_blank:
                    new[image] = replace(new.get(image, old), exam=rating, seconds=seconds)
            unwritten[exam] = seconds * all(new[i].is_blank for i in exam if i in new)
        if new:
            self._marks.save({self.worklist.files[i]: each for i, each in new.items()}, file_ids)
        self._unwritten_s |= unwritten
        return list(new)

    def _answer(self, index: int) -> Answer:
        return self._marks.answers.get(self.worklist.files[index]) or Answer()

    def _saved(self, images: Iterable[int]) -> Json:
        saved, files = self._marks.answers, self.worklist.files
        said = ((index, saved.get(files[index])) for index in images)
        return {
            "revision": self._marks.revision,
            "answers": {
                index: each.to_json() for index, each in said if each and not each.is_blank
            },
            "commands": [] if self._mode.is_masked else next_commands(self._marks),
            "isAllListed": self._is_all_listed,
        }


def _key(path: str) -> str:
    """Return a name for a file that tells nothing, and is the same after a restart."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:_KEY_DIGITS]


def _entry(worklist: Worklist, reading: Reading) -> Json:
    entry = {key: value for key, value in reading._asdict().items() if key != "exam"}
    entry["names"] = [worklist.names[index] for index in reading.images]
    entry["keys"] = [_key(worklist.files[index]) for index in reading.images]
    if worklist.mode.disputed:
        entry["disputed"] = [
            (index, origin_of(DISPUTED, mark.region.bounds, slice_of(mark, case)))
            for index, case in ((each, worklist.images[each].case) for each in reading.images)
            for mark in case.disputed
        ]
    return entry


def next_commands(marks: MarksFile) -> list[str]:
    """Return the commands that can use what is saved in ``marks``."""
    file = marks.path
    commands = []
    if any(answer.complete for answer in marks.answers.values()):
        commands.append(command_line("evaluate", file, "--model", "default", "--out", "scored"))
    verdicts = (each for answer in marks.answers.values() for each in answer.boxes.values())
    if any(each.label == CLUSTER and not each.slice for each in verdicts):  # volumes train nothing
        commands.append(train_command(file))
    return commands
