"""Findings as DICOM objects that a viewer shows on the source image. Needs highdicom.

A study gains four series, and one more for each image's segmentation. The picture has the research
notice, and no annotation or file name. A TID 1500 report has each cluster's box, score, side and
extent, and then the model and the threshold; an exam's report repeats its images' under the same
tracking UIDs. The segmentation has a red segment for each cluster, and a blue one for the other
calcifications. The CAD SR lists the images that count, each detection's centre, box and number of
calcifications, and the images that failed. Two detections that pair are one composite feature. It
has no lengths, since PixelMed takes a length or a number but not both.

So that a result always gives the same bytes, an object's content date and time are the study's, or
1970 if it has none. Our objects are known again by their Manufacturer and Model Name, both
``mammo-cad``.

Three choices serve OHIF. Each box is repeated under its score. A report without findings has the
title Oncology Measurement Report. A segmentation states a pixel spacing and axes, though it has no
frame of reference. ``scripts/check_in_ohif.py`` checks what OHIF shows.

In a volume, objects refer to a slice by its frame number, or to its own file in a series. A report
puts a box on the cluster's middle slice, and the presentation state on every slice of its range.

Unusual sources:

- With no clusters, every object is written, and says so.
- MONOCHROME1, raw data and negatives are shown with calcium bright.
- The state has the first window, or else the VOI table, or else the range of the pixels. An image
  that is stored in colour gets no state.
- With no spacing, or no outlined calcifications, a report has no lengths.
- Missing or illegal patient tags are left empty. A side or an orientation is never guessed.
- With no SOP class, that of the file meta information is used, or else Digital Mammography For
  Presentation.
"""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from cad.core.findings import ClusterIndex, Result
from cad.errors import ResultsError, SettingsError
from cad.io.files import whole_file

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from pydicom import Dataset

    from cad.io.images import Source
    from cad.io.results.dicom_export.reference import Viewed

Referable: TypeAlias = "str | os.PathLike[str] | Dataset | Source"


class NotReferableError(ResultsError):
    """No DICOM object can be made for the source. Other results are not affected."""


class ExamImage(NamedTuple):
    """An image of an exam. Its result is None if detection failed."""

    source: Referable
    result: Result | None
    laterality: str
    view: str
    min_calcifications: int = 0


def require_highdicom() -> None:
    """Raise at once, rather than after the long work, if the objects cannot be written."""
    if find_spec("highdicom") is None:
        raise SettingsError(
            "DICOM output needs highdicom, which is not installed. In the project's folder, run: "
            'pip install ".[dicom-export]"'
        )


def write_dicom_objects(
    source: Referable,
    result: Result,
    sr_path: Path,
    pr_path: Path,
    *,
    stored_sample: "NDArray[Any] | None" = None,
    min_calcifications: int = 0,
) -> None:
    """Write a TID 1500 structured report and a greyscale presentation state.

    Both join the source's study, and so carry its patient's name and ID.

    Args:
        source: The DICOM file or data set that ``result`` describes. It is left as it was.
        result: What was found, if anything.
        sr_path: Where the report goes.
        pr_path: Where the presentation state goes.
        stored_sample: That of the decoded source, which saves decoding it again.
        min_calcifications: The search's, whose objects share no series with another's.

    Raises:
        NotReferableError: The source is not DICOM, or lacks the UIDs that identify it. For a
            source stored in colour, the report has been written when this is raised.
    """
    require_highdicom()
    from cad.io.results.dicom_export.presentation import presentation_state
    from cad.io.results.dicom_export.reference import Viewed
    from cad.io.results.dicom_export.report import structured_report

    with _building(result.image, "structured report"):
        viewed = Viewed.of(source, result, min_calcifications)
        _save(structured_report([viewed]), Path(sr_path))
    with _building(result.image, "presentation state"):
        _save(presentation_state(viewed, source, stored_sample), Path(pr_path))


def write_capture(
    source: Referable,
    result: Result,
    path: Path,
    draw: Callable[[Result], bytes],
    *,
    min_calcifications: int = 0,
) -> None:
    """Write a Secondary Capture of the findings. Like the other objects, it names the patient.

    Args:
        source: The DICOM file or data set that ``result`` describes.
        result: What was found, if anything.
        path: Where the object goes.
        draw: Returns the picture of a result as a PNG file's bytes. It is given the side and view
            for the image's name, which may be the patient's.
        min_calcifications: The search's, whose objects share no series with another's.

    Raises:
        NotReferableError: The source is not DICOM, or lacks the UIDs that identify it.
    """
    require_highdicom()
    from cad.io.results.dicom_export.capture import secondary_capture
    from cad.io.results.dicom_export.reference import Viewed, open_source

    with _building(result.image, "secondary capture"):
        viewed = Viewed.of(source, result, min_calcifications)
        picture = draw(replace(result, image=f"{viewed.caption} CAD findings".strip()))
        _save(secondary_capture(viewed, open_source(source), picture), path)


