"""The grid of gradient cells that dense parts are cut from."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Pixels
from glyphparts.parts.normalise import PATCH, grey_levels, normalise
from glyphparts.runtime.kernels import FINITE, kernel

STRIDE = 3  # patch pixels between cells
GRID = PATCH // STRIDE
DIRECTIONS = 8
CHANNELS = DIRECTIONS + 1  # the last is the ink itself, which tells a stroke from a gap
CELL_SHAPE = (GRID, GRID, CHANNELS)

Cells = NDArray[np.uint8]  # (..., GRID, GRID, CHANNELS); all zeros for a blank image

_SIDE = PATCH + 2  # one more pixel of paper on every side
_AREA = _SIDE * _SIDE


@kernel(fastmath=FINITE)
def _direction_planes(patch: Floats) -> Floats:
    """Split each gradient between the axis and the diagonal on either side of it."""
    padded = np.zeros(_AREA + 2 * _SIDE + 2, np.float32)
    for y in range(PATCH):
        row = padded[(y + 2) * _SIDE + 2 :]
        for x in range(PATCH):
            row[x] = patch[y, x]
    above, left, here = padded[1:], padded[_SIDE:], padded[_SIDE + 1 :]
    right, below = padded[_SIDE + 2 :], padded[2 * _SIDE + 1 :]
    planes = np.empty((CHANNELS, _AREA), np.float32)
    zero, root = np.float32(0), np.float32(2**0.5)
    for i in range(_AREA):
        dx, dy = right[i] - left[i], below[i] - above[i]
        planes[0, i] = max(zero, dx - abs(dy))
        planes[1, i] = root * max(zero, min(dx, dy))
        planes[2, i] = max(zero, dy - abs(dx))
        planes[3, i] = root * max(zero, min(-dx, dy))
        planes[4, i] = max(zero, -dx - abs(dy))
        planes[5, i] = root * max(zero, min(-dx, -dy))
        planes[6, i] = max(zero, -dy - abs(dx))
        planes[7, i] = root * max(zero, min(dx, -dy))
        planes[8, i] = max(zero, here[i])
    return planes


@kernel(fastmath=FINITE, inline="always")
def _tent(values: Floats, at: int, step: int) -> np.float32:
    outer = values[at] + values[at + 4 * step]
    inner = values[at + step] + values[at + 3 * step]
    total: np.float32 = outer + np.float32(2) * inner + np.float32(3) * values[at + 2 * step]
    return total


@kernel(fastmath=FINITE)
def describe_patch(patch: Floats, cells: Cells) -> None:
    """Pool a patch's gradients into `cells`, square-rooted and free of the crop's contrast."""
    planes = _direction_planes(patch)
    pooled = np.empty((GRID, GRID, CHANNELS), np.float32)
    row = np.empty(_SIDE, np.float32)
    total = squares = ink = np.float32(1e-9)
    for channel in range(CHANNELS):
        for y in range(GRID):
            band = planes[channel, y * STRIDE * _SIDE :]
            for x in range(_SIDE):
                row[x] = _tent(band, x, _SIDE)
            for x in range(GRID):
                value = _tent(row, x * STRIDE, 1)
                pooled[y, x, channel] = value
                if channel < DIRECTIONS:
                    total += value
                    squares += value * value
                else:
                    ink = max(ink, value)
    # squares / total is the strength of a typical edge, however many edges there are.
    source, target = pooled.reshape(-1), cells.reshape(-1)
    gain = np.float32(140.0**2) * total / squares
    for i in range(len(source)):
        target[i] = np.uint8(min(np.float32(255), np.sqrt(source[i] * gain)))
    for i in range(DIRECTIONS, len(source), CHANNELS):
        target[i] = np.uint8(np.float32(200) * source[i] / ink)


@kernel(fastmath=FINITE, inline="always")
def describe_grey(grey: Floats, cells: Cells) -> None:
    describe_patch(normalise(grey), cells)


def describe_crops(images: Sequence[Pixels]) -> Cells:
    """The (N, GRID, GRID, CHANNELS) cells of N crops."""
    cells = np.empty((len(images), *CELL_SHAPE), np.uint8)
    for image, out in zip(images, cells, strict=True):
        describe_grey(grey_levels(image), out)
    return cells
