"""Where a line and lone characters account for the same ink, keep the better account."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glyphparts.lines.framing import Reals
from glyphparts.lines.results import UNKNOWN, Character, Line, Word
from glyphparts.spotting.boxes import EXACT, Fitted, are_of_two_alphabets
from glyphparts.spotting.guesses import Rows, near_pairs
from glyphparts.spotting.quads import longest_sides, quads_of_characters
from glyphparts.spotting.sightings import is_stroke
from glyphparts.spotting.weights import Evidence, Logistic


class Disputes(NamedTuple):
    """Pairs of a line's character and a lone one that lie on each other."""

    read: list[Character]  # of all the lines
    found: list[Character]
    pairs: Rows  # (P, 2) places in those
    evidence: Evidence  # (P,) each


def disputes(lines: Sequence[Fitted], lone: Sequence[Fitted]) -> Disputes:
    read = [each for line, _ in lines for each in line.characters]
    found = [line.characters[0] for line, _ in lone]
    quads, others = quads_of_characters(read), quads_of_characters(found)
    both = {*zip(*_within(quads, others), strict=True)}
    both.update(zip(*_within(others, quads)[::-1], strict=True))
    pairs = np.array(sorted(both), np.intp).reshape(-1, 2)
    i, j = pairs.T
    (sure, exact), (lone_sure, lone_exact) = _strengths(lines), _strengths(lone)
    lengths = np.array([len(each.agreements) for each in lines])
    evidence = {
        "bias": 1.0,
        "confidence": lone_sure[j] - sure[i],
        "exactness": lone_exact[j] - exact[i],
        "smaller": np.log(longest_sides(others)[j] / longest_sides(quads)[i]).clip(-1, 0),
        "short line": lengths.repeat(lengths)[i] < 3,
    }
    return Disputes(read, found, pairs, evidence)


def _strengths(lines: Sequence[Fitted]) -> tuple[Reals, Reals]:
    """A sure mark, or a sure letter that no template was tried on, counts as an exact fit."""
    characters = [each for line, _ in lines for each in line.characters]
    agreements = np.concatenate([each.agreements for each in lines])
    confidences = np.array([x.confidence * (x.label != UNKNOWN) for x in characters])
    is_mark = np.array([is_stroke(x.label) for x in characters]) | np.isnan(agreements)
    agreements = np.fmax(agreements, np.where(is_mark, confidences, 0))
    return confidences, -np.log(1.02 - np.maximum(agreements, 0.6))


def merged(
    lines: Sequence[Fitted], lone: Sequence[Fitted], weigh: Logistic
) -> tuple[list[Line | None], list[Line]]:
    """Each line as it is left, if at all, and the lone characters that no line has taken in."""
    if not lines or not lone:
        return [each.line for each in lines], [each.line for each in lone]
    read, found, pairs, evidence = disputes(lines, lone)
    rivals: list[list[int]] = [[] for _ in read]
    wins = np.ones(len(found), bool)
    differ = np.array([read[i].label != found[j].label for i, j in pairs], bool)
    odds = np.bincount(pairs[:, 1], weigh.odds(evidence) * differ, len(found))
    for (i, j), differs, lead in zip(pairs, differ, evidence["exactness"], strict=True):
        rivals[i].append(j)
        # It must fit better in any case. Where both give one label, only the box is in dispute.
        is_turned = abs((found[j].angle - read[i].angle + 180) % 360 - 180) > 45
        wins[j] &= lead > 0 and (odds[j] > 0 if differs else not is_turned)
        # Some template is always the nearest to a character that nobody taught.
        wins[j] &= read[i].label != UNKNOWN or lone[j].agreements[0] > EXACT
        # Only its line tells c from C, ゃ from や, or Latin p from Cyrillic р.
        wins[j] &= not (differs and _sizeless(found[j].label) == _sizeless(read[i].label))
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


def _sizeless(label: str) -> list[str]:
    return [re.sub("SMALL |CAPITAL ", "", unicodedata.name(each, each)) for each in label]


def _within(quads: Reals, others: Reals) -> tuple[list[int], list[int]]:
    """The pairs in which the other's middle lies in the quad."""
    middles, points = quads.mean(axis=1), others.mean(axis=1)
    one, other = near_pairs(middles, 0.75 * longest_sides(quads), points)
    sides = np.roll(quads[one], -1, axis=1) - quads[one]
    offsets = points[other, None] - quads[one]
    turns = sides[..., 0] * offsets[..., 1] - sides[..., 1] * offsets[..., 0]
    inside = (turns >= -np.linalg.norm(sides, axis=2)).all(axis=1)
    return one[inside].tolist(), other[inside].tolist()
