"""Files that look like annotations but are not read, which must not pass for none."""

import re
from collections.abc import Iterable
from pathlib import Path

from cad.errors import DatasetError
from cad.io.annotations.formats import start_of
from cad.io.annotations.formats.level_tables import is_level_table
from cad.io.annotations.formats.yolo import CLASS_FILES
from cad.io.annotations.labels import MEANINGS_FILE
from cad.io.datasets.annotation_files.pairing import Images, is_annotation_folder
from cad.io.datasets.folders import TABLE_SUFFIXES, is_our_picture
from cad.io.datasets.layouts.marks_columns import IMAGE_KEYS
from cad.io.datasets.listing import warning_about
from cad.io.delimited import read_sheet
from cad.io.names import IMAGE_SUFFIXES

# Other tools' own formats: MetaImage, Analyze, Slicer's old lists and scenes, DDSM, OsiriX, QuPath.
_ALWAYS = (".mha", ".mhd", ".nhdr", ".hdr", ".fcsv", ".mrb", ".overlay", ".rois_series", ".geojson")
_NEVER = re.compile(r"\.(cache|cadmodel|docx?|html|ipynb|log|md|pdf|py|svg)")
_OUR_TABLES = re.compile(
    r"(breasts|calcifications|changes|clusters|exams|failures|folds|images|lesions|outcomes|"
    r"others|suggestions)\.csv"
)
_OUR_JSON = b'"format_version"'
_OF_ANY_TOOL = (".json", ".jsonl", ".ndjson", ".xml", ".csv", ".tsv")
_TELLING_KEY = re.compile(rb'"(annotations|bbox|points|polygons?|regions|segmentation)"\s*:')
_IMAGE_NAME = re.compile("|".join(map(re.escape, sorted(IMAGE_SUFFIXES))).encode(), re.IGNORECASE)
_TELLING_NAME = re.compile(
    r"annot|label|(?<![a-z])(mark|roi|mask|seg|bbox|box|gt|via_)|truth|lesion"
)


def looks_like_annotations(path: Path, root: Path, images: Images) -> bool:
    """Tell whether a file of no known format may hold annotations all the same."""
    name, suffix = path.name.lower(), path.suffix.lower()
    is_ours = name == MEANINGS_FILE or _OUR_TABLES.fullmatch(name) or is_our_picture(path)
    is_other = _NEVER.fullmatch(suffix) or name.startswith(("~$", "readme"))
    if is_ours or is_other or name in CLASS_FILES or is_level_table(path):
        return False
    start = start_of(path) if suffix in _OF_ANY_TOOL else b""
    is_suspect = (
        is_called_annotations(path, root)
        or images.named_like(path).images
        or (suffix in TABLE_SUFFIXES and _lists_images(path))
        or _IMAGE_NAME.search(start)
        or _TELLING_KEY.search(start)
    )
    return bool(is_suspect) and _OUR_JSON not in start[: 2 * len(_OUR_JSON)]


def is_called_annotations(path: Path, root: Path) -> bool:
    """Tell whether a file's name or folder says that it holds annotations."""
    return bool(
        path.suffix.lower() in _ALWAYS
        or _TELLING_NAME.search(path.name.lower())
        or any(map(is_annotation_folder, path.parts[len(root.parts) : -1]))
    )


def stray_warnings(paths: Iterable[Path]) -> list[str]:
    """Return the warnings about such files, each with its way out."""
    names: dict[bool, list[str]] = {True: [], False: []}
    for path in paths:
        names[path.suffix.lower() in TABLE_SUFFIXES].append(str(path))
    return warning_about(
        "Tables that look like annotations are not read; name them on the command line, "
        "or call one marks.csv",
        names[True],
    ) + warning_about(
        "Files that look like annotations are not understood, so they mark nothing; export them "
        "as masks or in a format that docs/your-data.md lists, or give their boxes in a marks.csv",
        names[False],
    )


def _lists_images(table: Path) -> bool:
    try:
        return table.is_file() and bool(read_sheet(table, required=[IMAGE_KEYS], check=False).rows)
    except DatasetError:
        return False
