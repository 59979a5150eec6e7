"""The structured report: TID 1500, with one planar region for each cluster, and a summary."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from highdicom import sr
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.sr.coding import Code

from cad.core.findings import Cluster, Result
from cad.core.mammogram import ASSUMED
from cad.io.own_objects import PRODUCT
from cad.io.results.dicom_export.identity import REPORTS, finding_uid, new_object, uid_of
from cad.io.results.dicom_export.reference import Viewed, parameters, release

_TITLE = Code("126000", "DCM", "Imaging Measurement Report")
_OTHER_TITLE = Code("126001", "DCM", "Oncology Measurement Report")  # the nearest in CID 7021
_ALGORITHM = Code("111001", "DCM", "Algorithm Name")
_VERSION = Code("111003", "DCM", "Algorithm Version")
_PARAMETERS = Code("111002", "DCM", "Algorithm Parameters")
_MEASUREMENTS = Code("126010", "DCM", "Imaging Measurements")
_PROCEDURE = Code("121058", "DCM", "Procedure reported")
_ENGLISH = sr.CodedConcept("en", "RFC5646", "English")
_DEVICE = sr.CodedConcept("121007", "DCM", "Device")
_IMAGING = Code("363679005", "SCT", "Imaging procedure")  # CID 100 has no mammography
_EVALUATIONS = Code("C0034375", "UMLS", "Qualitative Evaluations")
_COMMENT = Code("121106", "DCM", "Comment")
_BREAST = Code("76752008", "SCT", "Breast")
_SIDES = {"L": Code("7771000", "SCT", "Left"), "R": Code("24028007", "SCT", "Right")}
_SUMMARY = Code("111017", "DCM", "CAD Processing and Findings Summary")
_WITHOUT_FINDINGS = Code("111241", "DCM", "All algorithms succeeded; without findings")
_WITH_FINDINGS = Code("111242", "DCM", "All algorithms succeeded; with findings")
CLUSTER = Code("129769006", "SCT", "Calcification Cluster")
_SCORE = Code("246262008", "SCT", "Score")  # not Certainty of Finding: it is no probability
_LENGTH = Code("410668003", "SCT", "Length")
_ZERO_TO_ONE = Code("{0:1}", "UCUM", "range: 0:1")
_MILLIMETRE = Code("mm", "UCUM", "millimeter")


def structured_report(views: Sequence[Viewed]) -> Dataset:
    """Return the report on one image or several, each of which has a result."""
    images = [image for each in views for image in each.images]
    device = sr.DeviceObserverIdentifyingAttributes(
        uid=uid_of(views[0].found.model_sha256), name=PRODUCT
    )
    groups = [group for viewed in views for group in _cluster_groups(viewed)]
    # Without regions, OHIF shows a blank pane for the usual title, and the text for any other.
    title = _TITLE if groups else _OTHER_TITLE
    root = sr.ContainerContentItem(title, is_content_continuous=False, template_id="1500")
    items = [  # highdicom's own report must have a group
        *sr.LanguageOfContentItemAndDescendants(_ENGLISH),
        *sr.ObserverContext(_DEVICE, device),
        sr.CodeContentItem(_PROCEDURE, _IMAGING, "HAS CONCEPT MOD"),
        *sr.ImageLibrary(images),
        *([_heading(_MEASUREMENTS, groups)] if groups else []),
        _summary(views),
    ]
    root.ContentSequence = sr.ContentSequence(items)
    return sr.ComprehensiveSR(
        evidence=images, content=root, is_complete=True, **new_object(REPORTS, views)
    )


def outline(cluster: Cluster, result: Result) -> NDArray[np.float64]:
    """Return the closed path around a box. In DICOM too, whole numbers are the edges of pixels."""
    x0, y0, x1, y1 = np.clip(cluster.box, 0, (result.width, result.height) * 2)
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)], dtype=np.float64)


def _summary(views: Sequence[Viewed]) -> sr.ContainerContentItem:
    """Say that the search ran, which tells no findings from no search.

    This is no measurement group, since OHIF shows none of those unless each has a region.
    """
    outcome = _WITH_FINDINGS if any(each.found.clusters for each in views) else _WITHOUT_FINDINGS
    lines = dict.fromkeys(line for each in views for line in parameters(each.found))
    about = [(_ALGORITHM, PRODUCT), (_VERSION, release()), *((_PARAMETERS, each) for each in lines)]
    texts = (sr.TextContentItem(name, words, "CONTAINS") for name, words in about)
    return _heading(_EVALUATIONS, [sr.CodeContentItem(_SUMMARY, outcome, "CONTAINS"), *texts])


def _heading(name: Code, items: Sequence[Any]) -> sr.ContainerContentItem:
    heading = sr.ContainerContentItem(
        name, is_content_continuous=False, relationship_type="CONTAINS"
    )
    heading.ContentSequence = sr.ContentSequence(items)
    return heading


def _cluster_groups(viewed: Viewed) -> Iterator[Dataset]:
    image, result, findings = viewed.image, viewed.found, finding_uid(viewed)
    for number, cluster in enumerate(result.clusters, start=1):
        box = "POLYLINE", outline(cluster, result), _source(viewed.place(cluster.slice))
        measurements = [sr.Measurement(_SCORE, round(cluster.score, 4), _ZERO_TO_ONE)]
        # Neither a guessed length nor the side of a padded box may pass for a measurement.
        if cluster.extent_mm and result.spacing_source != ASSUMED:
            measurements.append(sr.Measurement(_LENGTH, round(cluster.extent_mm, 1), _MILLIMETRE))
        name = f"Cluster {number}"
        [group] = sr.PlanarROIMeasurementsAndQualitativeEvaluations(
            tracking_identifier=sr.TrackingIdentifier(uid_of(findings, number), name),
            referenced_region=sr.ImageRegion(*box),
            finding_type=CLUSTER,
            finding_sites=[sr.FindingSite(_BREAST, laterality=_SIDES.get(image.ImageLaterality))],
            measurements=measurements,
        )
        # Two extensions of TID 1410. As OHIF takes a report into its own measurements, it looks
        # for the box under the first number, and labels it with the comment.
        score = next(item for item in group.ContentSequence if item.name == _SCORE)
        score.ContentSequence = [sr.CoordinatesForMeasurement(*box)]
        label = f"{viewed.caption} {name}: {cluster.score:.2f}".strip()
        group.ContentSequence.append(sr.TextContentItem(_COMMENT, label, "CONTAINS"))
        yield group


def _source(place: Dataset) -> sr.SourceImageForRegion:
    source = sr.SourceImageForRegion(place.ReferencedSOPClassUID, place.ReferencedSOPInstanceUID)
    source.ReferencedSOPSequence = [place]
    return source
