"""The settings of `local-ransac`, and its section: SIFT features of glyphs and their inverses."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from glyphparts.parts.describer import Describer, Descriptors, GlyphParts, dequantise
from glyphparts.parts.frame import Frame
from glyphparts.parts.sift import Sift
from glyphparts.search.index import Index, build_index, measure_recall

SECTION = "local-ransac"

# The paper's references are 60-point characters in a box of 97 pixels, doubled.
DESCRIBER = Describer("sift", Sift(upright=False), Frame(size=144, border=25))


@dataclass(frozen=True, slots=True)
class LocalRansacSettings:
    """The constants of Iwamura, Kobayashi and Kise, in pixels of the query image."""

    evaluated: int = 2  # their e: the matches that test a pose, besides the three that give it
    iterations: int = 100
    tolerance: float = 10.0
    centre_distance: float = 20.0
    area_difference: float = 10_000.0
    # Of two overlapping boxes, the weaker goes when their centres are close...
    duplicates: Literal[
        "close-or-unlike",  # ...or their areas differ by more than `area_difference`
        "close-and-unlike",  # ...and they do, which is the paper's sentence taken literally
        "close-and-alike",  # ...and they do not
    ] = "close-or-unlike"
    # Not the paper's. Its photographs, shrunk to this, give about as many features as its Table II.
    longest_side: int = 1456

    def __post_init__(self) -> None:
        if min(self.evaluated, self.iterations, self.tolerance, self.longest_side) <= 0:
            raise ValueError("evaluated, iterations, tolerance and longest_side must be positive")


def invert(descriptors: Descriptors) -> Descriptors:
    """The SIFT descriptors of the inverse image.

    Its keypoints lie at the same places, turned by half a circle. Every gradient turns with them,
    so only the order of the sixteen cells changes.
    """
    return descriptors.reshape(-1, 16, 8)[:, ::-1].reshape(-1, 128)


def build_local_references(
    glyphs: Iterable[tuple[int, NDArray[np.uint8], GlyphParts]],
    settings: LocalRansacSettings,
    seed: int,
) -> dict[str, NDArray[Any]]:
    """The section for glyphs given as class, ink and `DESCRIBER`'s parts: two references each."""
    frame = DESCRIBER.frame
    classes, extents, places, descriptors = [], [], [], []
    for class_index, ink, parts in glyphs:
        left, top, width, height = frame.ink_box(ink)
        from_corner = parts.places[:, :2] * frame.size + frame.border - (left, top)
        classes += [class_index] * 2
        extents += [(width, height)] * 2
        places += [from_corner] * 2
        descriptors += [parts.descriptors, invert(parts.descriptors)]
    vectors = dequantise(np.concatenate(descriptors))
    index = build_index(vectors, seed)
    return {
        "settings": np.frombuffer(json.dumps(asdict(settings)).encode(), np.uint8),
        "index": index,
        "recall": np.array([measure_recall(Index(index), vectors)], np.float32),
        "classes": np.array(classes, np.int32),  # of each reference
        "extents": np.array(extents, np.float32),  # its ink's width and height
        "features": np.array([len(each) for each in places], np.int32),
        "places": np.concatenate(places, dtype=np.float32),  # from the ink's top left corner
    }
