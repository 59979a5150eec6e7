"""An object's series, UIDs and dates. None depends on the clock, on chance or on a file's name.

So an archive that is sent a result twice holds it once.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple
from uuid import NAMESPACE_OID, uuid5

from pydicom import Dataset

from cad.core import NOTICE
from cad.core.findings import Result
from cad.core.mammogram import GIVEN
from cad.io.own_objects import PRODUCT
from cad.io.results.dicom_export.reference import Viewed, release


class Series(NamedTuple):
    """A kind of series. Its number puts it after the images, in a viewer's list."""

    number: int
    title: str
    is_shared: bool = True  # by the images of a study


PICTURES = Series(9001, "CAD pictures")
REPORTS = Series(9002, "CAD boxes and scores")
# OHIF opens one object of a series, and lays a segmentation on one mammogram.
SEGMENTATION = Series(9003, "CAD calcifications", is_shared=False)
STATES = Series(9004, "CAD presentation states")
CAD_REPORT = Series(9005, "Mammography CAD SR")

_HANGING = [(side, view) for view in ("CC", "MLO", "ML", "LM") for side in "RL"]
_AFTER_THE_IMAGES = 100
_NO_DATE, _NO_TIME = "19700101", "000000"
_OPTIONAL_CLOCKS = (
    *("InstanceCreationDate", "InstanceCreationTime"),
    *("DateOfSecondaryCapture", "TimeOfSecondaryCapture"),
    "ContributingEquipmentSequence",  # in which highdicom notes its version and the time
)
_REQUIRED_CLOCKS = ("Content", "PresentationCreation")


def uid_of(*facts: object) -> str:
    """Return the UID that stands for some JSON values (PS3.5, B.2)."""
    return f"2.25.{uuid5(NAMESPACE_OID, json.dumps([PRODUCT, *facts])).int}"


def finding_uid(viewed: Viewed) -> str:
    """Return the UID of all that was found in an image."""
    about = viewed.laterality, viewed.view, viewed.result and _findings(viewed.result)
    return uid_of(viewed.image.SeriesInstanceUID, viewed.image.SOPInstanceUID, *about)


def hanging_place(viewed: Viewed) -> int:
    """Return an image's place from 1, in the order in which views are read."""
    own = viewed.laterality, viewed.view
    return 1 + (_HANGING.index(own) if own in _HANGING else len(_HANGING))


def new_object(series: Series, views: Sequence[Viewed], *more: object) -> dict[str, Any]:
    """Return highdicom's arguments for an object about some images.

    Args:
        series: The kind that it joins, in the first image's study.
        views: The images. The first has a result.
        *more: Any other JSON values that the object is made from.
    """
    first, findings = views[0], [finding_uid(each) for each in views]
    own = [] if series.is_shared else findings
    series_uid = uid_of(series.number, _search(first), own)
    title = series.title if series.is_shared else f"{series.title} {first.caption}".strip()
    # A viewer that opens one object of a series takes the last, which is then the fullest.
    number = hanging_place(first) if len(views) == 1 else _AFTER_THE_IMAGES + len(views)
    return {
        "series_instance_uid": series_uid,
        "sop_instance_uid": uid_of(series_uid, findings, *more),
        "series_number": series.number,
        "instance_number": number,
        "series_description": f"{title}. {NOTICE}",
        "manufacturer": PRODUCT,
        "manufacturer_model_name": PRODUCT,
        "software_versions": release(),
        "device_serial_number": "0",
        "specific_character_set": first.image.get("SpecificCharacterSet") or None,
    }


def stop_the_clock(made: Dataset) -> None:
    """Take the time of writing out of an object. Where a time is required, it is the study's."""
    for keyword in _OPTIONAL_CLOCKS:
        made.pop(keyword, None)
    for name in _REQUIRED_CLOCKS:
        if f"{name}Date" in made:
            setattr(made, f"{name}Date", made.StudyDate or _NO_DATE)
            setattr(made, f"{name}Time", made.StudyTime or _NO_TIME)


def _search(viewed: Viewed) -> list[object]:
    """Return what the objects of a series have in common: two searches never share one."""
    image, result = viewed.image, viewed.found
    return [
        *(image.StudyInstanceUID, str(image.PatientID), release()),
        *(result.model_sha256, float(result.threshold), viewed.min_calcifications),
        *(result.spacing_source == GIVEN and float(result.spacing_mm), bool(result.inverted)),
    ]


def _findings(result: Result) -> object:
    """Return a result without its names, and with one spelling for 1 and 1.0."""
    nameless = replace(result, image="", model_name="", warnings=(), nipple=None)
    return json.loads(json.dumps(asdict(nameless), default=float), parse_int=float)
