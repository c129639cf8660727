"""The model's `templates` section: a few taught glyphs of each class, with their metrics."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Glyph, Indices, Pixels

SECTION = "templates"
LONGEST_SIDE = 48  # pixels; the densest kanji still keep their strokes apart
PER_CLASS = 8  # from one teaching; a base model keeps as many again
_POOL = 256  # glyphs of a class that are held while choosing
_THUMBNAIL = 12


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

    def ink(self, index: int) -> Pixels:
        height, width = self.shapes[index]
        start = self.starts[index]
        return self.pixels[start : start + height * width].reshape(height, width)

    def glyph(self, index: int, label: str = "") -> Glyph:
        return Glyph(label, self.ink(index), "", *self.metrics[index].tolist())

    def of_class(self, class_index: int) -> range:
        return range(*np.searchsorted(self.classes, [class_index, class_index + 1]))


def build_templates(
    glyphs: Iterable[Glyph], class_of: Mapping[str, int], base: Templates | None = None
) -> dict[str, NDArray[Any]]:
    """The section for a stream of glyphs. `base` must number its classes as `class_of` does."""
    chosen = {
        index: [_shrink(glyph) for glyph in _representatives(pool)]
        for index, pool in _sample_by_class(glyphs, class_of).items()
    }
    if base is not None:
        for index in np.unique(base.classes).tolist():
            kept = chosen.setdefault(index, [])
            kept += [base.glyph(each) for each in base.of_class(index)]
            del kept[2 * PER_CLASS :]
    classes = [index for index in sorted(chosen) for _ in chosen[index]]
    ordered = [glyph for index in sorted(chosen) for glyph in chosen[index]]
    sizes = np.array([glyph.ink.size for glyph in ordered], np.int64)
    metrics = [(each.em, each.left, each.top, each.advance, each.space) for each in ordered]
    return {
        "classes": np.array(classes, np.int32),
        "shapes": np.array([glyph.ink.shape for glyph in ordered], np.int32),
        "starts": np.cumsum(sizes) - sizes,
        "pixels": np.concatenate([glyph.ink.ravel() for glyph in ordered]),
        "metrics": np.array(metrics, np.float32),
    }


def _sample_by_class(
    glyphs: Iterable[Glyph], class_of: Mapping[str, int]
) -> dict[int, list[Glyph]]:
    """A reservoir sample for each class, so that memory does not grow with the fonts."""
    rng = np.random.default_rng(0)
    pools: dict[int, list[Glyph]] = {}
    seen: dict[int, int] = {}
    for glyph in glyphs:
        if glyph.label not in class_of or not glyph.ink.any():
            continue
        index = class_of[glyph.label]
        pool = pools.setdefault(index, [])
        seen[index] = seen.get(index, 0) + 1
        if len(pool) < _POOL:
            pool.append(replace(glyph, ink=glyph.ink.copy()))  # a view would keep its shard alive
        elif (slot := rng.integers(seen[index])) < _POOL:
            pool[slot] = replace(glyph, ink=glyph.ink.copy())
    return pools


def _representatives(pool: Sequence[Glyph]) -> list[Glyph]:
    """Greedy k-medoids: the most typical glyph first, then those that cover the rest best."""
    if len(pool) == 1:
        return list(pool)
    looks = np.array([_look(glyph.ink) for glyph in pool])
    lengths = (looks**2).sum(axis=1)
    distances = np.sqrt(np.maximum(lengths[:, None] + lengths - 2 * looks @ looks.T, 0))
    nearest = np.full(len(pool), np.inf)
    chosen: list[Glyph] = []
    while len(chosen) < PER_CLASS and nearest.max() > 1e-3:  # identical glyphs are kept once
        best = int(np.minimum(distances, nearest).sum(axis=1).argmin())
        nearest = np.minimum(nearest, distances[best])
        chosen.append(pool[best])
    return chosen


def _look(ink: Pixels) -> NDArray[np.float64]:
    thumbnail = cv2.resize(ink, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)
    aspect = np.log(ink.shape[0] / ink.shape[1])
    return np.append(thumbnail.ravel() / (255 * _THUMBNAIL), 0.3 * aspect)


def _shrink(glyph: Glyph) -> Glyph:
    scale = LONGEST_SIDE / max(glyph.ink.shape)
    if scale >= 1:
        return glyph
    height, width = (max(1, round(side * scale)) for side in glyph.ink.shape)
    ink = cv2.resize(glyph.ink, (width, height), interpolation=cv2.INTER_AREA)
    return replace(glyph, ink=np.asarray(ink, np.uint8), em=glyph.em * scale)
