"""PP-OCR's detector, which marks a shrunken copy of each line (Liao et al., 2020)."""

from collections.abc import Iterator

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.lines.network import open_session, refusing_damage
from glyphparts.spotting.pyramid import Pyramid
from glyphparts.spotting.ribbons import Core, Ribbon, ribbons_through

_GRAIN = 32
_MOST_PIXELS = 350_000  # of the level that it sees; our own detector finds smaller text
_SMALLEST = 10  # pixels of a shrunken level, below which its boxes are the poorer ones
_CORE, _UNSHRINKING = 0.3, 1.6  # as PaddleOCR sets them
_INK = 0.72  # of its boxes' height
_MEANS, _SPREADS = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


class PaddleDetector:
    """Several threads may use one at once."""

    def __init__(self, graph: Pixels) -> None:
        with refusing_damage("PP-OCR detector"):
            self._session = open_session(graph.tobytes())
            self._input = self._session.get_inputs()[0].name
            self._run(np.zeros((_GRAIN, _GRAIN, 3), np.uint8))

    def __call__(self, pyramid: Pyramid) -> list[Ribbon]:
        depth = sum(each.size > 3 * _MOST_PIXELS for each in pyramid.levels[:-1])
        cores = list(_cores(self._run(pyramid.levels[depth])))
        least = _SMALLEST if depth else 0
        return [each.scaled(2**depth) for each in ribbons_through(cores) if each.height >= least]

    def _run(self, picture: Pixels) -> Floats:
        below, beside = (-side % _GRAIN for side in picture.shape[:2])
        padded = cv2.copyMakeBorder(picture, 0, below, 0, beside, cv2.BORDER_REPLICATE)
        planes = ((padded[..., ::-1] / np.float32(255) - _MEANS) / _SPREADS).transpose(2, 0, 1)
        chances: Floats = self._session.run(None, {self._input: planes[None]})[0][0, 0]
        return chances[: len(picture), : picture.shape[1]]


def _cores(chances: Floats) -> Iterator[Core]:
    count, labels, boxes, _ = cv2.connectedComponentsWithStats((chances > _CORE).view(np.uint8))
    for label in range(1, count):
        left, top, width, height, area = boxes[label].tolist()
        y, x = np.nonzero(labels[top : top + height, left : left + width] == label)
        length = max(cv2.minAreaRect(np.column_stack([x, y]).astype(np.int32))[1]) + 1
        thickness = area / length
        whole = thickness + _UNSHRINKING * area / (length + thickness)
        y, x = y[:: area // 2000 + 1] + top, x[:: area // 2000 + 1] + left
        shape = np.tile([_INK * whole, 1, 0], (len(x), 1))
        if area > 8:
            yield np.column_stack([x + 0.5, y + 0.5, chances[y, x], shape])
