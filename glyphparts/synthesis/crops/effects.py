"""What type designers and cameras do to ink coverage."""

import numpy as np

from glyphparts.glyph import Floats
from glyphparts.parts.normalise import resample
from glyphparts.runtime.kernels import FINITE, kernel
from glyphparts.synthesis.crops.canvas import (
    FIELD,
    add,
    around,
    band,
    between,
    blurred,
    chance,
    mixed,
    paint,
    shifted,
    spread,
    texture,
)
from glyphparts.synthesis.crops.layout import SIZE


@kernel(fastmath=FINITE)
def grown(ink: Floats, pixels: float) -> Floats:
    while pixels > 0:
        ink = spread(ink, min(pixels, 1.0), min(pixels, 1.0))
        pixels -= 1
    return ink


@kernel(fastmath=FINITE)
def extruded(ink: Floats) -> Floats:
    dx, dy = (1 if chance(0.65) else -1), (1 if chance(0.8) else -1)
    for _ in range(int(between(1.0, 5.0))):
        moved = shifted(ink, dx, dy)
        paint(moved, ink, 1.0)
        ink = moved
    return ink


@kernel(fastmath=FINITE)
def _line(like: Floats, thickness: float) -> Floats:
    height, width = like.shape
    turn = between(0.0, np.pi) if chance(0.5) else np.pi / 2 * chance(0.5)
    return band(like, between(0.2, 0.8) * width, between(0.2, 0.8) * height, turn, thickness)


@kernel(fastmath=FINITE)
def _screen(like: Floats) -> Floats:
    """The gaps of stripes, or of a grid of dots."""
    height, width = like.shape
    period, phase = between(3.0, 7.0), between(0.0, 7.0)
    slope, duty = (0.0 if chance(0.6) else around(2.0)), between(0.15, 0.35) * period
    dotted = chance(0.5)
    out = np.empty_like(like)
    for y in range(height):
        for x in range(width):
            along, across = (y + slope * x + phase) / period, (x + phase) / period
            distance = abs(along - np.floor(along) - 0.5)
            if dotted:
                distance = min(distance, abs(across - np.floor(across) - 0.5))
            out[y, x] = min(max(duty + 0.3 - distance * period, 0.0), 1.0)
    return out


@kernel(fastmath=FINITE, inline="always")
def reweighted(ink: Floats) -> Floats:
    """Bolder or lighter, not always equally in both directions, and at times with round corners."""
    if chance(0.55):
        amount = between(-0.65, 1.0)
        ink = spread(ink, min(amount + around(0.4), 1.0), min(amount + around(0.4), 1.0))
        if amount > 0 and chance(0.25):
            ink = spread(ink, between(0.0, 1.0), between(0.0, 0.7))
    if chance(0.12):
        ink = mixed(blurred(ink, between(0.7, 1.5)), 3.0, ink, 0.3, -between(0.4, 0.9))
    return ink


@kernel(fastmath=FINITE, inline="always")
def decorated(ink: Floats, field: Floats) -> Floats:
    """One of the styles of display type."""
    style = between(0.0, 1.0)
    if style < 0.25:  # outline
        return mixed(grown(ink, between(0.8, 2.5)), 1.0, ink, -1.0, 0.0)
    if style < 0.42:  # outline with a shadow
        return mixed(extruded(grown(ink, between(0.3, 1.5))), 1.0, ink, -1.0, 0.0)
    if style < 0.52:  # inline
        bold = grown(ink, between(0.5, 2.0))
        return mixed(bold, 1.0, spread(ink, -1.0, -1.0), -1.0, 0.0)
    if style < 0.6:  # solid, with a detached shadow
        return mixed(
            mixed(extruded(grown(ink, 1.0)), 1.0, grown(ink, 1.0), -1.0, 0.0), 1.0, ink, 1.0, 0.0
        )
    if style < 0.72:  # striped or dotted
        return mixed(grown(ink, between(0.0, 1.0)), 1.0, _screen(ink), -1.0, 0.0)
    if style < 0.8:  # stencil
        return mixed(ink, 1.0, _line(ink, between(1.5, 4.0)), -1.0, 0.0)
    grain = texture(field, ink, 1.5, 6.0)
    if style < 0.9:  # worn
        return mixed(ink, 1.0, mixed(grain, 2.0, grain, 0.0, -between(0.0, 2.0)), -1.0, 0.0)
    soft = blurred(ink, 1.2)  # rough edges
    paint(grain, mixed(soft, -8.0, soft, 0.0, 1.0), 0.0)
    return mixed(soft, 4.0, grain, between(0.4, 1.0), -0.9)


