"""The model's `templates` section: a few taught glyphs of each class, with their metrics."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Glyph, Indices, Pixels

SECTION = "templates"
THUMBNAIL = 12


@dataclass(frozen=True, slots=True, eq=False)
class Templates:
    """T glyphs, ordered by class. The fields are the section's arrays."""

    classes: Indices  # (T,)
    shapes: Indices  # (T, 2) height and width
    starts: NDArray[np.int64]  # (T,) where each one begins in `pixels`
    pixels: Pixels  # every template's ink, row after row
    metrics: Floats  # (T, 5) em, left, top, advance and space, as in `Glyph`

    def __len__(self) -> int:
        return len(self.classes)

    @property
    def ems(self) -> Floats:
        """In pixels. A labelled image has no metrics, and is taken to fill most of an em."""
        em = self.metrics[:, 0]
        return np.where(em > 0, em, self.shapes.max(axis=1) / 0.85).astype(np.float32)

    def ink(self, index: int) -> Pixels:
        height, width = self.shapes[index]
        start = self.starts[index]
        return self.pixels[start : start + height * width].reshape(height, width)

    def glyph(self, index: int, label: str = "") -> Glyph:
        return Glyph(label, self.ink(index), "", *self.metrics[index].tolist())

    def looks(self, indices: range) -> Floats:
        return looks_of_inks([self.ink(index) for index in indices])

    def of_class(self, class_index: int) -> range:
        return range(*np.searchsorted(self.classes, [class_index, class_index + 1]))


def look_of(thumbnails: Floats, aspects: Floats) -> Floats:
    """Vectors that are close for alike drawings of a character. Ink runs from 0 to 1."""
    cells = thumbnails.reshape(len(aspects), THUMBNAIL**2) / THUMBNAIL
    return np.column_stack([cells, 0.3 * np.log(aspects)])


def looks_of_inks(inks: Sequence[Pixels]) -> Floats:
    size = (THUMBNAIL, THUMBNAIL)
    thumbnails = np.array([cv2.resize(ink, size, interpolation=cv2.INTER_AREA) for ink in inks])
    aspects = np.array([ink.shape[0] / ink.shape[1] for ink in inks], np.float32)
    return look_of(thumbnails / np.float32(255), aspects)
