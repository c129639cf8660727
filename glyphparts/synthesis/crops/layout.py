"""Place a glyph and its neighbours on a canvas: turned, sheared, bent and cropped at random."""

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats
from glyphparts.runtime.kernels import FINITE, kernel
from glyphparts.synthesis.crops import CHARACTER, FRAGMENT, PAIR, TURNED
from glyphparts.synthesis.crops.canvas import around, between, chance

INK = 64  # glyphs are packed with this longer side, inside one pixel of paper
SIZE = 42.0  # the glyph's longer side on the canvas

# Columns of a glyph's measures, in its own pixels.
WIDTH, HEIGHT, EM, TOP = range(4)

Frame = tuple[float, float, float, float]  # left, top, right, bottom


@kernel(fastmath=FINITE)
def _bend(count: int, amount: float) -> Floats:
    """A smooth random displacement along one side of the canvas."""
    out = np.empty(count, np.float32)
    step, phase = between(2.0, 9.0) / SIZE, between(0.0, 2 * np.pi)
    amount = around(amount) * min(1.0, 4.5 / (step * SIZE))
    previous, value, twice_cos = np.sin(phase - step), np.sin(phase), 2 * np.cos(step)
    for i in range(count):
        out[i] = amount * value
        previous, value = value, twice_cos * value - previous
    return out


@kernel(fastmath=FINITE)
def _draw(
    canvas: Floats, u: Floats, v: Floats, ink: NDArray[np.uint8], x: float, y: float, scale: float
) -> None:
    """Add a glyph whose top left lies at (x, y) of the coordinates (u, v)."""
    target, us, vs = canvas.reshape(-1), u.reshape(-1), v.reshape(-1)
    zoom, one, limit = np.float32(1 / scale), np.float32(1), np.float32(INK + 1)
    x0, y0 = np.float32(x - scale / 2), np.float32(y - scale / 2)
    for i in range(len(target)):
        column, row = (us[i] - x0) * zoom, (vs[i] - y0) * zoom
        if 0 <= column < limit and 0 <= row < limit:
            c, r = np.uint32(column), np.uint32(row)
            fx, fy = column - np.float32(c), row - np.float32(r)
            upper = (one - fx) * ink[r, c] + fx * ink[r, c + 1]
            lower = (one - fx) * ink[r + 1, c] + fx * ink[r + 1, c + 1]
            target[i] = max(target[i], (upper + fy * (lower - upper)) * np.float32(1 / 255))


@kernel(fastmath=FINITE)
def _bounds(ink: NDArray[np.uint8], frame: Frame, pose: Frame) -> Frame:
    """Where the ink inside a frame lands under a 2 x 2 pose."""
    left = top = 1e9
    right = bottom = -1e9
    for row in range(max(0, int(frame[1])), min(INK, int(frame[3]) + 1), 2):
        first, last = max(0, int(frame[0])), min(INK - 1, int(frame[2]))
        while first < last and ink[row + 1, first + 1] < 40:
            first += 1
        while last > first and ink[row + 1, last + 1] < 40:
            last -= 1
        if ink[row + 1, first + 1] >= 40:
            for column in (first + 0.0, last + 1.0):
                x, y = pose[0] * column + pose[1] * row, pose[2] * column + pose[3] * row
                left, right = min(left, x), max(right, x)
                top, bottom = min(top, y), max(bottom, y + 1)
    return (left, top, right, bottom) if right > left else (0.0, 0.0, SIZE, SIZE)


@kernel(fastmath=FINITE)
def _pose(kind: int, strength: float) -> Frame:
    turn = around(0.12 if chance(0.78) else 0.4 if chance(0.8) else 0.8) * strength
    if kind == TURNED:
        turn = between(0.8, 2 * np.pi - 0.8) if chance(0.5) else np.pi / 2 * int(between(1.0, 4.0))
    shear = (around(0.5 if chance(0.3) else 0.12) - 0.03) * strength
    stretch = np.exp(around(0.6 if chance(0.4) else 0.25) * strength)
    wide, tall = SIZE / INK * min(1.15, stretch), SIZE / INK * min(1.15, 1 / stretch)
    cos, sin = np.cos(turn), np.sin(turn)
    return (cos * wide, (shear * cos - sin) * tall, sin * wide, (shear * sin + cos) * tall)


@kernel(fastmath=FINITE)
def _margins(width: float, height: float, photographed: bool) -> Frame:
    if not photographed:
        return (0.0, 0.0, 0.0, 0.0) if chance(0.14) else (7.0, 7.0, 7.0, 7.0)
    side = max(height, 0.8 * width)
    loose = between(0.0, 0.3) if chance(0.4) else between(0.0, 0.12)
    sideways = loose * between(0.3, 1.2)
    jitter = 0.05 + 0.4 * loose
    return (
        max(side * (sideways + around(jitter)), -0.06 * width),
        max(side * (loose + around(jitter) + 0.25 * chance(0.05)), -0.06 * height),
        max(side * (sideways + around(jitter)), -0.06 * width),
        max(side * (loose + around(jitter) + 0.15 * chance(0.03)), -0.06 * height),
    )


