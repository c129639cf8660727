"""The smooth path of a line, and the size of its text along it."""

from dataclasses import dataclass

import numpy as np

from glyphparts.spotting.lines.metrics import Reals
from glyphparts.spotting.lines.quads import clockwise, dot, length, unit

_TANGENT_WEIGHT = 0.15  # a character's own angle counts as a lever of this many bodies
_STRAIGHT = 0.03  # bodies from the path, at the mean, within which no bend is looked for
_MAX_DEGREE = 7


@dataclass(frozen=True, slots=True, eq=False)
class Track:
    """Places on a line are pixels along it. Beyond its ends it runs straight on."""

    vertical: bool
    span: float  # the last character's place; the first one's is 0
    path: Reals  # (degree + 1, 2) a polynomial for the mid-line, on -1 to 1
    body: Reals  # (2,) a polynomial for the pixels in a body
    stretch: float  # of the characters' widths
    shear: float

    def frames(self, places: Reals) -> tuple[Reals, Reals]:
        """At each place, the mid-line's point, and a body to the right and a body down."""
        half = max(self.span / 2, 1.0)
        position = (places - self.span / 2) / half
        inside = position.clip(-1, 1)
        powers, slopes = _powers(inside, len(self.path) - 1)
        tangent = unit(slopes @ self.path)
        origins = powers @ self.path + tangent * ((position - inside) * half)[:, None]
        if self.vertical:
            right, down = self.shear * tangent - clockwise(tangent), tangent
        else:
            right, down = tangent, clockwise(tangent) + self.shear * tangent
        body = np.maximum(self.body[0] + self.body[1] * inside, 1.0)
        return origins, np.stack([right * self.stretch, down], axis=1) * body[:, None, None]


def fit_path(places: Reals, points: Reals, tangents: Reals, weights: Reals, body: float) -> Reals:
    """The polynomial of the lowest degree that passes near the points."""
    half = max(places[-1] / 2, 1.0)
    position = (places - places[-1] / 2) / half
    lever = _TANGENT_WEIGHT * body
    wanted = np.concatenate([points, tangents * lever]) * np.tile(weights, 2)[:, None]
    # Letters that turn with the path are evidence of a bend, where stray boxes are not.
    turn = np.arccos(dot(tangents, unit(weights @ tangents)).clip(-1, 1)) @ weights / weights.sum()
    best, best_error = np.zeros((2, 2)), np.inf
    for degree in range(1, min(_MAX_DEGREE, max(1, len(places) - 2)) + 1):
        powers, slopes = _powers(position, degree)
        design = np.concatenate([powers, slopes * lever / half]) * np.tile(weights, 2)[:, None]
        path = np.linalg.lstsq(design, wanted)[0]
        across = dot(powers @ path - points, clockwise(tangents))
        error = np.abs(across) @ weights / weights.sum() / body
        if error < (0.8 if turn > 0.08 else 0.4) * best_error:
            best, best_error = path, error
        if best_error < _STRAIGHT * (0.4 if turn > 0.08 else 1) or degree > len(best) + 1:
            break
    return best


def fit_body(places: Reals, bodies: Reals, weights: Reals) -> Reals:
    """Text shrinks along a slanted line. A short line is held to one size."""
    position = (places - places[-1] / 2) / max(places[-1] / 2, 1.0)
    design = np.column_stack([weights, weights * position])
    return np.linalg.solve(design.T @ design + np.diag([0, 0.5]), design.T @ (weights * bodies))


def places_along(centres: Reals, tangents: Reals) -> Reals:
    steps = dot(np.diff(centres, axis=0), unit(tangents[1:] + tangents[:-1]))
    return np.concatenate([[0], np.cumsum(np.maximum(steps, 0.01))])


def body_sizes(edges: Reals, sizes: Reals) -> Reals:
    """The pixels in a body that each box implies: by its height, unless its glyph is flat."""
    by_height = sizes[:, 1] >= np.minimum(0.5, sizes[:, 0])
    implied = length(edges) / sizes
    return np.maximum(np.where(by_height, implied[:, 1], implied[:, 0]), 1.0)


def _powers(position: Reals, degree: int) -> tuple[Reals, Reals]:
    """The monomials at some positions, and their derivatives."""
    exponents = np.arange(degree + 1)
    powers = position[:, None] ** exponents
    return powers, np.roll(powers, 1, axis=1) * exponents
