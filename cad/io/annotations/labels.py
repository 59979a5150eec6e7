"""What the name of a region, a class or a row means."""

import re
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from cad.io.delimited import column_key

MEANINGS_FILE = "meanings.csv"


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
    """The label for a name, and what a user should know of that choice."""

    label: Label | None
    doubt: str = ""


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
    "annotation|area|bbox|box|c|cc|circle|closed|contour|curve|ellipse|f|fiducial|file|freehand|"
    "ground|gt|json|l|label|labelmap|length|line|list|map|mark|markup|mask|oc|open|outline|oval|"
    "p|pencil|plane|point|poly|polygon|r|rect|rectangle|region|roi|roiset|seg|segment|"
    "segmentation|selection|set|shape|truth|unnamed|untitled|xml"
)
_KINDS = (  # the first that matches
    (Kind.UNNAMED, rf"^(({_TOOLS_WORDS})s?\b|[0-9 ])*$"),
    (Kind.NUMBERED, r"^class [0-9]+$"),
    (Kind.NORMAL, r"^(normal|norm|clear|negative|healthy|no findings?)[0-9 ]*$"),
    (Kind.NORMAL, r"\b(no|non|not|without) ?(a |any |suspicious )?(micro ?)?(calc|cluster|mc)"),
    (Kind.OTHER, rf"(?=.*({_CALCIUM})).*(vascular|arterial|coarse(?! het)|macro|popcorn|skin)"),
    (Kind.CLUSTER, r"cluster|\bgroup|\bmcc|^positive$"),
    (Kind.CALCIFICATION, _CALCIUM),
    (Kind.OTHER, r"\bmass|tumou?r|nodul|spicul|distortion|as+ym|lymph|cyst|fibroadenoma"),
    (Kind.VAGUE, r"lesion|finding|abnormal|suspicious|benign|malignant|cancer|object"),
    (Kind.OTHER, r"skin|nipple|pectoral|muscle|breast|implant|\bclip|\bscar|art[ie]fact"),
    (Kind.OTHER, r"background"),
)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)|(?<=\d)(?=\D)")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_SERIAL = re.compile(r"(?<=[^\W\d_])[\W_]*\d+$")
_OURS = {Kind.CLUSTER: Label.CLUSTER, Kind.CALCIFICATION: Label.CALCIFICATION}


@lru_cache(maxsize=4096)
def kind_of(name: str) -> Kind:
    """Tell what a name says, in whatever case and with whatever number."""
    words = column_key(_WORD_START.sub(" ", _UUID.sub("", name))).replace("_", " ")
    return next((kind for kind, sign in _KINDS if re.search(sign, words)), Kind.UNKNOWN)


class Vocabulary:
    """The names in use in one data set, which decide what some of them mean.

    Args:
        names: Every name that its annotations use or declare.
        stated: The user's own word on some names, by their ``column_key``.
    """

    def __init__(self, names: Iterable[str] = (), stated: Mapping[str, Label] | None = None):
        self._stated = stated or {}
        names = set(names)
        free = {name: kind_of(name) for name in names if not self.stated(name)}
        self._classes = sum(kind is Kind.NUMBERED for kind in free.values())
        self._names_calcium = any(
            _OURS.get(free[name]) if name in free else self.stated(name) in _OURS.values()
            for name in names
        )
        self._is_about_ours = not names or any(
            self._own_label(name) in _OURS.values() for name in names
        )

    def stated(self, name: str) -> Label | None:
        """Return what the user says that a name means, with its serial number or without."""
        if not self._stated:
            return None
        keys = column_key(name), column_key(_SERIAL.sub("", name))
        return next(filter(None, map(self._stated.get, keys)), None)

    def meaning(self, name: str) -> Meaning:
        """Return what a region of this name is."""
        label: Label | None = self._own_label(name)
        kind = kind_of(name)
        if label is Label.OTHER and not self._is_about_ours:
            label = None  # in a set of masses, nobody looked for calcifications
        if self.stated(name):
            return Meaning(label)
        shown = repr(name if kind is Kind.NUMBERED else _SERIAL.sub("", name))
        if label is Label.UNMARKED:
            doubt = f"The name {shown} is not understood, so its images stay unmarked. "
            doubt += f"Say what it means in {MEANINGS_FILE}."
        elif kind is Kind.OTHER:
            doubt = f"What is named {shown} is not taken as a cluster."
        elif kind is Kind.VAGUE:
            doubt = f"What is named {shown} is taken as a cluster. "
            doubt += f"If it is none, say so in {MEANINGS_FILE}."
        else:
            doubt = ""
        return Meaning(label, doubt)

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
            case Kind.NUMBERED if self._classes <= 1 and not self._names_calcium:
                return Label.CLUSTER
        return _OURS.get(kind, Label.UNMARKED)
