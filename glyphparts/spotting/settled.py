"""Where characters have been found beyond doubt, so that their ink is not searched again."""

import cv2
import numpy as np

from glyphparts.glyph import Floats, Indices, Pixels
from glyphparts.spotting.guesses import Guesses, quads_of, sizes_of
from glyphparts.words.templates import Templates

_CELL = 4  # pixels of the image
_HALO = 5  # pixels of a template; the middle of a ring or a frame stays open


class Settled:
    def __init__(self, image: Pixels, templates: Templates) -> None:
        height, width = image.shape[:2]
        self._sizes = np.zeros((height // _CELL + 1, width // _CELL + 1), np.uint16)
        self._templates = templates

    def size_at(self, points: Floats | Indices) -> Floats:
        """For (N, 2) points, the size of the settled character there, or 0."""
        x, y = (points // _CELL).astype(np.intp).T
        height, width = self._sizes.shape
        return np.asarray(self._sizes[y.clip(0, height - 1), x.clip(0, width - 1)], np.float32)

    def add(self, guesses: Guesses) -> None:
        reach = np.ones((2 * _HALO + 1, 2 * _HALO + 1), np.uint8)
        for guess, quad, size in zip(guesses, quads_of(guesses), sizes_of(guesses), strict=True):
            ink = cv2.copyMakeBorder(self._templates.ink(guess["template"]), 2, 2, 2, 2, 0)
            low = (quad.min(axis=0) // _CELL - 1).clip(0).astype(int)
            high = (quad.max(axis=0) // _CELL + 2).clip(0).astype(int)
            window = self._sizes[low[1] : high[1], low[0] : high[0]]
            if window.size:
                warp = guess["pose"] / _CELL
                warp[:, 2] -= low + 0.5 + 1.5 * warp[:, :2].sum(axis=1)
                cover = cv2.warpAffine(cv2.dilate(ink, reach), warp, window.shape[::-1])
                window[(cover > 100) & (window < size)] = min(size, 65535)
