"""The square of paper on which an extractor sees a glyph."""

from dataclasses import dataclass

import cv2
import numpy as np

from glyphparts.glyph import Pixels


@dataclass(frozen=True, slots=True)
class Frame:
    """How ink is laid on a square of paper before its parts are found."""

    size: int = 96  # what the ink's longer side becomes, in pixels
    border: int = 24
    stretch: float = 1.0  # the shorter side grows towards `size` by up to this factor

    def __post_init__(self) -> None:
        if self.size < 8 or min(self.border, self.stretch) < 1:
            raise ValueError("size starts at 8, and border and stretch at 1")

    def ink_box(self, ink: Pixels) -> tuple[int, int, int, int]:
        """Left, top, width and height of the ink on the paper."""
        height, width = (
            max(1, round(self.size * min(1, self.stretch * side / max(ink.shape))))
            for side in ink.shape
        )
        left, top = (self.border + (self.size - side) // 2 for side in (width, height))
        return left, top, width, height

    def __call__(self, ink: Pixels) -> Pixels:
        """Black ink on white paper."""
        left, top, width, height = self.ink_box(ink)
        way = cv2.INTER_AREA if max(ink.shape) > self.size else cv2.INTER_LINEAR
        paper = np.full((self.size + 2 * self.border,) * 2, 255, np.uint8)
        resized = cv2.resize(ink, (width, height), interpolation=way)
        paper[top : top + height, left : left + width] = 255 - resized
        return paper
