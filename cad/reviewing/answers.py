"""What a reader says of one image, and how a change made in one tab joins those of another."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cad.core.geometry import Box
from cad.errors import ImageError

CLUSTER, CLEAR = "cluster", "clear"
DISPUTED = "disputed"  # the kind of finding on which readers tie
BIRADS = ("0", "1", "2", "3", "4", "4A", "4B", "4C", "5", "6")
MOST_CONFIDENT = 100


class RefusedError(ImageError):
    """A change that can never be saved. Its message holds only what the reader may see."""


class Rating(NamedTuple):
    """A BI-RADS category, and the confidence that a cluster is there. Either may be missing."""

    birads: str = ""
    confidence: float | None = None

    def to_json(self) -> dict[str, object]:
        """Return those of the two that are given."""
        return {key: value for key, value in self._asdict().items() if value not in ("", None)}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Rating":
        """Return the rating among some fields.

        Raises:
            ValueError: It is out of range.
        """
        birads, confidence = fields.get("birads", ""), fields.get("confidence")
        if birads not in ("", *BIRADS) or not 0 <= (confidence or 0) <= MOST_CONFIDENT:
            raise ValueError(f"no rating: {birads!r}, {confidence!r}")
        return cls(birads, None if confidence is None else float(confidence))


UNRATED = Rating()


class Verdict(NamedTuple):
    """A box that holds a ``cluster``, or is ``clear`` of one. In a volume it has a slice."""

    label: str
    box: Box
    rating: Rating = UNRATED
    slice: int | None = None


@dataclass(frozen=True)
class Answer:
    """All that a reader has said of one image.

    Attributes:
        complete: The image holds no cluster but those in ``boxes``. With none, it is normal.
        boxes: Each under its origin, which says where it came from and stays when it is moved.
        exam: The rating of the image's whole exam.
        seconds: The time spent on that exam. It is no statement, so it plays no part in equality.
    """

    complete: bool = False
    boxes: Mapping[str, Verdict] = field(default_factory=dict)
    exam: Rating = UNRATED
    seconds: float = field(default=0.0, compare=False)

    @property
    def clusters(self) -> int:
        """How many of the boxes hold a cluster."""
        return sum(verdict.label == CLUSTER for verdict in self.boxes.values())

    @property
    def is_blank(self) -> bool:
        """Whether it says nothing."""
        return not (self.complete or self.boxes) and self.exam == UNRATED

    def to_json(self) -> dict[str, object]:
        """Return the answer as the viewer holds it."""
        boxes = {
            origin: {"label": label, "box": box, **rating.to_json()} | ({"slice": at} if at else {})
            for origin, (label, box, rating, at) in self.boxes.items()
        }
        exam = {} if self.exam == UNRATED else {"exam": self.exam.to_json()}
        return {"complete": self.complete, "boxes": boxes, **exam}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Answer":
        """Return the answer that ``to_json`` gave as ``fields``."""
        boxes = {
            origin: Verdict(
                each["label"],
                Box(*map(float, each["box"])),
                Rating.from_json(each),
                int(each["slice"]) if "slice" in each else None,
            )
            for origin, each in fields["boxes"].items()
        }
        return cls(fields["complete"] is True, boxes, Rating.from_json(fields.get("exam", {})))


class Change(NamedTuple):
    """What the reader made of the answer that her page held about an image.

    ``file_id`` is that of the file that the page showed, if it says.
    """

    image: int
    before: Answer
    after: Answer
    file_id: str = ""

    def check(self, name: str, width: int, height: int, slices: int = 1) -> None:
        """Refuse a new box that would make the marks file unreadable.

        Args:
            name: The image's, for the message.
            width: Its number of columns.
            height: Its number of rows.
            slices: Its number of slices, if it is a volume.
        """
        for origin, (label, box, _, at) in self.after.boxes.items():
            if at is not None and not 1 <= at <= slices and origin not in self.before.boxes:
                raise RefusedError(f"{name}: has no slice {at}. Reload the page.")
            is_inside = 0 <= box.x0 <= box.x1 - 1 < width and 0 <= box.y0 <= box.y1 - 1 < height
            is_old = origin in self.before.boxes and self.before.boxes[origin].box == box
            is_named = origin and origin == origin.strip() and origin.isprintable()
            if not ((is_inside or is_old) and is_named and label in (CLUSTER, CLEAR)):
                raise RefusedError(
                    f"{name}: cannot take a box labelled {label!r} at {tuple(box)}. "
                    f"Draw it within the image, which is {width} x {height} pixels."
                )

    def is_overtaken(self, current: Answer) -> bool:
        """Tell whether what it is about has been answered in another way since it was made."""
        said, before, after = ((each.complete, each.boxes) for each in (current, *self[1:3]))
        if before != after and said not in (before, after):
            return True
        exams = self.before.exam, self.after.exam
        return exams[0] != exams[1] and current.exam not in exams


def origin_of(kind: str, box: Box, at: int | None = None) -> str:
    """Name a finding by its place, so that an answer never passes to another run's cluster."""
    return " ".join([kind, *(f"{edge:g}" for edge in box), *([f"slice {at}"] if at else [])])


def merged(current: Answer, before: Answer, after: Answer) -> Answer:
    """Make a change, and keep whatever else was said since the reader's page last heard.

    Args:
        current: What is saved.
        before: What the page believed to be saved.
        after: What the reader made of that.
    """
    boxes = {
        origin: verdict
        for origin, verdict in current.boxes.items()
        if origin in after.boxes or origin not in before.boxes
    }
    boxes |= {origin: new for origin, new in after.boxes.items() if before.boxes.get(origin) != new}
    # "Normal" and "fully annotated" are different claims: neither may turn into the other unasked.
    claim = current if _claim(before) == _claim(after) else after
    has_clusters = bool(Answer(boxes=boxes).clusters)
    exam = current.exam if before.exam == after.exam else after.exam
    return Answer(claim.complete and has_clusters == bool(claim.clusters), boxes, exam)


def _claim(answer: Answer) -> tuple[bool, bool]:
    return answer.complete, answer.complete and bool(answer.clusters)
