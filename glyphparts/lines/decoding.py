"""From the parts along a strip to a text: match the words, take the best path, heed neighbours."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glyphparts.glyph import CharacterClass, Floats, Indices
from glyphparts.kernels import kernel
from glyphparts.lines.alignment import BLANK
from glyphparts.lines.context import likeliest
from glyphparts.lines.ctc import log_probability
from glyphparts.lines.words import BLANK_LABEL, LineWords

SPACE, UNKNOWN = " ", "\ufffd"
_SPACE_COLUMN, _UNKNOWN_COLUMN = 1, 2
# Naming the allowed characters says that others are this much less likely, but not impossible.
_UNKNOWN_ODDS = 0.002
_LEAST_SHARE = 0.02  # of a character's probability, for a label to be a rival
_MOST_RIVALS = 5
_BLANK_DISCOUNT = 0.6
_NEGLIGIBLE = 14.0  # in log odds; most words are further behind, and cost no exponential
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
        twins = {label: each.labels for each in classes for label in each.twins}
        twins |= {each.label: each.labels for each in classes}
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
        self._owners = np.sort(owners).astype(np.int32)
        self._words.biases[self._owners == _UNKNOWN_COLUMN] += math.log(_UNKNOWN_ODDS)

    def __call__(self, parts: Floats) -> Decoded:
        probabilities = _by_column(self._words.scores(parts), self._owners)
        runs = _tidied([_Run(*each) for each in _best_path(probabilities).tolist()])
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
        space = [_Option(SPACE, 1.0, _SPACE_COLUMN)]
        options: list[list[_Option]] = [space if r.column == _SPACE_COLUMN else [] for r in runs]
        likely = _likely(probabilities, np.array([run.peak for run in runs], np.int32)).tolist()
        for share, row, column in sorted(likely, reverse=True):
            own = options[int(row)]
            if own is not space and len(own) < _MOST_RIVALS:
                own += [_Option(label, share, int(column)) for label in self.columns[int(column)]]
        return options


@kernel(fastmath=True)
def _by_column(scores: Floats, owners: Indices) -> Floats:
    """A softmax over the words at each step, summed by their columns."""
    probabilities = np.zeros((len(scores), owners[-1] + 1), np.float32)
    for t in range(len(scores)):
        best, total = scores[t, 0], np.float32(0)
        for word in range(len(owners)):
            best = max(best, scores[t, word])
        for word in range(len(owners)):
            if scores[t, word] > best - _NEGLIGIBLE:
                share = np.exp(scores[t, word] - best)
                probabilities[t, owners[word]] += share
                total += share
        for column in range(probabilities.shape[1]):
            probabilities[t, column] /= total
    return probabilities


@kernel()
def _likely(probabilities: Floats, steps: Indices) -> Floats:
    """(N, 3) the probability, place in `steps` and column of each character near the likeliest."""
    columns = probabilities.shape[1]
    found, count = np.empty((len(steps) * columns, 3), np.float32), 0
    for row, step in enumerate(steps):
        best = 1e-30
        for column in range(_UNKNOWN_COLUMN, columns):
            best = max(best, probabilities[step, column])
        for column in range(_UNKNOWN_COLUMN, columns):
            if probabilities[step, column] >= _LEAST_SHARE * best:
                found[count, 0], found[count, 1] = probabilities[step, column], row
                found[count, 2], count = column, count + 1
    return found[:count]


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


@kernel()
def _best_path(probabilities: Floats) -> Indices:
    """(R, 4) each `_Run` of steps at which one character is the likeliest."""
    runs, count = np.zeros((len(probabilities), 4), np.int32), 0
    for t in range(len(probabilities)):
        # A doubtful character shares its probability with rivals, and the blank with none.
        best, most = BLANK, _BLANK_DISCOUNT * probabilities[t, BLANK]
        for column in range(1, probabilities.shape[1]):
            if probabilities[t, column] > most:
                best, most = column, probabilities[t, column]
        if best == BLANK:
            continue
        if not (count and runs[count - 1, 0] == best and runs[count - 1, 2] == t - 1):
            runs[count, 0], runs[count, 1], runs[count, 3], count = best, t, t, count + 1
        runs[count - 1, 2] = t
        if most > probabilities[runs[count - 1, 3], best]:
            runs[count - 1, 3] = t
    return runs[:count]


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
