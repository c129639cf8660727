"""Small pieces of photographs and screens, with the bands of the text in them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.synthesis.blocks import Block
from glyphparts.synthesis.crops.canvas import random_fields, texture
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.line_camera import compressed
from glyphparts.synthesis.scenery import any_colour, make_scenery
from glyphparts.synthesis.scenes.camera import warp
from glyphparts.synthesis.scenes.layouts import Matrix, pose

SIDE = 160
_SCREENS, _WITHOUT_TEXT = 0.24, 0.08
_POOL = 150


@dataclass(frozen=True, slots=True, eq=False)
class Tile:
    image: Pixels  # (SIDE, SIDE, 3)
    bands: list[Floats]  # each (2, P, 2), as in `Block`
    fewest_pixels: list[float]  # between each band's edges, for its text to be made out


class _Pool[Item]:
    """Things that are slow to make, each of which is used several times, in other guises."""

    def __init__(self, make: Callable[[], Item], renewal: float, dice: Dice) -> None:
        self._make, self._renewal, self._dice = make, renewal, dice
        self._items: list[Item] = []

    def draw(self) -> Item:
        if self._dice.chance(max(self._renewal, 1 - len(self._items) / 20)):
            self._items = [*self._items[-_POOL:], self._make()]
            return self._items[-1]
        return self._dice.choice(self._items)


class TileGenerator:
    """For one thread, as it seeds that thread's effects."""

    def __init__(self, make_block: Callable[[], Block], dice: Dice) -> None:
        self._dice = dice
        self._blocks = _Pool(make_block, 0.15, dice)
        self._scenery = _Pool(lambda: make_scenery(dice), 0.06, dice)
        dice.seed_kernels()

    def __call__(self) -> Tile:
        dice = self._dice
        is_screen, is_empty = dice.chance(_SCREENS), dice.chance(_WITHOUT_TEXT)
        image = self._background(dice.chance(0.7 if is_screen else 0.2) and not is_empty, is_screen)
        taken = np.zeros((SIDE, SIDE), np.uint8)
        turn = 0 if is_screen or dice.chance(0.3) else dice.around(dice.choice((5, 15, 45)))
        bands, fewest = list[Floats](), list[float]()
        for _ in range(0 if is_empty else dice.randint(2, 8)):
            block = self._blocks.draw()
            for _ in range(6 * (block.on_screen != is_screen and dice.chance(0.8))):
                if (block := self._blocks.draw()).on_screen == is_screen:
                    break
            matrix = _place(block, _view(block, turn, is_screen, dice), taken, dice)
            if matrix is not None:
                _print(image, block, matrix, is_screen, dice)
                bands += list(_moved(block.bands, matrix))
                least = (
                    (4.8 if is_screen else 6) * block.detail**0.5 * (1.3 if block.is_lone else 1)
                )
                fewest += [least] * len(block.bands)
        return Tile(_captured(image, is_screen, dice), bands, fewest)

    def _background(self, is_plain: bool, is_screen: bool) -> Floats:
        dice = self._dice
        plain = np.full((SIDE, SIDE, 3), any_colour(dice), np.float32)
        if is_plain:
            return plain
        scenery, turn = self._scenery.draw(), 90 * dice.randrange(4)
        turn += 0 if is_screen else round(dice.around(dice.choice((4, 20, 90))))
        matrix = cv2.getRotationMatrix2D((0, 0), turn, dice.ratio(0.25, 1.5))
        matrix[:, 0] = matrix[:, 0] * dice.ratio(0.7, 1.4)
        matrix[:, 2] = dice.uniform(0, 2 * len(scenery)), dice.uniform(0, 2 * len(scenery))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        piece = cv2.warpAffine(scenery, matrix, (SIDE, SIDE), None, flags, cv2.BORDER_REFLECT)
        share = min(dice.ratio(0.15, 2.5), 1)
        piece = piece[..., dice.sample(range(3), 3)]
        return cast(Floats, cv2.addWeighted(piece, share, plain, 1 - share, 0, dtype=cv2.CV_32F))


