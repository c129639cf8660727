"""The likely texts that a grammar allows, by CTC prefix beam search (Hannun et al., 2014)."""

import math
from collections.abc import Collection, Iterator, Sequence
from heapq import nlargest
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from glyphparts.lines.alignment import BLANK
from glyphparts.lines.calibration import log_odds
from glyphparts.lines.decoding import SPACE, SPACE_COLUMN, UNKNOWN_COLUMN, Decoded, Emitted
from glyphparts.lines.direction import logical_order
from glyphparts.lines.grammar import Grammar, State

# Odds are sharpened as the decoder's are, and so are the square of what they stand for.
MISFIT = 1e-3  # that a text does not fit its grammar
NEGLIGIBLE = 1e-4  # beside the best path
_DROPPED_INK = 0.02  # on top of the network's own doubt: a grammar must not explain ink away
_DROPPED_SPACE = 0.01
_LOOK_ALIKE = 0.1  # that a shape is the look-alike which the grammar wants
_SHAPES = (
    "0OoОоΟο 1Il|ІΙ -−–— '’‘ \"”“ 3З CcСс Ss Uu Vv Ww XxХхΧ ZzΖ AАΑ BВΒ EЕΕ HНΗ KКΚ MМΜ PРΡ TТΤ"
)
_SHAPES += " aа eе pр yу"
_BEAM = 12

Trail = tuple[Any, ...]  # the trail before it, a label, its step and its column; or empty
# By a text and the column of its last step: its share of the best path, its state and its trail
Beam = dict[tuple[str, int], list[Any]]


class Match(NamedTuple):
    """A text that the grammar allows, for some of a line's characters."""

    text: str
    mass: float  # its probability
    others: float  # that of the other texts which are allowed there
    fit: float  # of all those, beside the best path; about 1 if the plain reading is allowed
    misfit: float  # the odds that the true text is not allowed, were the plain reading not
    trail: Trail

    @property
    def evidence(self) -> float:
        rest = max(1 - self.mass - self.others, 0)
        return log_odds(self.mass, self.others + self.misfit * rest)


class Alphabet:
    """A decoder's columns, with the labels that each may stand for under a grammar."""

    def __init__(self, columns: Sequence[tuple[str, ...]]) -> None:
        self.labels = [() if i == UNKNOWN_COLUMN else each for i, each in enumerate(columns)]
        column_of = {label: i for i, each in enumerate(self.labels) for label in each}
        self.look_alikes: list[dict[int, str]] = [{} for _ in columns]
        for shape in _SHAPES.split():
            known = {column_of[each]: each for each in shape if each in column_of}
            for column in known:
                self.look_alikes[column] |= {i: x for i, x in known.items() if i != column}


class _Step(NamedTuple):
    place: int  # in the strip
    likeliest: float
    blank: float  # this and the next are shares of the likeliest
    characters: list[tuple[int, float]]  # by column


