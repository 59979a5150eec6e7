"""The page on which a reader answers suggested regions, and saves the answers as marks."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from PIL import Image
from platformdirs import user_downloads_path

from cad.core.geometry import Box, PixelBox
from cad.core.mammogram import Mammogram
from cad.core.marks import Case
from cad.figures.drawing.views import View, Viewer
from cad.reports.commands import polarity_flags, train_command
from cad.reports.pages import data_url, write_page

_SURROUNDINGS_MM = 4.0  # shown beyond the box, so that a vessel can be followed out of it
_BREAST_PX = (280, 340)


@dataclass(frozen=True)
class Picture:
    """An image within the page, and the part of the stored grid that it shows."""

    url: str
    box: Box


@dataclass(frozen=True)
class Question:
    """A region, with what a reader needs to judge it."""

    case: Case
    box: PixelBox
    spacing_mm: float
    crop: Picture
    breast: Picture


def draw_questions(case: Case, image: Mammogram, boxes: Sequence[PixelBox]) -> list[Question]:
    """Cut out regions of one image. A crop keeps every stored pixel."""
    viewer = Viewer(image)
    breast = _picture(viewer.whole(*_BREAST_PX), "jpeg")
    margin = _SURROUNDINGS_MM / image.spacing_mm
    questions = []
    for box in boxes:
        around = Box(box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin)
        crop = viewer.close_up(around, around.centre, max(image.width, image.height))
        questions.append(Question(case, box, image.spacing_mm, _picture(crop, "png"), breast))
    return questions


def write_questions(
    path: Path,
    questions: Sequence[Question],
    datasets: Sequence[Path] = (),
    invert: bool | None = None,
) -> Path:
    """Write the page. It shows no score, which would sway the reader.

    Args:
        path: The page's file.
        questions: In the order in which they are asked.
        datasets: All that is to be trained on beside the answers, earlier rounds' among them.
        invert: Whether the user called the images negatives, as training must too.

    Returns:
        Where a browser on this computer will save the answers. Each round has its own name.
    """
    regions = [
        {
            "name": each.case.name,
            "path": each.case.alias or str(each.case.path),
            "statedSpacing": each.case.spacing_mm,
            "spacing": each.spacing_mm,
            "box": each.box,
            "crop": vars(each.crop),
            "breast": vars(each.breast),
        }
        for each in questions
    ]
    # The browser keeps answers under this, so that they never pass to other questions.
    asked = json.dumps([(each["path"], each["box"]) for each in regions])
    digest = hashlib.sha256(asked.encode()).hexdigest()[:16]
    answers = user_downloads_path() / f"answers-{digest[:6]}.csv"
    write_page(
        path,
        "questions.html",
        regions=regions,
        digest=digest,
        answers_stem=answers.stem,
        command=train_command(
            *(each.absolute() for each in datasets), answers, *polarity_flags(invert), "--network"
        ),
    )
    return answers


def _picture(view: View, form: str) -> Picture:
    file = BytesIO()
    Image.fromarray(view.grey).save(file, form)
    return Picture(data_url(file.getvalue(), f"image/{form}"), view.box)