def _view(block: Block, turn: float, is_screen: bool, dice: Dice) -> Matrix:
    """From the block, about its middle. Some text is too large or too small for this level."""
    rows, columns = block.ink.shape[:2]
    centred = pose(-(columns // 2), -(rows // 2))
    if block.on_screen and is_screen:
        return pose(0, 0, 90 * dice.chance(0.03), dice.choice((1, 1, 1, 1, 1, 2, 0.5))) @ centred
    size = dice.ratio(6.5, 29) if dice.chance(0.86) else dice.ratio(2.5, 6)
    size = dice.ratio(38, 130) if dice.chance(0.07) else size
    if dice.chance(0.7 if block.is_lone else 0.1):
        turn = dice.uniform(0, 360) if block.is_lone or dice.chance(0.6) else dice.choice((90, 270))
    stretch = dice.ratio(0.5, 1.7) if dice.chance(0.35) else 1
    shear, taper = (dice.around(0.4) * dice.chance(0.35) * (not is_screen) for _ in "ab")
    rise = dice.around(0.3) * dice.chance(0.2) * (not is_screen)
    leaning = np.array([[stretch, shear, 0], [rise, 1, 0], [taper / max(columns, rows), 0, 1]])
    return np.asarray(pose(0, 0, turn, size / block.size) @ leaning @ centred)


def _moved(points: Floats, matrix: Matrix) -> Floats:
    moved = cv2.perspectiveTransform(points.reshape(1, -1, 2), matrix)
    return cast(Floats, moved.reshape(points.shape))


def _place(block: Block, view: Matrix, taken: Pixels, dice: Dice) -> Matrix | None:
    """Shift a view to a free place, if a few tries find one. Lines keep apart at their ends."""
    outlines = _moved(block.bands, view)
    depth = np.linalg.norm(outlines[:, 1, :1] - outlines[:, 0, :1], axis=2, keepdims=True)
    for end, inner in ((0, 1), (-1, -2)):
        way = outlines[:, :, end] - outlines[:, :, inner]
        outlines[:, :, end] += (
            0.7 * depth * way / (np.linalg.norm(way, axis=2, keepdims=True) + 1e-6)
        )
    hull = cv2.convexHull(outlines.reshape(-1, 2))[:, 0]
    for _ in range(4):
        shift = dice.randint(10, SIDE - 10), dice.randint(5, SIDE - 5)
        covered = np.zeros_like(taken)
        cv2.fillConvexPoly(covered, (hull + shift).round().astype(np.int32), (1,))
        if not (covered & taken).any():
            taken |= covered
            return pose(*shift) @ view
    return None


def _print(image: Floats, block: Block, matrix: Matrix, is_screen: bool, dice: Dice) -> None:
    rows, columns = block.ink.shape[:2]
    corners = _moved(np.array([[0, 0], [columns, 0], [columns, rows], [0, rows]], "f"), matrix)
    (left, top), (right, bottom) = (
        np.clip(each, 0, SIDE).astype(int) for each in (corners.min(0), corners.max(0) + 1)
    )
    window, matrix = image[top:bottom, left:right], pose(-left, -top) @ matrix
    if min(window.shape[:2]) < 3:
        return
    scale = math.sqrt(cv2.contourArea(corners) / (rows * columns))
    source, shrunk = block.ink, matrix
    if scale < 0.8:  # or thin strokes would fall between the samples
        size = [max(round(1.2 * scale * side), 1) for side in (columns, rows)]
        source = cast(Pixels, cv2.resize(source, size, interpolation=cv2.INTER_AREA))
        shrunk = matrix @ np.diag([columns / size[0], rows / size[1], 1])
    inks = warp(source, shrunk, right - left, bottom - top) * np.float32(1 / 255)
    ink, height = np.maximum(inks[..., 0], inks[..., 1]), block.size * scale
    if dice.chance(0.12 if block.is_lone else 0.4):
        _plate(window, _moved(block.bands, matrix), height, dice)
    mean, spread = (each[:, 0] for each in cv2.meanStdDev(window, mask=(ink > 0.1).view("B")))
    least = min(dice.ratio(28, 170) + 1.2 * float(spread.mean()), 150)
    colour = _unlike(mean, least, dice)
    if height > 9 and dice.chance(0.2):  # an outline or a shadow, which alone may set it apart
        colour = any_colour(dice) if dice.chance(0.3) else colour
        reach = max(round(height * dice.uniform(0.03, 0.13)), 1)
        outlined = dice.chance(0.6)
        side, corner = (2 * reach + 1, reach) if outlined else (reach + 1, reach * dice.chance(0.8))
        edge = cv2.dilate(ink, np.ones((side, side), np.uint8), anchor=(corner, corner))
        _paint(window, cast(Floats, edge), _unlike(colour, 130, dice))
    if not is_screen and dice.chance(0.2):  # worn or shaded ink
        ink *= np.clip(0.9 + 0.25 * texture(random_fields()[1], ink, 3.0, 60.0), 0.3, 1)
    if dice.chance(0.2):
        _paint(window, np.minimum(inks[..., 1], ink), _unlike(mean, least, dice))
        ink = np.minimum(inks[..., 0], ink)
    _paint(window, ink ** np.float32(dice.ratio(0.55, 1.4)), colour)


def _plate(window: Floats, bands: Floats, height: float, dice: Dice) -> None:
    """A sign, a button or a display behind the text."""
    centre, (width, depth), turn = cv2.minAreaRect(bands.reshape(-1, 2))
    margin = height * dice.uniform(0.3, 1.3)
    corners = cv2.boxPoints((centre, (width + margin, depth + margin), turn)).round().astype("i")
    cover = np.zeros(window.shape[:2], np.uint8)
    if dice.chance(0.8):
        cv2.fillConvexPoly(cover, corners, (255,), cv2.LINE_AA)
        _paint(window, cover * np.float32(min(dice.uniform(0.7, 2), 1) / 255), any_colour(dice))
    if dice.chance(0.35):
        cover[:] = 0
        cv2.polylines(cover, [corners], True, (255,), 1 + int(height * dice.random() / 14))
        _paint(window, cover / np.float32(255), any_colour(dice))


def _unlike(other: np.ndarray, least: float, dice: Dice) -> Floats:
    """A colour at least so far from another. The eye and the camera mind hue less."""
    for _ in range(20):
        red, green, blue = ((colour := any_colour(dice)) - other).tolist()
        brightness = 0.3 * red + 0.55 * green + 0.15 * blue
        if abs(brightness) + 0.35 * math.hypot(red - brightness, blue - brightness) > least:
            return colour
    return np.full(3, 255 * (other.mean() < 128), np.float32)


def _paint(window: Floats, cover: np.ndarray, colour: Floats) -> None:
    paint = cv2.add(np.zeros_like(window), (*colour.tolist(), 0))
    window[:] = cv2.blendLinear(paint, window, cover, 1 - cover)


def _captured(image: Floats, is_screen: bool, dice: Dice) -> Pixels:
    """A coarser level of a pyramid is sharp and clean, whatever the camera was."""
    noise, field = random_fields()
    if not is_screen:
        if dice.chance(0.4):  # uneven light, or glare
            light = texture(field, noise[:SIDE, :SIDE].copy(), 40.0, 200.0)
            glare = np.clip(light * dice.uniform(0.1, 0.45) + 0.1, 0, 0.85)
            _paint(image, glare, np.full(3, dice.choice((0, 0, 255)), np.float32))
        if dice.chance(0.6):
            image = cast(Floats, cv2.GaussianBlur(image, (0, 0), dice.ratio(0.35, 1.1)))
        if dice.chance(0.15):  # a camera's sharpening
            image = cast(Floats, cv2.addWeighted(image, 1.8, cv2.blur(image, (3, 3)), -0.8, 0))
        if dice.chance(0.25):  # a dark or a hazy picture
            gain = dice.ratio(0.3, 1)
            image = image * np.float32(gain) + np.float32(dice.uniform(0, 255 - 255 * gain))
        if dice.chance(0.5):
            places = [(dice.randrange(96), dice.randrange(96)) for _ in "rgb"]
            places = places if dice.chance(0.5) else places[:1] * 3
            grain = cv2.merge([noise[y : y + SIDE, x : x + SIDE] for y, x in places])
            image = cast(Floats, cv2.scaleAdd(grain, dice.ratio(0.7, 8), image))
    pixels = np.clip(image, 0, 255).astype(np.uint8)
    if dice.chance(0.06):
        pixels = cast(
            Pixels, cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        )
    return compressed(pixels, dice.randint(40, 95)) if dice.chance(0.25) else pixels
