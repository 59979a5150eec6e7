"""The model file: a zip of ``model.json`` and ``.npy`` arrays, never a pickle.

A model file may come from a stranger. Every size is checked before memory is taken, and every
index before a tree is walked.
"""

import hashlib
import io
import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any, NoReturn

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from cad.errors import ModelError
from cad.forest import Forest
from cad.io.files import whole_file
from cad.io.model_file.forest_checks import check_forest, require

FORMAT = "mammo-cad model"
FORMAT_VERSION = 1
MAX_MODEL_BYTES = 256 << 20  # packed and unpacked alike: ten million nodes with two classes
MAX_MANIFEST_BYTES = 8 << 20
MAX_PARTS = 1_000  # forests and plain arrays together

_MANIFEST = "model.json"
_FOREST_FIELDS = {
    "roots": np.dtype("<i4"),
    "feature": np.dtype("<i4"),
    "threshold": np.dtype("<f4"),
    "left": np.dtype("<i4"),
    "right": np.dtype("<i4"),
    "missing_left": np.dtype("?"),
    "value": np.dtype("<f4"),
}
_PLAIN = np.dtype("<f4")
_ENTRY_SIGNATURE = b"PK\x01\x02"
_UNIX = 3
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OverflowError,
    RuntimeError,  # encrypted members, unknown zip features, JSON nested too deep
    SyntaxError,
    TokenError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True, eq=False)
class ModelFile:
    """What ``write_model`` was given, and the SHA-256 of the file."""

    metadata: dict[str, Any]
    forests: dict[str, Forest]
    arrays: dict[str, NDArray[np.float32]]
    sha256: str


def write_model(
    path: Path,
    metadata: Mapping[str, Any],
    forests: Mapping[str, Forest],
    arrays: Mapping[str, NDArray[np.float32]] | None = None,
) -> None:
    """Write a model. The same arguments give the same bytes.

    ``metadata`` must be strict JSON, and ``arrays`` finite, with two dimensions at most.
    """
    arrays = arrays or {}
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "forests": {name: {"n_features": int(each.n_features)} for name, each in forests.items()},
        "arrays": list(arrays),
        "metadata": metadata,
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        _add(archive, _MANIFEST, json.dumps(manifest, indent=1, allow_nan=False).encode())
        for name, forest in forests.items():
            for field, dtype in _FOREST_FIELDS.items():
                _add(archive, f"{name}/{field}.npy", _npy(getattr(forest, field), dtype))
        for name, array in arrays.items():
            _add(archive, f"{name}.npy", _npy(array, _PLAIN))
    try:
        _unpack(path, packed.getvalue())
    except ValueError as error:
        raise ModelError(
            f"{path}: not written, as it could not be loaded again: {error}. "
            "Train it with other settings."
        ) from error
    with whole_file(Path(path)) as file:
        file.write(packed.getvalue())


