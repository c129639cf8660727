"""From the parts along a strip to a text: match the words, take the best path, heed neighbours."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glyphparts.glyph import CharacterClass, Floats, Indices
from glyphparts.lines.alignment import BLANK
from glyphparts.lines.context import likeliest
from glyphparts.lines.ctc import log_probability
from glyphparts.lines.words import BLANK_LABEL, LineWords, softmax_in_place

SPACE, UNKNOWN = " ", "\ufffd"
_SPACE_COLUMN, _UNKNOWN_COLUMN = 1, 2
# Naming the allowed characters says that others are this much less likely, but not impossible.
_UNKNOWN_ODDS = 0.002
_LEAST_SHARE = 0.02  # of a character's probability, for a label to be a rival
_MOST_RIVALS = 5
_BLANK_DISCOUNT = 0.6
_SHAPE_WEIGHT = 2.0  # the network has seen the neighbours too, so its word outranks the rules


class Emitted(NamedTuple):
    """One character, or a space."""

    label: str
    confidence: float
    step: int  # at which it is likeliest
    rivals: tuple[tuple[str, float], ...]


@dataclass(frozen=True, slots=True, eq=False)
class Decoded:
    characters: list[Emitted]  # from left to right
    columns: Indices  # of the characters
    probabilities: Floats  # (T, C) by the decoder's `columns`

    @property
    def has_unknown(self) -> bool:
        return _UNKNOWN_COLUMN in self.columns.tolist()

    def probability(self, reading: "Decoded") -> float:
        """Of a text, which may be another look's."""
        return min(math.exp(log_probability(self.probabilities, reading.columns)), 1.0)


class Decoder:
    """Several threads may use one at once."""

    def __init__(
        self, words: LineWords, classes: Sequence[CharacterClass], allows: Callable[[str], bool]
    ) -> None:
        twins = {label: each.labels for each in classes for label in each.labels}
        # The labels that each column may answer: several for twins.
        columns: dict[tuple[str, ...], int]
        columns = {(each,): i for i, each in enumerate((BLANK_LABEL, SPACE, UNKNOWN))}
        owners = []
        for label in words.labels.tolist():
            allowed = tuple(filter(allows, twins.get(label, (label,)))) or (UNKNOWN,)
            key = (label,) if label in (BLANK_LABEL, SPACE) else allowed
            owners.append(columns.setdefault(key, len(columns)))
        self.columns = list(columns)
        self.labels = [label for each in self.columns[_UNKNOWN_COLUMN + 1 :] for label in each]
        # A word that never wins, so that the column of unknown ink has one.
        words += LineWords.of([UNKNOWN], np.zeros_like(words.vectors[:1]), -1e4)
        owners.append(_UNKNOWN_COLUMN)
        self._words = words[np.argsort(owners, kind="stable")]
        ordered = np.sort(owners)
        self._words.biases[ordered == _UNKNOWN_COLUMN] += math.log(_UNKNOWN_ODDS)
        self._starts = np.searchsorted(ordered, np.arange(len(columns)))

    def __call__(self, parts: Floats) -> Decoded:
        by_word = softmax_in_place(self._words.scores(parts))
        probabilities = np.add.reduceat(by_word, self._starts, axis=1)
        runs = _tidied(_best_path(probabilities))
        _ignore_spare_spaces(probabilities, runs)
        options = self._options(probabilities, runs)
        characters, columns = [], []
        for run, own, pick in zip(runs, options, _heed_neighbours(options), strict=True):
            chosen = own[pick]
            rivals = tuple((each.label, each.probability) for each in own if each is not chosen)
            characters.append(Emitted(chosen.label, chosen.probability, run.peak, rivals))
            columns.append(chosen.column)
        return Decoded(characters, np.array(columns, np.int32), probabilities)

    def _options(self, probabilities: Floats, runs: Sequence["_Run"]) -> list[list["_Option"]]:
        """The likely readings of each run, best first. A space has no rivals."""
        peaks = probabilities[[run.peak for run in runs]]
        shapes = peaks[:, _UNKNOWN_COLUMN:]
        rows, columns = (shapes >= _LEAST_SHARE * shapes.max(axis=1, keepdims=True)).nonzero()
        likely = zip(shapes[rows, columns].tolist(), rows.tolist(), columns.tolist(), strict=True)
        options: list[list[_Option]] = [[] for _ in runs]
        for share, row, column in sorted(likely, reverse=True):
            if len(options[row]) < _MOST_RIVALS:
                column += _UNKNOWN_COLUMN
                options[row] += [_Option(label, share, column) for label in self.columns[column]]
        space = [_Option(SPACE, 1.0, _SPACE_COLUMN)]
        return [
            space if r.column == _SPACE_COLUMN else o for r, o in zip(runs, options, strict=True)
        ]


class _Option(NamedTuple):
    label: str
    probability: float
    column: int


def _heed_neighbours(options: Sequence[Sequence[_Option]]) -> list[int]:
    """The place of each character's chosen option."""
    if all(len(each) == 1 for each in options):
        return [0] * len(options)
    is_space = [each[0].label == SPACE for each in options]
    letters = [i for i, space in enumerate(is_space) if not space]
    costs = [
        [(each.label, -_SHAPE_WEIGHT * math.log(each.probability)) for each in options[i]]
        for i in letters
    ]
    picks = iter(likeliest(costs, [i > 0 and is_space[i - 1] for i in letters]))
    return [0 if space else next(picks) for space in is_space]


class _Run(NamedTuple):
    column: int
    first: int
    last: int
    peak: int


def _best_path(probabilities: Floats) -> list[_Run]:
    """The runs of steps at which one character is the likeliest."""
    best = probabilities[:, 1:].argmax(axis=1) + 1
    peaks = probabilities[np.arange(len(best)), best]
    # A doubtful character shares its probability with rivals, and the blank with none.
    best[peaks < _BLANK_DISCOUNT * probabilities[:, BLANK]] = BLANK
    heights = peaks.tolist()
    runs: list[_Run] = []
    for step, column in enumerate(best.tolist()):
        if column == BLANK:
            continue
        if runs and runs[-1].column == column and runs[-1].last == step - 1:
            peak = step if heights[step] > heights[runs[-1].peak] else runs[-1].peak
            runs[-1] = _Run(column, runs[-1].first, step, peak)
        else:
            runs.append(_Run(column, step, step, step))
    return runs


def _tidied(runs: list[_Run]) -> list[_Run]:
    """Without spaces at the ends, or two in a row."""
    kept: list[_Run] = []
    for run in runs:
        if run.column != _SPACE_COLUMN or (kept and kept[-1].column != _SPACE_COLUMN):
            kept.append(run)
    return kept[:-1] if kept and kept[-1].column == _SPACE_COLUMN else kept


def _ignore_spare_spaces(probabilities: Floats, runs: Sequence[_Run]) -> None:
    """A text is the same with more spaces at its ends or in its gaps, so count those as blanks."""
    spaces = [True, *(run.column == _SPACE_COLUMN for run in runs), True]
    edges = [0, *(step for run in runs for step in (run.first, run.last + 1)), len(probabilities)]
    for i, (first, last) in enumerate(zip(edges[::2], edges[1::2], strict=True)):
        if (spaces[i] or spaces[i + 1]) and first < last:
            probabilities[first:last, BLANK] += probabilities[first:last, _SPACE_COLUMN]
            probabilities[first:last, _SPACE_COLUMN] = 0
