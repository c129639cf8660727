"""Characters, words and lines, and what `read` returns.

Coordinates are pixels from the top left corner of the displayed image.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from glyphparts.inputs.origins import origin_record

UNKNOWN = "\ufffd"  # ink that looks like a character, but is none of the allowed ones

Point = tuple[float, float]
Quad = tuple[Point, ...]  # four corners, clockwise from the character's own top left


@dataclass(frozen=True, slots=True)
class OtherReading:
    label: str
    confidence: float
    angle: float  # differs from the character's for a turned reading, such as 9 for 6


@dataclass(frozen=True, slots=True)
class Character:
    label: str
    confidence: float
    angle: float  # degrees anticlockwise, in (-180, 180]
    quad: Quad
    alternatives: tuple[OtherReading, ...] = ()
    name: str = ""  # the font's name for an icon
    template: int = field(default=-1, repr=False)  # the model's picture of it, for drawing

    def record(self) -> dict[str, Any]:
        return {
            "label": self.label,
            **({"name": self.name} if self.name else {}),
            "confidence": self.confidence,
            "angle": self.angle,
            "quad": [list(corner) for corner in self.quad],
            "alternatives": [
                {"label": each.label, "confidence": each.confidence, "angle": each.angle}
                for each in self.alternatives
            ],
        }


@dataclass(frozen=True, slots=True)
class Word:
    characters: tuple[Character, ...]

    @property
    def text(self) -> str:
        return "".join(each.label for each in self.characters)

    @property
    def confidence(self) -> float:
        return min(each.confidence for each in self.characters)


@dataclass(frozen=True, slots=True)
class Line:
    """Words in reading order. A lone character is a line too."""

    words: tuple[Word, ...]
    vertical: bool = False  # its characters stand one below another
    probability: float | None = field(default=None, repr=False)  # from the line reader

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def characters(self) -> tuple[Character, ...]:
        return tuple(each for word in self.words for each in word.characters)

    @property
    def confidence(self) -> float:
        """The probability that the whole text is right."""
        if self.probability is not None:
            return round(self.probability, 4)
        return round(math.prod(x.confidence * (x.label != UNKNOWN) for x in self.characters), 4)

    @property
    def legibility(self) -> float:
        """The mean confidence of its characters, which tells text from clutter at any length."""
        characters = self.characters
        return sum(each.confidence for each in characters) / len(characters)


def changed_characters(line: Line, characters: Iterable[Character]) -> Line:
    """The line with as many other characters in the places of its own."""
    each = iter(characters)
    words = tuple(Word(tuple(islice(each, len(word.characters)))) for word in line.words)
    return replace(line, words=words)


@dataclass(frozen=True, slots=True)
class ReadResult:
    """One image of a line, or one page of it."""

    image: str
    page: int | None = None
    text: str | None = None  # empty for an image without text, and None for a refused reading
    confidence: float = 0.0  # that the whole text is right
    characters: tuple[Character, ...] = ()  # in the order of `text`, without its spaces
    guess: str | None = None  # the reading that was refused
    error: str | None = None
    time: float | None = None  # of a frame, in seconds; `page` is its number

    def record(self) -> dict[str, Any]:
        """The object that `--format jsonl` prints."""
        record = origin_record(self)
        if self.error is not None:
            return record | {"error": self.error}
        record |= {"text": self.text, "confidence": self.confidence}
        if self.guess is not None:
            record["guess"] = self.guess
        return record | {"characters": [each.record() for each in self.characters]}
