"""Small characters as blobs of fine detail.

Below about 30 pixels, strokes blur and never reach one colour, so they make no stable region.
But they hold finer detail than what lies around them, and what differs from the paper there is
their ink.
"""

from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Indices, Pixels
from glyphparts.spotting.pieces import PIECE, Pieces
from glyphparts.spotting.sampling import HUE_WEIGHT, Records
from glyphparts.spotting.seeds import CELL
from glyphparts.spotting.settled import Settled

_FAINTEST = 16  # in eighths of a grey level, as a cell's mean detail is
_STANDING_OUT = 2  # times the usual detail around
_LEAST_CELLS, _MOST_CELLS = 5, 11  # across a blob, with one of margin on each side
_LEAST_STRONG = 6
# Squares too wide for the ink to fill: one for dense ink, and one for paper that varies.
_PAPERS = (np.ones((19, 19), np.uint8), np.ones((7, 7), np.uint8))
_SURROUND = 8  # pixels


def find_blobs(image: Pixels, settled: Settled) -> Pieces:
    """Each compact patch of detail that stands apart from the others, as one piece."""
    blobs = CELL * _clusters(_strong_cells(image))
    blobs = blobs[settled.size_at(blobs[:, :2] + blobs[:, 2:] // 2) == 0]
    tries = list(product(blobs, _PAPERS))
    records = np.zeros(len(tries), PIECE)
    points = [
        _ink_of(image, box, paper, records[at : at + 1]) for at, (box, paper) in enumerate(tries)
    ]
    records["stop"] = np.cumsum([len(each) for each in points])
    records["start"][1:] = records["stop"][:-1]
    for name, typical in {"sharpness": 0.8, "blur": 1.15, "flatness": 0.3, "stroke": 2}.items():
        records[name] = typical
    return Pieces(
        records[records["area"] > 0], np.concatenate([np.zeros((0, 3), np.int32), *points])
    )


def _strong_cells(image: Pixels) -> NDArray[np.bool_]:
    rows, columns = image.shape[0] // CELL, image.shape[1] // CELL
    if not (rows and columns):
        return np.zeros((1, 1), np.bool_)
    grey = cv2.cvtColor(image[: rows * CELL, : columns * CELL], cv2.COLOR_RGB2GRAY)
    fine = cv2.GaussianBlur(grey, (3, 3), 0)
    cv2.convertScaleAbs(cv2.absdiff(grey, fine, fine), fine, 8)
    detail = cv2.resize(fine, (columns, rows), interpolation=cv2.INTER_AREA)
    detail = cv2.GaussianBlur(detail, (3, 3), 0)
    # A wide median is slow, so this is a narrow one of every third cell.
    usual = cv2.resize(cv2.medianBlur(detail[::3, ::3], 5), (columns, rows))
    peak = cv2.dilate(detail, np.ones((9, 9), np.uint8))
    stands_out = (peak > _FAINTEST) & (peak // _STANDING_OUT > usual)
    return np.asarray(stands_out & (detail >= cv2.addWeighted(usual, 0.6, peak, 0.4, 0)))


def _clusters(strong: NDArray[np.bool_]) -> Indices:
    """(N, 4) the left, top, width and height of those of a character's size, in cells."""
    grown = cv2.dilate(strong.view(np.uint8), np.ones((3, 3)))
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(grown)
    counts = np.bincount(labels[strong].astype(np.intp), minlength=len(boxes))
    sides = boxes[:, 2:4].max(axis=1)
    fitting = (sides >= _LEAST_CELLS) & (sides <= _MOST_CELLS) & (counts >= _LEAST_STRONG)
    return np.asarray(boxes[fitting, :4], np.int32)


def _ink_of(image: Pixels, box: Indices, paper: Pixels, piece: Records) -> Indices:
    """The points of the ink in a box, whose colour, contrast and area go into `piece`."""
    x, y, width, height = box.tolist()
    left, top = max(x - _SURROUND, 0), max(y - _SURROUND, 0)
    window = image[top : y + height + _SURROUND, left : x + width + _SURROUND]
    inner = np.s_[y - top : y - top + height, x - left : x - left + width]
    grey = cv2.cvtColor(window, cv2.COLOR_RGB2GRAY)
    within = _detailed(grey.astype(np.float32), inner)
    dark, light = (
        within * cv2.morphologyEx(grey, operation, paper)[inner]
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


def _detailed(grey: Floats, inner: tuple[slice, slice]) -> Floats:
    """1 around the strokes, and 0 on the smoother blotches of the paper."""
    fine = grey - cv2.GaussianBlur(grey, (0, 0), 1.0)
    energy = cv2.GaussianBlur(fine * fine, (0, 0), 2.5)[inner]
    return np.asarray(np.clip(4 * np.sqrt(energy / (energy.max() + 1e-6)) - 1, 0, 1), np.float32)
