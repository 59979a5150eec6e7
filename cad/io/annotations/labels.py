"""What the name of a region, a class or a row means."""

import re
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple, TypeVar

from cad.core.findings import ARTERIAL, BENIGN
from cad.io.annotations.readers import READER_WORDS
from cad.io.delimited import column_key

MEANINGS_FILE = "meanings.csv"
SKIN = "skin"  # calcium in the skin if it is small, and else the skin itself
NO_CLASS = "no class"  # the name of what a tool with classes saved without one

_Key = TypeVar("_Key")


class Label(Enum):
    """What is said of a region, or of a whole image."""

    CLUSTER = "cluster"
    CLEAR = "clear"
    NORMAL = "normal"
    POSITIVE = "positive"  # the image holds a cluster, place unknown
    UNMARKED = "unmarked"
    CALCIFICATION = "calcification"  # a cluster if it is large, else one of a group
    OTHER = "other"  # a mass, say: the image was read, and this is no cluster


class Meaning(NamedTuple):
    """The label for a name, what a user should know of that choice, and any ``calcium_kind``."""

    label: Label | None
    doubt: str = ""
    kind: str = ""


class Kind(Enum):
    """What a name says by itself."""

    CLUSTER = auto()
    CALCIFICATION = auto()
    NORMAL = auto()
    OTHER = auto()
    VAGUE = auto()  # a lesion, of no stated kind
    NUMBERED = auto()  # a class that has only a number
    UNNAMED = auto()  # as the tool named it
    UNKNOWN = auto()


