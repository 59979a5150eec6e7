"""A folder of images, with ``masks/<stem>.png`` for some."""

from collections import defaultdict
from pathlib import Path, PurePosixPath

from cad.io.annotations.regions import MaskFile
from cad.io.datasets.folders import images_below
from cad.io.datasets.listing import Entry, Label, Listing
from cad.io.names import folded, image_stem

NAME = "images with masks"


def is_source(path: Path) -> bool:
    """Tell whether this is the folder of masks."""
    return path.name.lower() == "masks" and path.is_dir()


def read(masks: Path) -> Listing:
    """List the images beside a folder of masks. No mask means unmarked; a blank one, normal."""
    listing = Listing(NAME, masks.parent)
    images = [path for path in images_below(masks.parent) if not path.is_relative_to(masks)]
    listing.entries += [Entry(path) for path in images]
    by_whole, by_tail = defaultdict(list), defaultdict(list)
    for path in images:
        name = path.relative_to(masks.parent).as_posix()
        for spelling in {folded(name), folded(image_stem(name))}:
            by_whole[spelling].append(path)
            parts = PurePosixPath(spelling).parts
            for start in range(1, len(parts)):  # so that images/a.png is found by masks/a.png
                by_tail["/".join(parts[start:])].append(path)
    for mask in images_below(masks):
        stem = folded(image_stem(mask.relative_to(masks).as_posix()))
        match by_whole.get(stem) or by_tail.get(stem):
            case [path]:
                region = MaskFile(mask, empty_is_normal=True)
                listing.entries.append(Entry(path, str(mask), Label.CLUSTER, region))
            case [first, second, *_]:
                listing.problems.append(
                    f"{mask}: could be the mask of {first} or of {second}. "
                    "Give it the image's whole path and name, then .png."
                )
            case _:
                listing.problems.append(f"{mask}: has no image of that name. Rename or remove it.")
    return listing
