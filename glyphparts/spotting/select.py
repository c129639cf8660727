"""Choose the guesses that explain the most ink, no two of which claim the same."""

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Pixels
from glyphparts.spotting.evidence import exactness_of
from glyphparts.spotting.guesses import (
    Guesses,
    Rows,
    best_of_each,
    middles_of,
    near_pairs,
    sizes_of,
)
from glyphparts.spotting.pyramid import read_only
from glyphparts.spotting.sampling import Records, kernel
from glyphparts.spotting.weights import probability_of
from glyphparts.words.templates import Templates

_SAMPLES = 10  # along each side of a box


def select(guesses: Guesses, templates: Templates, least_score: float = 0.0) -> Rows:
    """The best reading of each candidate that is kept.

    From the smallest up, a candidate replaces its rivals if it is worth more than they all are.
    So a character beats its radicals, and a word beats the frame around it.
    """
    rows = best_of_each(guesses, guesses["fitness"])
    rows = rows[guesses["score"][rows] > least_score]
    rows = rows[np.argsort(sizes_of(guesses[rows]))]
    best = guesses[rows]
    middles = middles_of(best)
    larger, smaller = near_pairs(middles, 0.9 * sizes_of(best), middles)
    larger, smaller = larger[smaller < larger], smaller[smaller < larger]
    clash = clashes(best, larger, best, smaller, templates)
    bounds = np.searchsorted(larger[clash], np.arange(len(rows) + 1))
    kept = np.zeros(len(rows), bool)
    _contest(bounds, smaller[clash], _worth_of(best), kept)
    return rows[kept]


def clashes(
    larger: Guesses, one: Rows, smaller: Guesses, other: Rows, templates: Templates
) -> NDArray[np.bool_]:
    """For pairs of rows, whether they are rival accounts of one place."""
    shares = np.zeros((len(one), 2), np.float32)
    _overlaps(larger, one, smaller, other, read_only(templates.pixels), shares)
    box, ink = shares.T
    # Two exact fits may share a box but no ink, as with a swash that runs under its neighbour.
    exact = (larger["agreement"][one] > 0.88) & (smaller["agreement"][other] > 0.9)
    apart = np.hypot(*(middles_of(larger)[one] - middles_of(smaller)[other]).T)
    exact &= ~smaller["hollow"][other]
    beside = exact & (smaller["intricacy"][other] > 3) & (apart > 0.2 * sizes_of(larger)[one])
    # So may a line of text and the large shape that it is written on.
    written = (smaller["support"][other] > 0.4) & (smaller["intricacy"][other] > 3.5)
    written &= sizes_of(smaller)[other] < 0.3 * sizes_of(larger)[one]
    return np.asarray((ink > 0.3) | ((box > 0.5) & ~beside & ~written))


def _worth_of(guesses: Guesses) -> Floats:
    """Grows faster than the outline explained, or a whole would only tie with its parts."""
    outline = guesses["intricacy"] * sizes_of(guesses)
    quality = np.maximum(0.5 - np.exp(-exactness_of(guesses)), 0.03) ** 1.6
    return np.asarray(
        outline**1.15
        * quality
        * (1 + 0.8 * guesses["support"])
        * probability_of(0.5 * guesses["score"]),
        np.float32,
    )


@kernel
def _overlaps(
    larger: Records, one: Rows, smaller: Records, other: Rows, pixels: Pixels, shares: Floats
) -> None:
    """The share of the smaller's box within the larger's, and of its ink on the larger's."""
    for pair in range(len(one)):
        big, small = larger[one[pair]], smaller[other[pair]]
        to, source = big.pose, small.pose
        determinant = to[0, 0] * to[1, 1] - to[0, 1] * to[1, 0]
        inside = ink = shared = 0.0
        for sample in range(_SAMPLES * _SAMPLES):
            u = (sample % _SAMPLES + 0.5) / _SAMPLES * small.shape[1]
            v = (sample // _SAMPLES + 0.5) / _SAMPLES * small.shape[0]
            own = float(pixels[small.start + int(v) * small.shape[1] + int(u)])
            x = source[0, 0] * u + source[0, 1] * v + source[0, 2] - to[0, 2]
            y = source[1, 0] * u + source[1, 1] * v + source[1, 2] - to[1, 2]
            u, v = to[1, 1] * x - to[0, 1] * y, to[0, 0] * y - to[1, 0] * x
            u, v, ink = u / determinant, v / determinant, ink + own
            if 0 <= u < big.shape[1] and 0 <= v < big.shape[0]:
                inside += 1
                shared += own * pixels[big.start + int(v) * big.shape[1] + int(u)] / 255
        shares[pair, 0], shares[pair, 1] = inside / _SAMPLES**2, shared / (ink + 1)


@kernel
def _contest(bounds: Rows, rivals: Rows, worth: Floats, kept: NDArray[np.bool_]) -> None:
    for row in range(len(kept)):
        theirs = 0.0
        for rival in rivals[bounds[row] : bounds[row + 1]]:
            theirs += worth[rival] * kept[rival]
        if worth[row] > theirs:
            kept[row] = True
            for rival in rivals[bounds[row] : bounds[row + 1]]:
                kept[rival] = False
    # One that lost to a rival which then lost in its turn has no rival left.
    blocked = np.zeros(len(kept), np.bool_)
    for row in range(len(kept) - 1, -1, -1):
        for rival in rivals[bounds[row] : bounds[row + 1]]:
            blocked[row] |= kept[rival]
        kept[row] |= not blocked[row]
        for rival in rivals[bounds[row] : bounds[row + 1]]:
            blocked[rival] |= kept[row]
