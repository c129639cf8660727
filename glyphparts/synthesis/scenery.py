"""What the detector must learn to pass over: clutter, foliage, brickwork, railings and screens."""

from typing import cast

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.scenes.backgrounds import make_background

_SIDE = 256


def make_scenery(dice: Dice) -> Pixels:
    """An RGB picture without text, of one kind or of two that meet at an edge."""
    rng = np.random.default_rng(dice.getrandbits(32))
    first, second = (dice.choice(_KINDS)(dice, rng) for _ in range(2))
    if dice.chance(0.6):
        return first
    if dice.chance(0.5):
        mask = _fractal(rng, 1.8) > dice.around(0.8)
    else:
        corners = rng.integers(-_SIDE, 2 * _SIDE, (4, 2), np.int32)
        mask = cv2.fillPoly(np.zeros((_SIDE, _SIDE), np.uint8), [corners], (1,)) > 0
    return np.where(mask[..., None], first, second)


def any_colour(dice: Dice) -> Floats:
    """Mostly dull, as most things are, and often near black or white."""
    level = dice.uniform(0, 255) if dice.chance(0.6) else dice.choice((10, 245)) + dice.around(30)
    spread = 230 * dice.random() ** 2.5
    return np.array([min(max(level + dice.around(spread), 0), 255) for _ in "rgb"], np.float32)


def _fractal(rng: np.random.Generator, falloff: float) -> Floats:
    """Noise of unit variance, whose amplitude falls with frequency as that of nature's does."""
    field = rng.standard_normal((2, 2), np.float32)
    while len(field) < _SIDE:
        field = cast(Floats, cv2.pyrUp(field)) * np.float32(2 ** (falloff - 1))
        field += rng.standard_normal(field.shape, np.float32)
    return cast(Floats, (field - field.mean()) / field.std())


def _coloured(share: np.ndarray, dice: Dice, rng: np.random.Generator) -> Pixels:
    paper, ink = any_colour(dice), any_colour(dice)
    grain = _fractal(rng, dice.uniform(0.9, 1.8))[..., None] * dice.ratio(1, 25)
    return cast(
        Pixels, np.clip(paper + share[..., None] * (ink - paper) + grain, 0, 255).astype("B")
    )


def _clutter(dice: Dice, rng: np.random.Generator) -> Pixels:
    return make_background(_SIDE, _SIDE, (), 1, rng)


def _rock(dice: Dice, rng: np.random.Generator) -> Pixels:
    """Or leaves, gravel, clouds or a sensor's noise. Ridges of noise look like cracks."""
    field = _fractal(rng, dice.uniform(0.4, 1.9))
    level = np.abs(field) - dice.uniform(0.1, 0.6) if dice.chance(0.4) else field + dice.around(1)
    picture = _coloured(np.tanh(level * dice.ratio(0.4, 8)) / 2 + 0.5, dice, rng)
    tints = np.dstack([_fractal(rng, dice.uniform(1, 2.2)) for _ in "rgb"]) * dice.ratio(2, 50)
    return cast(Pixels, cv2.add(picture, tints, dtype=cv2.CV_8U))


def _twigs(dice: Dice, rng: np.random.Generator) -> Pixels:
    """Or grass, wires, scratches or the strokes of a drawing."""
    canvas = np.zeros((_SIDE, _SIDE), np.uint8)
    count, step, lean = round(dice.ratio(4, 400)), dice.ratio(1.5, 25), dice.ratio(0.05, 3)
    turns = rng.normal(0, lean, (count, 1)) + rng.normal(
        0, dice.ratio(0.03, 0.7), (count, 6)
    ).cumsum(1)
    moves = step * np.dstack([np.sin(turns), np.cos(turns)]) * rng.uniform(0.3, 1.5, (count, 1, 1))
    for path in (rng.uniform(0, _SIDE, (count, 1, 2)) + moves.cumsum(1)).astype(np.int32):
        thickness = round(dice.ratio(0.7, 3))
        cv2.polylines(canvas, [path], False, (dice.randint(90, 255),), thickness, cv2.LINE_AA)
    return _coloured(canvas / np.float32(255), dice, rng)


def _lattice(dice: Dice, rng: np.random.Generator) -> Pixels:
    """Bricks, windows, railings, halftone, a bar code or a keyboard."""
    width, height = dice.ratio(4, 60), dice.ratio(4, 60)
    height = width if dice.chance(0.3) else height * dice.choice((1, 1, 4))
    y, x = np.indices((_SIDE, _SIDE), np.float32)
    if dice.chance(0.2):  # bars of unequal widths
        x[:] = np.cumsum(np.repeat(rng.uniform(0.3, 2.5, _SIDE // 4), 4))
    rows = y // height
    x = x + width * dice.choice((0, 0, 0.5)) * rows
    across, down = np.abs(x % width / width - 0.5), np.abs(y % height / height - 0.5)
    across, down = across / dice.uniform(0.1, 0.48), down / dice.uniform(0.15, 0.55)
    distance = np.hypot(across, down) if dice.chance(0.3) else np.maximum(across, down)
    if dice.chance(0.25):  # dots that grow with a picture's darkness
        distance = distance + 0.4 * _fractal(rng, 2.2)
    share = np.clip((1 - distance) * min(width, height) / 2 + 0.5, 0, 1)
    if dice.chance(0.25):  # frames
        share = share * np.clip((distance - dice.uniform(0.4, 0.8)) * width / 2, 0, 1)
    shades = 1 - dice.random() * rng.random((97, 97), np.float32)
    share = share * shades[rows.astype(int) % 97, (x // width).astype(int) % 97]
    return _coloured(share.astype(np.float32), dice, rng)


def _panels(dice: Dice, rng: np.random.Generator) -> Pixels:
    """Things that people made, and windows on a screen: straight edges, frames and discs."""
    picture = np.full((_SIDE, _SIDE, 3), any_colour(dice), np.uint8)
    for reach in sorted(
        (dice.ratio(3, 200) for _ in range(round(dice.ratio(3, 70)))), reverse=True
    ):
        x, y, colour = dice.randrange(_SIDE), dice.randrange(_SIDE), any_colour(dice).tolist()
        thickness = -1 if dice.chance(0.65) or reach < 25 else dice.randint(1, 4)
        if dice.chance(0.15):
            cv2.circle(picture, (x, y), round(reach / 2), colour, thickness, cv2.LINE_AA)
        else:
            sides = [round(reach), round(reach * dice.ratio(0.01, 1)) + 1][:: dice.choice((1, -1))]
            cv2.rectangle(
                picture, (x - sides[0] // 2, y - sides[1] // 2, *sides), colour, thickness
            )
    return picture


_KINDS = (_clutter, _clutter, _rock, _rock, _twigs, _lattice, _lattice, _panels)
