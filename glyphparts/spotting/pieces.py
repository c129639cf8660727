"""Stable regions of one colour: the connected pieces that characters are made of.

A piece grows from a seed over every pixel of nearly the seed's colour. It is kept if the colour
changes sharply all around it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from glyphparts.glyph import Indices, Pixels
from glyphparts.spotting.sampling import HUE_WEIGHT, Records, kernel
from glyphparts.spotting.seeds import REACH

Colour = tuple[int, int, int]

PIECE = np.dtype(
    [
        ("start", np.int32),  # its rows of `Pieces.points`
        ("stop", np.int32),
        ("colour", np.float32, 3),
        ("contrast", np.float32),  # the distance in RGB at which a pixel holds no ink
        ("sharpness", np.float32),  # the share of its outline at which the ink plainly ends
        ("blur", np.float32),  # pixels between ink and paper, for each pixel of outline
        ("flatness", np.float32),  # the share of it that has the seed's very colour
        ("stroke", np.float32),  # mean width, in pixels
        ("area", np.float32),
    ],
    align=True,
)

_LARGEST = 4000  # pixels; anything larger is found on a coarser level
_LEAST_TOLERANCE = 9.0  # below this a flood follows the noise
_STABLE = 0.9
_KEPT = 0.7
_STEPS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
# The longer reach passes over the strokes of a small character, which blur together.
_SIDES = np.concatenate([reach * _STEPS[[0, 2, 4, 5]] for reach in (REACH, 9)])


@dataclass(frozen=True, slots=True, eq=False)
class Pieces:
    """The pieces of one pyramid level, in that level's pixels."""

    records: Records  # (P,) of PIECE
    points: Indices  # (M, 3) x, y and ink from 0 to 255


def find_pieces(image: Pixels, seeds: Indices, strictness: float) -> Pieces:
    """The pieces of an RGB image. From 0 to 2, `strictness` gives up sooner on faint ones."""
    height, width, _ = image.shape
    seeds = seeds[np.argsort((255 - seeds[:, 3]).astype(np.uint8), kind="stable")]
    # Untouched pages of these cost nothing.
    records = np.empty(len(seeds), PIECE)
    points = np.empty((height * width + 8 * _LARGEST, 3), np.int32)
    marks = np.zeros((height, width, 3), np.uint8)
    count, used = _grow_pieces(image, seeds, marks, records, points, strictness)
    return Pieces(records[:count], points[:used])


@kernel
def _squared(red: int, green: int, blue: int, colour: Colour) -> int:
    red, green, blue = red - colour[0], green - colour[1], blue - colour[2]
    grey = red + green + blue
    return (red * red + green * green + blue * blue) * HUE_WEIGHT - grey * grey * (
        HUE_WEIGHT - 1
    ) // 3


@kernel
def _flood(
    image: Pixels, marks: Pixels, points: Indices, colour: Colour, tolerance: float
) -> tuple[int, int, float]:
    """Grow from `points[0]`, adding each pixel reached with its squared distance.

    Returns the number of points, those of them within the tolerance, and the outline's
    sharpness, which is 0 if the flood ran out into the background.
    """
    height, width, _ = image.shape
    within, beyond = int(tolerance**2), int((1.6 * tolerance) ** 2)
    marks[points[0, 1], points[0, 0], 2] = 1
    count, inside, rim, sharp, at = 1, 0, 0, 0, 0
    while at < count:
        x, y, distance = points[at, 0], points[at, 1], points[at, 2]
        at += 1
        if distance > within:
            continue
        inside += 1
        # Too large, too fat for a stroke, or already too blurred.
        if inside > _LARGEST or inside > 60 + 4 * rim or sharp < 0.75 * rim - 8:
            return count, inside, 0.0
        for step in range(8):
            dx, dy = _STEPS[step, 0], _STEPS[step, 1]
            u, v = np.uint32(x + dx), np.uint32(y + dy)  # unsigned, so -1 is too large
            if u >= width or v >= height:
                rim += 1
            elif not marks[v, u, 2]:
                marks[v, u, 2] = 1
                distance = _squared(image[v, u, 0], image[v, u, 1], image[v, u, 2], colour)
                points[count, 0], points[count, 1], points[count, 2] = u, v, distance
                count += 1
                if distance > within:
                    u = np.uint32(min(max(x + 2 * dx, 0), width - 1))
                    v = np.uint32(min(max(y + 2 * dy, 0), height - 1))
                    further = _squared(image[v, u, 0], image[v, u, 1], image[v, u, 2], colour)
                    rim, sharp = rim + 1, sharp + (max(distance, further) > beyond)
    return count, inside, sharp / max(rim, 1)


