"""Matplotlib figures at the sizes that journals ask for, saved as PNG, PDF and SVG."""

import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox, TransformedBbox
from numpy.typing import NDArray

from cad.core.geometry import Box
from cad.figures.drawing.surface import Align, Points
from cad.figures.style import DARK_GREY, Stroke
from cad.io.files import whole_file

FORMATS = ("png", "pdf", "svg")
COLUMN_MM, PAGE_MM = 85.0, 174.0  # within the one- and two-column widths of the usual publishers
MM_PER_INCH = 25.4
LINE_ART_DPI, PICTURE_DPI = 600, 300
_CREDIT_LETTER_MM = 1.3  # a little over the mean width of a letter at 6 points

_SETTINGS: dict[str, Any] = {
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "legend.title_fontsize": 7,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "text.parse_math": False,  # a dollar sign in a file's name is a dollar sign
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "cad",  # with no date either, the same results give the same bytes
}
_NO_DATE: dict[str, dict[str, None]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


@contextmanager
def journal_style() -> Iterator[None]:
    """Draw in the project's style, whatever the user's settings, and leave those as they were."""
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # a file named in Chinese, say
        yield


def new_figure(width_mm: float, height_mm: float) -> Figure:
    """Return a figure that needs no screen and no pyplot."""
    return Figure(figsize=(width_mm / MM_PER_INCH, height_mm / MM_PER_INCH), layout="constrained")


def credit(figure: Figure, words: str) -> None:
    """Write above a chart what gave its results, in lines that fit it."""
    width = int(figure.get_figwidth() * MM_PER_INCH / _CREDIT_LETTER_MM)
    lines = "\n".join(textwrap.fill(line, width) for line in words.splitlines())
    with journal_style():
        figure.suptitle(lines, x=0.99, ha="right", size=6, color=DARK_GREY)


def rendered(figure: Figure, form: str, dpi: int = LINE_ART_DPI) -> bytes:
    """Return the contents of a figure's file."""
    buffer = BytesIO()
    with journal_style():
        figure.savefig(buffer, format=form, dpi=dpi, metadata=_NO_DATE.get(form))
    return buffer.getvalue()


def save_figure(figure: Figure, path: Path, dpi: int = LINE_ART_DPI) -> None:
    """Write a figure in the format that its suffix names."""
    with whole_file(path) as file:
        file.write(rendered(figure, path.suffix[1:].lower(), dpi))


class VectorSurface:
    """A page-wide surface whose lines and text stay sharp, and whose pictures keep their pixels."""

    def __init__(self, width: int, height: int, background: str) -> None:
        inches = PAGE_MM / MM_PER_INCH
        self._points_per_px = 72 * inches / width
        with journal_style():
            self._figure = Figure(figsize=(inches, inches * height / width), facecolor=background)
            self._axes = self._figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
        self._axes.set_axis_off()
        self._axes.set_autoscale_on(False)
        self._layer = 0

    def picture(self, pixels: NDArray[np.uint8], frame: Box) -> None:
        self._axes.imshow(
            np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels,
            extent=(frame.x0, frame.x1, frame.y1, frame.y0),
            origin="upper",
            aspect="auto",
            interpolation="bicubic",
            zorder=self._next_layer(),
        )

    def fill(self, box: Box, colour: str) -> None:
        size = box.x1 - box.x0, box.y1 - box.y0
        patch = Rectangle(box[:2], *size, color=colour, linewidth=0, zorder=self._next_layer())
        self._axes.add_artist(patch)

    def line(self, points: Points, stroke: Stroke, clip: Box | None = None) -> None:
        line = Line2D(
            points[:, 0],
            points[:, 1],
            color=stroke.colour,
            linewidth=stroke.width_px * self._points_per_px,
            linestyle=(0, stroke.dashes) if stroke.dashes else "-",
            solid_capstyle="butt",
            snap=False,
            zorder=self._next_layer(),
        )
        self._axes.add_artist(line)
        if clip:
            corners = Bbox.from_extents(clip.x0, clip.y1, clip.x1, clip.y0)
            line.set_clip_path(None)
            line.set_clip_box(TransformedBbox(corners, self._axes.transData))

    def text(
        self, x: float, y: float, words: str, size_px: int, colour: str, align: Align = "left"
    ) -> None:
        self._axes.text(
            x,
            y,
            words,
            family="DejaVu Sans",
            size=size_px * self._points_per_px,
            color=colour,
            ha=align,
            parse_math=False,
            usetex=False,
            zorder=self._next_layer(),
        )

    def save(self, path: Path) -> None:
        save_figure(self._figure, path, PICTURE_DPI)

    def _next_layer(self) -> int:
        """Stack things in the order drawn, as paint does."""
        self._layer += 1
        return self._layer
