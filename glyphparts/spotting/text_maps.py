"""What the detector's network is shown, and what it says. Pretraining and spotting share this."""

from typing import cast

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.storage.model_file import BUNDLED_MODEL

SECTION = "detector"
PADDLE = "paddle"  # the section's key for PP-OCR's detector, if a model has it too
PACKAGED_DETECTOR = BUNDLED_MODEL.with_name("detector.model")
CELL = 4  # pixels of a level for each cell of the maps
GRAIN = 16  # a picture's sides must be multiples of this

# The maps. The network knows text of a few heights, and a pyramid brings all text to one of them.
CORE = slice(0, 4)  # logits that each quarter of a cell lies along the middle of a line
PRINT = 4  # the logit that the cell lies in a line's band, or on a lone character
LOG_HEIGHT = 5  # of that band, over `USUAL_HEIGHT`
DIRECTION = slice(6, 8)  # the cosine and sine of twice the line's angle
MAPS = 8

USUAL_HEIGHT, TALLEST = 14.0, 30.0  # pixels
CORE_DEPTH, CORE_INSET = 0.44, 0.25  # in heights: across the line, and from each of its ends

_STEPS = np.arange(256) - 128.0
# A root, so that faint text is not so unlike bold text
_LEVELS = (np.sign(_STEPS) * (np.sqrt(np.abs(_STEPS) + 1) - 1) / 3).astype(np.float32)


def local_contrast(image: Pixels) -> Floats:
    """(3, H, W) how each pixel of an RGB picture differs from those around it."""
    around = cv2.blur(image, (25, 25), borderType=cv2.BORDER_REPLICATE)
    halves = cv2.addWeighted(image, 0.5, around, -0.5, 128)
    return cast(Floats, np.stack([cv2.LUT(each, _LEVELS) for each in cv2.split(halves)]))
