"""How a camera sees a flat line of text, and how loosely somebody cuts it out."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats
from glyphparts.synthesis.dice import Dice

Reals = NDArray[np.floating[Any]]


@dataclass(frozen=True, slots=True, eq=False)
class View:
    """From the flat line to the picture: a bend, then a homography.

    Flat coordinates have their origin at the middle of the text, and the text's height as unit.
    """

    curvature: float
    matrix: Reals  # (3, 3)
    width: int  # of the picture
    height: int

    def project(self, x: Reals, y: Reals | float) -> tuple[Reals, Reals]:
        if self.curvature:
            radius, turn = 1 / self.curvature - y, x * self.curvature
            x, y = radius * np.sin(turn), 1 / self.curvature - radius * np.cos(turn)
        u, v, w = (a * x + b * y + c for a, b, c in self.matrix.tolist())
        return u / w, v / w

    def flat_grid(self) -> tuple[Floats, Floats]:
        """The flat x and y of each pixel's centre."""
        u = np.arange(0.5, self.width, dtype=np.float32)
        v = np.arange(0.5, self.height, dtype=np.float32)[:, None]
        x, y, w = ((a * u + c) + b * v for a, b, c in np.linalg.inv(self.matrix).tolist())
        x, y = x / w, y / w
        if self.curvature:
            x, y = x * self.curvature, 1 - y * self.curvature
            x, y = np.arctan2(x, y) / self.curvature, (1 - np.hypot(x, y)) / self.curvature
        return x, y


def choose_view(
    length: float,
    room: tuple[float, float],
    loose: bool,
    height: int,
    dice: Dice,
    sides: float = 0.6,
    widening: float = 1.0,
) -> View:
    """`length` is the text's, in its heights, and `room` the most margin at each end.

    A view that is not `loose` is what a careful crop, or a second look, gives. Its margins at
    the ends are at most `sides`.
    """
    stretch = dice.ratio(0.62, 1.35) if dice.chance(0.7) else dice.ratio(0.8, 1.9)
    curvature = dice.around(min(0.25 / length**2, 0.1)) * dice.chance(0.2)
    rise = dice.around(min(0.28 / length, 0.15)) * dice.chance(0.7)
    turn, shear, taper = 0.0, dice.around(0.35) * dice.chance(0.4), dice.around(0.12)
    if loose:
        reach = min(2.2 / length, 0.6)
        turn, rise = dice.around(reach) * dice.chance(0.6), dice.around(reach) * dice.chance(0.4)
        taper = dice.around(0.5) * dice.chance(0.4)
        if dice.chance(0.2):
            curvature = dice.choice((1, 1, -1)) * min(dice.uniform(0.3, 2.3) / length, 0.6)
            curvature = math.copysign(min(abs(curvature), 14 / length**2), curvature)
    cos, sin = math.cos(turn), math.sin(turn)
    leaning = np.array([[stretch * widening, shear, 0], [rise, 1, 0], [taper / length, 0, 1]])
    matrix = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ leaning

    wide = loose and dice.chance(0.55)
    ends = [min(_margin(dice, max(2.0 * wide, sides)), most) for most in room]
    outline = np.linspace(-length / 2 - ends[0], length / 2 + ends[1], 7)
    u, v = View(curvature, matrix, 0, 0).project(np.tile(outline, 2), np.repeat([-0.5, 0.5], 7))
    if wide:
        spare = dice.uniform(0.3, 2.2) / max(float(np.ptp(v)), 1)
        share = 0.5 + dice.around(0.5)
        above, below = spare * share, spare * (1 - share)
    else:
        above, below = _margin(dice, 0.36), _margin(dice, 0.36)
    scale = height / (np.ptp(v) + above + below)
    crop = np.array(
        [[scale, 0, -scale * u.min()], [0, scale, scale * (above - v.min())], [0, 0, 1]]
    )
    return View(curvature, crop @ matrix, max(round(scale * np.ptp(u)), 8), height)


def _margin(dice: Dice, most: float) -> float:
    """Mostly small, and now and then into the ink."""
    return most * dice.random() * dice.uniform(0.3, 1) - 0.05 * dice.random()
