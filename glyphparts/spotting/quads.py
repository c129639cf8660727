"""Geometry of characters' quads."""

import math
from collections.abc import Iterable

import numpy as np

from glyphparts.glyph import Floats
from glyphparts.lines.framing import Reals
from glyphparts.lines.results import Character, Quad

_EDGES = np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]]) / 2
_NUDGE = np.array([1e-12, 0])  # gives even the zero vector a direction


def quads_of_characters(characters: Iterable[Character]) -> Reals:
    return np.array([each.quad for each in characters], float).reshape(-1, 4, 2)


def edges_of(quads: Reals) -> Reals:
    """(..., 2, 2) the mean edge towards the character's right, and that towards its foot."""
    return np.asarray(_EDGES @ quads)


def longest_sides(quads: Reals) -> Reals:
    return np.asarray(np.linalg.norm(edges_of(quads), axis=-1).max(axis=-1))


def corners_of(quad: Floats | Reals) -> Quad:
    return tuple((round(x, 1), round(y, 1)) for x, y in quad.tolist())


def angle_of(quad: Floats | Reals) -> float:
    """Degrees anticlockwise, in (-180, 180]."""
    (ax, ay), (bx, by), (cx, cy), (dx, dy) = quad.tolist()
    degrees = round(math.degrees(math.atan2(ay + dy - by - cy, bx + cx - ax - dx)), 1)
    return 180.0 if degrees == -180 else degrees + 0.0  # adding 0 turns -0.0 into 0.0


def moved(character: Character, quad: Floats | Reals, template: int = -1) -> Character:
    angle, old = angle_of(quad), character
    others = tuple(type(x)(x.label, x.confidence, angle) for x in old.alternatives)
    return Character(old.label, old.confidence, angle, corners_of(quad), others, old.name, template)


def unit(vectors: Reals) -> Reals:
    nudged = vectors + _NUDGE
    return np.asarray(nudged / np.linalg.norm(nudged, axis=-1, keepdims=True))


def clockwise(vectors: Reals) -> Reals:
    """A quarter turn as displayed: right becomes down."""
    return np.asarray(vectors[..., ::-1] * np.array([-1.0, 1.0]))
