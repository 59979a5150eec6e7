"""The presentation state: numbered boxes over the image, windowed and with calcium bright."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from typing import Any

import highdicom
import numpy as np
from highdicom import pr
from highdicom.color import CIELabColor
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.pixels.processing import apply_modality_lut

from cad.core import NOTICE
from cad.core.findings import Cluster, Result
from cad.io.images.dicom import tags
from cad.io.images.dicom.pixels import read_pixels
from cad.io.images.dicom.polarity import inverting_tags, is_linear, rises_with_beam
from cad.io.results.dicom_export import NotReferableError, Referable
from cad.io.results.dicom_export.content import tagged
from cad.io.results.dicom_export.identity import STATES, new_object
from cad.io.results.dicom_export.reference import Viewed, open_source, reference_to, stored_volume
from cad.io.results.dicom_export.report import outline

_YELLOW = CIELabColor(89.0, -11.0, 76.0)
_LABEL_MM = (24.0, 4.0)  # wide and high; viewers fit their text to it
_NOTICE_BOX = (0.3, 0.005, 0.7, 0.03)  # shares of the display, so it stays in view when zoomed
_WINDOW_FUNCTIONS = ("SIGMOID", "LINEAR_EXACT")


def presentation_state(viewed: Viewed, original: Referable, sample: NDArray[Any] | None) -> Dataset:
    """Return the state for the ``original`` image or volume.

    A source with no window needs a ``sample`` of its stored values, and is decoded for want of one.
    """
    image, result, source = viewed.image, viewed.found, open_source(original)
    if viewed.frames:
        source = viewed.frames[len(viewed.frames) // 2].plane.tags
    if image.SamplesPerPixel != 1 or "PALETTE" in tags.text(source, "PhotometricInterpretation"):
        raise NotReferableError(
            f"{result.image}: is stored in colour, so it has no presentation state. "
            "Export it in greys."
        )
    layer = pr.GraphicLayer("CLUSTERS", order=1, display_color=_YELLOW)
    boxes = [
        pr.GraphicObject("POLYLINE", outline(cluster, result), "PIXEL")
        for cluster in result.clusters
    ]
    texts = _texts(result)
    annotation = pr.GraphicAnnotation(
        [image], layer, graphic_objects=boxes or None, text_objects=texts
    )
    # A viewer takes polarity from the state alone, and ignores MONOCHROME1 (PS3.4, N.2.1.4).
    is_negative = rises_with_beam(source) if is_linear(source) else bool(inverting_tags(source))
    state = pr.GrayscaleSoftcopyPresentationState(
        referenced_images=[image],
        content_label="CAD_CLUSTERS",
        content_description=NOTICE,
        graphic_layers=[layer],
        graphic_annotations=[annotation],
        presentation_lut_transformation=highdicom.PresentationLUTTransformation(
            presentation_lut_shape="INVERSE" if is_negative != bool(result.inverted) else "IDENTITY"
        ),
        **new_object(STATES, [viewed]),
    )
    state.Laterality = ""  # it is said of the series, which has both
    state.update(_modality_transform(source))
    state.SoftcopyVOILUTSequence = [_window(source, lambda: _sample(viewed, original, sample))]
    if viewed.frames:
        state.ReferencedSeriesSequence[0].ReferencedImageSequence = list(
            map(reference_to, viewed.images)
        )
        state.GraphicAnnotationSequence = list(_by_slice(viewed, layer, boxes, texts))
    return state


def _by_slice(
    viewed: Viewed, layer: pr.GraphicLayer, boxes: Sequence[Dataset], texts: Sequence[Dataset]
) -> Iterator[Dataset]:
    """Yield the notice, for every slice, and each cluster's box for the slices that it spans."""
    notice, *labels = texts
    yield tagged(GraphicLayer=layer.GraphicLayer, TextObjectSequence=[notice])
    for cluster, box, label in zip(viewed.found.clusters, boxes, labels, strict=True):
        yield tagged(
            ReferencedImageSequence=_spanned(viewed, cluster),
            GraphicLayer=layer.GraphicLayer,
            GraphicObjectSequence=[box],
            TextObjectSequence=[label],
        )


def _spanned(viewed: Viewed, cluster: Cluster) -> list[Dataset]:
    top_mm, bottom_mm = cluster.depth_range_mm or [viewed.frame(cluster.slice).at.depth_mm] * 2
    frames = [each for each in viewed.frames if top_mm <= each.at.depth_mm <= bottom_mm]
    places = []
    for image in {id(each.image): each.image for each in frames}.values():
        places.append(reference_to(image))
        if numbers := [each.at.frame for each in frames if each.image is image and each.at.frame]:
            places[-1].ReferencedFrameNumber = sorted(numbers)
    return places


