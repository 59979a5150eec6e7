"""One image or volume from a file, an array or a DICOM data set.

``header`` and ``spacing`` hold what a file says before it is decoded. pydicom is imported only when
a DICOM file is met.
"""

from cad.io.images.reading import (
    Readable,
    Source,
    read_case,
    read_header,
    read_identity,
    read_mammogram,
    read_mask,
    read_view,
)

__all__ = [
    "Readable",
    "Source",
    "read_case",
    "read_header",
    "read_identity",
    "read_mammogram",
    "read_mask",
    "read_view",
]
