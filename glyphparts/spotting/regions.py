"""Reading a rectangle that is known to hold text."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from glyphparts.errors import ImageError
from glyphparts.glyph import Pixels
from glyphparts.lines.framing import Frame
from glyphparts.lines.grammar import Grammar
from glyphparts.lines.reader import Reading
from glyphparts.lines.results import UNKNOWN, Line, Word
from glyphparts.lines.rows import VALLEYS, find_rows
from glyphparts.lines.strip import to_grey
from glyphparts.spotting.quads import moved, quads_of_characters
from glyphparts.spotting.reader import SceneReader, most_prominent_first
from glyphparts.spotting.results import Box, Region
from glyphparts.spotting.sightings import is_stroke

_MAX_MARGIN = 24  # pixels around a region, so that a tight one does not cut its characters
_LEGIBLE = 0.75  # the mean confidence of a row's characters
_LEGIBLE_ALONE = 0.95  # clutter often makes one character; the spotter judges a doubtful one
_DOUBTFUL = 0.85
_LEAST_FILL = 0.25  # of a region's height, that its lines must take to be all that it holds


class RegionReader:
    """Several threads may use one at once."""

    def __init__(self, scenes: SceneReader, grammar: Grammar | None = None) -> None:
        self._scenes, self._grammar = scenes, grammar

    def __call__(self, image: Pixels, box: Box) -> Region:
        """The characters whose centres lie in a box."""
        height, width = image.shape[:2]
        if box.x >= width or box.y >= height:
            place = ",".join(map(str, box))
            raise ImageError(f"the region {place} lies outside the {width} x {height} image")
        margin = min(max(3, min(box.width, box.height) // 3), _MAX_MARGIN)
        left, top = max(box.x - margin, 0), max(box.y - margin, 0)
        window = image[top : box.y + box.height + margin, left : box.x + box.width + margin]
        window = np.ascontiguousarray(window)
        size = min(box.width, width - box.x), min(box.height, height - box.y)
        inner = Box(box.x - left, box.y - top, *size)

        def within(lines: Iterable[Line]) -> list[Line]:
            return list(filter(None, (self._within(each, (left, top), box) for each in lines)))

        rows = self._read_rows(window, inner)
        lines = within(_lines(rows))
        if not _explain(lines, inner):  # as when characters are scattered, turned or in columns
            spotted = within(self._scenes.read(window)[0])
            if _evidence(spotted) > _evidence(lines):
                lines = (
                    within(self._scenes.read(window, self._grammar)[0])
                    if self._grammar
                    else spotted
                )
                return Region(box, tuple(lines))
        if self._grammar and (reader := self._scenes.lines):
            lines = within(x for each in rows for x in reader.stretches(each, self._grammar))
            lines = most_prominent_first(lines)
        return Region(box, tuple(lines))

    def _within(self, line: Line, corner: tuple[int, int], box: Box) -> Line | None:
        words = []
        for word in line.words:
            quads = quads_of_characters(word.characters) + corner
            offsets = quads.mean(axis=1) - (box.x, box.y)
            inside = ((offsets >= 0) & (offsets <= (box.width, box.height))).all(axis=1)
            kept = [
                moved(x, quad, x.template if x.template >= 0 else self._scenes.template_of(x.label))
                for x, quad, is_inside in zip(word.characters, quads, inside, strict=True)
                if is_inside
            ]
            words += [Word(tuple(kept))] * bool(kept)
        return replace(line, words=tuple(words)) if words else None

    def _read_rows(self, window: Pixels, box: Box) -> list[Reading]:
        if self._scenes.lines is None:
            return []
        picture = self._scenes.lines.prepare(window)
        best = self._read(picture, [box])
        inside = to_grey(picture)[box.y : box.y + box.height, box.x : box.x + box.width]
        for rows in dict.fromkeys(tuple(find_rows(inside, each)) for each in VALLEYS):
            if _explain(_lines(best), box) and len(rows) <= len(best):
                break
            boxes = [Box(box.x, box.y + top, box.width, end - top) for top, end in rows]
            best = max(best, self._read(picture, boxes), key=lambda each: _evidence(_lines(each)))
        return best

    def _read(self, picture: Pixels, boxes: list[Box]) -> list[Reading]:
        """Only what is legible, as the reader makes something of any clutter."""
        assert self._scenes.lines
        readings = []
        for box in boxes:
            with suppress(ImageError):  # too thin to be text
                readings.append(self._scenes.lines(picture, Frame.of_box(*box)))
        return [each for each in readings if each.line and _is_legible(each.line)]


def _is_legible(line: Line) -> bool:
    return line.legibility > (_LEGIBLE if len(line.characters) > 1 else _LEGIBLE_ALONE)


def _lines(readings: list[Reading]) -> list[Line]:
    return [each.line for each in readings if each.line]


def _evidence(lines: list[Line]) -> float:
    """Sure letters count most. A scratch or half a letter reads as a mark, which counts little."""
    characters = (each for line in lines for each in line.characters)
    return sum(
        c.confidence**2 * (0.3 if is_stroke(c.label) or c.label == UNKNOWN else 1)
        for c in characters
    )


def _explain(lines: list[Line], box: Box) -> bool:
    heights = (np.ptp([y for c in line.characters for _, y in c.quad]) for line in lines)
    sure = all(line.legibility > _DOUBTFUL for line in lines)
    return sure and float(sum(heights)) > _LEAST_FILL * box.height
