"""What a committee's maps teach about tissue that nobody has read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from cad.core.marks import Case
from cad.features.maps.contrast import Plane
from cad.training.network.excerpts import Excerpts
from cad.training.network.pictures import Content, Picture
from cad.training.network.survey import nearby_best

Beliefs = Mapping[Picture, Plane]  # the log odds of a cluster in each cell

# Tissue is clear at Li and Zhou's threshold of confidence. A cluster needs more: where lesions are
# rare, most of what reaches that threshold is benign calcium or the scanner's own artefact.
_CLEAR_BELOW, _LESION_ABOVE = float(logit(1 - 0.75)), float(logit(0.95))
_CLEARANCE_CELLS = 11  # the side of the square around a doubtful place in which nothing is clear


def is_unplaced(case: Case) -> bool:
    """Tell whether a report's cluster has no place. One that a reader drew is taken to be it."""
    return case.positive and not case.clusters


def is_unread(picture: Picture) -> bool:
    """Tell whether an excerpt is one for the committee to label."""
    return not picture.findings and bool((picture.contents == Content.UNREAD).any())


def as_read(picture: Picture) -> Picture:
    """Return an excerpt with nothing said of what nobody has read."""
    contents = picture.contents.copy()
    contents[contents == Content.UNREAD] = Content.UNKNOWN
    return replace(picture, contents=contents)


def lessons(images: Sequence[Excerpts], beliefs: Beliefs, *, unmarked: bool) -> list[Picture]:
    """Return the images' excerpts as a member is to learn them."""
    pictures = []
    for case, own in images:
        unread = list(filter(is_unread, own))
        pictures += [as_read(each) for each in own if not is_unread(each)]
        if is_unplaced(case) and unread:
            peaks = np.array([_unread_logits(each, beliefs[each]).max() for each in unread])
            best = unread.pop(int(peaks.argmax()))
            pictures.append(_labelled(best, beliefs[best], -np.inf, peaks.max() - 1))
        pictures += [
            _labelled(each, beliefs[each], _CLEAR_BELOW, _LESION_ABOVE)
            if unmarked
            else as_read(each)
            for each in unread
        ]
    return pictures


def _unread_logits(picture: Picture, logits: Plane) -> Plane:
    return np.where(picture.contents == Content.UNREAD, logits, np.float32(-np.inf))


def _labelled(picture: Picture, logits: Plane, clear_below: float, lesion_above: float) -> Picture:
    unread = picture.contents == Content.UNREAD
    contents, around = picture.contents.copy(), nearby_best(logits, _CLEARANCE_CELLS)
    lesion = unread & (nearby_best(_unread_logits(picture, logits), 3) > lesion_above)
    contents[unread & (around >= clear_below)] = Content.UNKNOWN
    contents[lesion] = Content.LESION
    confidence = np.where(lesion, expit(around), np.where(unread, expit(-around), 1))
    findings = ((Content.LESION, lesion),) * bool(lesion.any())
    return replace(picture, contents=contents, findings=findings, confidence=confidence)
