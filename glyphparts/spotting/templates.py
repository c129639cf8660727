"""Choosing the templates that the spotter fits: a few taught glyphs of each class."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Glyph
from glyphparts.words.templates import Templates, looks_of_inks

__all__ = ["Templates", "build_templates"]

_SIDE = 48  # pixels; the densest kanji still keep their strokes apart
_MOST = 12_000  # from one teaching; a base model keeps as many again
_MOST_OF_A_CLASS = 18
# With more faces than that, a template only stands for a style and needs less detail.
_STYLE_SIDE = 30
_UNRELATED = 0.35  # a distance between looks
_POOL = 400  # glyphs of a class that are held while choosing


def build_templates(
    glyphs: Iterable[Glyph], class_of: Mapping[str, int], base: Templates | None = None
) -> dict[str, NDArray[Any]]:
    """The section for a stream of glyphs. `base` must number its classes as `class_of` does."""
    count = min(max(_MOST // len(set(class_of.values())), 2), _MOST_OF_A_CLASS)
    chosen: dict[int, list[Glyph]] = {}
    for index, pool in _sample_by_class(glyphs, class_of).items():
        side = _STYLE_SIDE if len(pool) > count == _MOST_OF_A_CLASS else _SIDE
        chosen[index] = [_shrink(glyph, side) for glyph in _representatives(pool, count)]
    if base is not None:
        for index in np.unique(base.classes).tolist():
            kept = chosen.setdefault(index, [])
            kept += [base.glyph(each) for each in base.of_class(index)]
            del kept[2 * count :]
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


def _representatives(pool: Sequence[Glyph], count: int) -> list[Glyph]:
    """Greedy k-medoids: the most typical glyph first, then those that cover the rest best."""
    if len(pool) == 1:
        return list(pool)
    looks = looks_of_inks([glyph.ink for glyph in pool]).astype(np.float64)
    lengths = (looks**2).sum(axis=1)
    distances = np.sqrt(np.maximum(lengths[:, None] + lengths - 2 * looks @ looks.T, 0))
    # Capped, so that odd faces do not take the places of the common kinds.
    nearest = np.full(len(pool), _UNRELATED)
    chosen: list[Glyph] = []
    while len(chosen) < count and nearest.max() > 1e-3:  # identical glyphs are kept once
        best = int(np.minimum(distances, nearest).sum(axis=1).argmin())
        nearest = np.minimum(nearest, distances[best])
        chosen.append(pool[best])
    return chosen


def _shrink(glyph: Glyph, longest: int) -> Glyph:
    scale = longest / max(glyph.ink.shape)
    if scale >= 1:
        return glyph
    height, width = (max(1, round(side * scale)) for side in glyph.ink.shape)
    ink = cv2.resize(glyph.ink, (width, height), interpolation=cv2.INTER_AREA)
    return replace(glyph, ink=np.asarray(ink, np.uint8), em=glyph.em * scale)
