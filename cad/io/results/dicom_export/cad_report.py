"""The Mammography CAD SR of one exam: TID 4000 of DICOM part 16."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from highdicom import SOPClass
from pydicom import Dataset, uid
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from cad.core.findings import ClusterIndex
from cad.core.geometry import along_edges
from cad.core.mammogram import ASSUMED
from cad.io.images.dicom import tags
from cad.io.own_objects import PRODUCT
from cad.io.results.dicom_export import content as item
from cad.io.results.dicom_export.content import CONTAINS, CONTEXT, INFERRED, MODIFIER, PROPERTY
from cad.io.results.dicom_export.identity import CAD_REPORT, new_object
from cad.io.results.dicom_export.reference import Viewed, parameters, reference_to, release
from cad.io.results.dicom_export.report import CLUSTER, outline

_DCM = codes.DCM
_LIBRARY = 1, 2  # the root's second child
_ENGLISH = Code("en", "RFC5646", "English")
_SIDES = {"L": Code("80248007", "SCT", "Left breast"), "R": Code("73056007", "SCT", "Right breast")}
_VIEWS = {
    "CC": Code("399162004", "SCT", "cranio-caudal"),
    "MLO": Code("399368009", "SCT", "medio-lateral oblique"),
    "ML": Code("399260004", "SCT", "medio-lateral"),
    "LM": Code("399352003", "SCT", "latero-medial"),
}
_PERCENT = Code("%", "UCUM", "Percent")
_MICROMETRE = Code("um", "UCUM", "micrometer")
_NO_UNITS = Code("1", "UCUM", "no units")
# pydicom capitalises these two differently from the templates, which makes validators warn.
_COMPOSITE_TYPE = Code("111016", "DCM", "Composite Type")
_RELATED_SPATIALLY = Code("111154", "DCM", "Target content items are related spatially")
_SCORE_IS_NO_PROBABILITY = "Certainty of Finding is 100 times a ranking score, and no probability."


class _Entry(NamedTuple):
    """An image or a frame in the library: the index of its view, what points to it, its pixels."""

    view: int
    place: Dataset
    spacing_mm: float | None


def cad_report(views: Sequence[Viewed], partners: Mapping[ClusterIndex, ClusterIndex]) -> Dataset:
    """Return the report, which joins the study of the first image.

    Args:
        views: The exam's images. The first has a result.
        partners: The clusters that were paired across views.
    """
    first, library = views[0].image, list(_library(views))
    report = SOPClass(
        study_instance_uid=first.StudyInstanceUID,
        sop_class_uid=uid.MammographyCADSRStorage,
        modality="SR",
        transfer_syntax_uid=uid.ExplicitVRLittleEndian,
        **new_object(CAD_REPORT, views, sorted(partners.items())),
    )
    report.copy_patient_and_study_information(first)
    header = item.tagged(
        CompletionFlag="COMPLETE",
        VerificationFlag="UNVERIFIED",
        ReferencedPerformedProcedureStepSequence=[],
        PerformedProcedureCodeSequence=[],
        CurrentRequestedProcedureEvidenceSequence=_evidence(views),
        ContentTemplateSequence=[item.tagged(MappingResource="DCMR", TemplateIdentifier="4000")],
    )
    root = item.container(
        "",
        _DCM.MammographyCADReport,
        item.code(MODIFIER, _DCM.LanguageOfContentItemAndDescendants, _ENGLISH),
        item.container(CONTAINS, _DCM.ImageLibrary, *(_described(views, e) for e in library)),
        _findings(views, library, partners),
        _detections(views, library),
        item.code(CONTAINS, _DCM.SummaryOfAnalyses, _DCM.NotAttempted),
    )
    report.update(header)
    report.update(root)
    return report


def _evidence(views: Sequence[Viewed]) -> list[Dataset]:
    studies: dict[str, dict[str, list[Dataset]]] = defaultdict(lambda: defaultdict(list))
    for image in (image for viewed in views for image in viewed.images):
        studies[image.StudyInstanceUID][image.SeriesInstanceUID].append(reference_to(image))
    return [
        item.tagged(
            StudyInstanceUID=study,
            ReferencedSeriesSequence=[
                item.tagged(SeriesInstanceUID=series, ReferencedSOPSequence=images)
                for series, images in held.items()
            ],
        )
        for study, held in studies.items()
    ]


def _library(views: Sequence[Viewed]) -> Iterator[_Entry]:
    """Yield every object, and each frame that has a finding: a graphic has no frame of its own."""
    for index, viewed in enumerate(views):
        result = viewed.result
        is_sized = bool(result and result.spacing_source != ASSUMED)
        if not viewed.frames:
            yield _Entry(index, viewed.place(None), viewed.found.spacing_mm if is_sized else None)
            continue
        framed = {id(each.image): each.image for each in viewed.frames if each.at.frame}
        yield from (_Entry(index, reference_to(image), None) for image in framed.values())
        marked = {cluster.slice for cluster in viewed.found.clusters}
        for _, at, _ in viewed.frames:
            if not at.frame or at.number in marked:
                yield _Entry(index, viewed.place(at.number), at.spacing_mm if is_sized else None)


def _described(views: Sequence[Viewed], entry: _Entry) -> Dataset:
    """TID 4020."""
    viewed, context = views[entry.view], []
    if viewed.laterality in _SIDES:
        context.append(item.code(CONTEXT, _DCM.ImageLaterality, _SIDES[viewed.laterality]))
    if viewed.view in _VIEWS:
        context.append(item.code(CONTEXT, _DCM.ImageView, _VIEWS[viewed.view]))
    if len(axes := list(filter(None, tags.values(viewed.image, "PatientOrientation")))) == 2:
        context.append(item.text(CONTEXT, _DCM.PatientOrientationRow, axes[0]))
        context.append(item.text(CONTEXT, _DCM.PatientOrientationColumn, axes[1]))
    if entry.spacing_mm:
        for name in (_DCM.HorizontalPixelSpacing, _DCM.VerticalPixelSpacing):
            context.append(item.number(CONTEXT, name, 1000 * entry.spacing_mm, _MICROMETRE))
    return item.image(entry.place, *context)


def _findings(
    views: Sequence[Viewed],
    library: Sequence[_Entry],
    partners: Mapping[ClusterIndex, ClusterIndex],
) -> Dataset:
    """TID 4001, with an impression (TID 4003) for each lesion."""
    impressions = [
        item.container(INFERRED, _DCM.IndividualImpressionRecommendation, _shown(), lesion)
        for lesion in _lesions(views, library, partners)
    ]
    outcomes = (
        (_DCM.AllAlgorithmsSucceededWithoutFindings, _DCM.AllAlgorithmsSucceededWithFindings)
        if all(viewed.result for viewed in views)
        else (
            _DCM.NotAllAlgorithmsSucceededWithoutFindings,
            _DCM.NotAllAlgorithmsSucceededWithFindings,
        )
    )
    outcome = outcomes[bool(impressions)]
    return item.code(CONTAINS, _DCM.CADProcessingAndFindingsSummary, outcome, *impressions)


def _lesions(
    views: Sequence[Viewed],
    library: Sequence[_Entry],
    partners: Mapping[ClusterIndex, ClusterIndex],
) -> Iterator[Dataset]:
    """Yield each cluster once: alone, or with its partner as a composite feature (TID 4004)."""
    results = {index: viewed.result for index, viewed in enumerate(views) if viewed.result}
    for index, result in results.items():
        for spot in ((index, own) for own in range(len(result.clusters))):
            other = partners.get(spot)
            if other is None or partners.get(other) != spot:
                yield _finding(CONTAINS, views, library, spot)
            elif spot < other:
                yield item.code(
                    CONTAINS,
                    _DCM.CompositeFeature,
                    CLUSTER,
                    _shown(),
                    item.code(PROPERTY, _COMPOSITE_TYPE, _RELATED_SPATIALLY),
                    item.code(PROPERTY, _DCM.ScopeOfFeature, _DCM.FeatureDetectedOnMultipleImages),
                    *_algorithm(),
                    *(_finding(INFERRED, views, library, each) for each in (spot, other)),
                )


def _finding(
    relation: str, views: Sequence[Viewed], library: Sequence[_Entry], spot: ClusterIndex
) -> Dataset:
    """TID 4006."""
    viewed = views[spot[0]]
    result, cluster = viewed.found, viewed.found.clusters[spot[1]]
    on = *_LIBRARY, [each.place for each in library].index(viewed.place(cluster.slice)) + 1
    count = item.number(PROPERTY, _DCM.NumberOfCalcifications, len(cluster.specks), _NO_UNITS)
    return item.code(
        relation,
        _DCM.SingleImageFinding,
        CLUSTER,
        _shown(),
        *_algorithm(),
        item.number(PROPERTY, _DCM.CertaintyOfFinding, round(100 * cluster.score, 2), _PERCENT),
        item.graphic(_DCM.Center, "POINT", along_edges((cluster.x, cluster.y)), on),
        item.graphic(_DCM.Outline, "POLYLINE", outline(cluster, result).ravel(), on),
        *([count] if cluster.specks else []),
    )


def _detections(views: Sequence[Viewed], library: Sequence[_Entry]) -> Dataset:
    """TID 4015 and 4017: which images were searched, so that no findings differs from no search."""
    searched = [viewed.result for viewed in views if viewed.result]
    settings = dict.fromkeys(line for result in searched for line in parameters(result))
    groups = []
    for heading, failed in ((_DCM.SuccessfulDetections, False), (_DCM.FailedDetections, True)):
        images = [
            item.reference(PROPERTY, (*_LIBRARY, number))
            for number, entry in enumerate(library, start=1)
            if (views[entry.view].result is None) == failed
        ]
        if images:
            about = _algorithm(*settings, _SCORE_IS_NO_PROBABILITY)
            performed = item.code(CONTAINS, _DCM.DetectionPerformed, CLUSTER, *about, *images)
            groups.append(item.container(INFERRED, heading, performed))
    outcome = _DCM.Succeeded if len(searched) == len(views) else _DCM.PartiallySucceeded
    return item.code(CONTAINS, _DCM.SummaryOfDetections, outcome, *groups)


def _shown() -> Dataset:
    required = _DCM.PresentationRequiredRenderingDeviceIsExpectedToPresent
    return item.code(MODIFIER, _DCM.RenderingIntent, required)


def _algorithm(*settings: str) -> list[Dataset]:
    """TID 4019."""
    return [
        item.text(PROPERTY, _DCM.AlgorithmName, PRODUCT),
        item.text(PROPERTY, _DCM.AlgorithmVersion, release()),
        *(item.text(PROPERTY, _DCM.AlgorithmParameters, line) for line in settings),
    ]
