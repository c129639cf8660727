"""Read a whole image: detect, read the lines, fit their boxes, find lone characters, and order."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

import numpy as np

from glyphparts.errors import UsageError
from glyphparts.fonts.scripts import script_of, shaped_scripts
from glyphparts.glyph import Indices, Pixels
from glyphparts.inputs.charsets import Characters
from glyphparts.lines.grammar import Grammar
from glyphparts.lines.reader import LineReader
from glyphparts.lines.results import Character, Line, OtherReading, Word
from glyphparts.runtime.registry import look_up
from glyphparts.spotting import DEFAULT_SCENE_METHOD, SCENE_METHODS, text_maps
from glyphparts.spotting.boxes import EXACT, BoxFitter, Fitted
from glyphparts.spotting.chain import ChainSpotter, LoneSearch
from glyphparts.spotting.claims import Claims
from glyphparts.spotting.detection import Detected, Detector
from glyphparts.spotting.evidence import FEW_STYLES
from glyphparts.spotting.linking import linked
from glyphparts.spotting.merging import merged
from glyphparts.spotting.order import in_reading_order
from glyphparts.spotting.pyramid import Pyramid
from glyphparts.spotting.quads import angle_of, corners_of, longest_sides, quads_of_characters
from glyphparts.spotting.sightings import RibbonReader, Sighting, is_stroke, outline_of
from glyphparts.spotting.types import Detection, SpotOptions, Spotted, Stopwatch
from glyphparts.spotting.weights import packaged_detector
from glyphparts.storage.model_file import Model
from glyphparts.words import templates

_MOST_ALTERNATIVES = 4
_SAME_FONT = 0.7  # the agreement of a line's second best template
# The least probability of print at which lone characters are sought: in taught fonts, and in any
_PRINT, _PLAINLY_PRINT = 0.2, 0.6


class SceneReader:
    """Several threads may use one reader at once."""

    def __init__(
        self, model: Model, method: str, characters: Characters, options: SpotOptions
    ) -> None:
        make_spotter = look_up("method", method, SCENE_METHODS)
        if not (options.min_size >= 0 and 0 <= options.max_angle <= 180):
            raise UsageError("--min-size cannot be negative, and --max-angle runs from 0 to 180")
        self._classes = model.classes
        self._labels = [list(filter(characters.allows, each.labels)) for each in model.classes]
        self._shaped = shaped_scripts(each.label for each in model.classes)
        self._has_letters = not all(is_stroke(x) for each in self._labels for x in each)
        allowed = characters.allowed(model.classes)
        kept = templates.Templates(**model.sections[templates.SECTION])
        self._fit = BoxFitter(kept, model.classes)
        self.template_of = self._fit.template_of
        self._knows_fonts = bool(np.median(np.bincount(kept.classes)) <= FEW_STYLES)
        # The paper's method is measured as it was published, without the line reader.
        self.lines = LineReader(model, characters) if method == DEFAULT_SCENE_METHOD else None
        if self.lines:
            own = model.sections.get(text_maps.SECTION)
            self._detect = Detector(own) if own else _packaged_detector()
            self._chain = ChainSpotter(model, allowed, options)
            self._weights = self._chain.weights
            self._read_ribbons = RibbonReader(self.lines, self._weights.line, options)
        else:
            self._spot = make_spotter(model, allowed, options)

    def read(self, image: Pixels, grammar: Grammar | None = None) -> tuple[list[Line], Spotted]:
        """The lines in reading order, and what finding them took.

        With a grammar, the stretches that it allows, the largest and surest first.
        """
        watch = Stopwatch()
        if self.lines is None:
            spotted = self._spot(image)
            with watch("order"):
                lone = linked([self._lone(each).line for each in spotted.detections])
                found = _matching(lone, grammar) if grammar else in_reading_order(self.texts(lone))
            return found, replace(spotted, seconds=spotted.seconds | watch.seconds)
        sightings, fitted, search = self.find_lines(image, watch)
        pyramid, spotted = search.pyramid, search.run()
        with watch("order"):
            lines, lone = merged(fitted, self.lone(spotted), self._weights.dispute)
            if grammar:
                held = [x for x, line in zip(sightings, lines, strict=True) if line]
                found = _matching(linked(lone), grammar, self._stretches(pyramid, held, grammar))
            else:
                found = in_reading_order(self.texts(linked([*filter(None, lines), *lone])))
        return found, replace(spotted, seconds=watch.seconds | spotted.seconds)

    def find_lines(
        self, image: Pixels, watch: Stopwatch
    ) -> tuple[list[Sighting], list[Fitted], LoneSearch]:
        """With the search of what they leave, which is yet to be run."""
        with watch("detect"):
            pyramid = Pyramid(image)
            detected = self._detect(pyramid)
        with watch("read"):
            sightings = self._read_ribbons(pyramid, detected.ribbons)
        with watch("place"):
            fitted = self._fit(pyramid, [_believed(each.line, each) for each in sightings])
        is_open = self._open_places(pyramid, detected, fitted)
        return sightings, fitted, LoneSearch(self._chain, pyramid, is_open)

    def lone(self, spotted: Spotted) -> list[Fitted]:
        """A letter that joins others or carries marks is only a piece of what its line says."""
        found = map(self._lone, spotted.detections)
        return [each for each in found if script_of(each.line.text) not in self._shaped]

    def texts(self, lines: Iterable[Line]) -> list[Line]:
        """Any scratch is a dash or a slash, so these count only beside other characters."""
        return [
            line
            for line in lines
            if not (self._has_letters and all(is_stroke(each.label) for each in line.characters))
        ]

    def _open_places(
        self, pyramid: Pyramid, detected: Detected, lines: list[Fitted]
    ) -> Callable[[Indices, int], np.ndarray]:
        """Where print is left that no line has settled."""
        settled = Claims(pyramid.levels[0].shape)
        for line, agreements in lines:
            quads = quads_of_characters(line.characters)
            middles = quads.mean(axis=1, keepdims=True)
            quads = middles + 1.25 * (quads - middles)
            if len(quads) > 2 and not (self._knows_fonts and _is_taught_font(agreements)):
                settled.add(outline_of(quads))
                continue
            for each, quad, agreement in zip(line.characters, quads, agreements, strict=True):
                if agreement > EXACT and each.confidence > EXACT and len(quads) > 2:
                    settled.add(quad)

        least = _PRINT if self._knows_fonts else _PLAINLY_PRINT

        def is_open(points: Indices, depth: int) -> np.ndarray:
            on_print = np.zeros(len(points), bool)
            for coarser, chances in enumerate(detected.prints[depth : depth + 3]):
                x, y = (points // (text_maps.CELL << coarser)).T
                on_print |= (
                    chances[y.clip(max=len(chances) - 1), x.clip(max=chances.shape[1] - 1)] > least
                )
            return on_print & ~settled.cover(points << depth)

        return is_open

    def _stretches(
        self, pyramid: Pyramid, sightings: list[Sighting], grammar: Grammar
    ) -> list[Line]:
        assert self.lines
        found = [
            _believed(each.place(stretch), each)
            for each in sightings
            for stretch in self.lines.stretches(each.reading, grammar)
        ]
        # Templates may prefer another character, of which the grammar knows nothing.
        fitted = zip(self._fit(pyramid, found), found, strict=True)
        return [x.line if grammar.allows(x.line.text) else read for x, read in fitted]

    def _lone(self, detection: Detection) -> Fitted:
        confidence = round(float(detection.confidence), 4)
        others: dict[str, OtherReading] = {}
        for each in (detection, *detection.alternatives):
            share = min(round(float(each.confidence), 4), confidence)
            for label in self._labels[each.class_index] if share >= 0.01 or not others else ():
                others.setdefault(label, OtherReading(label, share, angle_of(each.quad)))
        best, *rest = others.values()
        character = Character(
            best.label,
            confidence,
            best.angle,
            corners_of(detection.quad),
            tuple(rest[:_MOST_ALTERNATIVES]),
            self._classes[detection.class_index].name,
            detection.template,
        )
        return Fitted(Line((Word((character,)),)), np.array([detection.agreement]))


def _is_taught_font(agreements: np.ndarray) -> bool:
    """If not, templates would only find pieces of a line's characters."""
    return bool(np.sort(agreements)[-2] > _SAME_FONT)


def _matching(lone: list[Line], grammar: Grammar, stretches: Iterable[Line] = ()) -> list[Line]:
    return most_prominent_first([*stretches, *(x for x in lone if grammar.allows(x.text))])


def most_prominent_first(lines: list[Line]) -> list[Line]:
    """What people photograph is large, whereas the small print beside it is often surer."""
    return sorted(lines, key=lambda each: -each.confidence * _height(each))


def _height(line: Line) -> float:
    return float(np.median(longest_sides(quads_of_characters(line.characters))))


def _believed(line: Line, sighting: Sighting) -> Line:
    return replace(line, probability=line.confidence * sighting.probability)


@cache
def _packaged_detector() -> Detector:
    return Detector(packaged_detector())
