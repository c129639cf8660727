"""Each character's place in the image, from the band and from the taught glyphs' heights."""

import unicodedata
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from glyphparts.glyph import CharacterClass, Floats
from glyphparts.lines import strip
from glyphparts.lines.decoding import SPACE, Emitted
from glyphparts.lines.direction import logical_order
from glyphparts.lines.framing import Band, Frame, Reals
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
        self, emitted: Sequence[Emitted], frame: Frame, values: Floats, band: Band | None
    ) -> Line | None:
        if not emitted:
            return None
        band = band or Band(0, frame.width, np.zeros((1, 3)), strip.HEIGHT / 2, 0)
        steps = np.array([each.step for each in emitted])
        centres = strip.STEP * (steps + 0.5) + strip.HEIGHT * values[steps, strip.OFFSET]
        halves = strip.HEIGHT / 2 * np.exp(values[steps, strip.LOG_WIDTH].clip(-4, 1.5))
        columns = centres[:, None] + halves[:, None] * np.array([-1, 1, 1, -1])
        quads = band.corners(frame, columns, self._shares(emitted)[:, [0, 0, 1, 1]])
        across = quads[:, 1] + quads[:, 2] - quads[:, 0] - quads[:, 3]
        angles = np.degrees(np.arctan2(-across[:, 1], across[:, 0])).round(1) + 0.0
        characters = [
            None if each.label == SPACE else self._character(each, quad, angle)
            for each, quad, angle in zip(
                emitted, quads.round(1).tolist(), angles.tolist(), strict=True
            )
        ]
        ordered = (characters[i] for i in logical_order([each.label for each in emitted]))
        runs = groupby(ordered, bool)
        return Line(tuple(Word(tuple(filter(None, run))) for is_word, run in runs if is_word))

    def _shares(self, emitted: Sequence[Emitted]) -> Reals:
        """(L, 2) how far each top and bottom lie below the band's middle, in its heights."""
        extents = np.array([self._extent(each.label) for each in emitted])
        inked = extents[[each.label != SPACE for each in emitted]]
        top, bottom = inked[:, 0].max(), inked[:, 1].min()
        return np.asarray(((top + bottom) / 2 - extents) / max(top - bottom, strip.LEAST_BAND))

    def _extent(self, label: str) -> Sequence[float]:
        if label in self._extents:
            return self._extents[label]
        bare, *marks = list(unicodedata.normalize("NFD", label))
        top, bottom = self._extents.get(bare, _CAPITAL)
        above = [unicodedata.combining(mark) >= 230 for mark in marks]
        return top + _ACCENT * any(above), bottom - _ACCENT * (not all(above))

    def _character(self, emitted: Emitted, quad: list[list[float]], angle: float) -> Character:
        rivals = emitted.rivals[:_MOST_ALTERNATIVES]
        return Character(
            emitted.label,
            round(min(emitted.confidence, 1.0), 4),
            angle,
            tuple((x, y) for x, y in quad),
            tuple(OtherReading(label, round(share, 4), angle) for label, share in rivals),
            self._names.get(emitted.label, ""),
        )
