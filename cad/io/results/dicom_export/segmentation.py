"""The Segmentation: a segment for each cluster's calcifications, and one for all the others."""

from copy import deepcopy

import numpy as np
from highdicom import AlgorithmIdentificationSequence, seg
from highdicom.color import CIELabColor
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.sr.coding import Code

from cad.core.findings import Calcification, Result
from cad.io.images.dicom import tags
from cad.io.own_objects import PRODUCT
from cad.io.results.dicom_export.content import tagged
from cad.io.results.dicom_export.identity import SEGMENTATION, new_object, uid_of
from cad.io.results.dicom_export.reference import Viewed, release
from cad.io.results.mask_file import label_image

_ALTERED = Code("49755003", "SCT", "Morphologically Abnormal Structure")
_CALCIFICATION = Code("309587003", "SCT", "Calcification of breast")
_BREAST = Code("76752008", "SCT", "Breast")
_ARTIFICIAL_INTELLIGENCE = Code("123110", "DCM", "Artificial Intelligence")
_IN_A_CLUSTER, _OUTSIDE = CIELabColor(54.0, 80.0, 67.0), CIELabColor(60.0, 10.0, -62.0)  # red, blue
_UNTURNED = [1, 0, 0, 0, 1, 0]  # what viewers assume of an image that states no orientation


def segmentation(viewed: Viewed, source: Dataset) -> Dataset:
    """Return the segmentation of the image whose own tags are ``source``."""
    return of_labels(viewed, source, label_image(viewed.found, by_segment(viewed.found)))


def by_segment(result: Result) -> list[tuple[int, Calcification]]:
    """Return each calcification after the number of its segment."""
    return [(rank or len(result.clusters) + 1, each) for rank, each in result.calcifications()]


def of_labels(viewed: Viewed, source: Dataset, labels: NDArray[np.uint16]) -> Dataset:
    """Return the object for one picture of ``labels``, which are the numbers of segments."""
    image, result = deepcopy(viewed.image), viewed.found
    # Of a source in the CT or tomosynthesis class, highdicom demands a geometry that it may lack.
    image.SOPClassUID = uid.DigitalMammographyXRayImageStorageForPresentation
    image.pop("FrameOfReferenceUID", None)  # a projection is tied to its source by its pixels alone
    names = [f"Cluster {rank}" for rank in range(1, len(result.clusters) + 1)] + ["Unclustered"]
    algorithm = AlgorithmIdentificationSequence(PRODUCT, _ARTIFICIAL_INTELLIGENCE, release())
    segments = [
        seg.SegmentDescription(
            number,
            name,
            _ALTERED,
            _CALCIFICATION,
            "AUTOMATIC",
            algorithm,
            anatomic_regions=[_BREAST],
            display_color=_IN_A_CLUSTER if number < len(names) else _OUTSIDE,
        )
        for number, name in enumerate(names, start=1)
    ]
    made = seg.Segmentation(
        source_images=[image],
        pixel_array=labels,
        segmentation_type="BINARY",
        segment_descriptions=segments,
        omit_empty_frames=bool(labels.any()),  # an object needs one frame at least
        content_label="CALCIFICATIONS",
        transfer_syntax_uid=uid.ExplicitVRLittleEndian,
        **new_object(SEGMENTATION, [viewed]),
    )
    for element in made.iterall():
        if element.keyword == "ReferencedSOPClassUID" and element.value == image.SOPClassUID:
            element.value = viewed.image.SOPClassUID
    for item in (*made.DimensionOrganizationSequence, *made.DimensionIndexSequence):
        item.DimensionOrganizationUID = uid_of(made.SOPInstanceUID, "dimensions")
    made.SharedFunctionalGroupsSequence[0].update(_grid(source, result.spacing_mm))
    orientation = list(filter(None, tags.values(image, "PatientOrientation")))
    made.PatientOrientation = orientation if len(orientation) == 2 else ""
    if tags.text(source, "LossyImageCompression") == "01":  # what derives from it must say so too
        made.LossyImageCompression = "01"
    return made


def _grid(source: Dataset, spacing_mm: float) -> Dataset:
    """Return the groups that the standard leaves optional, and without which OHIF shows nothing.

    With no frame of reference, the axes say only that the mask is turned as its source is.
    """
    holders = (source, *tags.frame_items(source, "PlaneOrientationSequence"))
    stated = (tags.numbers(holder, "ImageOrientationPatient") for holder in holders)
    axes = next((each for each in stated if len(each) == len(_UNTURNED)), _UNTURNED)
    measures = tagged(PixelSpacing=[f"{spacing_mm:.9g}"] * 2, SliceThickness=f"{spacing_mm:.9g}")
    return tagged(
        PixelMeasuresSequence=[measures],
        PlaneOrientationSequence=[tagged(ImageOrientationPatient=[f"{x:.9g}" for x in axes])],
    )
