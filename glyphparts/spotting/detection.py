"""Where text is: run the detector on every level of a pyramid, and trace lines in its maps."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.lines.network import open_session, refusing_damage
from glyphparts.ppocr.detector import PaddleDetector
from glyphparts.spotting import text_maps
from glyphparts.spotting.pyramid import Pyramid
from glyphparts.spotting.ribbons import Core, Ribbon, ribbons_through
from glyphparts.spotting.text_maps import CELL, GRAIN, USUAL_HEIGHT
from glyphparts.spotting.weights import probability_of
from glyphparts.storage.model_file import Section

_TILE, _HALO = 512, 32  # pixels of a level
_SQUARE = 32  # the side of what is skipped for want of detail
# Levels of detail that the next coarser level lacks, by pixels. The finest detail of a large
# photograph is texture, whereas a screen's small text is crisp.
_FAINTEST = (1e6, 8e6), (12, 44)
_CORE, _BESIDE_PADDLE = 0.35, 0.8
# Heights in a level's pixels that it answers for. They overlap, and the finest has no least.
_SMALLEST, _LARGEST = 8.5, 27.0


@dataclass(frozen=True, slots=True, eq=False)
class Detected:
    ribbons: list[Ribbon]
    prints: list[Floats]  # for each level, the probability that each cell is on print


class Detector:
    """Several threads may use one at once."""

    def __init__(self, section: Section) -> None:
        with refusing_damage("text detector"):
            self._session = open_session(section["graph"].tobytes())
            graph = section.get(text_maps.PADDLE)
            self._paddle = None if graph is None else PaddleDetector(graph)
            if self._run(np.zeros((GRAIN, GRAIN, 3), np.uint8)).shape[0] != text_maps.MAPS:
                raise ValueError("its output is misshapen")

    def __call__(self, pyramid: Pyramid) -> Detected:
        ribbons, prints = [], []
        for depth, level in enumerate(pyramid.levels):
            maps = self._maps(level, pyramid.levels[depth + 1 : depth + 2])
            prints.append(probability_of(maps[text_maps.PRINT]))
            least = _SMALLEST if depth else 0
            most = _LARGEST if depth + 1 < len(pyramid.levels) else math.inf
            found = ribbons_through(list(_cores(maps)))
            ribbons += [each.scaled(2**depth) for each in found if least <= each.height <= most]
        if self._paddle:  # ours then adds only what it is sure of
            ribbons = self._paddle(pyramid) + [
                each for each in ribbons if each.score > _BESIDE_PADDLE
            ]
        return Detected(ribbons, prints)

    def _maps(self, level: Pixels, coarser: list[Pixels]) -> Floats:
        """In tiles, which bounds the memory and lets plain paper be skipped."""
        height, width = level.shape[:2]
        maps = np.full((text_maps.MAPS, -(-height // CELL), -(-width // CELL)), -9, np.float32)
        detailed = _detailed(level, *coarser) if coarser and level.size > 3 * 128**2 else None
        for rows, columns in product(_spans(height), _spans(width)):
            if detailed is not None:
                own = detailed[_divided(rows, _SQUARE), _divided(columns, _SQUARE)]
                x, y, across, down = (_SQUARE * each for each in cv2.boundingRect(own))
                if not across:
                    continue
                rows = slice(rows.start + y, min(rows.start + y + down, height))
                columns = slice(columns.start + x, min(columns.start + x + across, width))
            top, left = max(rows.start - _HALO, 0), max(columns.start - _HALO, 0)
            seen = self._run(level[top : rows.stop + _HALO, left : columns.stop + _HALO])
            target = maps[:, _divided(rows, CELL), _divided(columns, CELL)]
            seen = seen[:, (rows.start - top) // CELL :, (columns.start - left) // CELL :]
            target[:] = seen[:, : target.shape[1], : target.shape[2]]
        return maps

    def _run(self, picture: Pixels) -> Floats:
        below, beside = (-side % GRAIN for side in picture.shape[:2])
        contrast = np.pad(text_maps.local_contrast(picture), ((0, 0), (0, below), (0, beside)))
        maps: Floats = self._session.run(None, {"pictures": contrast[None]})[0][0]
        return maps


def _spans(length: int) -> list[slice]:
    step = _SQUARE * math.ceil(length / math.ceil(length / (_TILE + 4 * _HALO)) / _SQUARE)
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def _divided(span: slice, unit: int) -> slice:
    return slice(span.start // unit, -(-span.stop // unit))


def _detailed(level: Pixels, coarser: Pixels) -> Pixels:
    """Which squares show something that the coarser level does not."""
    height, width = (2 * side for side in coarser.shape[:2])
    detail = cv2.absdiff(level[:height, :width], cv2.resize(coarser, (width, height)))
    faintest = float(np.interp(height * width, *_FAINTEST))
    sharp = cv2.bitwise_not(cv2.inRange(detail, (0,) * 3, (faintest,) * 3))
    below, beside = (-side % _SQUARE + side % 2 for side in level.shape[:2])
    sharp = cv2.copyMakeBorder(sharp, 0, below, 0, beside, cv2.BORDER_CONSTANT)
    shares = cv2.resize(sharp, None, fx=1 / _SQUARE, fy=1 / _SQUARE, interpolation=cv2.INTER_AREA)
    return (shares > 1).view(np.uint8)


def _cores(maps: Floats) -> Iterator[Core]:
    _, rows, columns = maps.shape
    quarters = maps[text_maps.CORE].reshape(2, 2, rows, columns).transpose(2, 0, 3, 1)
    logits = quarters.reshape(2 * rows, 2 * columns)
    inside = logits > math.log(_CORE / (1 - _CORE))
    _, labels = cv2.connectedComponents(inside.view(np.uint8), connectivity=4)
    y, x = np.nonzero(inside)
    order = np.argsort(labels[y, x], kind="stable")
    y, x = y[order], x[order]
    shapes = maps[text_maps.LOG_HEIGHT :, y // 2, x // 2]
    points = (np.column_stack([x, y]) + 0.5) * (CELL / 2)
    heights = USUAL_HEIGHT * np.exp(shapes[0].clip(-2, 2))
    table = np.column_stack([points, probability_of(logits[y, x]), heights, *shapes[1:]])
    for each in np.split(table, 1 + np.flatnonzero(np.diff(labels[y, x]))):
        if len(each) > 1:
            yield each
