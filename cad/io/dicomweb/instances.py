"""Listing the objects of a study, and choosing its mammograms."""

import re
from functools import partial
from typing import NamedTuple

from pydicom import uid

from cad.io.dicomweb.access import ItemError
from cad.io.dicomweb.connection import Connection
from cad.io.dicomweb.paging import Pages, Record, records_from, text_in
from cad.io.dicomweb.search import Study

_MAMMOGRAMS = (
    uid.DigitalMammographyXRayImageStorageForPresentation,
    uid.DigitalMammographyXRayImageStorageForProcessing,
    uid.BreastTomosynthesisImageStorage,
)
_RADIOGRAPHS = (  # mammograms if their modality is MG
    uid.ComputedRadiographyImageStorage,
    uid.DigitalXRayImageStorageForPresentation,
    uid.DigitalXRayImageStorageForProcessing,
    "",
)
_OF_AN_INSTANCE = ("SeriesInstanceUID", "SOPClassUID", "Modality")


class Instance(NamedTuple):
    """One object of a study."""

    study: str
    series: str
    uid: str
    sop_class: str
    modality: str

    @property
    def is_described(self) -> bool:
        """Whether it can be fetched, and told from a mammogram."""
        needs_modality = self.sop_class in (*_RADIOGRAPHS, uid.SecondaryCaptureImageStorage)
        return bool(self.series and self.sop_class and (self.modality or not needs_modality))


def is_uid(text: str) -> bool:
    """Tell whether a text can safely be a UID in an address."""
    return bool(re.fullmatch(r"[0-9]+(\.[0-9]+)*", text)) and len(text) <= 64


def instances_of(connection: Connection, study: Study) -> list[Instance]:
    """Return all the objects that the archive will list of a study."""
    if not is_uid(study.uid):
        raise ItemError("the archive gives it a UID that is not valid")
    client, found = connection.client, dict[str, Instance]()

    def take(records: list[Record]) -> bool:
        for record in records:
            instance = Instance(
                study.uid,
                *(text_in(record, name) for name in ("SeriesInstanceUID", "SOPInstanceUID")),
                *(text_in(record, name) for name in ("SOPClassUID", "Modality")),
            )
            found[instance.uid] = instance
        is_described = all(each.is_described for each in found.values())
        return is_described and len(found) >= (study.instances or float("inf"))

    search = partial(client.search_for_instances, study.uid, fields=_OF_AN_INSTANCE)
    pages = Pages(connection, search, "SOPInstanceUID")
    if not any(map(take, pages)):
        try:  # a study's metadata is long, but is no search, and so has no cap
            take(records_from(connection, partial(client.retrieve_study_metadata, study.uid)))
        except ItemError:
            if pages.is_cut and study.instances is None:
                raise ItemError("the archive lists only some of its objects") from None
            if not all(each.is_described or each.modality for each in found.values()):
                raise ItemError("the archive does not say what kind its objects are") from None
    if not found:
        raise ItemError("the archive lists nothing in it")
    return list(found.values())


def mammograms_among(instances: list[Instance]) -> list[Instance]:
    """Choose the images of a breast. Beside those, a secondary capture is only a screenshot."""
    proper = [
        each
        for each in instances
        if each.sop_class in _MAMMOGRAMS
        or (each.sop_class in _RADIOGRAPHS and each.modality == "MG")
    ]
    captured = (uid.SecondaryCaptureImageStorage, "MG")
    return proper or [each for each in instances if (each.sop_class, each.modality) == captured]