class Lattice:
    """The likely columns at each step of one look, in the order in which the text is written."""

    def __init__(self, decoded: Decoded, alphabet: Alphabet, grammar: Grammar) -> None:
        self._decoded, self._alphabet, self._grammar = decoded, alphabet, grammar
        likeliest = decoded.probabilities.max(axis=1)
        shares = decoded.probabilities / likeliest[:, None]
        pairs = zip(likeliest.tolist(), shares[:, BLANK].tolist(), strict=True)
        steps = [_Step(t, *pair, []) for t, pair in enumerate(pairs)]
        shares[:, BLANK] = 0
        rows, columns = np.nonzero(shares > NEGLIGIBLE)
        likely = rows.tolist(), columns.tolist(), shares[rows, columns].tolist()
        for t, column, share in zip(*likely, strict=True):
            steps[t].characters.append((column, share))
        order = logical_order([each.label for each in decoded.characters])
        self.characters = [decoded.characters[i] for i in order]
        # Each character owns the steps up to the middle of the gaps beside it.
        cuts = [0, *((a[1] + b[0]) // 2 for a, b in pairwise(decoded.spans)), len(steps)]
        self._owned = [steps[cuts[i] : cuts[i + 1]] for i in order]

    def whole(self) -> list[Match]:
        """The matches of all the characters, likeliest first."""
        return next((found for _, found in self.matches(0, [len(self.characters)])), [])

    def matches(
        self, first: int, ends: Collection[int], dropped_space: float = _DROPPED_SPACE
    ) -> Iterator[tuple[int, list[Match]]]:
        """Each of the `ends` up to which the characters from `first` on match, and how."""
        beam: Beam = {("", BLANK): [1.0, self._grammar.start, ()]}
        scale, lost, inked = 1.0, 0.0, 0
        for place in range(first, len(self._owned)):
            for step in self._owned[place]:
                scale *= step.likeliest
                beam = self._advance(beam, step, dropped_space)
                if len(beam) > _BEAM:
                    lost += scale * sum(each[0] for each in beam.values())
                    beam = dict(nlargest(_BEAM, beam.items(), key=lambda each: each[1][0]))
                    lost -= scale * sum(each[0] for each in beam.values())
            if not beam:
                return
            inked += len(self.characters[place].label.strip())
            if place + 1 in ends and (found := self._ended(beam, scale, lost, inked)):
                yield place + 1, found

    def emitted(self, match: Match) -> list[Emitted]:
        """From left to right. A character that the plain reading has too is as it was there."""
        found, trail = [], match.trail
        while trail:
            trail, label, step, column = trail
            near = min(self.characters, key=lambda each: abs(each.step - step))
            if near.label != label or abs(near.step - step) > 1:
                share = math.sqrt(self._decoded.probabilities[step, column])
                near = Emitted(label, share, step, ())
            found.append(near)
        return sorted(found, key=lambda each: each.step)

    def _advance(self, beam: Beam, step: _Step, dropped_space: float) -> Beam:
        following: Beam = {}

        def add(text: str, column: int, share: float, state: State, trail: Trail) -> None:
            if (known := following.get((text, column))) is None:
                following[text, column] = [share, state, trail]
            else:
                known[:] = known[0] + share, state, trail if share > known[0] else known[2]

        allows, alphabet = self._grammar.step, self._alphabet
        for (text, last), (before, state, trail) in beam.items():
            if (share := before * step.blank) > NEGLIGIBLE:
                add(text, BLANK, share, state, trail)
            for column, share in step.characters:
                if (share := before * share) < NEGLIGIBLE:
                    continue
                if column == last or (column == SPACE_COLUMN and text[-1:] in ("", SPACE)):
                    add(text, column, share, state, trail)
                    continue
                for label in alphabet.labels[column]:
                    if after := allows(state, label):
                        add(text + label, column, share, after, (trail, label, step.place, column))
                        break
                else:  # the grammar has no use for the column as it stands
                    if column == SPACE_COLUMN:
                        add(text, column, share * dropped_space, state, trail)
                    elif last in alphabet.look_alikes[column]:
                        add(text, last, share, state, trail)
                        continue
                    for other, label in alphabet.look_alikes[column].items():
                        if after := allows(state, label):
                            longer = trail, label, step.place, column
                            add(text + label, other, share * _LOOK_ALIKE, after, longer)
        return following

    def _ended(self, beam: Beam, scale: float, lost: float, inked: int) -> list[Match]:
        texts: dict[str, tuple[float, Trail]] = {}
        for (text, _), (share, state, trail) in beam.items():
            if text and text[-1] != SPACE and self._grammar.accepts(state):
                known, other = texts.get(text, (0.0, ()))
                texts[text] = known + share, trail if share > known else other
        fit, found = sum(share for share, _ in texts.values()), []
        for text, (share, trail) in sorted(texts.items(), key=lambda each: -each[1][0]):
            misfit = MISFIT / _DROPPED_INK if len(text.replace(SPACE, "")) < inked else MISFIT
            others = scale * (fit - share) + lost
            found.append(Match(text, scale * share, others, fit, misfit, trail))
        return found
