"""Link lone characters, and the pieces of a line, into rows and columns."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from glyphparts.fonts.scripts import is_unspaced
from glyphparts.lines.direction import logical_order
from glyphparts.lines.results import UNKNOWN, Character, Line, Word
from glyphparts.spotting.guesses import near_pairs
from glyphparts.spotting.quads import clockwise, edges_of, longest_sides, quads_of_characters, unit

# In the size of the larger neighbour
_WIDEST_GAP, _STACKED_GAP = 1.9, 0.7  # the second for single characters, one below another
_MOST_OFFSET = 0.4
_SPACE = 0.3  # beyond the usual gap
_MOST_GROWTH = 1.8
_LEAST_COSINE = 0.85


def linked(lines: Sequence[Line]) -> list[Line]:
    """Rows first. Stacked digits stay apart, as they are a table's cells."""
    rows = _link([each for line in lines for each in _unstacked(line)], False)
    may_stack = [x.vertical or (len(x.characters) == 1 and not x.text.isdigit()) for x in rows]
    stacks = _link([x for x, may in zip(rows, may_stack, strict=True) if may], True)
    return stacks + [x for x, may in zip(rows, may_stack, strict=True) if not may]


def _unstacked(line: Line) -> list[Line]:
    if not (line.vertical and line.text.replace(" ", "").isdecimal()):
        return [line]
    return [Line((Word((each,)),)) for each in line.characters]


def _link(lines: list[Line], vertical: bool) -> list[Line]:
    if len(lines) < 2:
        return lines
    quads = [quads_of_characters(_as_seen(each)) for each in lines]
    firsts, lasts = (np.array([each[end] for each in quads]) for end in (0, -1))
    sizes = np.array([np.quantile(longest_sides(each), 0.8) for each in quads])
    able = np.array([(vertical or not x.vertical) and bool(x.text.strip(UNKNOWN)) for x in lines])
    one, other = near_pairs(lasts.mean(axis=1), 3.5 * sizes, firsts.mean(axis=1))
    behind, ahead = (
        edges_of(lasts[one])[:, int(vertical)],
        edges_of(firsts[other])[:, int(vertical)],
    )
    way, size = unit(unit(behind) + unit(ahead)), np.maximum(sizes[one], sizes[other])
    step = firsts[other].mean(axis=1) - lasts[one].mean(axis=1)
    gaps = ((step - (behind + ahead) / 2) * way).sum(axis=1) / size
    offsets = np.abs((step * clockwise(way)).sum(axis=1)) / size
    fits = (one != other) & able[one] & able[other] & (offsets < _MOST_OFFSET)
    in_column = np.array([each.vertical for each in lines])
    widest = np.where(vertical & ~in_column[one] & ~in_column[other], _STACKED_GAP, _WIDEST_GAP)
    fits &= (gaps > -0.3) & (gaps < widest) & ((step * way).sum(axis=1) > 0)
    fits &= (unit(behind) * unit(ahead)).sum(axis=1) > _LEAST_COSINE
    fits &= size < _MOST_GROWTH * np.minimum(sizes[one], sizes[other])
    following: dict[int, tuple[int, float]] = {}
    followers = set()
    for pair in np.flatnonzero(fits)[np.argsort((gaps + offsets)[fits])]:
        if one[pair] not in following and other[pair] not in followers:
            following[one[pair]] = other[pair], gaps[pair]
            followers.add(other[pair])
    joined, left = [], set(range(len(lines)))
    for place in sorted(left, key=followers.__contains__):  # what is left at last is a ring
        members, between = [], []
        while place in left:
            left.remove(place)
            members.append(lines[place])
            place, gap = following.get(place, (-1, 0.0))
            between.append(gap)
        if members:
            joined.append(_joined(members, between[:-1], vertical))
    return joined


def _as_seen(line: Line) -> Sequence[Character]:
    """From left to right, whatever the direction of its script."""
    characters = line.characters
    if line.vertical:
        return characters
    return [characters[i] for i in logical_order([each.label for each in characters])]


def _joined(members: list[Line], gaps: list[float], vertical: bool) -> Line:
    if len(members) == 1:
        return members[0]
    if not vertical and logical_order([each.text for each in members])[0]:
        members, gaps = members[::-1], gaps[::-1]
    # Among single characters, even gaps are tracking.
    usual = np.quantile(gaps, 0.3) if all(len(x.characters) == 1 for x in members[1:-1]) else 0.1
    usual = usual if len(gaps) > 1 and usual < 0.7 else 0.1
    words = list(members[0].words)
    for (before, after), gap in zip(pairwise(members), gaps, strict=True):
        wide = is_unspaced(before.text[-1]) and is_unspaced(after.text[0])
        if gap > usual + _SPACE * (1 + 2 * wide):
            words += after.words
        else:
            words[-1:] = Word(words[-1].characters + after.words[0].characters), *after.words[1:]
    return Line(tuple(words), vertical, float(np.prod([each.confidence for each in members])))
