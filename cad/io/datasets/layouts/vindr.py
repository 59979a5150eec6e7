"""VinDr-Mammo (Nguyen et al. 2023): ``finding_annotations.csv`` and ``images/<study>/``."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from cad.errors import DatasetError
from cad.io.datasets.folders import images_below
from cad.io.datasets.listing import Entry, Label, Listing, number_in
from cad.io.delimited import read_sheet
from cad.io.names import image_stem
from cad.marks import Box

NAME = "VinDr-Mammo"

_BOX = ("xmin", "ymin", "xmax", "ymax")
_CALCIFICATION = "suspicious calcification"  # benign ones, BI-RADS 2, were not marked
_CARRIED = {
    "breast_density": "density",
    "breast_birads": "breast_birads",
    "finding_birads": "finding_birads",
    "laterality": "laterality",
    "view_position": "view_position",
    "split": "split",
}


def is_source(path: Path) -> bool:
    """Tell whether this is the table of findings."""
    return path.name.lower() == "finding_annotations.csv"


def read(table: Path) -> Listing:
    """List the images that were downloaded. No patient is named, so a study stands for one."""
    sheet = read_sheet(table, required=["study_id", "image_id", "finding_categories", *_BOX])
    listing = Listing(NAME, table.parent)
    rows = defaultdict(list)
    for number, record in sheet.records():
        rows[record["study_id"], record["image_id"]].append((f"{table}, row {number}", record))
    studies = {study for study, _ in rows}
    absent = dict.fromkeys(rows)
    for path in images_below(table.parent):
        key = path.parent.name, image_stem(path.name)
        absent.pop(key, None)
        if path.parent.name not in studies and path.parent.parent.name != "images":
            continue
        study, said = path.parent.name, rows.get(key, [])
        image = Entry(path, patient=study, extra={"exam": study})
        calcified = [row for row in said if _CALCIFICATION in row[1]["finding_categories"].lower()]
        listing.entries.append(image)
        for where, record in calcified:
            with listing.noting_problems():
                listing.entries.append(_cluster(image, record, where))
        if said and not calcified:
            where, record = said[0]
            normal = replace(image, where=where, label=Label.NORMAL, extra=_extra(record))
            listing.entries.append(normal)
    listing.warn(f"{table}: images that are not there are left out", [name for _, name in absent])
    return listing


def _cluster(image: Entry, record: Mapping[str, str], where: str) -> Entry:
    box = Box(*(number_in(record, column, where) for column in _BOX))
    if box.x1 <= box.x0 or box.y1 <= box.y0:
        raise DatasetError(f"{where}: has an empty box. Download the table again.")
    size = None
    if record.get("width") and record.get("height"):
        size = round(number_in(record, "width", where)), round(number_in(record, "height", where))
    return replace(
        image, where=where, label=Label.CLUSTER, region=box, size=size, extra=_extra(record)
    )


def _extra(record: Mapping[str, str]) -> dict[str, str]:
    return {ours: record[theirs] for theirs, ours in _CARRIED.items() if record.get(theirs)}
