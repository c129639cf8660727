"""Pictures of a line as people photograph, scan and capture one, with the truth about each."""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import cast

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.lines.strip import LEAST_BAND, resize
from glyphparts.synthesis.crops.canvas import (
    FIELD,
    add,
    mixed,
    paint,
    random_fields,
    shifted,
    texture,
)
from glyphparts.synthesis.crops.effects import decorated, extruded, grown, reweighted
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.line_view import View, choose_view
from glyphparts.synthesis.scenes.backgrounds import make_background
from glyphparts.synthesis.typesetting import SetLine

_HEIGHT = 48  # of a photograph before the camera loses detail; the effects are sized for it
_BAND_POINTS = 9
_CLUTTER_SIDE = 768


@dataclass(frozen=True, slots=True, eq=False)
class LineImage:
    """A grey picture of L labels. Places are shares of its width or its height."""

    image: Pixels
    labels: tuple[str, ...]  # from left to right
    spans: Floats  # (L, 2) left and right, along the band's middle
    band: Floats  # (4, P) x and y of the band's middle, and of the way from its top to its bottom


@dataclass(frozen=True, slots=True)
class Conditions:
    """How hard a picture is made."""

    loose: bool = False  # slanted, curved or widely cut
    harshness: float = 1.0  # from 0 for clean print to 1 for a poor photograph
    overlaid: bool = False  # outlined or shadowed on scenery, as in a game or a subtitle
    display: bool = False  # behind glass, among units and small signs
    fewest_pixels: float = 7.0  # of the text's height, below which the script is illegible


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
    ruled = _ruled(line, dice) if dice.chance(0.04 if conditions.harshness else 0.15) else line.ink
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
        image = _overlaid(ink, text_pixels, dice)
    else:
        ink = _styled(ink, harshness, dice) if roomy else ink
        image = _staged(ink, x, y, length, roomy, conditions, dice)
    captured = _captured(image, conditions.fewest_pixels / text_pixels, harshness, dice)
    spans = view.project((line.spans[kept] - middle) / size, 0.0)[0] / view.width
    return LineImage(captured, line.labels[kept], spans.astype(np.float32), band)


