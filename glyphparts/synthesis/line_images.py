"""Pictures of a line as people photograph, scan and capture one, with the truth about each."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.lines.strip import LEAST_BAND, resize
from glyphparts.synthesis.crops.canvas import (
    add,
    random_fields,
    texture,
)
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.line_camera import captured, compressed, exposed
from glyphparts.synthesis.line_staging import Conditions, cluttered, overlaid, staged, styled
from glyphparts.synthesis.line_styles import with_rule
from glyphparts.synthesis.line_view import View, choose_view
from glyphparts.synthesis.typesetting import SetLine

_HEIGHT = 48  # of a photograph before the camera loses detail; the effects are sized for it
_BAND_POINTS = 9


@dataclass(frozen=True, slots=True, eq=False)
class LineImage:
    """A grey picture of L labels. Places are shares of its width or its height."""

    image: Pixels
    labels: tuple[str, ...]  # from left to right
    spans: Floats  # (L, 2) left and right, along the band's middle
    band: Floats  # (4, P) x and y of the band's middle, and of the way from its top to its bottom


def photograph(
    line: SetLine, other: SetLine, cut: tuple[int, int], conditions: Conditions, dice: Dice
) -> LineImage:
    """`other` lends its ink to neighbouring lines. `cut` labels at each end are only glimpsed."""
    rows = line.ink.shape[0]
    size = max(rows, LEAST_BAND * line.em)
    kept = slice(cut[0], len(line.labels) - cut[1])
    left, right = float(line.spans[kept].min()), float(line.spans[kept].max())
    room = [9.0, 9.0]
    if cut[0]:
        room[0] = (left - line.spans[0] @ (0.3, 0.7)) / size
    if cut[1]:
        room[1] = (line.spans[-1] @ (0.7, 0.3) - right) / size
    length = max((right - left) / size, 0.3)
    ends, sides = (max(room[0], 0), max(room[1], 0)), 2.5 if conditions.display else 0.6
    widening = dice.ratio(1, 1.7) if conditions.display and dice.chance(0.4) else 1
    view = choose_view(length, ends, conditions.loose, _HEIGHT, dice, sides, widening)
    x, y = view.flat_grid()
    band = _band(view, length)
    text_pixels = float(band[3].mean()) * _HEIGHT
    middle = (left + right) / 2
    ruled = (
        with_rule(line, dice) if dice.chance(0.04 if conditions.harshness else 0.15) else line.ink
    )
    ink = _placed(ruled, x, y - (len(ruled) - rows) / 2 / size, size, middle, text_pixels)
    harshness = conditions.harshness
    if dice.chance(0.4 if conditions.loose else 0.22):
        ink = np.maximum(ink, _neighbours(other, x, y, length, text_pixels, dice))
    for _ in range(dice.randint(0, 5) * conditions.display):
        ink = np.maximum(ink, _annunciator(other, x, y, length, text_pixels, dice))
    if dice.chance(0.08 * harshness):
        ink = np.maximum(ink, _streak(x, y, text_pixels, dice))
    roomy = text_pixels > 3.2 * conditions.fewest_pixels
    if conditions.overlaid:
        image = overlaid(ink, text_pixels, dice)
    else:
        ink = styled(ink, harshness, dice) if roomy else ink
        image = staged(ink, x, y, length, roomy, conditions, dice)
    grey = captured(image, conditions.fewest_pixels / text_pixels, harshness, dice)
    spans = view.project((line.spans[kept] - middle) / size, 0.0)[0] / view.width
    return LineImage(grey, line.labels[kept], spans.astype(np.float32), band)


def screenshot(line: SetLine, dice: Dice) -> LineImage:
    """Small text at its own pixels."""
    rows, columns = line.ink.shape
    size = max(rows, round(LEAST_BAND * line.em))
    above, below = ((size - rows) // 2 + round(0.45 * size * dice.random() ** 2) for _ in "ab")
    before, after = (round(size * dice.random() ** 2) for _ in "ab")
    ruled = with_rule(line, dice) if dice.chance(0.2) else line.ink
    below = max(below - len(ruled) + rows, 0)
    ink = np.pad(ruled, ((above, below), (before, after))).astype(np.float32)
    ink /= 255
    ink **= dice.ratio(0.6, 1.5)
    if dice.chance(0.25):  # words in several colours
        edge = before + int(dice.choice(line.spans[:, 0].tolist()))
        ink[:, slice(edge) if dice.chance(0.5) else slice(edge, None)] *= dice.ratio(0.12, 1)
    if dice.chance(0.1):  # a game's drop shadow
        ink[1:, 1:] -= dice.uniform(0.2, 1) * np.maximum(ink[:-1, :-1] - ink[1:, 1:], 0)
    if dice.chance(0.15):
        add(ink, texture(random_fields()[1], ink, 3.0, 60.0), dice.uniform(0, 0.07))
    if dice.chance(0.3):  # the border of a field or a cell, or the end of a coloured plate
        level, is_plate = dice.uniform(-0.5, 1.2), dice.chance(0.5)
        for side, room in ((ink, above), (ink[::-1], below), (ink.T, before), (ink.T[::-1], after)):
            if room > 1 and dice.chance(0.6):
                end = dice.randint(1, room - 1)
                side[0 if is_plate else end - 1 : end] = level
    image = exposed(ink, dice.uniform(90, 255), dice)
    if dice.chance(0.2):
        zoom = dice.randint(2, 3)
        image = image.repeat(zoom, 0).repeat(zoom, 1)
    if dice.chance(0.15):
        image = compressed(image, dice.randint(50, 95))
    height, width = ink.shape
    ends = np.array([before, before + columns]) / width
    band = np.array([ends, [(above + rows / 2) / height] * 2, [0, 0], [size / height] * 2])
    return LineImage(image, line.labels, (line.spans + before) / width, band.astype(np.float32))


def without_text(dice: Dice) -> LineImage:
    """Paper, clutter and edges alone."""
    length = dice.ratio(1, 9)
    view = choose_view(length, (9, 9), True, _HEIGHT, dice)
    x, y = view.flat_grid()
    image = staged(np.zeros_like(x), x, y, length, False, Conditions(loose=True), dice)
    none = np.zeros((4, 0), np.float32)
    if dice.chance(0.45):
        image += cluttered(image, dice)
    grey = np.zeros(x.shape, np.uint8) if dice.chance(0.08) else captured(image, 0.3, 1, dice)
    return LineImage(grey, (), none[:2].T, none)


def _band(view: View, length: float) -> Floats:
    x = np.linspace(-length / 2, length / 2, _BAND_POINTS)
    u, v = view.project(x, np.array([[0], [-0.5], [0.5]]))
    band = [u[0] / view.width, v[0] / _HEIGHT, (u[2] - u[1]) / view.width, (v[2] - v[1]) / _HEIGHT]
    return np.array(band, np.float32)


def _placed(ink: Pixels, x: Floats, y: Floats, size: float, middle: float, pixels: float) -> Floats:
    """Coverage at flat places, of ink whose unit is `size` pixels and is to look `pixels` high."""
    rows, columns = ink.shape
    if size > 1.3 * pixels:  # or thin strokes would fall between the samples
        shrink = 1.1 * pixels / size
        ink = resize(ink, max(round(columns * shrink), 1), max(round(rows * shrink), 1))
    down, across = ink.shape[0] / rows, ink.shape[1] / columns
    u = x * np.float32(size * across) + np.float32(middle * across - 0.5)
    v = y * np.float32(size * down) + np.float32(ink.shape[0] / 2 - 0.5)
    return cast(Floats, cv2.remap(ink, u, v, cv2.INTER_LINEAR) * np.float32(1 / 255))


def _neighbours(
    other: SetLine, x: Floats, y: Floats, length: float, pixels: float, dice: Dice
) -> Floats:
    """Other print, which the crop's edge cuts or which is clearly smaller."""
    rows, columns = other.ink.shape
    side = dice.choice((-1, 1))
    edge = float(np.median(y[0 if side < 0 else -1])) * side
    scale, gap = dice.ratio(0.35, 1.2), dice.uniform(0.08, 0.45)
    if scale > 0.55:
        gap = max(gap, edge - 0.5 - 0.6 * scale)
    across, down = dice.around(0.6 * length), side * (0.5 + gap + scale / 2)
    if dice.chance(0.25):  # a unit or a caption beside the text
        scale = dice.uniform(0.2, 0.4)
        across, down = (
            side * (length / 2 + gap + scale * columns / rows / 2),
            dice.uniform(-0.4, 0.5),
        )
    return _placed(other.ink, x - across, y - down, rows / scale, columns / 2, pixels)


