"""What `spot` returns. Coordinates are pixels from the top left corner of the displayed image."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from glyphparts.inputs.origins import origin_record
from glyphparts.lines.results import Character, Line


class Box(NamedTuple):
    """An upright rectangle, in whole pixels."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True, slots=True)
class Region:
    """A place that was asked for, and what it holds."""

    box: Box
    lines: tuple[Line, ...]
    guess: str | None = None  # the reading that was refused, which leaves no lines

    @property
    def text(self) -> str:
        return unicodedata.normalize("NFC", " ".join(line.text for line in self.lines))

    @property
    def confidence(self) -> float:
        """The probability that its whole text is right, or 0 if it has none."""
        return _all_right(self.lines)

    def record(self) -> dict[str, Any]:
        record = {"box": list(self.box), "text": self.text, "confidence": self.confidence}
        return record if self.guess is None else record | {"text": None, "guess": self.guess}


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
    time: float | None = None  # of a frame, in seconds; `page` is its number
    refused: tuple[Line, ...] = ()  # for too low a confidence
    is_matched: bool = False  # its lines are what a pattern or a word list allows, likeliest first

    @property
    def characters(self) -> tuple[Character, ...]:
        return tuple(each for line in self.lines for each in line.characters)

    @property
    def text(self) -> str:
        """A line of text for each line, or for each region, even an empty one."""
        text = "\n".join(each.text for each in self.regions or self.lines)
        return unicodedata.normalize("NFC", text)

    @property
    def confidence(self) -> float:
        """That every line is right, or of matches and hits that the first is. Without any, 0."""
        is_ranked = (self.is_matched and not self.regions) or self.query is not None
        return _all_right(self.lines[:1] if is_ranked else self.lines)

    def box(self, characters: Iterable[Character]) -> Box:
        """The rectangle around some characters, within the image."""
        xs, ys = zip(*(corner for each in characters for corner in each.quad), strict=True)
        left, right = _within(math.floor(min(xs)), math.ceil(max(xs)), self.width)
        top, bottom = _within(math.floor(min(ys)), math.ceil(max(ys)), self.height)
        return Box(left, top, right - left, bottom - top)

    def record(self) -> dict[str, Any]:
        """The object that `--format jsonl` prints."""
        record = origin_record(self)
        if self.error is not None:
            return record | {"error": self.error}
        record |= {"width": self.width, "height": self.height, "text": self.text}
        record["confidence"] = self.confidence
        if self.refused:
            record["text"] = self.text if self.lines else None
            record["guess"] = "\n".join(each.text for each in self.refused)
        record["characters"] = [each.record() for each in self.characters]
        record["lines" if self.query is None else "hits"] = self._line_records()
        if self.regions:
            record["regions"] = [each.record() for each in self.regions]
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


def _all_right(lines: Sequence[Line]) -> float:
    return round(math.prod(each.confidence for each in lines), 4) if lines else 0.0


def _within(low: int, high: int, limit: int) -> tuple[int, int]:
    low = min(max(low, 0), limit - 1)
    return low, min(max(high, low + 1), limit)
