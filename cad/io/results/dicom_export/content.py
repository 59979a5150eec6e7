"""Content items of a structured report.

highdicom's own classes cannot make the two that a CAD report needs most: an image with no concept
name, and a reference to an item elsewhere in the tree.
"""

from collections.abc import Iterable

from pydicom import Dataset
from pydicom.sr.coding import Code

CONTAINS = "CONTAINS"
PROPERTY = "HAS PROPERTIES"
MODIFIER = "HAS CONCEPT MOD"
CONTEXT = "HAS ACQ CONTEXT"
INFERRED = "INFERRED FROM"
SELECTED = "SELECTED FROM"

Position = tuple[int, ...]  # the way down from the root, counting each item's children from 1


def container(relation: str, name: Code, *children: Dataset) -> Dataset:
    """Return a heading ``name`` over ``children``. The root has an empty ``relation``."""
    return _item(relation, "CONTAINER", name, children, ContinuityOfContent="SEPARATE")


def code(relation: str, name: Code, value: Code, *children: Dataset) -> Dataset:
    """Return the item that gives ``name`` a coded ``value``."""
    return _item(relation, "CODE", name, children, ConceptCodeSequence=_coded(value))


def text(relation: str, name: Code, value: str) -> Dataset:
    """Return the item that gives ``name`` a ``value`` in words."""
    return _item(relation, "TEXT", name, (), TextValue=value)


def number(relation: str, name: Code, value: float, unit: Code) -> Dataset:
    """Return the item that gives ``name`` a ``value`` in the ``unit``."""
    measured = tagged(NumericValue=f"{value:.9g}", MeasurementUnitsCodeSequence=_coded(unit))
    return _item(relation, "NUM", name, (), MeasuredValueSequence=[measured])


def image(place: Dataset, *children: Dataset) -> Dataset:
    """Return a library's entry for the image, or the frame, that ``place`` points to."""
    return _item(CONTAINS, "IMAGE", None, children, ReferencedSOPSequence=[place])


def graphic(name: Code, kind: str, coordinates: Iterable[float], on: Position) -> Dataset:
    """Return a POINT or a POLYLINE (``kind``) through ``coordinates``, ``on`` a library's image."""
    shape = {"GraphicType": kind, "GraphicData": list(map(float, coordinates))}
    return _item(PROPERTY, "SCOORD", name, [reference(SELECTED, on)], **shape)


def reference(relation: str, target: Position) -> Dataset:
    """Return an item that stands for the one at ``target``."""
    return tagged(RelationshipType=relation, ReferencedContentItemIdentifier=list(target))


def _item(
    relation: str, kind: str, name: Code | None, children: Iterable[Dataset], **value: object
) -> Dataset:
    item = tagged(ValueType=kind, **value)
    if relation:
        item.RelationshipType = relation
    if name is not None:
        item.ConceptNameCodeSequence = _coded(name)
    if below := list(children):
        item.ContentSequence = below
    return item


def _coded(concept: Code) -> list[Dataset]:
    value, scheme = concept.value, concept.scheme_designator
    meaning = concept.meaning.replace("\u200b", "")  # pydicom keeps the standard's line-break hints
    return [tagged(CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning=meaning)]


def tagged(**tags: object) -> Dataset:
    """Return a data set of the ``tags``, by keyword."""
    dataset = Dataset()
    for keyword, value in tags.items():
        setattr(dataset, keyword, value)
    return dataset
