"""An image at every halving of its size."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Pixels

_SHORTEST, _LONGEST = 4, 16  # the least of the coarsest level's sides
_SEARCHED = 12  # the least side of a level on which characters are sought
_CHEAP = 250_000  # pixels


def read_only(pixels: Pixels) -> Pixels:
    """Kernels are compiled apart for arrays that can be written to; this keeps them to one."""
    view = pixels.view()
    view.flags.writeable = False
    return view


class Pyramid:
    def __init__(self, image: Pixels) -> None:
        level = cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.ndim == 2 else image
        self.levels = [read_only(np.ascontiguousarray(level, np.uint8))]
        while min(level.shape[:2]) >= 2 * _SHORTEST and max(level.shape[:2]) >= 2 * _LONGEST:
            height, width = level.shape[0] // 2, level.shape[1] // 2
            even = level[: 2 * height, : 2 * width]
            level = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
            self.levels.append(read_only(np.asarray(level, np.uint8)))

    def search_order(self) -> list[int]:
        """Depths: the finest that is cheap, then the coarser, then the finer.

        What is settled on the first is neither guessed at on the coarser ones nor paid for on the
        finer.
        """
        first = sum(level.size > 3 * _CHEAP for level in self.levels)
        count = sum(min(level.shape[:2]) >= _SEARCHED for level in self.levels) or 1
        return [*range(first, count), *reversed(range(min(first, count)))]

    def split(self, sizes: Floats, least: float) -> Iterator[tuple[NDArray[np.intp], Pixels, int]]:
        """Sort things by the coarsest level that leaves them `least` pixels: rows, level, scale."""
        depths = np.log2(np.maximum(sizes / least, 1)).astype(int).clip(max=len(self.levels) - 1)
        for depth in np.unique(depths).tolist():
            yield np.flatnonzero(depths == depth), self.levels[depth], 1 << depth
