"""What detection writes: one image's JSON file.

``csv_files`` has the tables of a whole run, ``mask_file`` the label image, and ``dicom_export`` the
objects for a viewer.
"""

from cad.io.results.json_file import SavedResult, is_other_json, read_result, write_result

__all__ = ["SavedResult", "is_other_json", "read_result", "write_result"]
