"""Changes to a set line before it is pictured: its pixels, its sizes and its rules."""

from dataclasses import replace
from typing import cast

import cv2
import numpy as np

from glyphparts.glyph import Pixels
from glyphparts.lines.strip import resize
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.typesetting import SetLine


def shrunk(line: SetLine, factor: int, dice: Dice) -> SetLine:
    """With the baseline on a pixel's edge. Subpixels, once grey, smear the ink sideways."""
    (rows, columns), above = line.ink.shape, -round(line.baseline) % factor
    before = dice.randrange(factor)
    ink = np.pad(
        line.ink, ((above, -(rows + above) % factor), (before, -(columns + before) % factor))
    )
    ink = cast(Pixels, cv2.blur(ink, (dice.choice((1, 3)), 1)))
    ink = resize(ink, ink.shape[1] // factor, len(ink) // factor)
    spans, baseline = (
        ((line.spans + before) / factor).astype(np.float32),
        (line.baseline + above) / factor,
    )
    return replace(line, ink=ink, spans=spans, baseline=baseline, em=line.em / factor)


def as_blocks(line: SetLine, zoom: int) -> SetLine:
    return line.scaled(line.ink.repeat(zoom, 0).repeat(zoom, 1))


def as_dots(line: SetLine, zoom: int, dice: Dice) -> SetLine:
    """A line of whole pixels, enlarged to the dots of a printer or the cells of a display."""
    steps = np.abs(np.arange(zoom) + 0.5 - zoom / 2)
    distance = (
        np.hypot(steps, steps[:, None]) if dice.chance(0.6) else np.maximum.outer(steps, steps)
    )
    dot = np.clip(zoom * dice.uniform(0.3, 0.62) + 0.5 - distance, 0, 1)
    return line.scaled(np.kron(line.ink, dot).astype(np.uint8))


def with_small_ending(line: SetLine, scale: float, unit: Pixels | None) -> SetLine:
    """The last label smaller, as a meter's tenths are. The ink of a `unit` may stand above it."""
    edge, rows = int(line.spans[-1, 0]), line.ink.shape[0]
    columns = max(round((line.ink.shape[1] - edge) * scale), 1)
    small = resize(line.ink[:, edge:], columns, max(round(rows * scale), 1))
    ending = np.pad(small, ((rows - len(small), 0), (0, 0)))
    if unit is not None and (height := round(0.75 * (rows - len(small)))) > 3:
        ending = np.pad(ending, ((0, 0), (0, max(round(1.4 * height) - columns, 0))))
        ending[:height] = resize(unit[:, : 2 * len(unit)], ending.shape[1], height)
    spans = np.minimum(line.spans, edge + (line.spans - edge) * np.float32(scale))
    ink = np.hstack([line.ink[:, :edge], ending])
    return replace(line, ink=ink, spans=np.where(line.spans > edge, spans, line.spans))


def with_rule(line: SetLine, dice: Dice) -> Pixels:
    """Its ink with an underline or a strike, and with more rows below if that needs them."""
    em, is_strike = line.em, dice.chance(0.25)
    depth = -dice.uniform(0.24, 0.36) if is_strike else dice.uniform(0.02, 0.17)
    top = max(round(line.baseline + depth * em), 0)
    rows = slice(top, top + max(round(em * dice.uniform(0.035, 0.09)), 1))
    ink = np.pad(line.ink, ((0, max(rows.stop - len(line.ink), 0)), (0, 0)))
    drawn = np.ones(ink.shape[1], np.uint8)
    if dice.chance(0.25):  # a link among other words
        edge = int(dice.choice(line.spans[:, 0].tolist()))
        drawn[slice(edge) if dice.chance(0.5) else slice(edge, None)] = 0
    if not is_strike and dice.chance(0.6):  # browsers leave gaps at descenders
        crossed = (ink[rows].max(axis=0) > 64).astype(np.float32)
        reach = np.ones((1, 2 * round(0.07 * em + 0.3) + 1), np.uint8)
        drawn[cv2.dilate(crossed[None], reach)[0] > 0] = 0
    ink[rows] = np.maximum(ink[rows], drawn * np.uint8(dice.choice((255, 255, 150))))
    return ink
