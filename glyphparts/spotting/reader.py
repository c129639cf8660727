"""Read one image from end to end: spot its characters, then group them into lines."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from glyphparts.errors import UsageError
from glyphparts.glyph import Pixels
from glyphparts.inputs.charsets import Characters
from glyphparts.lines.results import Character, Line, Word
from glyphparts.registry import look_up
from glyphparts.spotting import DEFAULT_SCENE_METHOD, SCENE_METHODS, templates
from glyphparts.spotting.lines.reader import LineGrouper
from glyphparts.spotting.types import SpotOptions, Spotted
from glyphparts.storage.model_file import Model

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
        owners = model.sections[templates.SECTION]["classes"].tolist()
        rows = reversed(list(enumerate(owners)))  # so that each class keeps its first
        self._template_of = {x: row for row, owner in rows for x in model.classes[owner].labels}
        self._spotter = make_spotter(model, characters.allowed(model.classes), options)
        # The paper's method is measured as it was published, without our corrections.
        self._group = LineGrouper(model, characters.allows, revise=method == DEFAULT_SCENE_METHOD)

    def read(self, image: Pixels) -> tuple[list[Line], Spotted]:
        """The lines in reading order, and what finding them took."""
        spotted = self._spotter(image)
        start = time.thread_time()
        lines = self._group(image, spotted.detections)
        lines = keep_characters(self.texts(lines), self.finish)
        seconds = spotted.seconds | {"lines": time.thread_time() - start}
        return lines, replace(spotted, seconds=seconds)

    def find_lines(self, image: Pixels) -> list[Line]:
        """All that the spotter finds, however unsure."""
        return self._group(image, self._spotter(image).detections)

    def finish(self, character: Character) -> Character | None:
        """None below the least confidence. One from the line reader gets a template to draw."""
        if character.confidence < self._min_confidence:
            return None
        if character.template >= 0:
            return character
        return replace(character, template=self._template_of.get(character.label, -1))

    def texts(self, lines: Iterable[Line]) -> list[Line]:
        """Any scratch is a dash or a slash, so these count only beside other characters."""
        return [
            line
            for line in lines
            if not self._has_others or any(each.label not in _STROKES for each in line.characters)
        ]


def keep_characters(
    lines: Iterable[Line], change: Callable[[Character], Character | None]
) -> list[Line]:
    """Change every character, or drop it for None, with the words and lines that end up empty."""
    kept = []
    for line in lines:
        words = [tuple(filter(None, map(change, word.characters))) for word in line.words]
        if any(words):
            kept.append(Line(tuple(Word(word) for word in words if word), line.vertical))
    return kept
