"""Seeds: pixels that are darker, or lighter, than both their sides, as those of a stroke are."""

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Indices, Pixels
from glyphparts.spotting.sampling import kernel

REACH = 3  # a seed is compared with pixels this far away, so strokes may be 5 wide
CELL = 4  # one dark and one light seed in each square of this side
_FAINTEST = 18  # in any one channel
_TILE = 32


def find_seeds(image: Pixels) -> Indices:
    """(N, 4) x, y, polarity and strength, in an RGB image."""
    height, width, _ = image.shape
    seeds = np.empty((2 * (height // CELL + 1) * (width // CELL + 1), 4), np.int32)
    lines = np.zeros((2, CELL + 1, 3 * width), np.uint8)
    return seeds[: _find_seeds(image.reshape(height, 3 * width), lines, seeds)]


def stand_out(seeds: Indices, width: int, strictness: float) -> NDArray[np.bool_]:
    """Amid foliage or gravel every cell has a seed, and only the stronger ones are worth a try.

    From 0 to 2, `strictness` passes over more of them.
    """
    tiles = (seeds[:, 1] // _TILE * (width // _TILE + 1) + seeds[:, 0] // _TILE) * 2 + seeds[:, 2]
    texture = np.bincount(tiles, seeds[:, 3]) / (_TILE / CELL) ** 2
    least = np.minimum(
        _FAINTEST + 5 * strictness + (1 + strictness) * texture[tiles], 60 + 10 * strictness
    )
    return np.asarray(seeds[:, 3] >= least)


@kernel
def _ridge_row(rows: Pixels, y: int, dark: Pixels, light: Pixels) -> None:
    """How much darker, and lighter, each byte is than both its sides in the best direction."""
    # Slices, because the loop is vectorised only if no index can be negative.
    far, near = 3 * REACH, 3 * (REACH - 1)
    centre = rows[y, far:]
    west, east = rows[y], rows[y, 2 * far :]
    north, south = rows[y - REACH, far:], rows[y + REACH, far:]
    above, below = rows[y - REACH + 1], rows[y + REACH - 1]
    north_west, south_east = above[far - near :], below[far + near :]
    north_east, south_west = above[far + near :], below[far - near :]
    for x in range(len(east)):
        a, b, c, d = west[x], east[x], north[x], south[x]
        e, f, g, h = north_west[x], south_east[x], north_east[x], south_west[x]
        value = centre[x]
        dark[x] = max(max(max(min(a, b), min(c, d)), max(min(e, f), min(g, h))), value) - value
        light[x] = value - min(min(min(max(a, b), max(c, d)), min(max(e, f), max(g, h))), value)


@kernel
def _find_seeds(rows: Pixels, lines: Pixels, seeds: Indices) -> int:
    """Fill `seeds` with x, y, polarity and strength, and count them."""
    count = 0
    length = rows.shape[1] - 6 * REACH
    for top in range(REACH, rows.shape[0] - REACH, CELL):
        depth = min(CELL, rows.shape[0] - REACH - top)
        for row in range(depth):
            _ridge_row(rows, top + row, lines[0, row], lines[1, row])
        for polarity in range(2):
            strongest = lines[polarity, CELL]
            first, second = lines[polarity, 0], lines[polarity, 1]
            third, fourth = lines[polarity, 2], lines[polarity, 3]
            for x in range(length):
                strongest[x] = max(max(first[x], second[x]), max(third[x], fourth[x]))
            for left in range(0, length, 3 * CELL):
                cell = strongest[left:]
                best = cell[0]
                for x in range(3 * CELL):
                    best = max(best, cell[x])
                if best < _FAINTEST:
                    continue
                x = left
                while strongest[x] != best:
                    x += 1
                row = 0
                while lines[polarity, row, x] != best:
                    row += 1
                if row < depth:
                    seeds[count, 0], seeds[count, 1] = x // 3 + REACH, top + row
                    seeds[count, 2], seeds[count, 3] = polarity, best
                    count += 1
    return count
