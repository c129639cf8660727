"""Read one image from end to end: spot its characters, then group them into lines."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from glyphparts.errors import ImageError, UsageError
from glyphparts.glyph import Pixels
from glyphparts.inputs.charsets import Characters
from glyphparts.lines.results import Character, Line, Word
from glyphparts.registry import look_up
from glyphparts.spotting import DEFAULT_SCENE_METHOD, SCENE_METHODS
from glyphparts.spotting.lines.reader import LineReader
from glyphparts.spotting.results import Box, Region
from glyphparts.spotting.types import SpotOptions, Spotted
from glyphparts.storage.model_file import Model

_MAX_MARGIN = 24  # pixels around a region, so that a tight one does not cut its characters
_SMALL = 200_000  # pixels; a larger region is seldom just a line or two
_STROKES = frozenset("`'\".,:;-_/\\|^~=!<>()[]")


class SceneReader:
    """Several threads may use one reader at once."""

    def __init__(
        self,
        model: Model,
        method: str,
        characters: Characters,
        options: SpotOptions,
        min_confidence: float = 0.0,
    ) -> None:
        if not 0 <= min_confidence <= 1:
            raise UsageError("--min-confidence must be from 0 to 1")
        make_spotter = look_up("method", method, SCENE_METHODS)
        if not (options.min_size >= 0 and 0 <= options.max_angle <= 180):
            raise UsageError("--min-size cannot be negative, and --max-angle runs from 0 to 180")
        self._min_confidence = min_confidence
        labels = (label for each in model.classes for label in each.labels)
        self._has_others = any(characters.allows(each) and each not in _STROKES for each in labels)
        self._spotter = make_spotter(model, characters.allowed(model.classes), options)
        # The paper's method is measured as it was published, without our corrections.
        self._group = LineReader(model, characters.allows, revise=method == DEFAULT_SCENE_METHOD)

    def read(self, image: Pixels) -> tuple[list[Line], Spotted]:
        """The lines in reading order, and what finding them took."""
        spotted = self._spotter(image)
        start = time.thread_time()
        lines = self._group(image, spotted.detections)
        lines = _keep(filter(self._is_text, lines), self._sure)
        seconds = spotted.seconds | {"lines": time.thread_time() - start}
        return lines, replace(spotted, seconds=seconds)

    def read_region(self, image: Pixels, box: Box) -> Region:
        """The characters whose centres lie in a box."""
        height, width = image.shape[:2]
        if box.x >= width or box.y >= height:
            place = ",".join(map(str, box))
            raise ImageError(f"the region {place} lies outside the {width} x {height} image")
        margin = min(max(3, min(box.width, box.height) // 3), _MAX_MARGIN)
        left, top = max(box.x - margin, 0), max(box.y - margin, 0)
        window = image[top : box.y + box.height + margin, left : box.x + box.width + margin]
        window = np.ascontiguousarray(window)
        lines = self._group.read_upright(window) if box.width * box.height <= _SMALL else None
        if lines is None:
            lines = self._group(window, self._spotter(window).detections)

        def within(character: Character) -> Character | None:
            quad = tuple((round(x + left, 1), round(y + top, 1)) for x, y in character.quad)
            x, y = np.mean(quad, axis=0) - box[:2]
            inside = 0 <= x <= box.width and 0 <= y <= box.height
            return replace(character, quad=quad) if inside and self._sure(character) else None

        kept = _keep(lines, within)
        return Region(box, tuple(filter(self._is_text, kept)) or tuple(kept))

    def _sure(self, character: Character) -> Character | None:
        return character if character.confidence >= self._min_confidence else None

    def _is_text(self, line: Line) -> bool:
        """Any scratch is a dash or a slash, so these count only beside other characters."""
        return not self._has_others or any(each.label not in _STROKES for each in line.characters)


def _keep(lines: Iterable[Line], change: Callable[[Character], Character | None]) -> list[Line]:
    """Change every character, or drop it for None, with the words and lines that end up empty."""
    kept = []
    for line in lines:
        words = [tuple(filter(None, map(change, word.characters))) for word in line.words]
        if any(words):
            kept.append(Line(tuple(Word(word) for word in words if word), line.vertical))
    return kept
