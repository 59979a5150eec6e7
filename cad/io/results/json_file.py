"""The JSON file that holds one image's result. docs/results.md describes the format."""

import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from cad.core import NOTICE
from cad.core.findings import (
    CALCIFICATION_MEASURES,
    CLUSTER_MEASURES,
    DESCRIPTORS,
    Block,
    Calcification,
    Cluster,
    Other,
    Result,
)
from cad.core.geometry import PixelBox
from cad.errors import ResultsError
from cad.io.files import write_text

FORMAT_VERSION = 1

_OF_DEPTH = ("slice", "slice_range", "depth_range_mm")
_SNIFFED_BYTES = 1 << 16
_OPENING = b'{"format_version"'
_AFTER_CLUSTERS = re.compile(rb'(?<=\]),\n  "(unclustered|blocks)": ')


class SavedResult(NamedTuple):
    """A result as read from its file.

    Attributes:
        result: What was found.
        source: Where the image was, if it came from a file.
        fingerprint: A digest of all that went into the result, by which a run is resumed.
        sha256: Of the image's file, if the result says.
    """

    result: Result
    source: Path | None
    fingerprint: str | None
    sha256: str = ""


def write_result(
    path: Path,
    result: Result,
    source: Path | None = None,
    *,
    fingerprint: str | None = None,
    sha256: str = "",
) -> None:
    """Write a result, whole or not at all.

    Args:
        path: The file to write.
        result: What was found.
        source: The image's file.
        fingerprint: A digest of all that went into the result.
        sha256: Of the image's file.
    """
    unclustered, others = result.unclustered, result.others
    fields = {
        "format_version": FORMAT_VERSION,
        "notice": NOTICE,
        "image": result.image,
        "source": None if source is None else str(source.absolute()),
        **({"sha256": sha256} if sha256 else {}),
        **({"series_sha256": result.series_sha256} if result.series_sha256 else {}),
        "width": int(result.width),
        "height": int(result.height),
        **({"slices": result.slices} if result.slices else {}),
        "spacing_mm": float(result.spacing_mm),
        "spacing_source": result.spacing_source,
        **({} if result.inverted is None else {"inverted": result.inverted}),
        "model": {"name": result.model_name, "sha256": result.model_sha256},
        "threshold": float(result.threshold),
        **({"nipple": list(map(float, result.nipple))} if result.nipple else {}),
        "clusters": [_cluster_fields(cluster) for cluster in result.clusters],
        **({} if others is None else {"others": [_stated(each) for each in others]}),
        **({} if unclustered is None else {"unclustered": _calcification_fields(unclustered)}),
        "blocks": [{"box": _box(b.box), "score": float(b.score)} for b in result.blocks],
        "warnings": list(result.warnings),
        "fingerprint": fingerprint,
    }
    lines = (f"  {_json(name)}: {_one_item_a_line(value)}" for name, value in fields.items())
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_result(path: Path, *, clusters_only: bool = False) -> SavedResult:
    """Read a result. Fields that this version does not know are ignored.

    Args:
        path: The result's file.
        clusters_only: Leave out all that follows the findings, which is most of the file.
    """
    try:
        data = path.read_bytes()
        if clusters_only and (rest := _AFTER_CLUSTERS.search(data)):
            data = data[: rest.start()] + b', "blocks": [], "warnings": []}'
        fields = json.loads(data)
        if fields["format_version"] > FORMAT_VERSION:
            raise ResultsError(
                f"{path}: is in result format {fields['format_version']}, and this version of cad "
                f"reads up to {FORMAT_VERSION}. Upgrade mammo-cad."
            )
        source = fields.get("source")
        return SavedResult(
            _result(fields),
            path.parent / source if source else None,
            fields.get("fingerprint"),
            fields.get("sha256", ""),
        )
    except OSError as error:
        raise ResultsError(f"{path}: cannot be read ({error.strerror or error}).") from error
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise ResultsError(
            f"{path}: is damaged, or is not a result of cad. Run `cad detect` to make it again."
        ) from error


def is_other_json(path: Path) -> bool:
    """Tell another program's file from a result, even a damaged one.

    Args:
        path: A file whose name ends in ``.json``. After a crash or a full disk, a result may be
            empty, cut short, or filled with NUL bytes.
    """
    try:
        with path.open("rb") as file:
            start = file.read(_SNIFFED_BYTES)
    except OSError:
        return path.is_dir()
    letters = start.translate(None, b"\0 \t\r\n")  # which also makes UTF-16 legible
    return not (_OPENING[1:] in letters or _OPENING.startswith(letters))


