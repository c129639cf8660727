"""Reading a rectangle that is known to hold text, with the line reader."""

from contextlib import suppress
from dataclasses import replace
from itertools import groupby

import numpy as np

from glyphparts.errors import ImageError
from glyphparts.glyph import Pixels
from glyphparts.lines.framing import Frame
from glyphparts.lines.reader import LineReader
from glyphparts.lines.results import UNKNOWN, Character, Line, Word
from glyphparts.lines.rows import VALLEYS, find_rows
from glyphparts.lines.strip import to_grey
from glyphparts.spotting.reader import SceneReader, keep_characters
from glyphparts.spotting.results import Box, Region

_MAX_MARGIN = 24  # pixels around a region, so that a tight one does not cut its characters
_LEGIBLE = 0.75  # the mean confidence of a row's characters
_DOUBTFUL = 0.85
_LEAST_FILL = 0.25  # of a region's height, that its lines must take to be all that it holds


class RegionReader:
    """Several threads may use one at once. Without `lines`, the spotter alone reads."""

    def __init__(self, scenes: SceneReader, lines: LineReader | None) -> None:
        self._scenes, self._lines = scenes, lines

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

        def within(character: Character) -> Character | None:
            quad = tuple((round(x + left, 1), round(y + top, 1)) for x, y in character.quad)
            x, y = (sum(axis) / 4 for axis in zip(*quad, strict=True))
            inside = 0 <= x - box.x <= box.width and 0 <= y - box.y <= box.height
            return replace(character, quad=quad) if inside else None

        lines = keep_characters(self._read_rows(window, inner), within)
        if not _explain(lines, inner):  # as when characters are scattered, turned or in columns
            spotted = keep_characters(self._scenes.find_lines(window), within)
            spotted = self._scenes.texts(spotted) or spotted
            lines = max(lines, spotted, key=_evidence)
        return Region(box, tuple(keep_characters(map(_allowed, lines), self._scenes.finish)))

    def _read_rows(self, window: Pixels, box: Box) -> list[Line]:
        if self._lines is None:
            return []
        grey = to_grey(window)
        inside = grey[box.y : box.y + box.height, box.x : box.x + box.width]
        best = self._read(grey, [box])
        for rows in dict.fromkeys(tuple(find_rows(inside, each)) for each in VALLEYS):
            if _explain(best, box) and len(rows) <= len(best):
                break
            boxes = [Box(box.x, box.y + top, box.width, end - top) for top, end in rows]
            best = max(best, self._read(grey, boxes), key=_evidence)
        return best

    def _read(self, grey: Pixels, boxes: list[Box]) -> list[Line]:
        """Only what is legible, as the reader makes something of any clutter."""
        assert self._lines
        lines = []
        for box in boxes:
            with suppress(ImageError):  # too thin to be text
                lines.append(self._lines(grey, Frame.of_box(*box)).line)
        return [line for line in lines if line and line.legibility > _LEGIBLE]


def _allowed(line: Line) -> Line:
    """As with the spotter, a character that is not allowed is left out, and leaves a gap."""
    runs = (
        run for word in line.words for run in groupby(word.characters, lambda c: c.label != UNKNOWN)
    )
    return Line(
        tuple(Word(tuple(characters)) for known, characters in runs if known), line.vertical
    )


def _evidence(lines: list[Line]) -> float:
    """Sure letters count most. A scratch or half a letter reads as a mark, which counts little."""
    characters = (each for line in lines for each in line.characters)
    return sum(
        c.confidence**2 * (0.3 if c.label.isascii() and not c.label.isalnum() else 1)
        for c in characters
    )


def _explain(lines: list[Line], box: Box) -> bool:
    heights = (np.ptp([y for c in line.characters for _, y in c.quad]) for line in lines)
    sure = all(line.legibility > _DOUBTFUL for line in lines)
    return sure and sum(heights) > _LEAST_FILL * box.height