def write_segmentation(
    source: Referable, result: Result, path: Path, *, min_calcifications: int = 0
) -> None:
    """Write a Segmentation of the calcifications. Like the other objects, it names the patient.

    Args:
        source: The DICOM file or data set that ``result`` describes.
        result: What was found, by a model that outlines calcifications.
        path: Where the object goes.
        min_calcifications: The search's, whose objects share no series with another's.

    Raises:
        NotReferableError: The source is not DICOM, or lacks the UIDs that identify it.
    """
    require_highdicom()
    from cad.io.results.dicom_export.reference import Viewed, open_source
    from cad.io.results.dicom_export.segmentation import segmentation
    from cad.io.results.dicom_export.volume_segmentation import volume_segmentation

    with _building(result.image, "segmentation"):
        viewed = Viewed.of(source, result, min_calcifications)
        make = volume_segmentation if viewed.frames else segmentation
        _save(make(viewed, open_source(source)), path)


def write_cad_report(
    path: Path,
    images: Sequence[ExamImage],
    partners: Mapping[ClusterIndex, ClusterIndex],
) -> bool:
    """Write the Mammography CAD SR of an exam. Like the other objects, it names the patient.

    Args:
        path: Where the report goes.
        images: The exam's. Those that nothing can refer to, and copies, are left out.
        partners: The clusters paired across views, as (index of image, index of cluster).

    Returns:
        Whether there is a report: there is none if no image with a result can be referred to.
    """
    require_highdicom()
    from cad.io.results.dicom_export.cad_report import cad_report
    from cad.io.results.dicom_export.reference import Viewed

    with _building(str(path), "Mammography CAD SR"):
        views: dict[int, Viewed] = {}
        for index, each in enumerate(images):
            with suppress(NotReferableError if each.result else Exception):  # it may be broken
                viewed = Viewed.of(each.source, each.result, each.min_calcifications)
                views[index] = viewed._replace(laterality=each.laterality, view=each.view)
        kept = {index: place for place, index in enumerate(_each_once(views))}
        if not any(views[index].result for index in kept):
            return False
        pairs = {
            (kept[a], i): (kept[b], j) for (a, i), (b, j) in partners.items() if {a, b} <= {*kept}
        }
        _save(cad_report([views[index] for index in kept], pairs), path)
    return True


def write_exam_boxes(path: Path, images: Sequence[ExamImage]) -> bool:
    """Write one TID 1500 report of several images, as the last of the series that has each one's.

    OHIF opens only the last report of a series, and would hide the other images' clusters.

    Args:
        path: Where the report goes.
        images: The exam's. Copies, failures and those that nothing can refer to are left out.

    Returns:
        Whether there is a report: there is none unless two images are left.
    """
    require_highdicom()
    from cad.io.results.dicom_export.identity import hanging_place
    from cad.io.results.dicom_export.reference import Viewed
    from cad.io.results.dicom_export.report import structured_report

    with _building(str(path), "exam's structured report"):
        views: dict[int, Viewed] = {}
        for index, (source, result, _, _, least) in enumerate(images):
            if result:
                with suppress(NotReferableError):
                    views[index] = Viewed.of(source, result, least)
        kept = sorted((views[index] for index in _each_once(views)), key=hanging_place)
        if len(kept) > 1:
            _save(structured_report(kept), path)
    return len(kept) > 1


def is_whole_report(path: Path) -> bool:
    """Tell whether a file holds a structured report to its end."""
    from pydicom import dcmread

    try:
        content: Any = dcmread(path).get_item("ContentSequence")  # its last tag, not yet parsed
        return bool(len(content.value) == content.length)
    except Exception:  # a damaged file fails in many ways, and is simply written again
        return False


def _each_once(views: "Mapping[int, Viewed]") -> list[int]:
    """Return the images' keys, less copies, in an order that owes nothing to their files' names.

    Those with results come first, so that a sound file is preferred to its broken copy.
    """
    first: dict[str, int] = {}
    for key in sorted(views, key=lambda k: (not views[k].result, views[k].image.SOPInstanceUID)):
        first.setdefault(views[key].image.SOPInstanceUID, key)
    return list(first.values())


@contextmanager
def _building(name: str, what: str) -> Iterator[None]:
    """Keep the libraries' words from the user: they quote header values, a patient's too.

    What is wrong with a header is mended or named where it is read, so the rest is our fault.
    """
    with warnings.catch_warnings(action="ignore"):
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise NotReferableError(
                f"{name}: cad failed to make the {what} ({type(error).__name__}). The other "
                "results are not affected. This is a fault in cad; please report it."
            ) from error


def _save(dataset: "Dataset", path: Path) -> None:
    from cad.io.results.dicom_export.identity import stop_the_clock

    stop_the_clock(dataset)
    with whole_file(path) as file:
        dataset.save_as(file, enforce_file_format=True)
