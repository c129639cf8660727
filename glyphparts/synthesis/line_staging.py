"""What lies behind and around a line's ink, and the light that falls on it."""

from dataclasses import dataclass
from functools import cache
from typing import cast

import cv2
import numpy as np

from glyphparts.glyph import Floats
from glyphparts.synthesis.crops.canvas import (
    add,
    mixed,
    paint,
    random_fields,
    shifted,
    texture,
)
from glyphparts.synthesis.crops.effects import decorated, extruded, grown, reweighted
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.line_camera import blurred
from glyphparts.synthesis.scenes.backgrounds import make_background

_CLUTTER_SIDE = 768


@dataclass(frozen=True, slots=True)
class Conditions:
    """How hard a picture is made."""

    loose: bool = False  # slanted, curved or widely cut
    harshness: float = 1.0  # from 0 for clean print to 1 for a poor photograph
    overlaid: bool = False  # outlined or shadowed on scenery, as in a game or a subtitle
    display: bool = False  # behind glass, among units and small signs
    fewest_pixels: float = 7.0  # of the text's height, below which the script is illegible


def styled(ink: Floats, harshness: float, dice: Dice) -> Floats:
    if dice.chance(0.6):
        styled = reweighted(ink)
        ink = styled if styled.sum() > 0.55 * ink.sum() else ink
    return decorated(ink, random_fields()[1]) if dice.chance(0.05 * harshness) else ink


def staged(
    ink: Floats,
    x: Floats,
    y: Floats,
    length: float,
    roomy: bool,
    conditions: Conditions,
    dice: Dice,
) -> Floats:
    """Ink, at 1, on paper at about 0, with what surrounds it and the light that falls on it."""
    field, harshness = random_fields()[1], conditions.harshness
    image = np.zeros_like(ink)
    if dice.chance(0.4 * harshness):
        add(image, texture(field, ink, 3.0, 60.0), dice.uniform(0, 0.4) * dice.uniform(0.1, 0.6))
    if dice.chance(0.2 * harshness):
        add(image, cluttered(ink, dice), dice.uniform(0.05, 0.4))
    if dice.chance((0.6 if conditions.loose or conditions.display else 0.25) * harshness):
        _surround(image, x, y, length, dice)
    if roomy and dice.chance(0.12 * harshness):
        paint(image, extruded(ink), dice.uniform(-1.2, 0.6))
    if roomy and dice.chance(0.11 * harshness):
        outline = dice.uniform(-1.5, 0) if dice.chance(0.75) else dice.uniform(1.3, 2.2)
        paint(image, grown(ink, dice.uniform(0.7, 2.5)), outline)
    if dice.chance(0.04 * harshness):  # a glow
        add(image, blurred(ink, 3), dice.uniform(-1, 0.8))
    paint(image, ink, 1.0)
    if dice.chance(0.25 * harshness):  # worn or shaded ink
        add(image, ink * texture(field, ink, 3.0, 60.0), dice.uniform(0, 0.25))
    if conditions.display and dice.chance(0.5):  # the digits fade, and the glass mirrors the room
        fading = np.clip(dice.uniform(0.4, 0.8) + 0.2 * texture(field, ink, 40.0, 200.0), 0, 0.85)
        add(image, ink * fading.astype(np.float32), -1.0)
        add(image, texture(field, ink, 20.0, 120.0), dice.uniform(0, 0.25))
    if dice.chance(0.04 * harshness):  # a wire, a branch or a scratch
        top, bottom = ((dice.randrange(ink.shape[1]), row) for row in (-9, len(ink) + 9))
        cv2.line(image, top, bottom, (dice.uniform(-0.7, 1.2),), dice.randint(1, 3))
    if dice.chance(0.4 * harshness):  # uneven light, or glare
        light = texture(field, ink, 30.0, 160.0)
        glare = mixed(light, dice.uniform(0, 0.28), light, 0.0, 0.2)
        paint(image, np.minimum(glare, 0.8), dice.uniform(-1.5, 2.5))
    return image


def overlaid(ink: Floats, text_pixels: float, dice: Dice) -> Floats:
    """The scenery may be as bright as the ink, which only its dark edge then sets apart."""
    image = np.full_like(ink, 1.05 - dice.random() ** 1.6)
    add(image, cluttered(ink, dice), dice.uniform(0.05, 0.35) * dice.chance(0.7))
    reach = max(round(text_pixels * dice.uniform(0.04, 0.23)), 1)
    if dice.chance(0.65):
        shape = dice.choice((cv2.MORPH_RECT, cv2.MORPH_ELLIPSE))
        edge = cv2.dilate(ink, cv2.getStructuringElement(shape, (2 * reach + 1,) * 2))
    else:
        image, edge = image * np.float32(0.6), shifted(ink, reach, reach)
    paint(image, cast(Floats, edge), 0.0)
    paint(image, ink, 1.0)
    return image


def cluttered(like: Floats, dice: Dice) -> Floats:
    zoom = dice.ratio(0.4, 3)
    matrix = cv2.getRotationMatrix2D((0, 0), dice.uniform(0, 360), zoom)
    matrix[:, 2] = dice.uniform(0, _CLUTTER_SIDE), dice.uniform(0, len(_clutter()))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    piece = cv2.warpAffine(_clutter(), matrix, like.shape[::-1], None, flags, cv2.BORDER_REFLECT)
    return cast(Floats, piece - piece.mean())


@cache
def _clutter() -> Floats:
    rng = np.random.default_rng(0)
    pictures = [make_background(_CLUTTER_SIDE, 256, (), 1, rng)[..., 0] for _ in range(8)]
    return cast(Floats, np.vstack(pictures) / np.float32(64))


def _surround(image: Floats, x: Floats, y: Floats, length: float, dice: Dice) -> None:
    """Put the text on a sign, a label or a sleeve, beyond whose edges lies something else."""
    above, below = (0.52 + dice.ratio(0.04, 0.9) for _ in "ab")
    before, after = (length / 2 + dice.ratio(0.1, 4) for _ in "ab")
    beyond = np.maximum(np.maximum(-y - above, y - below), np.maximum(-x - before, x - after))
    if dice.chance(0.35):  # a round sleeve darkens towards its edges
        add(image, np.minimum(((y - dice.around(0.5)) / below) ** 2, 2), dice.uniform(-0.2, 0.5))
    outside = np.clip(beyond * dice.ratio(6, 30), 0, 1)
    if dice.chance(0.25):  # only a frame
        outside *= np.clip((dice.uniform(0.1, 0.3) - beyond) * 25, 0, 1)
    paint(image, outside, dice.uniform(-1, 1.6))
    if dice.chance(0.6):
        add(image, outside * cluttered(image, dice), dice.uniform(0.1, 1.2))
