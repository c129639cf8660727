"""Small characters as knots of fine detail.

Below about 30 pixels, strokes blur and never reach one colour, so they make no stable region.
But their seeds lie close together, and what differs from the paper there is their ink.
"""

from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Indices, Pixels
from glyphparts.spotting.pieces import PIECE, Pieces
from glyphparts.spotting.sampling import HUE_WEIGHT, Records
from glyphparts.spotting.seeds import CELL

_FAINTEST = 24
_LEAST_CELLS, _MOST_CELLS = 5, 11  # across a knot, with one of margin on each side
_LEAST_SEEDS = 6
# Squares too wide for the ink to fill: one for dense ink, and one for paper that varies.
_PAPERS = (np.ones((19, 19), np.uint8), np.ones((7, 7), np.uint8))
_SURROUND = 8  # pixels


def find_knots(image: Pixels, seeds: Indices) -> Pieces:
    """Each compact cluster of seeds that stands apart from the others, as one piece."""
    strengths = np.zeros((image.shape[0] // CELL + 1, image.shape[1] // CELL + 1), np.uint8)
    np.maximum.at(strengths, (seeds[:, 1] // CELL, seeds[:, 0] // CELL), seeds[:, 3].astype("u1"))
    around = cv2.dilate(strengths, np.ones((9, 9), np.uint8))
    knots = _clusters(strengths >= np.maximum(around // 2, _FAINTEST))
    tries = list(product(CELL * knots, _PAPERS))
    records = np.zeros(len(tries), PIECE)
    points = [_ink_of(image, *each, records[at : at + 1]) for at, each in enumerate(tries)]
    records["stop"] = np.cumsum([len(each) for each in points])
    records["start"][1:] = records["stop"][:-1]
    records["sharpness"], records["blur"], records["flatness"], records["stroke"] = (
        0.8,
        1.15,
        0.3,
        2,
    )
    return Pieces(
        records[records["area"] > 0], np.concatenate([np.zeros((0, 3), np.int32), *points])
    )


def _clusters(strong: NDArray[np.bool_]) -> Indices:
    """(N, 4) the left, top, width and height of those of a character's size, in cells."""
    grown = cv2.dilate(strong.view(np.uint8), np.ones((3, 3)))
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(grown)
    counts = np.bincount(labels[strong], minlength=len(boxes))
    sides = boxes[:, 2:4].max(axis=1)
    fitting = (sides >= _LEAST_CELLS) & (sides <= _MOST_CELLS) & (counts >= _LEAST_SEEDS)
    return np.asarray(boxes[fitting, :4], np.int32)


def _ink_of(image: Pixels, box: Indices, paper: Pixels, piece: Records) -> Indices:
    """The points of the ink in a box, whose colour, contrast and area go into `piece`."""
    x, y, width, height = box.tolist()
    left, top = max(x - _SURROUND, 0), max(y - _SURROUND, 0)
    window = image[top : y + height + _SURROUND, left : x + width + _SURROUND]
    inner = np.s_[y - top : y - top + height, x - left : x - left + width]
    grey = cv2.cvtColor(window, cv2.COLOR_RGB2GRAY)
    dark, light = (
        cv2.morphologyEx(grey, operation, paper)[inner]
        for operation in (cv2.MORPH_BLACKHAT, cv2.MORPH_TOPHAT)
    )
    # Paper between strokes also stands out, but less than they do.
    ink = dark if cv2.norm(dark, cv2.NORM_L2) > cv2.norm(light, cv2.NORM_L2) else light
    _, peak, _, (column, row) = cv2.minMaxLoc(ink)
    rows, columns = np.nonzero(ink > 0.25 * peak)
    values = np.minimum(ink[rows, columns] * (290 / max(peak, 1)), 255).astype(np.int32)
    piece["colour"], piece["area"] = window[inner][row, column], np.count_nonzero(values >= 127)
    change = np.median(window[::3, ::3].reshape(-1, 3), axis=0) - piece["colour"][0]
    hue = change - change.mean()
    piece["contrast"] = max(np.sqrt(change @ change + (HUE_WEIGHT - 1) * hue @ hue), 1.4 * peak, 1)
    return np.column_stack([columns + x, rows + y, values]).astype(np.int32)
