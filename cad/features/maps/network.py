"""Running the network, whose weights are a model file's plain arrays.

Its two graphs lie beside this module and hold no weights, so a model file chooses no operation.
"""

import hashlib
import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.features.maps.contrast import CELL_PX, Plane, compress
from cad.features.maps.layers import N_TRAITS, PARTS, Design

NOTHING = -12.0  # the log odds where the network did not look

_STRIP_PX = 320  # the first graph takes strips this tall, which bounds memory and skips background
_MOST_THREADS = 4  # each holds a strip's layers
_OVERLAP_PX = CELL_PX  # it sees 14 pixels beyond each place
_SHAPE_PX = 8  # the side of a cell of what it hands to the second graph


def load_onnxruntime() -> Any:
    """Import onnxruntime, and keep it from reporting its use to its maker.

    The variable keeps its uploader from starting, with threads that do not survive a fork. It is
    read only on the first import, and not by the builds that report through Windows' own tracing.
    The call serves for those, and where the caller imported the library first.
    """
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime  # late, since models of the other methods do without it

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def graph_path(design: Design, part: str) -> Path:
    """Return the file of one of a design's graphs."""
    return Path(__file__).with_name(f"{part}-{design.version}.onnx")


@dataclass(frozen=True, eq=False)
class Maps:
    """What the network makes of a plane.

    Attributes:
        calcium: The log odds of a calcification, every two pixels.
        clusters: The log odds of a cluster, for each cell.
        summary: The features from which those come, by features, rows and columns.
        shapes: The features of shape that the first graph hands to the second, likewise.
        kinds: The design's other maps, by name, as log odds.
    """

    calcium: Plane
    clusters: Plane
    summary: NDArray[np.float32]
    shapes: NDArray[np.float32]
    kinds: Mapping[str, Plane] = field(default_factory=dict)

    def traits_at(self, points: NDArray[np.float64]) -> NDArray[np.float32]:
        """Return a row of the features of shape for each (x, y) on the plane."""
        column, row = (points // _SHAPE_PX).astype(int).T
        return np.asarray(self.shapes[:, row, column].T)


@dataclass(frozen=True, eq=False)
class MapNetwork:
    """The network, with a row of weights for each output of each layer."""

    design: Design
    arrays: Mapping[str, NDArray[np.float32]]

    def __post_init__(self) -> None:
        for part in PARTS:
            for name, shape in self.design.weight_shapes(part).items():
                if self.arrays[name].size != np.prod(shape):
                    raise ValueError(f"its array {name!r} does not fit the network")

    def __reduce__(self) -> tuple[Any, ...]:
        return MapNetwork, (self.design, dict(self.arrays))  # a worker opens sessions of its own

    @cached_property
    def digest(self) -> str:
        """A digest of the weights."""
        weights = b"".join(self.arrays[name].tobytes() for name in sorted(self.arrays))
        return hashlib.sha256(weights).hexdigest()

    def open(self) -> None:
        """Load the runtime and the graphs now, rather than for the first plane."""
        _ = self._sessions

    def maps(self, contrast: Plane, searched: NDArray[np.bool_] | None = None) -> Maps:
        """Map a plane of contrast, skipping what is far from the cells that are ``searched``."""
        height, width = contrast.shape
        names = self.design.pixel_maps
        pixels = np.full((1, len(names), height // 2, width // 2), NOTHING, np.float32)
        margin_px = self.design.margin_cells * CELL_PX
        sides = ((each + 2 * margin_px) // _SHAPE_PX for each in contrast.shape)
        framed = np.full((1, N_TRAITS, *sides), self._blank_shapes, np.float32)
        shapes = _within(framed, margin_px // _SHAPE_PX)
        if searched is None:
            searched = np.ones((height // CELL_PX, width // CELL_PX), bool)
        session = self._sessions["grains"]

        def map_strip(top: int) -> None:
            bottom = min(top + _STRIP_PX, height)
            columns = np.flatnonzero(searched[top // CELL_PX : bottom // CELL_PX].any(axis=0))
            if not len(columns):
                return
            y0, x0 = max(top - _OVERLAP_PX, 0), max(columns[0] * CELL_PX - _OVERLAP_PX, 0)
            x1 = min((columns[-1] + 1) * CELL_PX + _OVERLAP_PX, width)
            strip = compress(contrast[y0 : bottom + _OVERLAP_PX, x0:x1])
            at_border = [[top == 0, bottom == height], [x0 == 0, x1 == width]]
            blank_px = np.multiply(at_border, min(margin_px, _OVERLAP_PX))
            outputs = session.run(None, {"input": np.pad(strip, blank_px)[None, None]})
            above, before = top - y0 + blank_px[0, 0], blank_px[1, 0]
            for whole, part, px in zip((pixels, shapes), outputs, (2, _SHAPE_PX), strict=True):
                own = whole[..., top // px : bottom // px, x0 // px : x1 // px]
                rest = part[..., above // px :, before // px :]
                own[:] = rest[..., : own.shape[-2], : own.shape[-1]]

        # OpenCV's number is that of the cores, or one in a worker that shares them with others.
        with ThreadPoolExecutor(min(cv2.getNumThreads(), _MOST_THREADS)) as threads:
            list(threads.map(map_strip, range(0, height, _STRIP_PX)))
        outputs = self._sessions["groups"].run(None, {"input": framed})
        cells, summary = (_within(each, self.design.margin_cells) for each in outputs)
        cells = np.where(searched, cells, np.float32(NOTHING))
        drawn = dict(zip(names + self.design.cell_maps, [*pixels[0], *cells[0]], strict=True))
        return Maps(drawn.pop("calcium"), drawn.pop("clusters"), summary[0], shapes[0], drawn)

    @cached_property
    def _blank_shapes(self) -> NDArray[np.float32] | float:
        """What the first graph makes of a plane with no contrast, if the design has a margin."""
        if not self.design.margin_cells:
            return 0.0
        blank = np.zeros((1, 1, 3 * CELL_PX, 3 * CELL_PX), np.float32)
        _, shapes = self._sessions["grains"].run(None, {"input": blank})
        return np.asarray(shapes[..., 3:4, 3:4])

    @cached_property
    def _sessions(self) -> dict[str, Any]:
        onnxruntime, sessions = load_onnxruntime(), {}
        for part in PARTS:
            shapes = self.design.weight_shapes(part)
            weights = [self.arrays[name].reshape(shape).copy() for name, shape in shapes.items()]
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = (
                1  # images and strips, not layers, are shared among the cores
            )
            options.enable_mem_pattern = False  # every strip has a size of its own
            values = [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in weights]
            options.add_external_initializers(list(shapes), values)
            sessions[part] = onnxruntime.InferenceSession(
                graph_path(self.design, part).read_bytes(),
                options,
                providers=["CPUExecutionProvider"],
            )
        return sessions


def _within(maps: NDArray[np.float32], margin: int) -> NDArray[np.float32]:
    return maps[..., margin : maps.shape[-2] - margin, margin : maps.shape[-1] - margin]
