"""SURF, written from Bay, Ess, Tuytelaars and Van Gool (2008); the descriptor is their section 4.

It is never a default: US patent 8,165,401 may be in force.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.parts import Keypoints
from glyphparts.parts.fast_hessian import Integral, detect_blobs, integrate
from glyphparts.parts.frame import Frame
from glyphparts.runtime.kernels import FINITE, kernel

_SAMPLES = 20  # along each side of the window, one scale apart
_CELL = 5  # samples along each side of a cell
_CELLS = _SAMPLES // _CELL
_OFFSETS = np.arange(_SAMPLES) - (_SAMPLES - 1) / 2
_WEIGHTS = np.exp(-(_OFFSETS**2) / (2 * 3.3**2))
_SECTORS = 72  # the orientation window slides in steps of 5 degrees
_WINDOW = _SECTORS // 6


@dataclass(frozen=True, slots=True)
class Surf:
    """The defaults read 200-pixel glyphs of validation fonts best."""

    # The arbitrary-fonts paper's, but for the limit: a fully stretched I is a featureless square.
    frame: ClassVar[Frame] = Frame(200, 120, stretch=3.0)

    length: Literal[64, 128] = 64
    upright: bool = True  # characters differ by their orientation, so invariance loses most of them
    scale: float = 18.0  # describe every keypoint at this scale; 0 means at its detected scale
    threshold: float = 2e-5  # on the Hessian's determinant, for grey levels from 0 to 1
    octaves: int = 4
    step: int = 1  # pixels between the first octave's samples
    max_keypoints: int = 700  # keep only so many of the strongest; 0 keeps all

    def __post_init__(self) -> None:
        if min(self.octaves, self.step) < 1 or min(self.scale, self.max_keypoints) < 0:
            raise ValueError("octaves and step start at 1, and scale and max_keypoints at 0")

    def __call__(self, image: Pixels) -> Keypoints:
        integral = integrate(np.array(image, order="C"))
        blobs = detect_blobs(integral, float(self.threshold), self.octaves, self.step)
        blobs = blobs[np.argsort(-blobs[:, 3], kind="stable")[: self.max_keypoints or None]]
        if self.scale:
            blobs[:, 2] = self.scale
        angles = np.zeros(len(blobs), np.float32) if self.upright else _orient(integral, blobs)
        sums = _sum_wavelets(integral, blobs, angles)
        if self.length == 64:
            sums = sums.sum(axis=2, keepdims=True)
        descriptors = sums.reshape(len(blobs), self.length)
        descriptors /= np.maximum(np.linalg.norm(descriptors, axis=1, keepdims=True), 1e-6)
        return Keypoints(blobs[:, :2], blobs[:, 2] * _SAMPLES, angles, descriptors)


@kernel(inline="always")
def _haar(integral: Integral, x: float, y: float, half: int) -> tuple[float, float]:
    """Responses along x and y of wavelets of side 2 * half; zero where they leave the image."""
    left, top = int(x + 1) - half, int(y + 1) - half
    if min(left, top) < 0 or left + 2 * half >= integral.shape[1]:
        return 0.0, 0.0
    if top + 2 * half >= integral.shape[0]:
        return 0.0, 0.0
    # Unsigned, which spares each of these lookups a test for a negative index.
    x0, x1, x2 = np.uintp(left), np.uintp(left + half), np.uintp(left + 2 * half)
    y0, y1, y2 = np.uintp(top), np.uintp(top + half), np.uintp(top + 2 * half)
    falling, rising = integral[y2, x2] - integral[y0, x0], integral[y2, x0] - integral[y0, x2]
    dx = np.int32(falling + rising - 2 * (integral[y2, x1] - integral[y0, x1]))
    dy = np.int32(falling - rising - 2 * (integral[y1, x2] - integral[y1, x0]))
    return float(dx), float(dy)


@kernel()
def _orient(integral: Integral, blobs: Floats) -> Floats:
    """The direction of the longest sum of responses within a window of 60 degrees."""
    angles = np.zeros(len(blobs), np.float32)
    for k in range(len(blobs)):
        x, y, scale = blobs[k, 0], blobs[k, 1], blobs[k, 2]
        sectors = np.zeros((_SECTORS, 2))
        for j in range(-6, 7):
            for i in range(-6, 7):
                if i * i + j * j <= 36:
                    dx, dy = _haar(integral, x + i * scale, y + j * scale, round(2 * scale))
                    weight = math.exp(-(i * i + j * j) / (2 * 2.0**2))
                    sector = round(math.atan2(dy, dx) / math.tau * _SECTORS) % _SECTORS
                    sectors[sector, 0] += weight * dx
                    sectors[sector, 1] += weight * dy
        longest = 0.0
        for start in range(_SECTORS):
            dx = dy = 0.0
            for sector in range(start, start + _WINDOW):
                dx += sectors[sector % _SECTORS, 0]
                dy += sectors[sector % _SECTORS, 1]
            if dx * dx + dy * dy > longest:
                longest, angles[k] = dx * dx + dy * dy, math.atan2(dy, dx) % math.tau
    return angles


@kernel(fastmath=FINITE)  # fastmath lets the sums be reordered
def _sum_wavelets(integral: Integral, blobs: Floats, angles: Floats) -> Floats:
    """(N, 16 cells, 2, 4): sums of du, |du|, dv and |dv|, split by the other response's sign."""
    sums = np.zeros((len(blobs), _CELLS * _CELLS, 2, 4), np.float32)
    for k in range(len(blobs)):
        x, y, scale = blobs[k, 0], blobs[k, 1], blobs[k, 2]
        cos, sin = math.cos(angles[k]), math.sin(angles[k])
        half = max(1, round(scale))
        for j in range(_SAMPLES):
            for i in range(_SAMPLES):
                u, v = _OFFSETS[i] * scale, _OFFSETS[j] * scale
                dx, dy = _haar(integral, x + cos * u - sin * v, y + sin * u + cos * v, half)
                if dx == 0 and dy == 0:
                    continue
                weight = _WEIGHTS[i] * _WEIGHTS[j]
                du, dv = weight * (cos * dx + sin * dy), weight * (cos * dy - sin * dx)
                cell = j // _CELL * _CELLS + i // _CELL
                sums[k, cell, int(dv < 0), 0] += du
                sums[k, cell, int(dv < 0), 1] += abs(du)
                sums[k, cell, int(du < 0), 2] += dv
                sums[k, cell, int(du < 0), 3] += abs(dv)
    return sums
