"""Measured damage to test images. Training has its own augmentation, which shares no code."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Pixels

_MARGIN = 0.125  # of the ink's longest side


def on_paper(ink: NDArray[np.uint8]) -> Pixels:
    """Ink coverage as a picture: black on white, with a margin."""
    return 255 - np.pad(ink, math.ceil(_MARGIN * max(ink.shape)))


@dataclass(frozen=True, slots=True)
class Distortion:
    """Each amount is exact; only its direction or place is random."""

    rotation: float = 0.0  # degrees
    slant: float = 0.0  # degrees
    blur: float = 0.0  # Gaussian sigma, as a share of the picture's longest side
    noise: float = 0.0  # Gaussian sigma, as a share of the range from black to white
    occlusion: float = 0.0  # share of the picture hidden by one band of paper

    def apply(self, pixels: Pixels, rng: np.random.Generator) -> Pixels:
        border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
        paper = np.median(border, axis=0).astype(np.float32)
        ink = pixels.astype(np.float32) - paper  # so that what lies outside is zero
        turn, lean = rng.choice([-1, 1], 2)
        axis, place = rng.integers(2), rng.random()
        width = round(self.occlusion * ink.shape[axis])
        start = round(place * (ink.shape[axis] - width))
        ink.swapaxes(0, axis)[start : start + width] = 0
        if self.rotation or self.slant:
            ink = _warp(ink, math.radians(turn * self.rotation), math.radians(lean * self.slant))
        if self.blur:
            sigma = self.blur * max(pixels.shape[:2])
            ink = np.asarray(cv2.GaussianBlur(ink, (0, 0), sigma), np.float32)
        noise = rng.normal(0, 255 * self.noise, ink.shape)
        return np.asarray(np.clip(ink + paper + noise, 0, 255).round(), np.uint8)


# What seen fonts are tested with: no test image may be a training image.
EVERYDAY_WEAR = Distortion(rotation=4, slant=5, blur=0.012, noise=0.04)


def _warp(ink: NDArray[np.float32], angle: float, slant: float) -> NDArray[np.float32]:
    """Shear and turn, on a canvas that holds all of the result."""
    cos, sin = math.cos(angle), math.sin(angle)
    linear = np.array([[cos, sin], [-sin, cos]]) @ np.array([[1, math.tan(slant)], [0, 1]])
    size = np.array(ink.shape[1::-1])
    canvas = np.ceil(np.abs(linear) @ size).astype(int)
    shift = (canvas - 1) / 2 - linear @ (size - 1) / 2
    warped = cv2.warpAffine(ink, np.column_stack([linear, shift]), canvas.tolist())
    return np.asarray(warped, np.float32)