def _sample(viewed: Viewed, original: Referable, given: NDArray[Any] | None) -> NDArray[Any]:
    """Return some of the stored values of an image, or of a volume's middle slice."""
    if viewed.frames:
        middle = viewed.frames[len(viewed.frames) // 2].at.number
        return np.asarray(stored_volume(original).decode(middle, 1).stored_sample)
    return np.asarray(read_pixels(open_source(original)).stored_sample if given is None else given)


def _texts(result: Result) -> list[pr.TextObject]:
    notice = NOTICE if result.clusters else f"No clusters found. {NOTICE}"
    texts = [pr.TextObject(notice, "DISPLAY", bounding_box=_NOTICE_BOX)]
    width = min(round(_LABEL_MM[0] / result.spacing_mm), result.width)
    height = min(round(_LABEL_MM[1] / result.spacing_mm), result.height)
    for number, cluster in enumerate(result.clusters, start=1):
        x0, y0, _, y1 = cluster.box
        x = min(max(x0, 0), result.width - width)
        y = y0 - height if y0 >= height else min(y1, result.height - height)
        words = f"{number}: {cluster.score:.2f}"
        texts.append(pr.TextObject(words, "PIXEL", bounding_box=(x, y, x + width, y + height)))
    return texts


def _of_the_frame(source: Dataset, keyword: str) -> Dataset:
    """Return the item in which a tomosynthesis object keeps some tags; else the source itself."""
    return next(iter(tags.frame_items(source, keyword)), source)


def _tables(source: Dataset, keyword: str) -> list[Dataset]:
    """Return the look-up tables in a sequence, less the items that an anonymiser has emptied."""
    return [
        table
        for table in tags.items(source, keyword)
        if len(tags.values(table, "LUTDescriptor")) == 3 and tags.values(table, "LUTData")
    ]


def _modality_transform(source: Dataset) -> Dataset:
    """Return the source's rescale, which the state must repeat for its window to fit."""
    transform = Dataset()
    source = _of_the_frame(source, "PixelValueTransformationSequence")
    if tables := _tables(source, "ModalityLUTSequence"):
        transform.ModalityLUTSequence = deepcopy(tables[:1])
    elif tags.number(source, "RescaleSlope", 0):
        transform.RescaleSlope = _decimal(tags.number(source, "RescaleSlope", 1))
        transform.RescaleIntercept = _decimal(tags.number(source, "RescaleIntercept", 0))
        transform.RescaleType = tags.text(source, "RescaleType") or "US"
    return transform


def _window(source: Dataset, sample: Callable[[], NDArray[Any]]) -> Dataset:
    """Return the source's first window, else its first table, else one that spans its pixels."""
    window, stated = Dataset(), _of_the_frame(source, "FrameVOILUTSequence")
    centres, widths = tags.numbers(stated, "WindowCenter"), tags.numbers(stated, "WindowWidth")
    if centres and widths and widths[0] > 1:
        centre, width = centres[0], widths[0]
        if (function := tags.text(stated, "VOILUTFunction")) in _WINDOW_FUNCTIONS:
            window.VOILUTFunction = function
    elif tables := _tables(stated, "VOILUTSequence"):
        window.VOILUTSequence = [_sixteen_bit(tables[0])]
        return window
    else:
        low, high = _range_in_use(source, sample())
        centre, width = (low + high) / 2, max(high - low, 2)
    window.WindowCenter, window.WindowWidth = _decimal(centre), _decimal(width)
    return window


def _sixteen_bit(table: Dataset) -> Dataset:
    """Return the same curve in 16 bits: a mammogram's table may have 10 to 16, a state's not."""
    count, first, bits = table.LUTDescriptor
    data = table.LUTData
    levels = np.frombuffer(data, "<u2") if isinstance(data, bytes) else np.array(data)
    stretched = np.rint(np.minimum(levels / (2**bits - 1), 1) * np.iinfo(np.uint16).max)
    copy = Dataset()
    copy.add_new("LUTDescriptor", "SS" if first < 0 else "US", [count, first, 16])
    copy.add_new("LUTData", "OW", stretched.astype("<u2").tobytes())
    return copy


def _range_in_use(source: Dataset, stored: NDArray[Any]) -> tuple[float, float]:
    """Return the range of the rescaled values, less the background where that is at one end."""
    unused = max(0, 8 * stored.itemsize - int(tags.number(source, "BitsStored", 64)))
    values = apply_modality_lut(stored << unused >> unused, _modality_transform(source))
    between = values[(values > values.min()) & (values < values.max())]
    low, high = np.percentile(between if between.size else values, [0.01, 99.99])
    return float(low), float(high)


def _decimal(value: float) -> str:
    return f"{value:.9g}"  # a decimal string holds 16 characters
