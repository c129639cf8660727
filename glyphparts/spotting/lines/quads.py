"""Geometry of quads, on arrays of any leading shape."""

import math

import numpy as np

from glyphparts.glyph import Floats
from glyphparts.lines.results import Quad
from glyphparts.spotting.lines.metrics import Reals

_EDGES = np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]]) / 2
_NUDGE = np.array([1e-12, 0])  # gives even the zero vector a direction


def edges_of(quads: Reals | Floats) -> Reals:
    """(..., 2, 2) the mean edge towards the character's right, and that towards its foot."""
    return np.asarray(_EDGES @ quads)


def quads_from(centres: Reals, edges: Reals) -> Floats:
    return np.asarray(centres[..., None, :] + _EDGES.T @ edges, np.float32)


def corners_of(quad: Floats) -> Quad:
    return tuple((round(x, 1), round(y, 1)) for x, y in quad.tolist())


def angle_of(quad: Floats) -> float:
    """Degrees anticlockwise, in (-180, 180]."""
    (ax, ay), (bx, by), (cx, cy), (dx, dy) = quad.tolist()
    degrees = round(math.degrees(math.atan2(ay + dy - by - cy, bx + cx - ax - dx)), 1)
    return 180.0 if degrees == -180 else degrees + 0.0  # adding 0 turns -0.0 into 0.0


def length(vectors: Reals) -> Reals:
    return np.asarray(np.hypot(vectors[..., 0], vectors[..., 1]))


def unit(vectors: Reals) -> Reals:
    nudged = vectors + _NUDGE
    return np.asarray(nudged / length(nudged)[..., None])


def dot(first: Reals, second: Reals) -> Reals:
    return np.asarray((first * second).sum(axis=-1))


def clockwise(vectors: Reals) -> Reals:
    """A quarter turn as displayed: right becomes down."""
    return np.asarray(vectors[..., ::-1] * np.array([-1.0, 1.0]))
