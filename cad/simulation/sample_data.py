"""The synthetic sample data: twelve phantoms as DICOM and PNG files, and their marks.csv."""

import csv
import io
from pathlib import Path
from typing import Any, Literal, NamedTuple

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate

from cad.io.files import whole_file, write_text
from cad.simulation.phantom import WHITE, make_phantom
from cad.simulation.phantom_anatomy import View

LABEL = "Synthetic mammogram: no person was imaged. For research, not for diagnosis."
HEIGHT_MM = 180.0
DICOM_SPACING_MM = 0.1
PNG_SPACING_MM = 0.15
PNG_HEIGHT_MM = 240.0  # what cad assumes of a file with no spacing, so a lone PNG reads right
DATE, TIME = "20000101", "120000"  # fixed, so that the files can be made again byte for byte


class Sample(NamedTuple):
    patient: str
    side: Literal["left", "right"]
    view: View
    clusters: int
    form: str
    known: bool = True


SAMPLES = (
    Sample("S1", "left", "MLO", 1, "uncompressed"),
    Sample("S2", "right", "CC", 2, "monochrome1"),
    Sample("S3", "right", "MLO", 1, "png"),
    Sample("S4", "left", "MLO", 2, "png"),
    Sample("S5", "right", "MLO", 1, "png"),
    Sample("S6", "left", "MLO", 1, "png"),
    Sample("S1", "right", "MLO", 0, "png"),
    Sample("S7", "left", "CC", 0, "jpeg2000"),
    Sample("S8", "left", "MLO", 0, "png"),
    Sample("S9", "right", "MLO", 0, "png"),
    Sample("S10", "left", "MLO", 1, "png", known=False),
    Sample("S11", "right", "MLO", 0, "png", known=False),
)
VIEW_CODES = {"MLO": ("399368009", "medio-lateral oblique"), "CC": ("399162004", "cranio-caudal")}
ORIENTATIONS = {
    ("left", "MLO"): ["A", "FR"],
    ("right", "MLO"): ["P", "FL"],
    ("left", "CC"): ["A", "R"],
    ("right", "CC"): ["P", "L"],
}
COMMON_TAGS: dict[Any, Any] = {
    "SOPClassUID": uid.DigitalMammographyXRayImageStorageForPresentation,
    "ImageType": ["DERIVED", "SECONDARY", ""],
    "Modality": "MG",
    "PresentationIntentType": "FOR PRESENTATION",
    "Manufacturer": "mammo-cad",
    "StudyDescription": "Synthetic sample",
    "ImageComments": LABEL,
    "StudyDate": DATE,
    "StudyTime": TIME,
    "StudyID": "1",
    "SeriesNumber": 1,
    "InstanceNumber": 1,
    "AccessionNumber": "",
    "ReferringPhysicianName": "",
    "PatientBirthDate": "",
    "PatientSex": "",
    "BodyPartExamined": "BREAST",
    "OrganExposed": "BREAST",
    "PositionerType": "NONE",
    "DetectorType": "",
    "AcquisitionContextSequence": [],
    "BurnedInAnnotation": "NO",
    "LossyImageCompression": "00",
    "ImagerPixelSpacing": [DICOM_SPACING_MM] * 2,
    "PixelIntensityRelationship": "LOG",
    "RescaleIntercept": 0,
    "RescaleSlope": 1,
    "RescaleType": "US",
    "WindowWidth": 3200,
}


def code(value: str, meaning: str) -> Dataset:
    item = Dataset()
    item.CodeValue, item.CodingSchemeDesignator, item.CodeMeaning = value, "SCT", meaning
    return item


def header(sample: Sample, name: str) -> Dataset:
    dataset = Dataset()
    dataset.update(COMMON_TAGS)
    dataset.PatientName = f"Synthetic^{sample.patient}"
    dataset.PatientID = f"SYNTHETIC-{sample.patient}"
    dataset.StudyInstanceUID = uid.generate_uid(entropy_srcs=[LABEL, sample.patient])
    dataset.SeriesInstanceUID = uid.generate_uid(entropy_srcs=[LABEL, name, "series"])
    dataset.SOPInstanceUID = uid.generate_uid(entropy_srcs=[LABEL, name])
    dataset.ImageLaterality = sample.side[0].upper()
    dataset.PatientOrientation = ORIENTATIONS[sample.side, sample.view]
    dataset.AnatomicRegionSequence = [code("76752008", "Breast")]
    dataset.ViewPosition = sample.view
    dataset.ViewCodeSequence = [code(*VIEW_CODES[sample.view])]
    dataset.ViewCodeSequence[0].ViewModifierCodeSequence = []
    dataset.file_meta = FileMetaDataset()
    return dataset


def write_dicom(path: Path, pixels: NDArray[np.integer], sample: Sample) -> None:
    dataset = header(sample, path.name)
    negative = sample.form == "monochrome1"
    stored = WHITE - pixels if negative else pixels
    photometric = "MONOCHROME1" if negative else "MONOCHROME2"
    dataset.set_pixel_data(stored, photometric, 12, generate_instance_uid=False)
    dataset.PresentationLUTShape = "INVERSE" if negative else "IDENTITY"
    dataset.PixelIntensityRelationshipSign = 1 if negative else -1
    dataset.WindowCenter = WHITE - 1600 if negative else 1600
    if sample.form == "uncompressed":
        dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    else:
        stream = imagecodecs.jpeg2k_encode(
            stored, codecformat="j2k", reversible=True, bitspersample=12
        )
        dataset.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless
        dataset.PixelData = encapsulate([bytes(stream)])
        dataset["PixelData"].VR = "OB"
    with whole_file(path) as file:
        dataset.save_as(file, enforce_file_format=True)


def write_png(path: Path, pixels: NDArray[np.integer]) -> None:
    air_rows = round(PNG_HEIGHT_MM / PNG_SPACING_MM) - len(pixels)
    text = PngImagePlugin.PngInfo()
    text.add_text("Description", LABEL)
    picture = Image.fromarray(np.pad(pixels, ((0, air_rows), (0, 0))))
    with whole_file(path) as file:
        picture.save(file, "PNG", pnginfo=text, optimize=True)


def write_sample(folder: Path, number: int, sample: Sample) -> list[list[object]]:
    """Write one image and return its rows of marks.csv."""
    is_png = sample.form == "png"
    path = folder / f"synthetic_{number:02}.{'png' if is_png else 'dcm'}"
    spacing_mm = PNG_SPACING_MM if is_png else DICOM_SPACING_MM
    phantom = make_phantom(
        number,
        clusters=sample.clusters,
        spacing_mm=spacing_mm,
        height_mm=HEIGHT_MM,
        side=sample.side,
        view=sample.view,
    )
    if is_png:
        write_png(path, phantom.image.pixels)
    else:
        write_dicom(path, phantom.image.pixels, sample)
    start = [path.name, sample.patient, spacing_mm]
    if sample.known and phantom.clusters:
        return [[*start, "cluster", *cluster.box, sample.side] for cluster in phantom.clusters]
    return [[*start, "normal" if sample.known else "unmarked", "", "", "", "", sample.side]]


def write_samples(folder: Path) -> None:
    """Write every image, and then marks.csv."""
    table = io.StringIO()
    marks = csv.writer(table, lineterminator="\n")
    marks.writerow(["image", "patient", "spacing_mm", "label", "x0", "y0", "x1", "y1", "side"])
    for number, sample in enumerate(SAMPLES, start=1):
        marks.writerows(write_sample(folder, number, sample))
    write_text(folder / "marks.csv", table.getvalue())
