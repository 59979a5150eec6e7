"""Findings as DICOM objects that a viewer shows on the source image. Needs highdicom."""

import os
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from cad.errors import ResultsError, SettingsError
from cad.findings import Result
from cad.io.files import whole_file

if TYPE_CHECKING:
    from pydicom import Dataset


class NotReferableError(ResultsError):
    """The source is nothing that a DICOM object can point at. Other results are not affected."""


def require_highdicom() -> None:
    """Raise at once, rather than after the long work, if the objects cannot be written."""
    if find_spec("highdicom") is None:
        raise SettingsError(
            "DICOM output needs highdicom, which is not installed. In the project's folder, run: "
            'pip install ".[dicom-export]"'
        )


def write_dicom_objects(
    source: "str | os.PathLike[str] | Dataset",
    result: Result,
    sr_path: Path,
    pr_path: Path,
    *,
    invert: bool = False,
) -> None:
    """Write a TID 1500 structured report and a greyscale presentation state.

    Both join the source's study, and so carry its patient's name and ID.

    Args:
        source: The DICOM file or data set that ``result`` describes. It is left as it was.
        result: What was found, if anything.
        sr_path: Where the report goes.
        pr_path: Where the presentation state goes.
        invert: Whether the image was read with ``invert=True``, so that it is shown likewise.

    Raises:
        NotReferableError: The source is not DICOM, or lacks the UIDs that identify it. For a
            source stored in colour, the report has been written when this is raised.
    """
    require_highdicom()
    from cad.io.results.dicom_export.presentation import presentation_state
    from cad.io.results.dicom_export.reference import open_source, reference_copy
    from cad.io.results.dicom_export.report import structured_report

    with warnings.catch_warnings(action="ignore"):  # they quote header values, a patient's too
        try:
            dataset = open_source(source)
            image = reference_copy(dataset, result)
            _save(structured_report(image, result), Path(sr_path))
            _save(presentation_state(image, dataset, result, invert), Path(pr_path))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise NotReferableError(
                f"{result.image}: its header is too far from the standard for DICOM objects to "
                f"refer to it ({type(error).__name__}). Export it again."
            ) from error


def _save(dataset: "Dataset", path: Path) -> None:
    with whole_file(path) as file:
        dataset.save_as(file, enforce_file_format=True)
