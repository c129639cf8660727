"""Each character's place in the image, from the band and from the taught glyphs' heights."""

import math
import unicodedata
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from glyphparts.glyph import CharacterClass, Floats
from glyphparts.lines import strip
from glyphparts.lines.decoding import SPACE, Emitted
from glyphparts.lines.direction import logical_order
from glyphparts.lines.framing import Band, Frame
from glyphparts.lines.results import Character, Line, OtherReading, Word
from glyphparts.lines.words import LineWords

_CAPITAL = (0.72, 0.0)  # ems; for a label of unknown height
_ACCENT = 0.2
_MOST_ALTERNATIVES = 4


class Placer:
    def __init__(self, words: LineWords, classes: Sequence[CharacterClass]) -> None:
        known = np.isfinite(words.extents[:, 0])
        self._extents: dict[str, Sequence[float]] = dict(
            zip(words.labels[known].tolist(), words.extents[known].tolist(), strict=True)
        )
        self._names = {label: each.name for each in classes for label in each.labels}

    def __call__(
        self,
        emitted: Sequence[Emitted],
        frame: Frame,
        values: Floats,
        band: Band | None,
        whole: Sequence[Emitted] = (),
    ) -> Line | None:
        """`whole` is all that the band holds, if `emitted` is only a stretch of it."""
        if not emitted:
            return None
        band = band or Band(0.0, float(frame.width), np.zeros((1, 3)), strip.HEIGHT / 2, 0)
        columns, shares = [], []
        heights = self._shares(emitted if whole is emitted else [*emitted, *whole])
        for each, (top, bottom) in zip(emitted, heights, strict=False):
            own = values[each.step].tolist()
            centre = strip.STEP * (each.step + 0.5) + strip.HEIGHT * own[strip.OFFSET]
            half = strip.HEIGHT / 2 * math.exp(min(own[strip.LOG_WIDTH], 1.5))
            columns += [centre - half, centre + half, centre + half, centre - half]
            shares += [top, top, bottom, bottom]
        quads = band.locate(frame, np.array(columns), np.array(shares)).round(1).reshape(-1, 4, 2)
        characters = [
            None if each.label == SPACE else self._character(each, quad)
            for each, quad in zip(emitted, quads.tolist(), strict=True)
        ]
        ordered = (characters[i] for i in logical_order([each.label for each in emitted]))
        runs = groupby(ordered, bool)
        return Line(tuple(Word(tuple(filter(None, run))) for is_word, run in runs if is_word))

    def _shares(self, emitted: Sequence[Emitted]) -> list[tuple[float, float]]:
        """How far each top and bottom lie below the band's middle, in its heights."""
        extents = [self._extent(each.label) for each in emitted]
        inked = [own for own, each in zip(extents, emitted, strict=True) if each.label != SPACE]
        highest, lowest = max(top for top, _ in inked), min(bottom for _, bottom in inked)
        middle, height = (highest + lowest) / 2, max(highest - lowest, strip.LEAST_BAND)
        return [((middle - top) / height, (middle - bottom) / height) for top, bottom in extents]

    def _extent(self, label: str) -> Sequence[float]:
        if label in self._extents:
            return self._extents[label]
        bare, *marks = list(unicodedata.normalize("NFD", label))
        top, bottom = self._extents.get(bare, _CAPITAL)
        above = [unicodedata.combining(mark) >= 230 for mark in marks]
        return top + _ACCENT * any(above), bottom - _ACCENT * (not all(above))

    def _character(self, emitted: Emitted, quad: list[list[float]]) -> Character:
        (x0, y0), (x1, y1), (x2, y2), (x3, y3) = quad
        angle = round(math.degrees(math.atan2(y0 + y3 - y1 - y2, x1 + x2 - x0 - x3)), 1) + 0.0
        rivals = emitted.rivals[:_MOST_ALTERNATIVES]
        return Character(
            emitted.label,
            round(min(emitted.confidence, 1.0), 4),
            angle,
            ((x0, y0), (x1, y1), (x2, y2), (x3, y3)),
            tuple(OtherReading(label, round(share, 4), angle) for label, share in rivals),
            self._names.get(emitted.label, ""),
        )