@kernel(fastmath=FINITE, inline="always")
def clutter(like: Floats, field: Floats) -> Floats:
    """Blobs, streaks and lines that are no character."""
    first, second = texture(field, like, 5.0, 40.0), texture(field, like, 2.0, 12.0)
    sharpness = np.exp(between(-1.5, 1.5))
    out = mixed(
        first, sharpness, second, sharpness * between(0.0, 0.7), 0.5 - between(0.0, sharpness)
    )
    while chance(0.35):
        paint(out, _line(like, between(1.0, 12.0)), between(0.0, 1.0))
    return out


@kernel(fastmath=FINITE, inline="always")
def staged(ink: Floats, field: Floats) -> Floats:
    """Ink on a sign: textured paper, the sign's edges, shadows and outlines. Paper is near 0."""
    height, width = ink.shape
    image = np.zeros(ink.shape, np.float32)
    if chance(0.4):
        add(image, texture(field, ink, 3.0, 40.0), between(0.0, 0.5) * between(0.2, 0.7))
    while chance(0.2):
        turn = np.pi / 2 * int(between(0.0, 4.0))
        inset = between(0.36, 0.5)
        x, y = width * (0.5 + inset * np.cos(turn)), height * (0.5 + inset * np.sin(turn))
        paint(image, band(ink, x, y, turn + around(0.15), between(1.0, 12.0)), between(-0.8, 1.2))
    if chance(0.13):
        paint(image, extruded(ink), between(-1.2, 0.7) if chance(0.8) else between(1.2, 2.0))
    if chance(0.11):
        paint(
            image,
            grown(ink, between(0.7, 2.8)),
            between(-1.5, 0.0) if chance(0.7) else between(1.3, 2.5),
        )
    paint(image, ink, 1.0)
    if chance(0.05):  # a gap, and a wire or a scratch
        paint(image, _line(ink, between(1.0, 5.0)), 0.0)
        paint(image, _line(ink, between(0.5, 3.0)), between(-0.5, 1.2))
    if chance(0.3):
        add(image, texture(field, ink, 2.0, 30.0), between(0.0, 0.4) * between(0.1, 0.5))
    if chance(0.35):  # uneven light
        light = band(ink, between(0.0, width), between(0.0, height), between(0.0, 6.3), 200.0)
        light = blurred(light, 1.0) if chance(0.2) else texture(field, ink, 40.0, 120.0)
        paint(image, mixed(light, between(0.0, 0.35), light, 0.0, 0.25), between(-1.0, 2.0))
    return image


@kernel(fastmath=FINITE, inline="always")
def captured(image: Floats, noise: Floats, harshness: float) -> Floats:
    """Through a lens and a sensor: blur, few pixels and noise. In grey levels."""
    height, width = image.shape
    if chance(0.65 * harshness):
        image = blurred(image, 0.4 + between(0.0, 1.0) * between(0.2, 3.2) * harshness)
    if chance(0.06 * harshness):  # shake
        add(image, shifted(image, round(around(4.0)), round(around(4.0))), 1.0)
    scale = 1.0
    if chance(0.2 + 0.3 * harshness):
        scale = (between(9.0, 20.0) if chance(0.3 * harshness) else between(18.0, SIZE)) / SIZE
    box = (0.0, 0.0, float(width), float(height))
    width, height = max(3, round(width * scale)), max(3, round(height * scale))
    out = resample(image, box, 0.0, width, height)
    level = np.float32(between(0.0, 0.4) * between(0.0, 0.4) * (chance(harshness + 0.1)))
    start = int(between(0.0, FIELD * FIELD - width * height))
    target, grain = out.reshape(-1), noise.reshape(-1)[start:]
    for i in range(len(target)):
        target[i] = np.float32(100) * (target[i] + level * grain[i])
    return out
