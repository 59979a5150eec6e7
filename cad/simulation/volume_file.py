"""Writing a simulated volume as a Breast Tomosynthesis object."""

from functools import partial

import imagecodecs
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

from cad.core.volume import Volume

LABEL = "Synthetic volume: no person was imaged. For research, not for diagnosis."
_BITS = 10


def as_dicom(volume: Volume, *, compressed: bool = True) -> Dataset:
    """Return a left cranio-caudal view, in lossless JPEG 2000 if ``compressed``.

    It has what a reader needs, and none of the standard's account of the exposure.
    """
    study, series, instance = (
        uid.generate_uid(entropy_srcs=[LABEL, volume.name, level]) for level in "123"
    )
    dataset = _item(
        SOPClassUID=uid.BreastTomosynthesisImageStorage,
        SOPInstanceUID=instance,
        SeriesInstanceUID=series,
        StudyInstanceUID=study,
        ImageType=["DERIVED", "PRIMARY", "TOMOSYNTHESIS", "NONE"],
        Modality="MG",
        Manufacturer="mammo-cad",
        ImageComments=LABEL,
        PatientName="Synthetic^V1",
        PatientID="SYNTHETIC-V1",
        StudyDate="20000101",
        BodyPartExamined="BREAST",
        ViewCodeSequence=[
            _item(CodeValue="399162004", CodingSchemeDesignator="SCT", CodeMeaning="cranio-caudal")
        ],
        NumberOfFrames=len(volume.slices),
        Rows=volume.height,
        Columns=volume.width,
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        PresentationLUTShape="IDENTITY",
        BitsAllocated=16,
        BitsStored=_BITS,
        HighBit=_BITS - 1,
        PixelRepresentation=0,
        LossyImageCompression="00",
        SharedFunctionalGroupsSequence=[
            _item(
                FrameAnatomySequence=[_item(FrameLaterality="L")],
                PlaneOrientationSequence=[_item(ImageOrientationPatient=[0, -1, 0, 1, 0, 0])],
                FrameVOILUTSequence=[_item(WindowCenter=360, WindowWidth=600)],
            )
        ],
        PerFrameFunctionalGroupsSequence=[
            _item(
                PlanePositionSequence=[_item(ImagePositionPatient=[0, 0, each.depth_mm])],
                PixelMeasuresSequence=[
                    _item(PixelSpacing=[each.spacing_mm] * 2, SliceThickness=volume.step_mm)
                ],
            )
            for each in volume.slices
        ],
    )
    frames = (volume.read(each.number) for each in volume.slices)
    if compressed:
        encode = partial(
            imagecodecs.jpeg2k_encode, codecformat="j2k", reversible=True, bitspersample=_BITS
        )
        streams = [bytes(encode(each)) for each in frames]
        dataset.add_new("PixelData", "OB", encapsulate(streams))
    else:
        dataset.add_new("PixelData", "OW", b"".join(each.tobytes() for each in frames))
    dataset.file_meta = FileMetaDataset()
    syntax = uid.JPEG2000Lossless if compressed else uid.ExplicitVRLittleEndian
    dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def _item(**values: object) -> Dataset:
    item = Dataset()
    item.update(values)  # type: ignore[arg-type]
    return item
