"""A hospital's archive, over DICOMweb (DICOM PS3.18).

``access`` says where the archive is and who we are, and ``connection`` makes each request, with
its retries and its errors. ``search`` finds studies and ``instances`` their images, both through
``paging``; ``download`` and ``store`` move objects. Only ``access`` and ``wanted``, which reads
what a user asks for, work without the extra ``pacs``.
"""

from cad.io.dicomweb.access import Access, ArchiveError, ItemError, require_client

__all__ = ["Access", "ArchiveError", "ItemError", "require_client"]
