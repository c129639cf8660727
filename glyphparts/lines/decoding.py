"""From the parts along a strip to a text: match the words, take the best path, heed neighbours."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glyphparts.glyph import CharacterClass, Floats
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
_SHAPE_WEIGHT = 1.5  # the network has seen the neighbours too, so its word outranks the rules


class Emitted(NamedTuple):
    """One character, or a space."""

    label: str
    confidence: float
    step: int  # at which it is likeliest
    rivals: tuple[tuple[str, float], ...]


@dataclass(frozen=True, slots=True, eq=False)
class Decoded:
    characters: list[Emitted]  # from left to right
    confidence: float  # that all of them are right
    probabilities: Floats  # (T, C) by the decoder's `columns`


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
        letters = [run for run in runs if run.column != _SPACE_COLUMN]
        options = [self._options(probabilities[run.peak]) for run in letters]
        spaced = [
            a.column == _SPACE_COLUMN
            for a, b in zip([*runs[:1], *runs], runs, strict=False)
            if b.column != _SPACE_COLUMN
        ]
        picks = [0] * len(options)
        if any(len(each) > 1 for each in options):
            costs = [[(o[0], -_SHAPE_WEIGHT * math.log(o[1])) for o in each] for each in options]
            picks = likeliest(costs, spaced)
        chosen, characters, columns = iter(zip(options, picks, strict=True)), [], []
        for run in runs:
            own, pick = (
                ([(SPACE, 1.0, run.column)], 0) if run.column == _SPACE_COLUMN else next(chosen)
            )
            label, _, column = own[pick]
            rivals = tuple((other, share) for other, share, _ in own if other != label)
            characters.append(
                Emitted(label, float(probabilities[run.peak, column]), run.peak, rivals)
            )
            columns.append(column)
        unknown = _UNKNOWN_COLUMN in columns
        confidence = 0.0 if unknown else _probability(probabilities, columns, runs)
        return Decoded(characters, confidence, probabilities)

    def _options(self, probabilities: Floats) -> list[tuple[str, float, int]]:
        """The label, probability and column of each likely reading of a character, best first."""
        least = _LEAST_SHARE * probabilities[_UNKNOWN_COLUMN:].max()
        likely = (probabilities[_UNKNOWN_COLUMN:] >= least).nonzero()[0] + _UNKNOWN_COLUMN
        best = sorted(zip(probabilities[likely].tolist(), likely.tolist(), strict=True))[::-1]
        return [
            (label, share, column)
            for share, column in best[:_MOST_RIVALS]
            for label in self.columns[column]
        ]


class _Run(NamedTuple):
    column: int
    first: int
    last: int
    peak: int


def _best_path(probabilities: Floats) -> list[_Run]:
    """The runs of steps at which one character is the likeliest."""
    best = probabilities.argmax(axis=1)
    heights = probabilities[np.arange(len(best)), best].tolist()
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


def _probability(probabilities: Floats, columns: Sequence[int], runs: Sequence[_Run]) -> float:
    """Of the text, however many spaces stand at its ends or in each of its gaps."""
    used, labels = np.unique([BLANK, _SPACE_COLUMN, *columns], return_inverse=True)
    narrow = np.ascontiguousarray(probabilities[:, used])
    edges = [0, *(step for run in runs for step in (run.first, run.last + 1)), len(narrow)]
    for i, (first, last) in enumerate(zip(edges[::2], edges[1::2], strict=True)):
        if i in (0, len(runs)) or _SPACE_COLUMN in columns[i - 1 : i + 1]:
            narrow[first:last, BLANK] += narrow[first:last, _SPACE_COLUMN]
            narrow[first:last, _SPACE_COLUMN] = 0
    return min(math.exp(log_probability(narrow, labels[2:].astype(np.int32))), 1.0)
