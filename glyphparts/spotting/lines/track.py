"""The smooth path of a line, and the size of its text along it."""

from dataclasses import dataclass

import numpy as np

from glyphparts.spotting.lines.metrics import Reals
from glyphparts.spotting.lines.quads import clockwise, dot, length, unit

_TANGENT_WEIGHT = 0.15  # a character's own angle counts as a lever of this many bodies
_STRAIGHT = 0.03  # bodies from the path, at the mean, within which no bend is looked for
_MAX_DEGREE = 7
_BEND_REACH = 3.0  # half lengths of a line, beyond its ends


@dataclass(frozen=True, slots=True, eq=False)
class Track:
    """Places on a line are pixels along it. Beyond its ends it keeps its bend."""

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
        powers, slopes, bends = _powers(inside, len(self.path) - 1)
        beyond = (position - inside)[:, None]
        slopes_there = slopes + bends * beyond.clip(-_BEND_REACH, _BEND_REACH)
        tangent = unit(slopes_there @ self.path)
        origins = powers @ self.path + unit((slopes + slopes_there) @ self.path) * beyond * half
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
    both = np.tile(weights, 2)
    wanted = np.concatenate([points, tangents * lever])
    normals = np.tile(clockwise(tangents), (2, 1))
    # Letters that turn with the path are evidence of a bend, where stray boxes are not.
    angles = dot(tangents, clockwise(unit(weights @ tangents)))
    turning = abs(angles @ (weights * position)) / (weights @ position**2 + 1e-9) > 0.06
    best, best_error = np.zeros((2, 2)), np.inf
    for degree in range(1, min(_MAX_DEGREE, max(1, len(places) - 2, 2 * turning)) + 1):
        powers, slopes, _ = _powers(position, degree)
        design = np.concatenate([powers, slopes * lever / half])
        path = np.linalg.lstsq(design * both[:, None], wanted * both[:, None])[0]
        error = np.abs(dot(design @ path - wanted, normals)) @ both / weights.sum() / body
        if error < (0.75 if turning else 0.45) * best_error:
            best, best_error = path, error
        if best_error < _STRAIGHT * (0.3 if turning else 1) or degree > len(best):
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


def _powers(position: Reals, degree: int) -> tuple[Reals, Reals, Reals]:
    """The monomials at some positions, and their first and second derivatives."""
    exponents = np.arange(degree + 1)
    powers = position[:, None] ** exponents
    slopes = powers[:, exponents - 1] * exponents
    return powers, slopes, slopes[:, exponents - 1] * exponents
