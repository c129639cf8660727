"""PP-OCR's recogniser as a line network. Ours goes with it, for the text's band and its parts."""

import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.lines.framing import Band, Frame
from glyphparts.lines.network import OnnxNetwork, Steps, open_session, refusing_damage
from glyphparts.lines.strip import (
    HEIGHT,
    LOG_WIDTH,
    OFFSET,
    SLANT,
    STEP,
    resize,
    to_grey,
    whole_steps,
)
from glyphparts.lines.words import LineWords
from glyphparts.storage.model_file import Section

_ROWS, _STRIDE = 48, 8  # pixels of its strip, and for each of its steps
_PADDING = 16  # it was trained with grey after every line
# Widths of our strip, and its own over them. It does not need short lines widened as ours are.
_STRETCH = (128, 256), (1.25, 1.5)
# The usual lengths of what enters its last layer, and of what its convolutions give
_FINAL, _POOLED = 45.0, 11.0
_OWN = np.float32(0.4)  # the weight of our own parts beside them
_WELL_FRAMED, _STRAIGHT = 0.55, 0.2  # the band's height, and how far it strays, in strip heights
_MARGIN, _ENDS = 0.16, 5  # in heights, and in pixels of our strip


class PaddleNetwork:
    further_looks, sure, is_centred = 1, 0.3, False

    def __init__(self, section: Section) -> None:
        self._own = OnnxNetwork(section)
        with refusing_damage("PP-OCR recogniser"):
            self._session = open_session(section["recogniser"].tobytes())
            self._input = self._session.get_inputs()[0].name
            parts = self._describe(np.zeros((_ROWS, _STRIDE, 3), np.uint8))
        self.dimensions = parts.shape[1] + self._own.dimensions
        self._section = section

    def words(self) -> LineWords:
        """Its own last layer, which weighs only the first values of a part."""
        weights = self._section["weights"].astype(np.float32) * _FINAL
        vectors = np.pad(weights, ((0, 0), (0, self.dimensions - weights.shape[1])))
        return LineWords.of(self._section["labels"], vectors, self._section["biases"])

    def prepare(self, image: Pixels) -> Pixels:
        return image

    def aim(self, image: Pixels, frame: Frame) -> Frame:
        """Straightened, if the text fills little of the frame or runs across it."""
        band = Band.fit(self._own.describe(to_grey(frame.cut(image)))[1])
        if band is None or band.presence < 0.5:
            return frame
        is_plain = band.height > _WELL_FRAMED and np.abs(band.curves[1:, 0]).sum() < _STRAIGHT
        if not is_plain:
            return band.tightened(frame, 1, _MARGIN)
        if frame.box:
            return frame
        # A detected line has room at its ends, where it would read a field's border as a bracket.
        first, last = max(band.first - _ENDS, 0), min(band.last + _ENDS, frame.width)
        ribbon = frame.between(first / frame.width, last / frame.width)
        return Frame(ribbon, whole_steps(last - first))

    def look(self, image: Pixels, frame: Frame) -> Steps:
        count = max(round(frame.width * float(np.interp(frame.width, *_STRETCH)) / _STRIDE), 2)
        picture = frame._replace(width=count * _STRIDE).cut(image, _ROWS)
        strip = resize(to_grey(picture), 2 * count * STEP)
        own, seen = self._own.describe(strip)
        band = (seen[::2] + seen[1::2]) / 2
        band[:, [SLANT, OFFSET]] /= 2  # as lengths along the strip are in its heights
        band[:, LOG_WIDTH] -= np.log(2)
        # Its steps are not at the characters' middles, so each takes in four of ours.
        near = np.pad(own, ((1, 1), (0, 0)), "edge")
        near = near[:-2] + near[2:]
        parts = np.hstack([self._describe(picture)[:count], _OWN * (near[::2] + near[1::2])])
        return Steps(
            frame._replace(width=count * STEP), resize(strip, count * STEP, HEIGHT), parts, band
        )

    def _describe(self, picture: Pixels) -> Floats:
        planes = np.zeros((1, 3, _ROWS, picture.shape[1] + _PADDING), np.float32)
        blue_first = picture if picture.ndim == 2 else picture.transpose(2, 0, 1)[::-1]
        planes[0, :, :, :-_PADDING] = blue_first / np.float32(127.5) - 1
        final, pooled = self._session.run(None, {self._input: planes})
        return np.hstack([final[0] / _FINAL, pooled[0, :, 0].T / _POOLED])
