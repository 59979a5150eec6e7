"""The images of a study, with what a reader marked on them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from cad.core.geometry import Region
from cad.core.mammogram import DATA_SET, GIVEN

MAJORITY = "majority"  # the rule by which several readers make one truth, unless another is chosen


@dataclass(frozen=True)
class Mark:
    """An annotation.

    Attributes:
        region: Its outline.
        extra: The other columns of its row, such as ``pathology``.
        reader: Who drew it, if that is known. Several are named as ``Ann + Bo``.
        kind: ``cluster``, or ``arterial`` or ``benign`` for calcium that is no cluster.
        slice: In a volume, the number of its stored frame, from 1.
    """

    region: Region
    extra: Mapping[str, str] = field(default_factory=dict)
    reader: str = ""
    kind: str = "cluster"
    slice: int | None = None


@dataclass(frozen=True)
class Case:
    """One image of a study, and what is known about it. No field holds a header's identifier.

    Attributes:
        path: Where the image is.
        name: Its path within the data set, with forward slashes. Unique in the data set.
        patient: Shared by one woman's images alone: the data set's name for her, or her pseudonym.
        spacing_mm: The data set's figure, which overrides the file's.
        clusters: The marked clusters.
        clear: Regions known to hold no cluster.
        complete: Whether the rest of the image is known to hold no cluster.
        extra: The other columns of the image's rows, such as ``age`` and ``density``.
        positive: Whether it is said to hold a cluster whose place is unknown. Such a case is
            never complete.
        exam: The visit, which is unique within the patient: the data set's name, or a pseudonym.
        laterality: ``L``, ``R``, or empty if nothing says.
        view: ``CC``, ``MLO`` or another view in capitals, or empty if nothing says.
        spacing_source: Who states ``spacing_mm``: ``data set``, or ``given`` for the user.
        stated_patient: The name that a row or a layout gives her, if any.
        stated_exam: Likewise for the visit.
        pseudonym: What figures call her, whether or not the data set names her.
        day: Of the exam, counted from her first, if the dates are known.
        kind: What the picture is: one of those in ``study``.
        copy_of: The name of a better picture of the same view, which counts in its place.
        invert: Whether it is a negative, or None to leave that to the reader of the file.
        alias: The image's own pseudonym, if its path holds the patient's name.
        own_name: Its name, while it goes by that pseudonym. It is never written out.
        others: The marked calcium that is no cluster. Seldom is all of it marked.
        readers: Those whose readings made its truth.
        disputed: The findings on which they tie. A case that has any is never complete.
        outvoted: The findings that too few of them marked.
        undecided: Whether they tie on a cluster whose place none of them gives.
        complete_elsewhere: Whether only its disputed findings keep it from being complete.
    """

    path: Path
    name: str
    patient: str
    spacing_mm: float | None = None
    clusters: tuple[Mark, ...] = ()
    clear: tuple[Region, ...] = ()
    complete: bool = False
    extra: Mapping[str, str] = field(default_factory=dict)
    positive: bool = False
    exam: str = ""
    laterality: str = ""
    view: str = ""
    spacing_source: str = DATA_SET
    stated_patient: str = ""
    stated_exam: str = ""
    pseudonym: str = ""
    day: int | None = None
    kind: str = "2d"
    copy_of: str = ""
    invert: bool | None = None
    alias: str = ""
    own_name: str = field(default="", repr=False)
    others: tuple[Mark, ...] = ()
    readers: tuple[str, ...] = field(default=(), compare=False)
    disputed: tuple[Mark, ...] = ()
    outvoted: tuple[Mark, ...] = ()
    undecided: bool = False
    complete_elsewhere: bool = False

    @property
    def caption(self) -> str:
        """What a figure calls the image, so that it shows no path and no hospital's number."""
        return " ".join(filter(None, (self.pseudonym, self.laterality, self.view, self.variant)))

    @property
    def variant(self) -> str:
        """What tells it from the ordinary picture of its view, or nothing if it is that."""
        if self.kind.upper() == self.view:
            return ""
        return "copy" * bool(self.copy_of) if self.kind == "2d" else self.kind

    @property
    def reading(self) -> dict[str, float | str | bool | None]:
        """All that decides how its file is read, as JSON values."""
        return {
            "spacing_mm": self.spacing_mm and float(self.spacing_mm),
            "spacing_source": self.spacing_source if self.spacing_mm else None,
            "invert": None if self.invert is None else bool(self.invert),
        }

    def read_with(self, spacing_mm: float | None, invert: bool | None) -> "Case":
        """Return the case with a user's spacing and polarity, where those are not None."""
        case = self if invert is None else replace(self, invert=invert)
        if spacing_mm is None:
            return case
        return replace(case, spacing_mm=spacing_mm, spacing_source=GIVEN)

    def without_annotations(self) -> "Case":
        """Return the case as if nobody had read it."""
        unread = replace(self, clusters=(), clear=(), others=(), complete=False, positive=False)
        return replace(
            unread, readers=(), disputed=(), outvoted=(), undecided=False, complete_elsewhere=False
        )

    @property
    def is_disputed(self) -> bool:
        """Whether its readers tie on anything."""
        return self.undecided or bool(self.disputed)

    @property
    def has_cluster(self) -> bool:
        """Whether the image is known to hold a cluster, with its place or without."""
        return self.positive or bool(self.clusters)

    @property
    def is_normal(self) -> bool:
        """Whether the whole image is known to hold no cluster."""
        return self.complete and not self.clusters


@dataclass(frozen=True)
class Dataset:
    """Images with their marks, and what a user should know about how they were read."""

    cases: tuple[Case, ...]
    layout: str = "marks.csv"
    warnings: tuple[str, ...] = ()