def read_model(path: Path) -> ModelFile:
    """Read a model, or raise ``ModelError``."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(min(Path(path).stat().st_size, MAX_MODEL_BYTES) + 1)
    except OSError as error:
        raise ModelError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    try:
        return _unpack(path, data)
    except _DAMAGE as error:
        raise ModelError(
            f"{path}: is not a usable model file: {error}. "
            "Copy it again, or make one with `cad train`."
        ) from error


def _npy(array: NDArray[Any], dtype: np.dtype[Any]) -> bytes:
    data = io.BytesIO()
    np.save(data, np.asarray(array, dtype, order="C"), allow_pickle=False)
    return data.getvalue()


def _add(archive: zipfile.ZipFile, name: str, data: bytes) -> None:
    entry = zipfile.ZipInfo(name)  # dated 1980, not now
    entry.create_system, entry.external_attr = _UNIX, 0o644 << 16
    archive.writestr(entry, data, zipfile.ZIP_DEFLATED)


def _unpack(path: Path, data: bytes) -> ModelFile:
    too_large = f"it is over the limit of {MAX_MODEL_BYTES >> 20} MB"
    too_many = f"it is over the limit of {MAX_PARTS:,} forests and arrays"
    require(data, "it is empty")
    require(not data.startswith(b"\x80"), "it is a pickle, which could run any code")
    require(len(data) <= MAX_MODEL_BYTES, too_large)
    # Opening a zip makes an object of every entry, so count them first, with room to spare.
    require(data.count(_ENTRY_SIGNATURE) <= 2 * MAX_PARTS * len(_FOREST_FIELDS), too_many)
    require(zipfile.is_zipfile(io.BytesIO(data)), "it is no zip archive, or is cut short")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        manifest = _read_manifest(path, archive)
        require(len(manifest["forests"]) + len(manifest["arrays"]) <= MAX_PARTS, too_many)
        require(sum(each.file_size for each in archive.infolist()) <= MAX_MODEL_BYTES, too_large)
        forests = {
            name: _read_forest(archive, name, entry) for name, entry in manifest["forests"].items()
        }
        arrays = {name: _read_plain(archive, name) for name in dict.fromkeys(manifest["arrays"])}
    return ModelFile(manifest["metadata"], forests, arrays, hashlib.sha256(data).hexdigest())


def _read_member(archive: zipfile.ZipFile, name: str, limit: int = MAX_MODEL_BYTES) -> bytes:
    try:
        entry = archive.getinfo(name)
    except KeyError:
        raise ValueError(f"it has no {name}") from None
    require(entry.file_size <= limit, f"{name} is over the limit of {limit >> 20} MB")
    require(
        entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED),
        f"{name} is packed by another method than deflate",
    )
    with archive.open(entry) as member:
        return member.read(entry.file_size)  # without a size, it would unpack all that is there


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{_MANIFEST} holds {name}, which is no JSON")


def _read_manifest(path: Path, archive: zipfile.ZipFile) -> dict[str, Any]:
    text = _read_member(archive, _MANIFEST, MAX_MANIFEST_BYTES)
    manifest: dict[str, Any] = json.loads(text, parse_constant=_refuse_constant)
    require(isinstance(manifest, dict), f"{_MANIFEST} is not ours")
    version = manifest.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ModelError(
            f"{path}: is in model format {version}, newer than the format {FORMAT_VERSION} that "
            "this release reads. Upgrade mammo-cad."
        )
    require(manifest.get("format") == FORMAT, f"{_MANIFEST} is not ours")
    require(version == FORMAT_VERSION, f"{_MANIFEST} has no known format_version")
    for key, kind in (("forests", dict), ("arrays", list), ("metadata", dict)):
        require(isinstance(manifest.get(key), kind), f"{_MANIFEST} has no {key}")
    require(all(isinstance(name, str) for name in manifest["arrays"]), "an array has no name")
    return manifest


def _read_array(archive: zipfile.ZipFile, name: str, dtype: np.dtype[Any]) -> NDArray[Any]:
    data = _read_member(archive, name)
    stream = io.BytesIO(data)
    require(npy.read_magic(stream) == (1, 0), f"{name} is in another .npy version than 1.0")
    shape, by_columns, stored = npy.read_array_header_1_0(stream)
    require(not stored.hasobject, f"{name} is a pickle, which could run any code")
    require(stored == dtype and not by_columns, f"{name} does not hold rows of {dtype.name}")
    require(
        math.prod(shape) * dtype.itemsize == len(data) - stream.tell(),
        f"{name} declares the shape {shape}, which is not what it holds",
    )
    return np.frombuffer(data, dtype, offset=stream.tell()).reshape(shape)


def _read_plain(archive: zipfile.ZipFile, name: str) -> NDArray[np.float32]:
    array = _read_array(archive, f"{name}.npy", _PLAIN)
    require(array.ndim <= 2, f"the array {name!r} has more than two dimensions")
    require(np.isfinite(array).all(), f"the array {name!r} is not finite")
    return array


def _read_forest(archive: zipfile.ZipFile, name: str, entry: object) -> Forest:
    n_features = entry.get("n_features") if isinstance(entry, dict) else None
    if not isinstance(n_features, int) or not 0 < n_features <= np.iinfo(np.int32).max:
        raise ValueError(f"the forest {name!r} has no number of features")
    arrays = {
        field: _read_array(archive, f"{name}/{field}.npy", dtype)
        for field, dtype in _FOREST_FIELDS.items()
    }
    forest = Forest(**arrays, n_features=n_features)
    try:
        check_forest(forest)
    except ValueError as error:
        raise ValueError(f"the forest {name!r} {error}") from None
    return forest
