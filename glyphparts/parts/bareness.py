"""Tells bare paper, however grainy or unevenly lit, from a faint character."""

import cv2
import numpy as np

from glyphparts.glyph import Pixels
from glyphparts.parts.normalise import grey_levels

_BLOCKS = 6  # along each side
_LEAST_RATIO = 5.0  # white noise gives 1, and noise that JPEG has smoothed a little more
_LEAST_VARIANCE = 1.0  # in grey levels, squared


def is_bare(image: Pixels) -> bool:
    """Whether blocks of the image depart from a plane no more than its grain would make them."""
    grey = grey_levels(image)
    rows, columns = (max(1, min(_BLOCKS, side // 2)) for side in grey.shape)
    size = (columns, rows)
    means = cv2.resize(grey, size, interpolation=cv2.INTER_AREA).ravel()
    grain = float(np.mean(grey * grey) - np.mean(means * means)) * len(means) / grey.size
    plane = np.vstack([np.indices((rows, columns)).reshape(2, -1), np.ones(len(means))]).T
    departures = means - plane @ np.linalg.lstsq(plane, means)[0]
    return bool(departures.var() < max(_LEAST_RATIO * grain, _LEAST_VARIANCE))
