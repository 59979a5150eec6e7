"""A volume's Segmentation, with a frame for each segment in each slice that holds some of it.

highdicom wants all the pixels at once, so it makes the object for one slice, which is then filled.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterable
from copy import deepcopy
from typing import IO

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.tag import Tag

from cad.io.images.dicom import tags
from cad.io.results.dicom_export.content import tagged
from cad.io.results.dicom_export.reference import Viewed, reference_to
from cad.io.results.dicom_export.segmentation import by_segment, of_labels
from cad.io.results.mask_file import label_image

_WORD_BITS = 16  # a value's length is even
_DIMENSIONS = {
    "ReferencedSegmentNumber": "SegmentIdentificationSequence",
    "InStackPositionNumber": "FrameContentSequence",
}


def volume_segmentation(viewed: Viewed, source: Dataset) -> Dataset:
    """Return the segmentation of the volume whose own tags are ``source``."""
    result, depth = viewed.found, {each.at.number: n for n, each in enumerate(viewed.frames)}
    held = defaultdict(list)
    for segment, each in by_segment(result):
        held[segment, depth[each.slice or 0]].append((1, each))
    keys = sorted(held) or [(1, 0)]  # an object needs one frame at least
    one_pixel = label_image(result, ())
    one_pixel[0, 0] = 1
    made = of_labels(viewed, source, one_pixel)
    [pattern] = made.PerFrameFunctionalGroupsSequence
    space = tags.text(source, "FrameOfReferenceUID")
    is_placed = all(each.plane.position for each in viewed.frames)
    made.PerFrameFunctionalGroupsSequence = [
        _groups(pattern, segment, index, viewed, is_placed) for segment, index in keys
    ]
    for keyword in ("PixelMeasuresSequence", "SegmentIdentificationSequence"):
        made.SharedFunctionalGroupsSequence[0].pop(keyword, None)  # each frame has its own
    made.DimensionIndexSequence = [
        tagged(
            DimensionOrganizationUID=made.DimensionOrganizationSequence[0].DimensionOrganizationUID,
            DimensionIndexPointer=Tag(keyword),
            FunctionalGroupPointer=Tag(group),
        )
        for keyword, group in _DIMENSIONS.items()
    ]
    if is_placed and space:
        made.FrameOfReferenceUID, made.PositionReferenceIndicator = space, ""
    made.SourceImageSequence = list(map(reference_to, viewed.images))
    made.ReferencedSeriesSequence[0].ReferencedInstanceSequence = deepcopy(made.SourceImageSequence)
    made.NumberOfFrames = len(keys)
    made.PixelData = _packed(label_image(result, held[key]) for key in keys)
    return made


def _groups(pattern: Dataset, segment: int, index: int, viewed: Viewed, is_placed: bool) -> Dataset:
    groups, frame = deepcopy(pattern), viewed.frames[index]
    [source] = groups.DerivationImageSequence[0].SourceImageSequence
    source.pop("ReferencedFrameNumber", None)
    source.update(reference_to(frame.image, frame.at.frame))
    groups.SegmentIdentificationSequence = [tagged(ReferencedSegmentNumber=segment)]
    groups.FrameContentSequence = [
        tagged(
            DimensionIndexValues=[segment, index + 1], StackID="1", InStackPositionNumber=index + 1
        )
    ]
    step_mm = viewed.frames[-1].at.depth_mm / (len(viewed.frames) - 1)
    side, thickness = f"{frame.at.spacing_mm:.9g}", f"{step_mm:.9g}"
    groups.PixelMeasuresSequence = [tagged(PixelSpacing=[side] * 2, SliceThickness=thickness)]
    if is_placed:
        position = [f"{x:.9g}" for x in frame.plane.position]
        groups.PlanePositionSequence = [tagged(ImagePositionPatient=position)]
    return groups


def _packed(frames: Iterable[NDArray[np.uint16]]) -> IO[bytes]:
    """Return a file of a bit for each pixel. A frame may end, and the next begin, within a byte."""
    file, left = tempfile.TemporaryFile(), np.zeros(0, bool)  # noqa: SIM115
    for frame in frames:
        bits = np.concatenate([left, frame.ravel() > 0])
        whole = len(bits) - len(bits) % _WORD_BITS
        file.write(np.packbits(bits[:whole], bitorder="little").tobytes())
        left = bits[whole:]
    file.write(np.packbits(np.pad(left, (0, -len(left) % _WORD_BITS)), bitorder="little").tobytes())
    file.seek(0)
    return file
