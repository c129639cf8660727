"""Which parts of an image some line has already accounted for."""

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Indices
from glyphparts.lines.framing import Reals

_CELL = 2  # pixels
_BITS = 3  # of a corner's place, below a cell


class Claims:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self._taken = np.zeros((shape[0] // _CELL + 1, shape[1] // _CELL + 1), np.uint8)

    def add(self, outline: Reals) -> None:
        corners = (outline.clip(-1e6, 1e6) / _CELL - 0.5) * 2**_BITS
        cv2.fillPoly(self._taken, [corners.round().astype(np.int32)], (1,), shift=_BITS)

    def cover(self, points: Reals | Floats | Indices) -> NDArray[np.bool_]:
        """For (N, 2) points."""
        x, y = (points // _CELL).astype(np.intp).T
        height, width = self._taken.shape
        return np.asarray(self._taken[y.clip(0, height - 1), x.clip(0, width - 1)] > 0)
