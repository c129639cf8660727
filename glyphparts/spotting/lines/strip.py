"""A line straightened to a strip of its own ink, and cut into pieces.

The strip runs along the line, so a column's strip is its picture transposed.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import cast

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.spotting.lines.metrics import Flags, Reals, Rows
from glyphparts.spotting.lines.quads import length
from glyphparts.spotting.lines.track import Track

BODY = 20  # pixels of a strip in one body
HALF_HEIGHT = 22
_REACH = 4.0  # bodies beyond the centres of the first and last characters
_INK = 0.45  # low enough that a pixel font's diagonals hold together
_WIDEST_STROKE = np.ones((11, 11), np.uint8)
_SLACK = 1.5  # pixels that a box may miss its ink by
_LEAST_CONTRAST = 6
_REMAP_LIMIT = 32766


@dataclass(frozen=True, slots=True, eq=False)
class Piece:
    """Connected ink, with whatever lies straight above or below it."""

    columns: Reals
    rows: Reals
    ink: Floats  # of each of its pixels

    @property
    def mass(self) -> float:
        return float(self.ink.sum())

    @property
    def centroid(self) -> tuple[float, float]:
        return float(self.columns @ self.ink) / self.mass, float(self.rows @ self.ink) / self.mass


@dataclass(frozen=True, slots=True, eq=False)
class Strip:
    track: Track
    places: Reals  # (W,) of each column, on the track
    colours: Floats  # (H, W, channels)
    inside: Floats  # (H, W) how much of each pixel is in the image

    def column_at(self, places: Reals) -> Reals:
        return np.asarray(np.interp(places, self.places, np.arange(len(self.places))))

    def place_at(self, columns: Reals) -> Reals:
        return np.asarray(np.interp(columns, np.arange(len(self.places)), self.places))


def straighten(image: Pixels, track: Track) -> Strip | None:
    """None for a line too long for OpenCV to sample."""
    along = int(track.vertical)
    margin = _REACH * track.body[0] * (1.7 if track.vertical else track.stretch)
    knots = np.linspace(-margin, track.span + margin, 33)
    steps = length(track.frames(knots)[1][:, along]) / BODY
    columns = np.append(0, np.cumsum(np.diff(knots) / ((steps[1:] + steps[:-1]) / 2)))
    width, height = int(columns[-1]), 2 * HALF_HEIGHT + 1
    places = np.interp(np.arange(width), columns, knots)
    origins, bases = track.frames(places)
    across = np.arange(-HALF_HEIGHT, HALF_HEIGHT + 1)[:, None, None] / BODY
    points = (origins - 0.5 + across * bases[:, 1 - along]).astype(np.float32)
    fine = int(np.clip(track.body[0] / BODY / 1.5, 0, 2)) + 1  # samples a pixel, each way
    if max(width * fine, *image.shape) > _REMAP_LIMIT:
        return None
    sampled = cv2.resize(points, None, fx=fine, fy=fine)
    colours = cv2.remap(image, sampled, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    colours = cv2.resize(colours, (width, height), interpolation=cv2.INTER_AREA)
    from_edge = np.minimum(points + 0.5, np.array(image.shape[1::-1]) - 0.5 - points)
    inside = (np.minimum(from_edge[..., 0], from_edge[..., 1]) > 0).astype(np.float32)
    return Strip(track, places, colours.reshape(height, width, -1).astype(np.float32), inside)


def ink_of(strip: Strip, boxes: Reals, glyphs: list[Pixels]) -> Floats:
    """(H, W) the cover of each pixel by the colour of the nearest known character.

    `boxes` are (N, 4) left, top, right and bottom in the strip, and `glyphs` what they hold.
    """
    samples = [_colours(strip, box, glyph) for box, glyph in zip(boxes, glyphs, strict=True)]
    middles = boxes[:, ::2].mean(axis=1)
    nearest = np.searchsorted((middles[1:] + middles[:-1]) / 2, np.arange(len(strip.places)))
    inks, contrasts = (np.array(each, np.float32) for each in zip(*samples, strict=True))
    nearest = _agreed(inks, contrasts)[nearest]
    difference = strip.colours - inks[nearest]
    distance = np.sqrt(np.einsum("ijk,ijk->ij", difference, difference))
    # Closing wipes out the strokes, and leaves how far the paper behind them is from the ink.
    paper = cv2.morphologyEx(cv2.blur(distance, (3, 3)), cv2.MORPH_CLOSE, _WIDEST_STROKE)
    cover = 1 - distance / paper.clip(0.5 * contrasts[nearest] + 1, contrasts[nearest] + 1)
    return cast(Floats, cover.clip(0, 1) * strip.inside * (contrasts[nearest] > _LEAST_CONTRAST))


def _agreed(inks: Floats, contrasts: Floats) -> Rows:
    """Whose colour each character takes: its neighbours', where they agree and it does not.

    A character that was found in the paper between two letters has the paper's colour.
    """
    own = np.arange(len(inks))
    width = min(5, len(inks))
    near = (own - 2).clip(0, len(inks) - width)[:, None] + np.arange(width)
    distances = np.linalg.norm(inks[near][:, None] - inks[near][:, :, None], axis=3)
    agree = distances < 0.25 * np.median(contrasts)
    best = (distances / 1000 - agree).sum(axis=2).argmin(axis=1)
    return np.where(2 * agree[own, best].sum(axis=1) > width, near[own, best], own)


def _colours(strip: Strip, box: Reals, glyph: Pixels) -> tuple[Floats, float]:
    """A character's ink colour, and how far its paper is from that."""
    left, top = np.clip(box[:2] + 0.5, 2, np.array(strip.inside.shape[::-1]) - 3).astype(int)
    right, bottom = np.maximum(box[2:] + 0.5, (left + 1, top + 1)).astype(int)
    window = strip.colours[top - 2 : bottom + 2, left - 2 : right + 2]
    mask = np.zeros(window.shape[:2], np.float32)
    mask[2:-2, 2:-2] = cv2.resize(glyph, mask[2:-2, 2:-2].shape[::-1], interpolation=cv2.INTER_AREA)
    colours, cover = window.reshape(mask.size, -1), mask.ravel()
    inkward = colours @ ((cover - cover.mean()) @ colours)
    inked = cover >= cover.max() / 2
    ink = colours[inked & (inkward >= np.sort(inkward[inked])[inked.sum() * 2 // 3])].mean(axis=0)
    paper = colours[inkward <= np.sort(inkward)[len(inkward) // 2]].mean(axis=0)
    return ink, float(np.linalg.norm(paper - ink))


def components(mask: Flags) -> tuple[Rows, Rows]:
    """Each pixel's component, and each component's x, y, width, height and area. 0 is paper."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return cast(Rows, labels), cast(Rows, stats)


def find_pieces(ink: Floats, boxes: Reals, band: slice) -> list[Piece]:
    """The ink within a band of rows, from left to right. Ink that joins characters is cut."""
    ink = _own_ink(ink, band)
    labels, stats = components(ink > _INK)
    left, _, width, _, area = stats.T
    whole = (left > 0) & (left + width < ink.shape[1])
    stack_of, spans = np.zeros(len(stats), np.uint16), [(0, 0)]
    for each in sorted(np.flatnonzero(whole & (area > 2)), key=lambda each: -width[each]):
        start, end = int(left[each]), int(left[each] + width[each])
        shared = [min(end, b) - max(start, a) for a, b in spans]
        if max(shared) < 0.8 * (end - start):
            spans.append((start, end))
        stack_of[each] = len(spans) - 1 if max(shared) < 0.8 * (end - start) else np.argmax(shared)
    # Each stack takes the soft edge around it too, which places it to a fraction of a pixel.
    stacks = stack_of[labels]
    stacks = np.where(labels > 0, stacks, cv2.dilate(stacks, np.ones((5, 5), np.uint8)))
    pieces = []
    for number, (start, end) in enumerate(spans[1:], 1):
        for a, b in pairwise([max(start - 3, 0), *_cuts(start, end, boxes), end + 3]):
            rows, columns = np.nonzero((stacks[:, a:b] == number) & (ink[:, a:b] > 0.1))
            if len(rows):
                pieces.append(
                    Piece((columns + a).astype(float), rows.astype(float), ink[rows, columns + a])
                )
    return sorted(pieces, key=lambda piece: piece.centroid)


def _own_ink(ink: Floats, band: slice) -> Floats:
    """Without the lines on either side, rules, and whatever lies beyond the band."""
    labels, stats = components(ink > _INK)
    tops, bottoms = stats[:, 1], stats[:, 1] + stats[:, 3]
    foreign = (tops == 0) & (bottoms < HALF_HEIGHT - 2)
    foreign |= (bottoms == len(ink)) & (tops > HALF_HEIGHT + 2)
    # A frame or an underline is long, and leaves the middle of the line empty.
    in_middle = np.bincount(labels[HALF_HEIGHT - 4 : HALF_HEIGHT + 5].ravel(), minlength=len(stats))
    foreign |= (stats[:, 2] > 2 * BODY) & (in_middle < 1.5 * stats[:, 2])
    foreign[0] = False
    own = np.zeros_like(ink)
    own[band] = np.where(foreign[labels[band]], 0, ink[band])
    return own


def _cuts(start: int, end: int, boxes: Reals) -> list[int]:
    """Where the sides of known characters cross ink that none of them holds alone."""
    if ((boxes[:, 0] - _SLACK <= start) & (end <= boxes[:, 2] + _SLACK + 1)).any():
        return []
    sides = np.sort(boxes[:, ::2].ravel()) + 0.5
    sides = sides[(start + _SLACK < sides) & (sides < end - _SLACK)]
    near = np.split(sides, 1 + np.flatnonzero(np.diff(sides) > 2))
    return [round(each.mean()) for each in near if len(each)]
