"""Names for images, and for the files written about them."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from pathlib import Path, PurePosixPath

IMAGE_SUFFIXES = frozenset(
    {".bmp", ".dcm", ".dicom", ".ima", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff"}
)


def image_stem(name: str) -> str:
    """Drop a known image suffix, and no other: a UID's last number is part of the name."""
    suffix = PurePosixPath(name).suffix
    stem = name.removesuffix(suffix)
    is_a_name = stem.rpartition("/")[2].strip(".")  # dots alone would mean a folder
    return stem if suffix.lower() in IMAGE_SUFFIXES and is_a_name else name


def output_stems(names: Iterable[str], taken: Set[str] = frozenset()) -> list[str]:
    """Return a different relative stem for each name, with its folders kept.

    The suffix stays where two stems would collide, and names that are the same are numbered.
    None is among those ``taken``, which are ``folded``.
    """
    whole = [_inside(name) for name in names]
    stems = [image_stem(name) for name in whole]
    while clashes := [index for index in _clashes(stems, taken) if stems[index] != whole[index]]:
        for index in clashes:
            stems[index] = whole[index]
    return _numbered(stems, taken)


def distinct_names(
    names: Sequence[str], paths: Sequence[Path], taken: Set[str] = frozenset()
) -> list[str]:
    """Tell names from each other, and from those ``taken``, by putting their folders in front."""
    distinct = list(names)
    above = [
        list(path.absolute().parts[1 : -len(PurePosixPath(name).parts)])
        for name, path in zip(names, paths, strict=True)
    ]
    while clashes := [index for index in _clashes(distinct, taken) if above[index]]:
        for index in clashes:
            distinct[index] = _inside(f"{above[index].pop()}/{distinct[index]}")
    return _numbered(distinct, taken)


def folded(name: str) -> str:
    """Return what macOS and Windows compare: they ignore case and the coding of accents."""
    return unicodedata.normalize("NFC", name).casefold()


def file_named(folder: Path, names: Iterable[str]) -> Path | None:
    """Return the first of some lower-case names that a folder holds, in whatever case."""
    held: dict[str, str] = {}
    with suppress(OSError):
        held = {entry.name.lower(): entry.name for entry in folder.iterdir()}
    return next((folder / held[name] for name in names if name in held), None)


def _inside(name: str) -> str:
    """Keep a name from climbing out of the folder that it will be joined to."""
    parts = name.replace("\\", "/").split("/")
    kept = [part for part in parts if part not in ("", ".", "..") and not part.endswith(":")]
    return "/".join(kept) or "image"


def _clashes(names: Sequence[str], taken: Set[str]) -> list[int]:
    keys = [folded(name) for name in names]
    counts = Counter(keys)
    return [index for index, key in enumerate(keys) if counts[key] > 1 or key in taken]


def _numbered(names: Sequence[str], reserved: Set[str]) -> list[str]:
    taken = {folded(name) for name in names} | set(reserved)
    last_number = dict.fromkeys(reserved, 1)
    unique = []
    for name in names:
        key, candidate = folded(name), name
        while key in last_number and folded(candidate) in taken:
            last_number[key] += 1
            candidate = f"{name}-{last_number[key]}"
        last_number.setdefault(key, 1)
        taken.add(folded(candidate))
        unique.append(candidate)
    return unique