def _annunciator(
    other: SetLine, x: Floats, y: Floats, length: float, pixels: float, dice: Dice
) -> Floats:
    """A few small letters beside a display's digits or under them, perhaps on a plate of ink."""
    rows = len(other.ink)
    ink = other.ink[:, : round(rows * dice.ratio(0.7, 3))]
    if dice.chance(0.3):
        ink = 255 - np.pad(ink, rows // 6)
    scale, side = dice.uniform(0.2, 0.55), dice.choice((-1, -1, 1, 1, 1))
    half = scale * ink.shape[1] / len(ink) / 2
    across, down = side * (length / 2 + dice.uniform(0.02, 0.4) + half), dice.uniform(-0.4, 0.8)
    if dice.chance(0.3):
        across, down = dice.around(0.6 * length + 1), 0.52 + scale / 2 + dice.uniform(0, 0.2)
    return _placed(ink, x - across, y - down, len(ink) / scale, ink.shape[1] / 2, pixels)


def _streak(x: Floats, y: Floats, pixels: float, dice: Dice) -> Floats:
    """A wire or an edge right across the picture, which is no dash where it passes the ends."""
    level = dice.around(0.7) + dice.around(0.05) * x
    inside = (dice.uniform(0.015, 0.06) - np.abs(y - level)) * pixels
    return cast(Floats, np.clip(0.5 + inside, 0, 1) * np.float32(dice.uniform(0.3, 1)))
