"""CBIS-DDSM (Lee et al. 2017): ``calc_case_description_*.csv`` above the downloaded folders.

Of a path in the table, only the first folder, or else the series, is as downloaded. The mask and
the crop of a lesion lie together, and the table often has them the wrong way round. Kaggle serves
the tables in ``csv/``, beside ``jpeg/<series>/``.
"""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from cad.errors import DatasetError, ImageError
from cad.io.annotations.labels import Label
from cad.io.annotations.masks import MaskFile, is_black_and_white
from cad.io.datasets.folders import children, images_below
from cad.io.datasets.listing import Entry, Listing
from cad.io.datasets.progress import Progress, tracked
from cad.io.delimited import read_sheet
from cad.io.images import read_header, read_mask
from cad.io.images.header import Header

NAME = "CBIS-DDSM"

_TABLE = re.compile(r"calc_case_description_.*\.csv", re.IGNORECASE)
_IMAGE, _CROP, _MASK = "image_file_path", "cropped_image_file_path", "roi_mask_file_path"
_KAGGLE_TABLES = "csv"
_RENAMED = {"breast_density": "density"}
_SPACING_MM = 0.046  # the films were scanned at 0.042 to 0.05 mm, and the files do not say which
_LEAST_FILM_PX = 3_000  # a shorter image is a reduced copy
_SHAPE_TOLERANCE = 0.02  # between the proportions of a mask and of its image

_Files = Mapping[str, list[Path]]


def is_source(path: Path) -> bool:
    """Tell whether this is a table of calcifications, or Kaggle's folder of tables.

    Those of masses are not read.
    """
    if path.name.lower() == _KAGGLE_TABLES and path.is_dir():
        return any(_TABLE.fullmatch(each.name) for each in children(path))
    return bool(_TABLE.fullmatch(path.name))


def read(source: Path, progress: Progress | None = None) -> Listing:
    """List the tables' films that were downloaded. Each row is one annotation."""
    tables = list(filter(is_source, children(source))) if source.is_dir() else [source]
    root = tables[0].parent
    if root.absolute().name.lower() == _KAGGLE_TABLES:
        root = root.parent if root.name else root / ".."
    listing, files = Listing(NAME, root), defaultdict(list)
    for path in images_below(root):
        for folder in path.relative_to(root).parts[:-1]:
            files[folder].append(path)
    for table in tables:
        _add_rows(table, files, listing, progress)
    if any(entry.spacing_mm for entry in listing.entries):
        listing.warnings.append(
            f"CBIS-DDSM does not say whether a film's pixels are 0.042 or up to 0.05 mm; "
            f"{_SPACING_MM} mm is used."
        )
    return listing


def _add_rows(table: Path, files: _Files, listing: Listing, progress: Progress | None) -> None:
    records = list(read_sheet(table, required=["patient_id", _IMAGE, _CROP, _MASK]).records())
    absent, maskless = [], []
    for number, record in tracked(records, "Reading masks", progress):
        if films := _files_of(record[_IMAGE], files):
            with listing.noting_problems():
                entry = _entry(films[0], record, files, f"{table}, row {number}")
                listing.entries.append(entry)
                maskless += [f"row {number}"] if entry.label is Label.UNMARKED else []
        else:
            absent.append(record[_IMAGE].partition("/")[0])
    listing.warn(f"{table}: films that are not there are left out", absent)
    listing.warn(f"{table}: lesions with no mask that fits their film are left unmarked", maskless)


def _files_of(cell: str, files: _Files) -> list[Path]:
    folders = cell.replace("\\", "/").split("/")[:-1] or [""]
    return files.get(folders[0]) or files.get(folders[-1], [])


def _entry(film: Path, record: Mapping[str, str], files: _Files, where: str) -> Entry:
    if not record["patient_id"]:
        raise DatasetError(f"{where}, column patient_id: is empty. Download the table again.")
    extra = {
        _RENAMED.get(key, key): cell
        for key, cell in record.items()
        if cell and key not in ("patient_id", _IMAGE, _CROP, _MASK)
    }
    if "pathology" in extra:  # BENIGN_WITHOUT_CALLBACK is benign
        extra["pathology"] = extra["pathology"].partition("_")[0].lower()
    extra["exam"] = record["patient_id"]  # each woman has one, though each film has its own UID
    entry = Entry(film, where, patient=record["patient_id"], extra=extra)
    try:
        header = read_header(film)
    except ImageError:
        return entry  # reported when the image is joined with its marks
    if not header.spacing and max(header.width, header.height) >= _LEAST_FILM_PX:
        entry = replace(entry, spacing_mm=_SPACING_MM)
    candidates = dict.fromkeys(_files_of(record[_MASK], files) + _files_of(record[_CROP], files))
    for path in candidates:
        if _has_proportions(read_header(path), header) and is_black_and_white(read_mask(path)):
            mask = MaskFile(path, one_mark=True, stretch=True)
            return replace(entry, label=Label.CLUSTER, region=mask)
    return replace(entry, label=Label.UNMARKED)


def _has_proportions(mask: Header, film: Header) -> bool:
    return math.isclose(
        mask.width * film.height, film.width * mask.height, rel_tol=_SHAPE_TOLERANCE
    )
