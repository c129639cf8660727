"""A drawing of a glyph, and the ways to bring one to its ink."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True, eq=False)
class Drawing:
    """Lengths are in pixels of `ink`."""

    ink: NDArray[np.uint8]  # (H, W) coverage
    em: float
    left: float  # from the pen to the first column
    top: float  # from the baseline up to the first row

    def trimmed(self) -> Drawing | None:
        """Without its empty border; None if it has no ink."""
        rows, columns = (np.flatnonzero(self.ink.any(axis)) for axis in (1, 0))
        if not len(rows):
            return None
        ink = np.array(self.ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], order="C")
        return replace(self, ink=ink, left=self.left + int(columns[0]), top=self.top - int(rows[0]))

    def resized(self, size: int) -> Drawing:
        """With a longest side of `size`. A bitmap's pixels stay squares."""
        from PIL import Image  # outline fonts, the usual kind, never need it

        height, width = self.ink.shape
        scale = size / max(height, width)
        shape = max(1, round(width * scale)), max(1, round(height * scale))
        ink = np.array(Image.fromarray(self.ink).resize(shape, Image.Resampling.BOX))
        return Drawing(ink, self.em * scale, self.left * scale, self.top * scale)


def ink_from_colour(premultiplied: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Coverage from (H, W, 4) colour and alpha.

    Dark colours count more than light ones, which keeps an emoji's features, and white still
    counts, which keeps its outline.
    """
    ink = premultiplied[..., 3] - 0.75 * premultiplied[..., :3].mean(axis=2)
    scaled: NDArray[np.uint8] = (ink.clip(0) * (255 / ink.max(initial=1))).round().astype(np.uint8)
    return scaled
