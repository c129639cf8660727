"""Where a line and lone characters account for the same ink, keep the better account."""

from collections.abc import Sequence

import numpy as np

from glyphparts.lines.framing import Reals
from glyphparts.lines.results import UNKNOWN, Character, Line, Word
from glyphparts.spotting.boxes import Fitted, are_of_two_alphabets
from glyphparts.spotting.guesses import near_pairs
from glyphparts.spotting.quads import longest_sides, quads_of_characters
from glyphparts.spotting.sightings import is_stroke

_LEAD, _PART_LEAD = (
    0.15,
    0.6,
)  # in strength, that another label needs, and one that is smaller or turned
_PART = 0.7


def _strength(characters: Sequence[Character], agreements: Reals) -> Reals:
    """A sure mark, or a sure letter that no template was tried on, is beyond dispute."""
    confidences = np.array([x.confidence * (x.label != UNKNOWN) for x in characters])
    is_mark = np.array([is_stroke(x.label) for x in characters]) | np.isnan(agreements)
    agreements = np.fmax(agreements, np.where(is_mark, confidences, 0))
    return np.asarray(confidences - np.log(1.02 - np.maximum(agreements, 0.6)))


def merged(lines: Sequence[Fitted], lone: Sequence[Fitted]) -> tuple[list[Line | None], list[Line]]:
    """Each line as it is left, if at all, and the lone characters that no line has taken in."""
    if not lines or not lone:
        return [each.line for each in lines], [each.line for each in lone]
    read = [each for line, _ in lines for each in line.characters]
    found = [line.characters[0] for line, _ in lone]
    quads, others = quads_of_characters(read), quads_of_characters(found)
    sizes, other_sizes = longest_sides(quads), longest_sides(others)
    own = _strength(read, np.concatenate([each.agreements for each in lines]))
    theirs = _strength(found, np.concatenate([each.agreements for each in lone]))
    pairs = {
        *zip(*_within(quads, others), strict=True),
        *zip(*_within(others, quads)[::-1], strict=True),
    }
    rivals: list[list[int]] = [[] for _ in read]
    for i, j in sorted(pairs):
        rivals[i].append(j)
    wins = np.ones(len(found), bool)
    for i, js in enumerate(rivals):
        for j in js:
            is_part = other_sizes[j] < _PART * sizes[i]
            is_part |= abs((found[j].angle - read[i].angle + 180) % 360 - 180) > 45
            same = found[j].label == read[i].label
            wins[j] &= theirs[j] > own[i] + _LEAD * (not same) + _PART_LEAD * is_part
            wins[j] &= not are_of_two_alphabets(found[j].label, read[i].label)
    kept: list[Line | None] = []
    used, start = set[int](), 0
    for line, _ in lines:
        span = range(start, start := start + len(line.characters))
        disputed = [
            any(wins[j] and found[j].label != read[i].label for j in rivals[i]) for i in span
        ]
        if 2 * sum(disputed) >= len(span):
            kept.append(None)
            continue
        places, words = iter(span), []
        for word in line.words:
            characters = []
            for i in (next(places) for _ in word.characters):
                winners = [j for j in rivals[i] if wins[j]]
                characters += [found[j] for j in winners if j not in used] if winners else [read[i]]
                used.update(rivals[i])
            words += [Word(tuple(characters))] * bool(characters)
        probability = None if any(disputed) else line.probability
        kept.append(Line(tuple(words), line.vertical, probability) if words else None)
    return kept, [each.line for j, each in enumerate(lone) if j not in used]


def _within(quads: Reals, others: Reals) -> tuple[list[int], list[int]]:
    """The pairs in which the other's middle lies in the quad."""
    middles, points = quads.mean(axis=1), others.mean(axis=1)
    one, other = near_pairs(middles, 0.75 * longest_sides(quads), points)
    sides = np.roll(quads[one], -1, axis=1) - quads[one]
    offsets = points[other, None] - quads[one]
    turns = sides[..., 0] * offsets[..., 1] - sides[..., 1] * offsets[..., 0]
    inside = (turns >= -np.linalg.norm(sides, axis=2)).all(axis=1)
    return one[inside].tolist(), other[inside].tolist()
