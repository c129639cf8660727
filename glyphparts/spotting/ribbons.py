"""From the cores that the detector marks along the middles of lines to ribbons around them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from glyphparts.lines.framing import Reals
from glyphparts.spotting.guesses import near_pairs
from glyphparts.spotting.text_maps import CORE_INSET

# (N, 6) for each point of a core: x, y, its probability, the text's height, and the cosine and sine
# of twice the line's angle
Core = Reals

_LEAST_PEAK = 0.6  # a probability
_POINTS = 13
_ALONG = np.linspace(-1, 1, _POINTS)
# In heights, between the ink of two pieces of one line: along it, and across it
_WIDEST_GAP, _MOST_OFFSET = 1.5, 0.35
_MOST_GROWTH = 1.35
_LEAST_COSINE = 0.9


@dataclass(frozen=True, eq=False)
class Ribbon:
    """The ink of a line or of a lone character. Which of its ends is the start is not known."""

    middle: Reals  # (P, 2) evenly along it
    heights: Reals  # (P,)
    score: float  # the detector's probability
    scale: int = 1  # of the level that it was found on

    @property
    def height(self) -> float:
        return float(self.heights[len(self.heights) // 2])

    @cached_property
    def length(self) -> float:
        return float(np.hypot(*np.diff(self.middle, axis=0).T).sum())

    @cached_property
    def tangents(self) -> Reals:
        steps = np.gradient(self.middle, axis=0)
        return np.asarray(steps / (np.hypot(*steps.T)[:, None] + 1e-9))

    def scaled(self, factor: int) -> Ribbon:
        return Ribbon(self.middle * factor, self.heights * factor, self.score, factor)

    def reversed(self) -> Ribbon:
        return replace(self, middle=self.middle[::-1], heights=self.heights[::-1])

    def edges(self, margin: float = 0.0, ends: float = 0.0) -> Reals:
        """(P, 4) as a `Frame` has them. Margins are in heights, on each side."""
        tangents = self.tangents
        middle = (
            self.middle
            + tangents * (ends * self.heights * np.linspace(-1, 1, len(tangents)))[:, None]
        )
        down = tangents[:, ::-1] * (-1, 1) * (self.heights * (1 + 2 * margin))[:, None]
        return np.column_stack([middle, down])

    def outline(self, margin: float = 0.0) -> Reals:
        middle, down = np.hsplit(self.edges(margin, margin), 2)
        return np.concatenate([middle - down / 2, (middle + down / 2)[::-1]])


def ribbons_through(cores: Sequence[Core]) -> list[Ribbon]:
    """One for each line. A line's core may be broken at a wide space."""
    cores = [each for each in cores if each[:, 2].max() > _LEAST_PEAK]
    ribbons = list(map(_ribbon, cores))
    groups = [[each] for each in range(len(cores))]
    for one, other in _continuing(ribbons):
        if groups[one] is not groups[other]:
            joined = groups[one] + groups[other]
            for each in joined:
                groups[each] = joined
    return [
        ribbons[i] if len(group) == 1 else _ribbon(np.concatenate([cores[x] for x in group]))
        for i, group in enumerate(groups)
        if i == group[0]
    ]


def _continuing(ribbons: Sequence[Ribbon]) -> list[tuple[int, int]]:
    """Pairs whose ends face each other. Lone characters are linked only once they are read."""
    if len(ribbons) < 2:
        return []
    ends = np.concatenate([each.middle[[0, -1]] for each in ribbons])
    outward = np.concatenate([each.tangents[[0, -1]] * [[-1], [1]] for each in ribbons])
    heights = np.concatenate([each.heights[[0, -1]] for each in ribbons])
    is_long = np.repeat([each.length > 1.5 * each.height for each in ribbons], 2)
    one, other = near_pairs(ends, _WIDEST_GAP * heights, ends)
    step = ends[other] - ends[one]
    across = np.abs(step[:, 0] * outward[one, 1] - step[:, 1] * outward[one, 0])
    fits = is_long[one] & (across < _MOST_OFFSET * heights[one])
    fits &= (outward[one] * outward[other]).sum(axis=1) < -_LEAST_COSINE * is_long[other]
    fits &= np.abs(np.log(heights[one] / heights[other])) < math.log(_MOST_GROWTH)
    return list(zip((one[fits] // 2).tolist(), (other[fits] // 2).tolist(), strict=True))


def _ribbon(core: Core) -> Ribbon:
    """Polynomials along the core's main axis, for its middle and its height."""
    weights = core[:, 2] / core[:, 2].sum()
    x, y, score, height, cosine, sine = (weights @ core).tolist()
    points = core[:, :2] - (x, y)
    (xx, xy), (_, yy) = ((points.T * weights) @ points).tolist()
    # A long core shows its direction best, and a short one leaves that to the network.
    elongation = complex(xx - yy, 2 * xy) * (12 / height**2)
    doubled = elongation * abs(elongation) + complex(cosine, sine) * math.hypot(cosine, sine) + 0.15
    turn = math.atan2(doubled.imag, doubled.real) / 2
    axes = np.array([[math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]])
    along, across = axes @ points.T
    first, last = along.min() - 1 - CORE_INSET * height, along.max() + 1 + CORE_INSET * height
    heights = (last - first) / height
    terms = 1 + (heights > 1.5) + (heights > 3.5) + 2 * (heights > 8 and np.ptp(across) > height)
    basis = np.vander((2 * along - first - last) / (last - first), terms, increasing=True)
    weighted, wanted = basis.T * weights, np.column_stack([across, core[:, 3]])
    # A ridge keeps a line straight unless it is clearly bent.
    system = weighted @ basis + np.diag(np.arange(terms) * 0.01 / heights)
    curves = cv2.solve(system, weighted @ wanted, flags=cv2.DECOMP_SVD)[1]
    offsets = np.vander(_ALONG, terms, increasing=True) @ curves[:, 0]
    middle = np.column_stack([np.linspace(first, last, _POINTS), offsets]) @ axes + (x, y)
    growth = np.clip(curves[1, 1] / height, -0.4, 0.4) if heights > 3.5 else 0.0
    return Ribbon(middle, height * (1 + growth * _ALONG), score)