def _json(value: object) -> str:
    return json.dumps(value, allow_nan=False)


def _one_item_a_line(value: object) -> str:
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(f"    {_json(item)}" for item in value) + "\n  ]"
    return _json(value)


def _cluster_fields(cluster: Cluster) -> dict[str, object]:
    fields: dict[str, object] = {
        "x": float(cluster.x),
        "y": float(cluster.y),
        "box": _box(cluster.box),
        "score": float(cluster.score),
        "size_mm": float(cluster.size_mm),
        "specks": [[float(x), float(y)] for x, y in cluster.specks],
    }
    if cluster.slice is not None:
        fields |= {name: getattr(cluster, name) for name in _OF_DEPTH}
    if cluster.extent_mm is None:
        return fields
    fields |= {name: getattr(cluster, name) for name in CLUSTER_MEASURES}
    fields |= {name: value for name in DESCRIPTORS if (value := getattr(cluster, name)) is not None}
    return fields | {"calcifications": _calcification_fields(cluster.calcifications)}


def _calcification_fields(calcifications: Iterable[Calcification]) -> list[dict[str, object]]:
    return list(map(_stated, calcifications))


def _calcifications(listed: Iterable[dict[str, Any]]) -> tuple[Calcification, ...]:
    return tuple(
        Calcification(
            **{name: float(each[name]) for name in CALCIFICATION_MEASURES},
            outline=tuple(map(_point, each["outline"])),
            slice=_optional(each, "slice", int),
        )
        for each in listed
    )


def _optional(fields: dict[str, Any], name: str, kind: Callable[[Any], object]) -> Any:
    return None if fields.get(name) is None else kind(fields[name])


def _stated(finding: Calcification | Other) -> dict[str, object]:
    return {name: value for name, value in vars(finding).items() if value is not None}


def _other(fields: dict[str, Any]) -> Other:
    return Other(
        kind=str(fields["kind"]),
        box=_box(fields["box"]),
        score=float(fields["score"]),
        area_mm2=float(fields["area_mm2"]),
        outlines=tuple(tuple(map(_point, outline)) for outline in fields["outlines"]),
        slice=_optional(fields, "slice", int),
    )


def _box(edges: Any) -> PixelBox:
    x0, y0, x1, y1 = map(int, edges)
    return x0, y0, x1, y1


def _point(place: Any) -> tuple[float, float]:
    x, y = map(float, place)
    return x, y


def _result(fields: dict[str, Any]) -> Result:
    spacing_mm = float(fields["spacing_mm"])
    return Result(
        image=str(fields["image"]),
        width=int(fields["width"]),
        height=int(fields["height"]),
        spacing_mm=spacing_mm,
        spacing_source=str(fields["spacing_source"]),
        model_name=str(fields["model"]["name"]),
        model_sha256=str(fields["model"]["sha256"]),
        threshold=float(fields["threshold"]),
        clusters=tuple(_cluster(cluster, spacing_mm) for cluster in fields["clusters"]),
        blocks=tuple(Block(_box(b["box"]), float(b["score"])) for b in fields["blocks"]),
        warnings=tuple(map(str, fields["warnings"])),
        nipple=_point(fields["nipple"]) if fields.get("nipple") else None,
        others=tuple(map(_other, fields["others"])) if "others" in fields else None,
        unclustered=_calcifications(fields["unclustered"]) if "unclustered" in fields else None,
        inverted=_optional(fields, "inverted", bool),
        slices=_optional(fields, "slices", int),
        series_sha256=str(fields.get("series_sha256", "")),
    )


def _cluster(fields: dict[str, Any], spacing_mm: float) -> Cluster:
    x0, y0, x1, y1 = box = _box(fields["box"])
    return Cluster(
        x=float(fields["x"]),
        y=float(fields["y"]),
        box=box,
        score=float(fields["score"]),
        size_mm=float(fields.get("size_mm", max(x1 - x0, y1 - y0) * spacing_mm)),
        specks=tuple(map(_point, fields.get("specks", ()))),
        calcifications=_calcifications(fields.get("calcifications", ())),
        **{name: _optional(fields, name, float) for name in (*CLUSTER_MEASURES, "suspicion")},
        morphology=_optional(fields, "morphology", str),
        distribution=_optional(fields, "distribution", str),
        slice=_optional(fields, "slice", int),
        slice_range=_optional(fields, "slice_range", lambda ends: tuple(map(int, _point(ends)))),
        depth_range_mm=_optional(fields, "depth_range_mm", _point),
    )
