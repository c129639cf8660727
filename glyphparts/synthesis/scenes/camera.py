"""A simulated camera: its view of a flat page, and its light, blur and noise."""

import math
from typing import cast

import cv2
import numpy as np

from glyphparts.glyph import Pixels
from glyphparts.synthesis.scenes.layouts import Matrix, pose
from glyphparts.synthesis.scenes.settings import SceneSettings

_DISTANCE = 1.8  # from the lens to the page, in the page's longer sides
_NOISE_ROWS = 256


def view_of_page(settings: SceneSettings, rng: np.random.Generator) -> Matrix:
    """The homography from the page to the picture, which holds all of the page."""
    half = np.array([settings.width, settings.height]) / 2
    slant = math.radians(settings.slant) * rng.choice([-1, 1])
    depth = math.sin(slant) / (_DISTANCE * 2 * half.max())
    turned = np.array([[math.cos(slant), 0, 0], [0, 1, 0], [depth, 0, 1]])
    view = pose(0, 0, rng.uniform(-settings.roll, settings.roll)) @ turned @ pose(*-half)
    corners = cv2.perspectiveTransform(half * [[[0, 0], [2, 0], [2, 2], [0, 2]]], view)[0]
    return np.asarray(pose(half[0], half[1], 0, float((half / np.abs(corners)).min())) @ view)


def warp(picture: Pixels, matrix: Matrix, width: int, height: int, border: int = 0) -> Pixels:
    """Warp by a matrix on corner coordinates, where OpenCV counts from pixel centres."""
    centred = pose(-0.5, -0.5) @ matrix @ pose(0.5, 0.5)
    warped = cv2.warpPerspective(picture, centred, (width, height), borderValue=(border,) * 3)
    return cast(Pixels, warped)


def expose(picture: Pixels, settings: SceneSettings, rng: np.random.Generator) -> None:
    """Light, blur and add noise to an RGB picture, in place."""
    height, width = picture.shape[:2]
    photographed = settings.layout != "screen"
    if settings.light and photographed:
        falloff = np.repeat(255 * (1 - settings.light * rng.random((2, 3, 1))), 3, axis=2)
        light = cv2.resize(falloff.astype(np.uint8), (width, height))
        cv2.multiply(picture, light, picture, 1 / 255)
    if settings.blur and photographed:
        cv2.GaussianBlur(picture, (0, 0), settings.blur, picture)
    if settings.noise:
        # One band of noise, shifted each time it is used: drawing it all would take most of
        # the generator's time.
        band = rng.standard_normal((_NOISE_ROWS, width, 3), np.float32) * settings.noise
        noise = np.rint(band).astype(np.int16)
        for top in range(0, height, _NOISE_ROWS):
            rows = picture[top : top + _NOISE_ROWS]
            shifted = np.roll(noise[: len(rows)], rng.integers(width), axis=1)
            cv2.add(rows, shifted, rows, dtype=cv2.CV_8U)