@kernel
def _contrast_at(image: Pixels, x: int, y: int, colour: Colour) -> float:
    """The distance to the nearer of two opposite sides, in the best direction."""
    height, width, _ = image.shape
    best = 0
    for step in range(len(_SIDES)):
        nearer = 1 << 24
        for sense in (-1, 1):
            u = min(max(x + sense * _SIDES[step, 0], 0), width - 1)
            v = min(max(y + sense * _SIDES[step, 1], 0), height - 1)
            nearer = min(nearer, _squared(image[v, u, 0], image[v, u, 1], image[v, u, 2], colour))
        best = max(best, nearer)
    return float(np.sqrt(best))


@kernel
def _measure(points: Indices, inside: int, tolerance: float, piece: Records) -> None:
    """Turn a flood's squared distances into ink, and describe it."""
    between = flat = 0
    for at in range(len(points)):
        ink = max(0, int(255 - 127.5 / tolerance * np.sqrt(points[at, 2])))
        points[at, 2], between, flat = ink, between + (64 < ink < 192), flat + (ink > 215)
    rim = len(points) - inside
    piece["contrast"], piece["area"], piece["flatness"] = 2 * tolerance, inside, flat / inside
    piece["blur"], piece["stroke"] = between / rim, 2.4 * inside / max(rim - 4, 1)


@kernel
def _grow_pieces(
    image: Pixels,
    seeds: Indices,
    marks: Pixels,
    records: Records,
    points: Indices,
    strictness: float,
) -> tuple[int, int]:
    """Flood from each seed, strongest first, and more tightly while the outline is blurred.

    `marks` holds, for each polarity, the tolerance from which a flood would find nothing new at
    a pixel, and then whether the present flood has reached it.
    """
    count = used = 0
    for seed in range(len(seeds)):
        x, y, polarity = seeds[seed, 0], seeds[seed, 1], seeds[seed, 2]
        tried = marks[y, x, polarity]
        if tried == 1:
            continue
        colour: Any = (np.int64(image[y, x, 0]), np.int64(image[y, x, 1]), np.int64(image[y, x, 2]))
        tolerance = 0.5 * _contrast_at(image, x, y, colour)
        least = max(_LEAST_TOLERANCE, 0.16 * tolerance)
        if 0 < tried <= tolerance:
            # A tighter flood from elsewhere may never have come here.
            tolerance = 1.1 * tried if tried >= 13 + 10 * strictness else 0.0
        while tolerance >= least and count < len(records) and used + 8 * _LARGEST <= len(points):
            reached = points[used:]
            reached[0, 0], reached[0, 1], reached[0, 2] = x, y, 0
            size, inside, sharpness = _flood(image, marks, reached, colour, tolerance)
            piece, within = records[count], tolerance**2
            piece.blur = 9
            for at in range(size):
                marks[np.uint32(reached[at, 1]), np.uint32(reached[at, 0]), 2] = 0
            if sharpness >= _KEPT:
                _measure(reached[:size], inside, tolerance, piece)
                piece.start, piece.stop, piece.sharpness = used, used + size, sharpness
                piece.colour[0], piece.colour[1], piece.colour[2] = colour
                count, used = count + 1, used + size
            stable = sharpness >= _STABLE and piece.blur < 1
            mark = 1 if stable else min(max(2, int(0.5 * tolerance)), 255)
            for at in range(size):
                u, v = np.uint32(reached[at, 0]), np.uint32(reached[at, 1])
                is_inside = (
                    reached[at, 2] >= 127 if sharpness >= _KEPT else reached[at, 2] <= within
                )
                if is_inside and not 0 < marks[v, u, polarity] < mark:
                    marks[v, u, polarity] = mark
            if stable or inside < 30:
                break
            tolerance *= 0.55
    return count, used