def screenshot(line: SetLine, dice: Dice) -> LineImage:
    """Small text at its own pixels."""
    rows, columns = line.ink.shape
    size = max(rows, round(LEAST_BAND * line.em))
    above, below = ((size - rows) // 2 + round(0.45 * size * dice.random() ** 2) for _ in "ab")
    before, after = (round(size * dice.random() ** 2) for _ in "ab")
    ruled = _ruled(line, dice) if dice.chance(0.2) else line.ink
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
    image = _exposed(ink, dice.uniform(90, 255), dice)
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
    image = _staged(np.zeros_like(x), x, y, length, False, Conditions(loose=True), dice)
    none = np.zeros((4, 0), np.float32)
    if dice.chance(0.45):
        image += _cluttered(image, dice)
    captured = np.zeros(x.shape, np.uint8) if dice.chance(0.08) else _captured(image, 0.3, 1, dice)
    return LineImage(captured, (), none[:2].T, none)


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


def with_small_ending(line: SetLine, count: int, scale: float) -> SetLine:
    """The last labels smaller, as a meter's tenths or a price's cents are."""
    edge, rows = int(line.spans[-count, 0]), line.ink.shape[0]
    columns = max(round((line.ink.shape[1] - edge) * scale), 1)
    small = resize(line.ink[:, edge:], columns, max(round(rows * scale), 1))
    ink = np.hstack([line.ink[:, :edge], np.pad(small, ((rows - len(small), 0), (0, 0)))])
    spans = np.minimum(line.spans, edge + (line.spans - edge) * np.float32(scale))
    return replace(line, ink=ink, spans=np.where(line.spans > edge, spans, line.spans))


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


def _ruled(line: SetLine, dice: Dice) -> Pixels:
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


def _styled(ink: Floats, harshness: float, dice: Dice) -> Floats:
    if dice.chance(0.6):
        styled = reweighted(ink)
        ink = styled if styled.sum() > 0.55 * ink.sum() else ink
    return decorated(ink, random_fields()[1]) if dice.chance(0.05 * harshness) else ink


@cache
def _clutter() -> Floats:
    rng = np.random.default_rng(0)
    pictures = [make_background(_CLUTTER_SIDE, 256, (), 1, rng)[..., 0] for _ in range(8)]
    return cast(Floats, np.vstack(pictures) / np.float32(64))


def _cluttered(like: Floats, dice: Dice) -> Floats:
    zoom = dice.ratio(0.4, 3)
    matrix = cv2.getRotationMatrix2D((0, 0), dice.uniform(0, 360), zoom)
    matrix[:, 2] = dice.uniform(0, _CLUTTER_SIDE), dice.uniform(0, len(_clutter()))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    piece = cv2.warpAffine(_clutter(), matrix, like.shape[::-1], None, flags, cv2.BORDER_REFLECT)
    return cast(Floats, piece - piece.mean())


def _staged(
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
        add(image, _cluttered(ink, dice), dice.uniform(0.05, 0.4))
    if dice.chance((0.6 if conditions.loose or conditions.display else 0.25) * harshness):
        _surround(image, x, y, length, dice)
    if roomy and dice.chance(0.12 * harshness):
        paint(image, extruded(ink), dice.uniform(-1.2, 0.6))
    if roomy and dice.chance(0.11 * harshness):
        outline = dice.uniform(-1.5, 0) if dice.chance(0.75) else dice.uniform(1.3, 2.2)
        paint(image, grown(ink, dice.uniform(0.7, 2.5)), outline)
    if dice.chance(0.04 * harshness):  # a glow
        add(image, _blurred(ink, 3), dice.uniform(-1, 0.8))
    paint(image, ink, 1.0)
    if dice.chance(0.25 * harshness):  # worn or shaded ink
        add(image, ink * texture(field, ink, 3.0, 60.0), dice.uniform(0, 0.25))
    if conditions.display and dice.chance(0.5):  # the digits fade, and the glass mirrors the room
        fading = np.clip(dice.uniform(0.4, 0.8) + 0.2 * texture(field, ink, 40.0, 200.0), 0, 0.85)
        add(image, ink * fading.astype(np.float32), -1.0)
        add(image, texture(field, ink, 20.0, 120.0), dice.uniform(0, 0.25))
    if dice.chance(0.04 * harshness):  # a wire, a branch or a scratch
        top, bottom = ((dice.randrange(ink.shape[1]), row) for row in (-9, _HEIGHT + 9))
        cv2.line(image, top, bottom, (dice.uniform(-0.7, 1.2),), dice.randint(1, 3))
    if dice.chance(0.4 * harshness):  # uneven light, or glare
        light = texture(field, ink, 30.0, 160.0)
        glare = mixed(light, dice.uniform(0, 0.28), light, 0.0, 0.2)
        paint(image, np.minimum(glare, 0.8), dice.uniform(-1.5, 2.5))
    return image


def _overlaid(ink: Floats, text_pixels: float, dice: Dice) -> Floats:
    """The scenery may be as bright as the ink, which only its dark edge then sets apart."""
    image = np.full_like(ink, 1.05 - dice.random() ** 1.6)
    add(image, _cluttered(ink, dice), dice.uniform(0.05, 0.35) * dice.chance(0.7))
    reach = max(round(text_pixels * dice.uniform(0.04, 0.23)), 1)
    if dice.chance(0.65):
        shape = dice.choice((cv2.MORPH_RECT, cv2.MORPH_ELLIPSE))
        edge = cv2.dilate(ink, cv2.getStructuringElement(shape, (2 * reach + 1,) * 2))
    else:
        image, edge = image * np.float32(0.6), shifted(ink, reach, reach)
    paint(image, cast(Floats, edge), 0.0)
    paint(image, ink, 1.0)
    return image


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
        add(image, outside * _cluttered(image, dice), dice.uniform(0.1, 1.2))


def _captured(image: Floats, least: float, harshness: float, dice: Dice) -> Pixels:
    """Through a lens, a sensor and a codec, which keep at least `least` of the resolution."""
    least = min(least, 1)
    # Blur and few pixels draw on one budget, so that the text stays legible.
    detail = least ** (dice.random() ** 0.8) if dice.chance(0.7 * harshness) else 1
    by_pixels = detail ** dice.random()
    sigma = 0.62 * (1 / detail**2 - 1 / by_pixels**2) ** 0.5
    if sigma > 1 and dice.chance(0.25):  # shake
        streak = np.zeros((11, 11), np.float32)
        turn, reach = dice.uniform(0, math.pi), min(1.6 * sigma, 5)
        dx, dy = round(reach * math.cos(turn)), round(reach * math.sin(turn))
        cv2.line(streak, (5 - dx, 5 - dy), (5 + dx, 5 + dy), (1,))
        image = cast(Floats, cv2.filter2D(image, -1, streak / streak.sum()))
    elif sigma > 0.3:
        image = _blurred(image, sigma)
    if not harshness and dice.chance(0.4):  # a scan, with its ink spread and made black or white
        soft = _blurred(image, dice.uniform(0.4, 0.9))
        grain = texture(random_fields()[1], image, 1.5, 5.0)
        image = mixed(soft, 8.0, grain, dice.uniform(0, 0.6), -dice.uniform(1.2, 3.2))
    size = max(round(image.shape[1] * by_pixels), 4), round(_HEIGHT * by_pixels)
    image = cast(Floats, cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    if dice.chance(0.12 * harshness):  # a camera's sharpening
        add(image, image - _blurred(image, 1.5), dice.uniform(0.3, 1.5))
    if dice.chance(0.8 * harshness):
        places = np.arange(image.size).reshape(image.shape) + dice.randrange(FIELD**2)
        noise = random_fields()[0].take(places, mode="wrap")
        if dice.chance(0.4):
            noise = cast(Floats, 2 * cv2.blur(noise, (2, 2)))
        add(image, noise, float(np.ptp(image)) * dice.uniform(0, 0.25) * dice.uniform(0, 0.3))
    contrast = dice.ratio(25, 255) if dice.chance(0.6 * harshness) else 220
    if dice.chance(0.1 * harshness):  # reflections that are stronger than the ink
        reach = dice.uniform(0.4, 2.5) * len(image)
        add(image, texture(random_fields()[1], image, reach, 2 * reach), dice.uniform(0.2, 1.2))
        contrast = 240
    grey = _exposed(image, contrast, dice)
    if dice.chance(0.5 * harshness):
        return compressed(grey, dice.randint(25 if by_pixels > 0.6 else 60, 95))
    return grey


def _blurred(image: Floats, sigma: float) -> Floats:
    return cast(Floats, cv2.GaussianBlur(image, (0, 0), sigma))


def _exposed(image: Floats, contrast: float, dice: Dice) -> Pixels:
    darkest = dice.uniform(0, 255 - contrast)
    signed = image if dice.chance(0.5) else -image
    grey = cv2.normalize(signed, signed, darkest, darkest + contrast, cv2.NORM_MINMAX, cv2.CV_8U)
    return cast(Pixels, grey)


def compressed(image: Pixels, quality: int) -> Pixels:
    data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cast(Pixels, cv2.imdecode(data, cv2.IMREAD_UNCHANGED))
