"""Draw spotted characters over their image, from the model's own templates."""

from collections.abc import Iterable
from typing import cast

import cv2
import numpy as np

from glyphparts.glyph import Pixels
from glyphparts.lines.results import Quad
from glyphparts.spotting.results import SpotResult
from glyphparts.words.templates import Templates

Colour = tuple[int, int, int]

FOUND: Colour = (255, 214, 0)
_REGION: Colour = (0, 200, 255)
_LEAST_SIDE = 480  # a smaller image is enlarged, or the boxes would hide its text
_SUBPIXEL_BITS = 4


def draw_spotted(image: Pixels, result: SpotResult, templates: Templates) -> Pixels:
    """An RGB picture: each character's box, with the glyph that was read laid over it."""
    zoom = max(1, _LEAST_SIDE // max(image.shape[:2]))
    picture = dimmed(np.repeat(np.repeat(image, zoom, axis=0), zoom, axis=1))
    for x, y, width, height in (np.array(each.box) * zoom for each in result.regions):
        cv2.rectangle(picture, (x, y, width, height), _REGION)
    quads = np.array([each.quad for each in result.characters], np.float32) * zoom
    outline(picture, quads, (255, 40, 90))
    for character, quad in zip(result.characters, quads, strict=True):
        if character.template >= 0:
            lay_glyph(picture, templates.ink(character.template), quad, FOUND)
    return picture


def dimmed(image: Pixels) -> Pixels:
    """An RGB copy, dark enough for bright marks to stand out on any background."""
    darker = cv2.convertScaleAbs(image, alpha=0.6)
    return cast(Pixels, darker if image.ndim == 3 else cv2.cvtColor(darker, cv2.COLOR_GRAY2RGB))


def outline(picture: Pixels, quads: Iterable[Quad | np.ndarray], colour: Colour) -> None:
    """Draw boxes in place, each with a dot at the character's own top left."""
    for quad in map(np.asarray, quads):
        side = np.linalg.norm(quad[2] - quad[0])
        thickness = int(np.clip(side / 50, 1, max(1, max(picture.shape) / 500)))
        corners = ((quad - 0.5) * 2**_SUBPIXEL_BITS).round().astype(np.int32)
        cv2.polylines(picture, [corners], True, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
        radius = int(min(side / 16, 2.5 * thickness) * 2**_SUBPIXEL_BITS)
        cv2.circle(picture, corners[0].tolist(), radius, colour, -1, cv2.LINE_AA, _SUBPIXEL_BITS)


def lay_glyph(picture: Pixels, ink: Pixels, quad: np.ndarray, colour: Colour) -> None:
    """Paint a glyph into a quad, in place. What lies beneath still shows a little."""
    left, top = np.floor(quad.min(axis=0)).clip(0).astype(int)
    right, bottom = np.ceil(quad.max(axis=0)).clip(0).astype(int)
    window = picture[top:bottom, left:right]
    if window.size == 0:
        return
    sides = np.linalg.norm(quad[[1, 3]] - quad[0], axis=1)
    width, height = np.minimum(np.ceil(sides) + 1, ink.shape[::-1]).astype(int).tolist()
    small = cv2.resize(ink, (width, height), interpolation=cv2.INTER_AREA)
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    matrix = cv2.getPerspectiveTransform(corners - 0.5, (quad - (left, top) - 0.5).astype("f"))
    cover = cv2.warpPerspective(small, matrix, window.shape[1::-1])[..., None] * (0.85 / 255)
    window[:] = window + (np.array(colour) - window) * cover
