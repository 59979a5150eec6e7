"""The secondary capture: a picture of the findings, which needs nothing of a viewer."""

import io

import numpy as np
from highdicom import SOPClass
from PIL import Image
from pydicom import Dataset, uid

from cad.core import NOTICE
from cad.io.images.dicom import tags
from cad.io.results.dicom_export.content import tagged
from cad.io.results.dicom_export.identity import PICTURES, new_object
from cad.io.results.dicom_export.reference import Viewed, reference_to


def secondary_capture(viewed: Viewed, source: Dataset, png: bytes) -> Dataset:
    """Return a ``png`` file's picture as an object that derives from the ``source`` image."""
    image = viewed.image
    capture = SOPClass(
        study_instance_uid=image.StudyInstanceUID,
        sop_class_uid=uid.SecondaryCaptureImageStorage,
        modality="OT",  # as MG, a workstation might hang it in a mammogram's place
        transfer_syntax_uid=uid.ExplicitVRLittleEndian,
        **new_object(PICTURES, [viewed]),
    )
    capture.copy_patient_and_study_information(image)
    capture.update(
        tagged(
            ImageType=["DERIVED", "SECONDARY"],
            ConversionType="WSD",
            DerivationDescription="A reduced copy and close-ups, with CAD findings drawn on them",
            SourceImageSequence=list(map(reference_to, viewed.images)),
            BurnedInAnnotation="YES",
            ImageComments=NOTICE,
            Laterality="",  # the series has both
            PatientOrientation="",
        )
    )
    if tags.text(source, "LossyImageCompression") == "01":  # what derives from it must say so too
        capture.LossyImageCompression = "01"
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))
    capture.set_pixel_data(pixels, "RGB", 8, generate_instance_uid=False)
    return capture