_CALCIUM = r"calc|micro ?cal|kalk|\bmcs?\b|speck|pleomorphic|amorphous|punctate|fine linear"
_TOOLS_WORDS = (
    "annotation|area|bbox|box|brush|c|cc|circle|closed|contour|curve|ellipse|f|fiducial|file|"
    "freehand|ground|gt|json|l|label|labelmap|length|line|list|map|mark|markup|mask|measurement|"
    "oc|open|outline|oval|p|pencil|plane|point|poly|polygon|r|rect|rectangle|region|roi|roiset|"
    f"seg|segment|segmentation|selection|set|shape|truth|unnamed|untitled|xml|"
    f"({READER_WORDS})( ?[a-z])?"
)
_NO_WORD = rf"(({_TOOLS_WORDS})s?\b|[0-9 ])"
_DENIALS = "no|non|not|without|geen|kein\\w*|ohne|pas de|sans|sem|senza|sin"
_LESIONS = r"\bmass|tumou?r|nodul|spicul|distortion|as+ym|lymph|cyst|fibroadenoma"
_ARTERIAL, _BENIGN = "vascular|arterial", "coarse(?! het)|macro|popcorn|skin"
_BARE_CALCIUM = rf"^({_ARTERIAL}|bacs?|coarse|popcorn)\b{_NO_WORD}*$"
_KINDS = (  # the first that matches
    (Kind.UNNAMED, rf"^{_NO_WORD}*$"),
    (Kind.NUMBERED, rf"^class {_NO_WORD}+$"),
    (Kind.NORMAL, r"^(normal|norm|clear|negative|healthy|no findings?)[0-9 ]*$"),
    (
        Kind.NORMAL,
        rf"\b({_DENIALS}) ?(a |any |suspicious )?(mi[ck]ro ?)?(calc|(ver)?kalk|cluster|mc)",
    ),
    (Kind.OTHER, rf"(?=.*({_CALCIUM})).*({_ARTERIAL}|{_BENIGN})"),
    (Kind.OTHER, _BARE_CALCIUM),
    (Kind.CLUSTER, r"cluster|\bgroup|\bmcc|^positive$"),
    (Kind.CALCIFICATION, _CALCIUM),
    (Kind.OTHER, _LESIONS),
    (Kind.VAGUE, r"lesion|finding|abnormal|suspicious|benign|malignant|cancer|object"),
    (Kind.OTHER, r"skin|nipple|pectoral|muscle|breast|implant|\bclip|\bscar|art[ie]fact"),
    (Kind.OTHER, r"background"),
)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)|(?<=\d)(?=\D)")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_SERIAL = re.compile(r"(?<=[^-_. #:])[-_. #:]+\d+$|(?<=[^\W\d_])\d+$")
_ONLY_SIGNS = re.compile(r"[^\w\s]+([-_ ]\d+)?")  # as ? or +, perhaps with a serial number
# Free text may deny a lesion, or name a Dr Massey.
_NOTES_A_LESION = re.compile(rf"^(?!.*\b({_DENIALS})\b).*(?!mass(?!(es)?\b))({_LESIONS})")
_LETTER = re.compile(r"[^\W\d_]")
_OURS = {Kind.CLUSTER: Label.CLUSTER, Kind.CALCIFICATION: Label.CALCIFICATION}
_OPEN = (Kind.UNNAMED, Kind.NUMBERED, Kind.VAGUE)  # names that leave the kind of lesion open


@lru_cache(maxsize=4096)
def kind_of(name: str) -> Kind:
    """Tell what a name says, in whatever case and with whatever number."""
    words = _words(name)
    if _ONLY_SIGNS.fullmatch(name):
        return Kind.UNKNOWN
    return next((kind for kind, sign in _KINDS if re.search(sign, words)), Kind.UNKNOWN)


@lru_cache(maxsize=4096)
def calcium_kind(name: str) -> str:
    """Return ``arterial`` or ``benign`` for a name of calcium that is no cluster, or else nothing.

    What is only named ``skin`` is that, until its size is known.
    """
    words = _words(name)
    if not re.search(rf"{_CALCIUM}|{_BARE_CALCIUM}", words):
        return SKIN if re.fullmatch(r"skin[0-9 ]*", words) else ""
    return ARTERIAL if re.search(rf"{_ARTERIAL}|\bbacs?\b", words) else BENIGN


def is_bare_calcium(name: str) -> bool:
    """Tell whether a name is one word such as ``coarse``, which may also describe a cluster."""
    return bool(re.search(_BARE_CALCIUM, _words(name)))


def name_key(name: str) -> str:
    """Return what is compared of a name."""
    return column_key(name) or name.strip()


def class_name(given: object, *, is_one_of_several: bool = False) -> str:
    """Return the name of a class. Unlike a shape's name, it says something even as a number.

    Args:
        given: What the file calls the class.
        is_one_of_several: Whether words such as ``label 1`` serve to tell it from another.
    """
    name = "" if given is None else str(given).strip()
    if name and kind_of(name) is Kind.UNNAMED and (is_one_of_several or not _LETTER.search(name)):
        return f"class {name}"
    return name or NO_CLASS


def class_names(given: Mapping[_Key, object]) -> dict[_Key, str]:
    """Return the name of each class in a list of them."""
    several = sum(kind_of(str(name)) is Kind.UNNAMED for name in given.values()) > 1
    return {key: class_name(name, is_one_of_several=several) for key, name in given.items()}


def telling(*names: object) -> str:
    """Return the first of a shape's names that is understood, or else one that a person gave."""
    given = [str(name).strip() for name in names if name]
    ranks = {Kind.UNKNOWN: 1, Kind.UNNAMED: 2}
    return min(given, key=lambda name: ranks.get(kind_of(name), 0), default="")


def refined(name: str, notes: Iterable[object]) -> str:
    """Let a shape's attributes, flags or description say what kind of lesion it is.

    They speak only where the name does not, or where they make a calcification a benign kind.
    """
    kind = kind_of(name)
    for note in (each.strip() for each in notes if isinstance(each, str)):
        is_lesion = _NOTES_A_LESION.search(_words(note))
        if (kind in _OPEN or name == NO_CLASS) and (is_lesion or kind_of(note) in _OURS):
            return note
        if kind in _OURS and " " not in note and kind_of(f"{note} {name}") is Kind.OTHER:
            return f"{note} {name}"
    return name


def notes_in(attributes: object) -> list[object]:
    """Return what a tool's attributes say: each one's value, or its name if it is ticked."""
    pairs = attributes.items() if isinstance(attributes, Mapping) else ()
    return [key if str(value).lower() == "true" else value for key, value in pairs]


def _words(name: str) -> str:
    return column_key(_WORD_START.sub(" ", _UUID.sub("", name))).replace("_", " ")


class Vocabulary:
    """The names in use in one data set, which decide what some of them mean.

    Args:
        names: Every name that its annotations use.
        stated: The user's own word on some names, by their ``name_key``.
        offered: The classes that a reader could choose from, used or not.
    """

    def __init__(
        self,
        names: Iterable[str] = (),
        stated: Mapping[str, Label] | None = None,
        offered: Iterable[str] = (),
    ):
        self._stated = stated or {}
        used = set(names)
        known = used | set(offered)
        self._has_one_class = sum(kind_of(name) is not Kind.UNNAMED for name in known) == 1
        self._names_calcium = any(
            (self.stated(name) or _OURS.get(kind_of(name))) in _OURS.values() for name in known
        )
        # A vague class that nobody used does not show that calcifications were sought.
        self._is_about_ours = (
            not known
            or self._names_calcium
            or any(self._own_label(name) in _OURS.values() for name in used)
        )

    def stated(self, name: str) -> Label | None:
        """Return what the user says that a name means, with its serial numbers or without."""
        if not self._stated:
            return None
        plain = _SERIAL.sub("", name)
        forms = name, name.removeprefix("class "), plain, _SERIAL.sub("", plain)
        return next(filter(None, (self._stated.get(name_key(form)) for form in forms)), None)

    def meaning(self, name: str) -> Meaning:
        """Return what a region of this name is."""
        label: Label | None = self._own_label(name)
        kind, calcium = kind_of(name), calcium_kind(name) * (label is Label.OTHER)
        if label is Label.OTHER and not self._is_about_ours:
            label = None  # in a set of masses, nobody looked for calcifications
        if self.stated(name):
            return Meaning(label, kind=calcium)
        shown = repr(name if kind is Kind.NUMBERED else _SERIAL.sub("", name))
        if label is Label.UNMARKED:
            doubt = f"The name {shown} is not understood, so its images stay unmarked. "
            doubt += f"Say what it means in {MEANINGS_FILE}."
        elif kind is Kind.OTHER:
            doubt = f"What is named {shown} is not taken as a cluster."
        elif kind in (Kind.VAGUE, Kind.NUMBERED):
            doubt = f"What is named {shown} is taken as a cluster. "
            doubt += f"If it is none, say so in {MEANINGS_FILE}."
        else:
            doubt = ""
        return Meaning(label, doubt, calcium)

    def of_nothing(self) -> Meaning:
        """Return what it means that an image's annotations are empty."""
        if self._is_about_ours:
            return Meaning(Label.NORMAL)
        return Meaning(
            None, "No annotation of the set names calcifications, so empty ones are not normal."
        )

    def _own_label(self, name: str) -> Label:
        if stated := self.stated(name):
            return stated
        match kind := kind_of(name):
            case Kind.NORMAL:
                return Label.NORMAL
            case Kind.OTHER:
                return Label.OTHER
            case Kind.UNNAMED:
                return Label.CLUSTER
            case Kind.VAGUE if not self._names_calcium:
                return Label.CLUSTER
            case Kind.NUMBERED if self._has_one_class and not self._names_calcium:
                return Label.CLUSTER
        return _OURS.get(kind, Label.UNMARKED)
