"""Geometry of quads, on arrays of any leading shape."""

import numpy as np

from glyphparts.glyph import Floats
from glyphparts.spotting.lines.metrics import Reals

_EDGES = np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]]) / 2


def edges_of(quads: Reals | Floats) -> Reals:
    """(..., 2, 2) the mean edge towards the character's right, and that towards its foot."""
    return np.asarray(_EDGES @ quads)


def quads_from(centres: Reals, edges: Reals) -> Floats:
    return (centres[..., None, :] + _EDGES.T @ edges).astype(np.float32)


def length(vectors: Reals) -> Reals:
    return np.asarray(np.hypot(vectors[..., 0], vectors[..., 1]))


def unit(vectors: Reals) -> Reals:
    return vectors / np.maximum(length(vectors), 1e-9)[..., None]


def dot(first: Reals, second: Reals) -> Reals:
    return np.asarray((first * second).sum(axis=-1))


def clockwise(vectors: Reals) -> Reals:
    """A quarter turn as displayed: right becomes down."""
    return vectors[..., ::-1] * np.array([-1.0, 1.0])
