"""The stretches of a line that a grammar allows. None of them cuts a word or a number."""

import math
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import regex

from glyphparts.lines.beam_search import Lattice, Match
from glyphparts.lines.calibration import log_odds
from glyphparts.lines.results import UNKNOWN

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_TOKEN = regex.compile(rf"(?:(?<![\w{UNKNOWN}])[-+−–])?(?:(?<!\w)[.,])?\d+(?:[.,:'’]\d+)*")
_TOKEN = regex.compile(rf"{_TOKEN.pattern}|[^\W\d_{_UNSPACED}]+(?:['’]\p{{L}}+)?|\S\p{{M}}*")
_BESIDE_UNKNOWN = 0.4  # that unknown ink is no part of the text that it touches
_PER_CHARACTER = 2.0  # the odds for a stretch that explains one more character
_MOST_MORE, _MOST_FEWER = 2, 5  # characters that count so
_LONGEST = 200  # characters, so that the time grows no faster than the line


class Stretch(NamedTuple):
    first: int  # among the lattice's characters
    end: int
    match: Match
    evidence: float

    def overlaps(self, other: Stretch) -> bool:
        return self.first < other.end and other.first < self.end


def find_stretches(lattice: Lattice) -> list[Stretch]:
    """Those that do not overlap, likeliest first. Of two that fit alike, the longer wins."""
    found = list(_candidates(lattice))
    weighed = [each._replace(evidence=_evidence(lattice, each, found)) for each in found]
    kept: list[Stretch] = []
    for each in sorted(weighed, key=lambda each: -each.evidence):
        if not any(map(each.overlaps, kept)):
            kept.append(each)
    return kept


def _candidates(lattice: Lattice) -> Iterator[Stretch]:
    text = "".join(unicodedata.normalize("NFC", each.label)[0] for each in lattice.characters)
    tokens = [each.span() for each in _TOKEN.finditer(text)]
    ends = {end for _, end in tokens}
    for first, _ in tokens:
        for end, (best, *_) in lattice.matches(first, ends, dropped_space=0):
            if end - first > _LONGEST:
                break
            if best.fit >= best.misfit:
                yield Stretch(first, end, best, 0.0)


def _evidence(lattice: Lattice, stretch: Stretch, candidates: list[Stretch]) -> float:
    match, misfit, rivals = stretch.match, stretch.match.misfit, 0.0
    for other in filter(stretch.overlaps, candidates):
        more = len(other.match.text) - len(match.text)
        odds = _PER_CHARACTER ** min(max(more, -_MOST_FEWER), _MOST_MORE)
        if other.first < stretch.first or other.end > stretch.end:
            rivals = max(rivals, odds * min(other.match.fit, 1) / min(match.fit, 1))
        elif other is not stretch and other.match.fit > 2 * match.fit:
            misfit = max(misfit, odds)  # a part of it fits without being forced
    beside = (
        lattice.characters[stretch.first - 1 : stretch.first]
        + lattice.characters[stretch.end :][:1]
    )
    apart = math.prod(_BESIDE_UNKNOWN for each in beside if each.label == UNKNOWN)
    against = math.exp(-match._replace(misfit=misfit).evidence) + rivals + 1 / apart - 1
    return log_odds(1, against)
