"""Settles a doubt between two shapes that differ only in proportion, such as a sans-serif I and l.

The words are taught to overlook weight and stretch. Where a model knows only a few faces, a crop
that has just the proportions of one taught glyph is probably that glyph.
"""

from functools import cache

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.parts.normalise import glyph_from_image
from glyphparts.spotting.evidence import FEW_STYLES
from glyphparts.words.templates import Templates

_SIDE = 96
_ALIKE = 0.3  # a distance between looks
_SPREAD = 0.04  # of the elongation, between crops of one glyph
_CHANCE = 0.1  # the likelihood of a crop that is stretched, or in another face


class Proportions:
    def __init__(self, templates: Templates) -> None:
        self._templates = templates
        self._elongations = cache(self._elongations_of)
        self._are_alike = cache(self._compare)

    def odds(self, image: Pixels, first: int, second: int) -> float:
        """How much likelier the crop's proportions make the first class than the second."""
        if not self._are_alike(first, second):
            return 1.0
        seen = _elongation(image)
        one, other = (
            _CHANCE + np.exp(-0.5 * ((self._elongations(each) - seen) / _SPREAD) ** 2).max()
            for each in (first, second)
        )
        return float(one / other)

    def _compare(self, first: int, second: int) -> bool:
        rows = [self._templates.of_class(each) for each in (first, second)]
        if not all(0 < len(each) <= FEW_STYLES for each in rows):
            return False
        one, other = map(self._templates.looks, rows)
        return bool(np.linalg.norm(one[:, None] - other, axis=2).min() < _ALIKE)

    def _elongations_of(self, class_index: int) -> Floats:
        inks = map(self._templates.ink, self._templates.of_class(class_index))
        return np.array([_elongation(np.pad(ink, 4)) for ink in inks], np.float32)


def _elongation(image: Pixels) -> float:
    """The logarithm of height over width, of what is at least half ink. Blur leaves that alone."""
    glyph = glyph_from_image(image, "", _SIDE)
    if glyph is None:
        return 0.0
    ink = glyph.ink.astype(np.float32)
    full = np.percentile(ink[ink >= ink.max() / 2], 70) + 1
    moments = cv2.moments(np.clip(2 * ink / full - 0.5, 0, 1))
    return 0.5 * float(np.log((moments["mu02"] + 1) / (moments["mu20"] + 1)))
