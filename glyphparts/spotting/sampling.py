"""Small kernels that read pictures through an affine warp."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Pixels
from glyphparts.runtime import kernels

Records = NDArray[Any]  # a structured array, or one of its rows

# Sums may be reordered, and so vectorised. No step divides by zero, so none is checked.
kernel = kernels.kernel(fastmath=True, error_model="numpy")
inlined = kernels.kernel(fastmath=True, error_model="numpy", inline="always")

# In squared distances of colour. The texture of a photograph is mostly in its brightness.
HUE_WEIGHT = 3
BORDER = 3  # pixels of paper around a picture, so that it can be blurred and resampled


@kernel
def resample(source: Floats, warp: Floats, grid: Floats) -> None:
    """Bilinear. `warp` takes cells, from the grid's centre, to the source, whose rim extends."""
    rows, columns = grid.shape
    height, width = source.shape
    zero, right, bottom = np.float32(0), np.float32(width - 1.001), np.float32(height - 1.001)
    dx, dy, stride = warp[0, 0], warp[1, 0], np.float32(width)
    # Places first, in a loop that is vectorised; the loads that follow cannot be.
    places, shares = np.empty(columns, np.int32), np.empty((2, columns), np.float32)
    values = source.reshape(-1)
    below = values[width:]
    for row in range(rows):
        u, v = 0.5 - columns / 2, row + 0.5 - rows / 2
        start_x = np.float32(dx * u + warp[0, 1] * v + warp[0, 2] - 0.5)
        start_y = np.float32(dy * u + warp[1, 1] * v + warp[1, 2] - 0.5)
        for column in range(columns):
            step = np.float32(np.int32(column))
            x = min(max(start_x + step * dx, zero), right)
            y = min(max(start_y + step * dy, zero), bottom)
            left, top = np.floor(x), np.floor(y)
            places[column] = np.int32(top * stride + left)
            shares[0, column], shares[1, column] = x - left, y - top
        for column in range(columns):
            at = np.uint64(np.uint32(places[column]))
            after, across = at + np.uint64(1), shares[0, column]
            upper = values[at] + across * (values[after] - values[at])
            lower = below[at] + across * (below[after] - below[at])
            grid[row, column] = upper + shares[1, column] * (lower - upper)


@kernel
def framed(ink: Pixels) -> Floats:
    """Ink from 0 to 1, with paper around it."""
    height, width = ink.shape
    picture = np.zeros((height + 2 * BORDER, width + 2 * BORDER), np.float32)
    for y in range(height):
        row = picture[y + BORDER, BORDER:]
        for x in range(width):
            row[x] = np.float32(ink[y, x]) * np.float32(1 / 255)
    return picture


@kernel
def smooth(picture: Floats, side: float) -> None:
    """Blur in place by (side, 1 - 2 side, side) both ways. The rim is spoilt."""
    cells, spare = picture.reshape(-1), np.zeros(picture.size, np.float32)
    edge, middle = np.float32(side), np.float32(1 - 2 * side)
    for source, target, step in ((cells, spare, 1), (spare, cells, picture.shape[1])):
        here, after, out = source[step:], source[2 * step :], target[step:]
        for at in range(len(after)):
            out[at] = edge * (source[at] + after[at]) + middle * here[at]


@kernel
def ink_under(image: Pixels, guess: Records, warp: Floats, rows: int, columns: int) -> Floats:
    """The part of an image under a grid: 1 at a guess's colour, and 0 from its contrast away.

    `warp` is moved, so that it leads into the answer instead of the image.
    """
    width = min(int(abs(warp[0, 0]) * columns + abs(warp[0, 1]) * rows) + 6, 400)
    height = min(int(abs(warp[1, 0]) * columns + abs(warp[1, 1]) * rows) + 6, 400)
    left, top = int(warp[0, 2]) - width // 2, int(warp[1, 2]) - height // 2
    warp[0, 2], warp[1, 2] = warp[0, 2] - left, warp[1, 2] - top
    ink = np.zeros((height, width), np.float32)
    colour, slope = guess["colour"], np.float32(1 / guess["contrast"])
    red, green, blue = colour[0], colour[1], colour[2]
    first, last = max(left, 0), min(left + width, image.shape[1])
    channels = image.reshape(-1)
    hue, brightness = np.float32(HUE_WEIGHT), np.float32((HUE_WEIGHT - 1) / 3)
    for y in range(max(top, 0), min(top + height, image.shape[0])):
        source, target = channels[3 * (y * image.shape[1] + first) :], ink[y - top, first - left :]
        for x in range(last - first):
            r, g = np.float32(source[3 * x]) - red, np.float32(source[3 * x + 1]) - green
            b = np.float32(source[3 * x + 2]) - blue
            grey = r + g + b
            squared = (r * r + g * g + b * b) * hue - grey * grey * brightness
            target[x] = max(np.float32(1) - slope * np.sqrt(abs(squared)), np.float32(0))
    if guess["hollow"]:
        _keep_enclosed(ink, int(guess["seed"][0]) - left, int(guess["seed"][1]) - top)
    if guess["mottled"]:
        _keep_thin(ink)
    return ink


@kernel
def _keep_thin(ink: Floats) -> None:
    """Take away what a square of 9 pixels fits into, which is paper: a top-hat."""
    cells = ink.reshape(-1)
    paper, spare = cells.copy(), cells.copy()
    for sweep in range(4):  # the least along each axis, then the most
        step, sign = ink.shape[1] if sweep & 1 else 1, np.float32(1 if sweep & 2 else -1)
        for at in range(len(cells)):
            best = sign * paper[at]
            for shift in range(-4, 5):
                best = max(best, sign * paper[min(max(at + shift * step, 0), len(cells) - 1)])
            spare[at] = sign * best
        paper, spare = spare, paper
    for at in range(len(cells)):
        cells[at] = max(cells[at] - paper[at], 0) / max(1 - paper[at], 0.2)


@kernel
def _keep_enclosed(ink: Floats, x: int, y: int) -> None:
    """Keep what can be reached from a point but not from the rim."""
    height, width = ink.shape
    outside, inside = ink.copy(), np.zeros(ink.shape, np.float32)
    for row in range(1, height - 1):
        for column in range(1, width - 1):
            outside[row, column] = 0
            inside[row, column] = ink[row, column] * (abs(row - y) + abs(column - x) < 2)
    _spread(outside, ink)
    _spread(inside, ink)
    for row in range(height):
        for column in range(width):
            ink[row, column] = max(inside[row, column] - outside[row, column], 0)


@kernel
def _spread(marker: Floats, ink: Floats) -> None:
    """Morphological reconstruction, by sweeps from each corner, twice."""
    height, width = ink.shape
    for sweep in range(8):
        down, across = 1 - (sweep & 1) * 2, 1 - (sweep + 1 & 2)
        for y in range(1, height - 1) if down > 0 else range(height - 2, 0, -1):
            for x in range(1, width - 1) if across > 0 else range(width - 2, 0, -1):
                reach = max(marker[y, x], marker[y - down, x], marker[y, x - across])
                marker[y, x] = min(reach, ink[y, x])
