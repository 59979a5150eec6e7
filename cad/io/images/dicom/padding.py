"""Making the padding of an image look like its background."""

import numpy as np
from numpy.typing import NDArray

from cad.io.images.levels import sample
from cad.mammogram import Pixels

_BACKGROUND_BAND = 0.03  # of the range: how far a background's noise reaches above its darkest
_LEAST_BACKGROUND = 0.05  # of the pixels; tissue never crowds so into one narrow band
_SKIN_STEP = 0.25  # of the range: from the air up to the thinnest tissue that was kept


def fill_padding(pixels: Pixels, padding: NDArray[np.bool_]) -> None:
    """Set the padding to the background's level, in place. Calcium must be bright already."""
    is_padding = sample(padding)
    padded, rest = sample(pixels)[is_padding], sample(pixels)[~is_padding]
    if not padded.size or not rest.size:
        return
    darkest, brightest = np.percentile(rest, [0.1, 99.9])
    dark = rest[rest <= darkest + _BACKGROUND_BAND * (brightest - darkest)]
    if dark.size >= _LEAST_BACKGROUND * rest.size:
        level = np.median(dark)
    elif padded.max() > darkest:
        level = max(0, darkest - _SKIN_STEP * (brightest - darkest))
    else:
        return  # the padding is all the background there is, and is dark already
    pixels[_reaching_the_edge(padding)] = round(level)


def _reaching_the_edge(padding: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Leave out tissue that only happens to have the value, such as a saturated speck."""
    import cv2

    reached = 2
    framed = np.pad(padding.view(np.uint8), 1, constant_values=1)
    cv2.floodFill(framed, None, (0, 0), (reached,))
    return np.asarray(framed[1:-1, 1:-1] == reached)
