"""What lies behind the characters: generated clutter, or a piece of a photograph."""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels

_CLUTTER_SIDE = 1024  # larger clutter is enlarged from this, as a printed photograph would be
_SHAPES = 260


def make_background(
    width: int, height: int, photographs: Sequence[Pixels], clutter: float, rng: np.random.Generator
) -> Pixels:
    """An RGB background, faded towards one plain colour as `clutter` falls from 1 to 0."""
    paper = rng.integers(0, 50, 3) + (205 if rng.random() < 0.7 else 0)
    plain = cast(Pixels, cv2.resize(paper.astype(np.uint8).reshape(1, 1, 3), (width, height)))
    if clutter == 0:
        return plain
    if photographs:
        picture = _cut(photographs[int(rng.integers(len(photographs)))], width / height, rng)
    else:
        shrink = min(1.0, _CLUTTER_SIDE / max(width, height))
        picture = _clutter(max(8, round(width * shrink)), max(8, round(height * shrink)), rng)
    method = cv2.INTER_AREA if picture.shape[1] > width else cv2.INTER_LINEAR
    fitted = cv2.resize(picture, (width, height), interpolation=method)
    # Print loses the deepest black and the brightest white, which leaves room for the ink.
    return cast(Pixels, cv2.addWeighted(fitted, 0.72 * clutter, plain, 1 - clutter, 45 * clutter))


def _cut(photograph: Pixels, aspect: float, rng: np.random.Generator) -> Pixels:
    rows, columns = photograph.shape[:2]
    width = max(1, int(min(columns, rows * aspect) * rng.uniform(0.7, 1)))
    height = min(rows, max(1, int(width / aspect)))
    x, y = rng.integers(columns - width + 1), rng.integers(rows - height + 1)
    piece = photograph[y : y + height, x : x + width]
    return piece if piece.ndim == 3 else np.dstack([piece] * 3)


def _clutter(width: int, height: int, rng: np.random.Generator) -> Pixels:
    """Overlapping shapes of every size (a "dead leaves" picture), under patchy texture."""
    palette = np.clip(rng.normal(rng.uniform(60, 200, (5, 1)), 35, (5, 3)), 0, 255)
    picture = np.empty((height, width, 3), np.uint8)
    picture[:] = palette[0]
    radii = max(width, height) * 0.4 * np.sort(rng.random(_SHAPES) ** 6)[::-1] + 2
    for radius in radii:
        colour = np.clip(palette[rng.integers(5)] + rng.normal(0, 22), 0, 255)
        _draw_shape(picture, rng.random(2) * (width, height), radius, colour.tolist(), rng)
    roughness = np.clip(_smooth_noise(width, height, 200, rng) + 0.5, 0.1, 1.6)
    texture = sum(8 * _smooth_noise(width, height, cell, rng) for cell in (3, 7, 20))
    shade = texture * roughness + 16 * _smooth_noise(width, height, 150, rng)
    return np.asarray(np.clip(picture + shade[..., None], 0, 255), np.uint8)


def _draw_shape(
    picture: Pixels,
    centre: np.typing.NDArray[np.float64],
    radius: float,
    colour: list[float],
    rng: np.random.Generator,
) -> None:
    kind = rng.random()
    if kind < 0.35:
        axes = (int(radius), int(radius * rng.uniform(0.3, 1)))
        turn = rng.uniform(0, 180)
        cv2.ellipse(picture, centre.astype(int).tolist(), axes, turn, 0, 360, colour, -1, 16)
    elif kind < 0.85:
        turns = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(4, 14)))
        reach = radius * rng.uniform(0.5, 1.2, (len(turns), 1))
        corners = centre + reach * np.column_stack([np.cos(turns), np.sin(turns)])
        cv2.fillPoly(picture, [corners.astype(np.int32)], colour, cv2.LINE_AA)
    else:  # a twig or a wire
        steps = rng.normal(size=2) + rng.normal(0, 0.3, (8, 2))
        path = centre + np.cumsum(steps, axis=0) * (radius / 3 + 8)
        thickness = int(rng.integers(1, 4))
        cv2.polylines(picture, [path.astype(np.int32)], False, colour, thickness, cv2.LINE_AA)


def _smooth_noise(width: int, height: int, cell: int, rng: np.random.Generator) -> Floats:
    coarse = rng.standard_normal((height // cell + 2, width // cell + 2), np.float32)
    return cast(Floats, cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC))
