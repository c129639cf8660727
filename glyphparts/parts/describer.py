"""From a glyph to the 8-bit parts that the papers' methods compare, alike for fonts and queries."""

import json
from dataclasses import asdict, dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Pixels
from glyphparts.parts import Extractor, make_extractor
from glyphparts.parts.frame import Frame

Descriptors = NDArray[np.uint8]  # (N, D)
PICTURE_SIDE = 32
LEVELS_PER_UNIT = 127
_SIMD_BYTES = 32  # FAISS compares other lengths one value at a time


def quantise(descriptors: Floats) -> Descriptors:
    """Values from -1 to 1 as bytes, which moves a descriptor of 64 values by about 0.02."""
    padded = np.pad(descriptors, [(0, 0), (0, -descriptors.shape[1] % _SIMD_BYTES)])
    return np.asarray(np.rint(padded * LEVELS_PER_UNIT + 128), np.uint8)


def dequantise(descriptors: Descriptors) -> Floats:
    return np.asarray((descriptors - np.float32(128)) / LEVELS_PER_UNIT, np.float32)


@dataclass(frozen=True, slots=True, eq=False)
class GlyphParts:
    """The N parts of one glyph."""

    descriptors: Descriptors
    places: Floats  # (N, 3) x, y and size; `picture` runs from 0 to 1
    picture: Pixels  # (PICTURE_SIDE, PICTURE_SIDE) the framed glyph, without the border


@dataclass(frozen=True, slots=True)
class Describer:
    name: str
    extractor: Extractor
    frame: Frame

    def __call__(self, ink: Pixels) -> GlyphParts:
        paper, border = self.frame(ink), self.frame.border
        found = self.extractor(paper)
        places = np.column_stack([found.xy + 0.5 - border, found.size]) / self.frame.size
        inside = paper[border:-border, border:-border]
        picture = cv2.resize(inside, (PICTURE_SIDE, PICTURE_SIDE), interpolation=cv2.INTER_AREA)
        return GlyphParts(
            quantise(found.descriptors), places.astype(np.float32), np.asarray(picture, np.uint8)
        )

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        saved = json.loads(text)
        extractor = make_extractor(saved["name"], **saved["extractor"])
        return cls(saved["name"], extractor, Frame(**saved["frame"]))
