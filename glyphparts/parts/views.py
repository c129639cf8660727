"""Other ways to look at a crop, for when the first leaves doubt."""

from collections.abc import Sequence

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.parts.cells import CELL_SHAPE, Cells, describe_patch
from glyphparts.parts.normalise import PATCH, find_ink, grey_levels, to_patch

VIEWS = 2
_TURNS = [cv2.getRotationMatrix2D((PATCH / 2 - 0.5,) * 2, angle, 0.95) for angle in (-10, 10)]


def describe_views(images: Sequence[Pixels]) -> Cells:
    """(N, VIEWS, ...) cells of N crops."""
    cells = np.empty((len(images), VIEWS, *CELL_SHAPE), np.uint8)
    for image, out in zip(images, cells, strict=True):
        for view, patch in enumerate(_views(grey_levels(image))):
            describe_patch(patch, out[view])
    return cells


def _views(grey: Floats) -> list[Floats]:
    box, paper, _, trimmed = find_ink(grey)
    if trimmed:  # ink and paper are plain, so the doubt is about the shape
        patch = to_patch(grey, box, paper)
        return [np.asarray(cv2.warpAffine(patch, turn, (PATCH, PATCH))) for turn in _TURNS]
    # In a tight or busy crop, the ink may have been taken for paper, or some of it cut off.
    whole = (0.0, 0.0, float(grey.shape[1]), float(grey.shape[0]))
    (mean,), (deviation,) = (each.ravel().tolist() for each in cv2.meanStdDev(grey))
    other_paper = mean + (deviation if mean > paper else -deviation)
    return [to_patch(grey, whole, paper), to_patch(grey, whole, other_paper)]