@kernel(fastmath=FINITE)
def _line_margins(measure: Floats, scale: float) -> Frame:
    """Margins of a slice of a text line: narrow at the sides, and as tall as its tall letters."""
    em, top = float(measure[EM]), float(measure[TOP])
    above = max(between(0.66, 0.9) * em - top, 0.0) * chance(0.85)
    below = max(between(0.15, 0.25) * em - (measure[HEIGHT] - top), 0.0) * chance(0.45)
    side = min(SIZE, em * scale)  # here and below, capped for marks, which are tiny in an em
    return (
        side * between(-0.03, 0.12),
        min(above * scale, SIZE) + side * between(-0.02, 0.16),
        side * between(-0.03, 0.12),
        min(below * scale, SIZE / 2) + side * between(-0.02, 0.16),
    )


@kernel(fastmath=FINITE)
def _coordinates(window: Frame, pose: Frame, bend: float) -> tuple[Floats, Floats]:
    """For each canvas pixel, the point of the glyph that it shows."""
    width, height = max(5, round(window[2] - window[0])), max(5, round(window[3] - window[1]))
    u, v = np.empty((height, width), np.float32), np.empty((height, width), np.float32)
    determinant = pose[0] * pose[3] - pose[1] * pose[2]
    a, b = np.float32(pose[3] / determinant), np.float32(-pose[1] / determinant)
    c, d = np.float32(-pose[2] / determinant), np.float32(pose[0] / determinant)
    narrow = min(1.0, width / height)
    xx, xy, xz = _bend(width, bend * narrow), _bend(height, 0.7 * bend), _bend(height, bend)
    yy, yx, yz = _bend(height, bend), _bend(width, 0.7 * bend * narrow), _bend(width, bend)
    for y in range(height):
        x0, y0 = np.float32(window[0] + 0.5) + xy[y], np.float32(window[1] + 0.5 + y) + yy[y]
        swell, sway = xz[y] / np.float32(SIZE / 2), np.float32((y - height / 2) / (SIZE / 2))
        for x in range(width):
            px = x0 + np.float32(x) + xx[x] + swell * np.float32(x - width // 2)
            py = y0 + yx[x] + sway * yz[x]
            u[y, x], v[y, x] = a * px + b * py, c * px + d * py
    return u, v


@kernel(fastmath=FINITE)
def lay_out(
    inks: NDArray[np.uint8], measures: Floats, glyph: int, kind: int, photographed: bool
) -> Floats:
    """The ink coverage of one sample. Neighbours are drawn from the other glyphs."""
    width, height = float(measures[glyph, WIDTH]), float(measures[glyph, HEIGHT])
    frame = (0.0, 0.0, width, height)
    if kind == FRAGMENT:
        share, sideways = between(0.3, 0.62), chance(0.55)
        start = 0.0 if chance(0.5) else 1 - share
        if sideways:
            frame = (start * width, 0.0, (start + share) * width, height)
        else:
            frame = (0.0, start * height, width, (start + share) * height)
    strength = 1.0 if chance(0.8) else 0.15
    pose = _pose(kind, strength)
    left, top, right, bottom = _bounds(inks[glyph], frame, pose)
    margins = _margins(right - left, bottom - top, photographed or kind == FRAGMENT)
    if photographed and kind == CHARACTER and chance(0.35):
        margins = _line_margins(measures[glyph], pose[3])
    gap, upright = between(-0.02, 0.3) * between(0.3, 1.0) * INK, kind == PAIR or chance(0.88)
    others = (int(between(0.0, len(inks))), int(between(0.0, len(inks))))
    if kind == PAIR:
        scale = min(1.5, measures[glyph, EM] / measures[others[1], EM])
        right += (gap + scale * measures[others[1], WIDTH]) * pose[0]
    window = (left - margins[0], top - margins[1], right + margins[2], bottom + margins[3])
    u, v = _coordinates(window, pose, strength * (2.0 if photographed else 3.6))
    canvas = np.zeros(u.shape, np.float32)
    _draw(canvas, u, v, inks[glyph], 0.0, 0.0, 1.0)
    for side in range(2):
        if (kind == PAIR and side == 1) or (photographed and chance(0.6)):
            other = measures[others[side]]
            scale = measures[glyph, EM] / other[EM]
            x = width + gap if side else -gap - scale * other[WIDTH]
            y = measures[glyph, TOP] - scale * other[TOP]
            if not upright:
                x = (width - scale * other[WIDTH]) / 2
                y = height + gap + 4 if side else -gap - 4 - scale * other[HEIGHT]
            _draw(canvas, u, v, inks[others[side]], x, y, scale)
    return canvas
