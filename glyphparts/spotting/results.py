"""What `spot` returns. Coordinates are pixels from the top left corner of the displayed image."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Point = tuple[float, float]
Quad = tuple[Point, ...]  # four corners, clockwise from the character's own top left


class Box(NamedTuple):
    """An upright rectangle, in whole pixels."""

    x: int
    y: int
    width: int
    height: int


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

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def characters(self) -> tuple[Character, ...]:
        return tuple(each for word in self.words for each in word.characters)

    @property
    def confidence(self) -> float:
        characters = self.characters
        return round(sum(each.confidence for each in characters) / len(characters), 4)


@dataclass(frozen=True, slots=True)
class Region:
    """A place that was asked for, and what it holds."""

    box: Box
    lines: tuple[Line, ...]

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)


@dataclass(frozen=True, slots=True)
class SpotResult:
    """One image, or one page of it."""

    image: str
    page: int | None = None
    width: int = 0
    height: int = 0
    lines: tuple[Line, ...] = ()  # in reading order; after a search, its hits, best first
    regions: tuple[Region, ...] = ()
    query: str | None = None  # the text that was searched for
    error: str | None = None

    @property
    def characters(self) -> tuple[Character, ...]:
        return tuple(each for line in self.lines for each in line.characters)

    @property
    def text(self) -> str:
        """A line of text for each line, or for each region, even an empty one."""
        return "\n".join(each.text for each in self.regions or self.lines)

    def box(self, characters: Iterable[Character]) -> Box:
        """The rectangle around some characters, within the image."""
        xs, ys = zip(*(corner for each in characters for corner in each.quad), strict=True)
        left, right = _within(math.floor(min(xs)), math.ceil(max(xs)), self.width)
        top, bottom = _within(math.floor(min(ys)), math.ceil(max(ys)), self.height)
        return Box(left, top, right - left, bottom - top)

    def record(self) -> dict[str, Any]:
        """The object that `--format jsonl` prints."""
        record: dict[str, Any] = {"image": self.image}
        if self.page is not None:
            record["page"] = self.page
        if self.error is not None:
            return record | {"error": self.error}
        record |= {"width": self.width, "height": self.height, "text": self.text}
        record["characters"] = [each.record() for each in self.characters]
        record["lines" if self.query is None else "hits"] = self._line_records()
        if self.regions:
            record["regions"] = [{"box": list(r.box), "text": r.text} for r in self.regions]
        return record

    def _line_records(self) -> list[dict[str, Any]]:
        records, start = [], 0
        for line in self.lines:
            end = start + len(line.characters)
            records.append(
                {
                    "text": line.text,
                    "confidence": line.confidence,
                    "box": list(self.box(line.characters)),
                    "vertical": line.vertical,
                    "span": [start, end],
                }
            )
            start = end
        return records


def _within(low: int, high: int, limit: int) -> tuple[int, int]:
    low = min(max(low, 0), limit - 1)
    return low, min(max(high, low + 1), limit)
