"""From the parts along a strip to a text: match the words, take the best path, heed neighbours."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from glyphparts.fonts.scripts import is_mark, script_of, shaped_scripts
from glyphparts.glyph import CharacterClass, Floats, Indices
from glyphparts.lines.alignment import BLANK
from glyphparts.lines.centres import heed_centres, merge_doubles
from glyphparts.lines.context import extra_costs, likeliest, unlikely_spaces
from glyphparts.lines.ctc import log_probability
from glyphparts.lines.results import UNKNOWN
from glyphparts.lines.spacing import Spacing
from glyphparts.lines.words import BLANK_LABEL, LineWords
from glyphparts.runtime.kernels import kernel
from glyphparts.words.templates import Templates

SPACE = " "
SPACE_COLUMN, UNKNOWN_COLUMN = 1, 2
# Naming the allowed characters says that others are less likely, by these log odds, but possible.
_BARRED = 3.5
_LEAST_SHARE = 0.02  # of a character's probability, for a label to be a rival
_MOST_RIVALS = 5
_BLANK_DISCOUNT = 0.6
_NEGLIGIBLE = 14.0  # in log odds; most words are further behind, and cost no exponential
# Probabilities are squared before a text is weighed. Every step spares a little for its rivals,
# which would add up along a line to far more doubt than there are mistakes.
_SHARPNESS = 2.0
_FLOOR = 1e-7  # so that a look can compare two texts that it finds wrong in some other place
_PLAIN_GAP = 0.02  # the doubt about a space, below which nothing is measured
_MANY_WORDS = 1000
_PLAINLY_BLANK = 6.0  # in log odds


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
    probabilities: Floats  # (T, C) by the decoder's `columns`, sharpened and given the neighbours
    spans: list[tuple[int, int]]  # each character's first step, and the one after its last

    def probability(self, reading: Decoded) -> float:
        """Of a text, which may be another look's."""
        return min(math.exp(log_probability(self.probabilities, reading.columns)), 1.0)


def sharpened(probability: float) -> float:
    """Of one outcome of two."""
    yes, no = probability**_SHARPNESS, (1 - probability) ** _SHARPNESS
    return float(yes / (yes + no))


class Decoder:
    """Several threads may use one at once."""

    def __init__(
        self,
        words: LineWords,
        classes: Sequence[CharacterClass],
        allows: Callable[[str], bool],
        templates: Templates | None = None,
    ) -> None:
        twins = {label: each.labels for each in classes for label in each.twins}
        twins |= {each.label: each.labels for each in classes}
        # The labels that each column may answer: several for twins.
        columns: dict[tuple[str, ...], int]
        columns = {(each,): i for i, each in enumerate((BLANK_LABEL, SPACE, UNKNOWN))}
        owners, barred = [], []
        words = words[np.argsort(words.labels, kind="stable")]  # the same columns on any network
        for label in words.labels.tolist():
            allowed = tuple(filter(allows, twins.get(label, (label,)))) or (UNKNOWN,)
            key = (label,) if label in (BLANK_LABEL, SPACE, UNKNOWN) else allowed
            barred.append(key == (UNKNOWN,) and label != UNKNOWN)
            owners.append(columns.setdefault(key, len(columns)))
        self.columns = list(columns)
        self.labels = [label for each in self.columns[UNKNOWN_COLUMN + 1 :] for label in each]
        self._spacing = templates and Spacing(templates, classes, self.columns)
        shaped = shaped_scripts(self.labels)
        self._needs_room = [x[0] != SPACE and script_of(x[0]) not in shaped for x in self.columns]
        self._is_letter = np.array([x[0].isalnum() or is_mark(x[0] or SPACE) for x in self.columns])
        self._initials = [each[0][:1] for each in self.columns]
        words = replace(words, biases=words.biases - np.float32(_BARRED) * np.array(barred))
        # A word that never wins, so that the column of unknown ink has one.
        words += LineWords.of([UNKNOWN], np.zeros_like(words.vectors[:1]), -1e4)
        owners.append(UNKNOWN_COLUMN)
        self._words = words[np.argsort(owners, kind="stable")]
        # A product is a third quicker with each dimension's values side by side.
        self._words = replace(self._words, vectors=np.asfortranarray(self._words.vectors))
        self._owners = np.sort(owners).astype(np.int32)
        self._blanks = int(np.count_nonzero(self._owners == BLANK))
        self._scouts = _scouts(self._words, self._blanks) if len(words) > _MANY_WORDS else None

    def __call__(self, parts: Floats, band: Floats | None = None) -> Decoded:
        """The `band` is given if the network marks each character at its middle."""
        probabilities = self._probabilities(parts)
        if band is not None:
            heed_centres(probabilities, band, self._is_letter, UNKNOWN_COLUMN)
        runs = _runs(probabilities)
        peaks = [each.peak for each in runs if self._needs_room[each.column]]
        if band is not None and merge_doubles(probabilities, band, peaks):
            runs = _runs(probabilities)
        if band is not None:
            runs = self._measure_spaces(probabilities, runs, band)
        runs = self._mend_numbers(probabilities, runs)
        _ignore_spare_spaces(probabilities, runs)
        options = self._options(probabilities, runs)
        picks, factors = _heed_neighbours(options, runs)
        characters, columns = [], []
        for run, own, pick in zip(runs, options, picks, strict=True):
            chosen = own[pick]
            rivals = tuple((each.label, each.probability) for each in own if each is not chosen)
            characters.append(Emitted(chosen.label, chosen.probability, run.peak, rivals))
            columns.append(chosen.column)
        _sharpen(probabilities, np.array(factors, np.float32).reshape(-1, 4))
        spans = [(run.first, run.last + 1) for run in runs]
        return Decoded(characters, np.array(columns, np.int32), probabilities, spans)

    def _probabilities(self, parts: Floats) -> Floats:
        """Most steps are plainly blank, which a few of thousands of words are enough to show."""
        if self._scouts is None:
            return _by_column(self._words.scores(parts), self._owners)
        scores = self._scouts.scores(parts)
        leads = scores[:, : self._blanks].max(axis=1) - scores[:, self._blanks :].max(axis=1)
        inked = leads < _PLAINLY_BLANK
        probabilities = np.zeros((len(parts), self._owners[-1] + 1), np.float32)
        probabilities[:, BLANK] = 1
        probabilities[inked] = _by_column(self._words.scores(parts[inked]), self._owners)
        return probabilities

    def _measure_spaces(self, probabilities: Floats, runs: list[_Run], band: Floats) -> list[_Run]:
        """Let the distances between characters decide doubtful spaces, and return the best runs."""
        inked = [run for run in runs if run.column != SPACE_COLUMN]
        if not (self._spacing and inked and all(self._needs_room[x.column] for x in inked)):
            return runs
        steps = [run.peak for run in inked]
        chances = np.maximum.reduceat(probabilities[:, SPACE_COLUMN], steps)[:-1]
        doubtful = np.flatnonzero(np.abs(chances - 0.5) < 0.5 - _PLAIN_GAP).tolist()
        if not doubtful:
            return runs
        odds = self._spacing.odds([x.column for x in inked], steps, band, chances < 0.1)
        gaps = [(inked[i].last + 1, inked[i + 1].first, -odds[i]) for i in doubtful]
        _discount_spaces(probabilities, np.array(gaps, np.float32))
        return _runs(probabilities)

    def _mend_numbers(self, probabilities: Floats, runs: list[_Run]) -> list[_Run]:
        """Make spaces within numbers less likely, and return the runs that are then best."""
        text = "".join([self._initials[run.column] for run in runs])
        gaps = [
            (runs[place].last + 1, runs[place + 1 + (text[place + 1] == SPACE)].first, against)
            for place, against in unlikely_spaces(text)
        ]
        if not gaps:
            return runs
        _discount_spaces(probabilities, np.array(gaps, np.float32))
        return _runs(probabilities) if SPACE in text else runs

    def _options(self, probabilities: Floats, runs: Sequence[_Run]) -> list[list[_Option]]:
        """The likely readings of each run, best first. A space has no rivals."""
        space = [_Option(SPACE, 1.0, SPACE_COLUMN)]
        options: list[list[_Option]] = [space if r.column == SPACE_COLUMN else [] for r in runs]
        likely = _likely(probabilities, np.array([run.peak for run in runs], np.int32)).tolist()
        for share, row, column in sorted(likely, reverse=True):
            own = options[int(row)]
            if own is not space and len(own) < _MOST_RIVALS:
                own += [_Option(label, share, int(column)) for label in self.columns[int(column)]]
        return options


def _scouts(words: LineWords, blanks: int) -> LineWords:
    """The blank's words, the faint marks and spaces that are nearest to them, and a sample."""
    towards = words.vectors[:blanks] / np.linalg.norm(words.vectors[:blanks], axis=1)[:, None]
    nearest = np.argsort(-words[blanks:].scores(towards).max(axis=0))[: _MANY_WORDS // 8]
    sample = range(blanks, len(words), 8 * len(words) // _MANY_WORDS)
    return words[[*range(blanks), *(blanks + nearest), *sample]]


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
        for column in range(UNKNOWN_COLUMN, columns):
            best = max(best, probabilities[step, column])
        for column in range(UNKNOWN_COLUMN, columns):
            if probabilities[step, column] >= _LEAST_SHARE * best:
                found[count, 0], found[count, 1] = probabilities[step, column], row
                found[count, 2], count = column, count + 1
    return found[:count]


class _Option(NamedTuple):
    label: str
    probability: float
    column: int


class _Run(NamedTuple):
    column: int
    first: int
    last: int
    peak: int


def _heed_neighbours(
    options: Sequence[Sequence[_Option]], runs: Sequence[_Run]
) -> tuple[list[int], list[tuple[int, int, int, float]]]:
    """The place of each character's chosen option, and the `factors` of `_sharpen`."""
    if all(len(each) == 1 for each in options):
        return [0] * len(options), []
    is_space = [each[0].label == SPACE for each in options]
    letters = [i for i, space in enumerate(is_space) if not space]
    costs = [
        [(each.label, -_SHARPNESS * math.log(each.probability)) for each in options[i]]
        for i in letters
    ]
    spaced = [i > 0 and is_space[i - 1] for i in letters]
    picks = likeliest(costs, spaced)
    factors: dict[tuple[int, int, int], float] = {}
    for place, rival, cost in extra_costs(costs, spaced, picks):
        own, run = options[letters[place]], runs[letters[place]]
        if own[rival].column != own[picks[place]].column:
            key = run.first, run.last + 1, own[rival].column
            factors[key] = max(factors.get(key, 0), math.exp(-cost))  # the likeliest of its twins
    chosen = iter(picks)
    return [0 if x else next(chosen) for x in is_space], [(*k, x) for k, x in factors.items()]


@kernel(fastmath=True)
def _sharpen(probabilities: Floats, factors: Floats) -> None:
    """Each of the (N, 4) `factors` is a first step, an end, a column and what to multiply it by."""
    for t in range(len(probabilities)):
        for column in range(probabilities.shape[1]):
            probabilities[t, column] = (probabilities[t, column] + _FLOOR) ** _SHARPNESS
    for i in range(len(factors)):
        for t in range(int(factors[i, 0]), int(factors[i, 1])):
            probabilities[t, int(factors[i, 2])] *= factors[i, 3]
    for t in range(len(probabilities)):
        total = np.float32(0)
        for column in range(probabilities.shape[1]):
            total += probabilities[t, column]
        for column in range(probabilities.shape[1]):
            probabilities[t, column] /= total


@kernel()
def _discount_spaces(probabilities: Floats, gaps: Floats) -> None:
    """Each of the (N, 3) `gaps` is a first step, an end, and the log odds against a space there."""
    for i in range(len(gaps)):
        for t in range(int(gaps[i, 0]), int(gaps[i, 1])):
            space, blank = probabilities[t, SPACE_COLUMN], probabilities[t, BLANK]
            lowered = space * np.exp(-gaps[i, 2])
            scale = (space + blank) / (lowered + blank + 1e-30)
            probabilities[t, SPACE_COLUMN], probabilities[t, BLANK] = lowered * scale, blank * scale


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


def _runs(probabilities: Floats) -> list[_Run]:
    """The best path, without spaces at the ends, or two in a row."""
    kept: list[_Run] = []
    for run in map(_Run._make, _best_path(probabilities).tolist()):
        if run.column != SPACE_COLUMN or (kept and kept[-1].column != SPACE_COLUMN):
            kept.append(run)
    return kept[:-1] if kept and kept[-1].column == SPACE_COLUMN else kept


def _ignore_spare_spaces(probabilities: Floats, runs: Sequence[_Run]) -> None:
    """A text is the same with more spaces at its ends or in its gaps, so count those as blanks."""
    spaces = [True, *(run.column == SPACE_COLUMN for run in runs), True]
    edges = [0, *(step for run in runs for step in (run.first, run.last + 1)), len(probabilities)]
    for i, (first, last) in enumerate(zip(edges[::2], edges[1::2], strict=True)):
        if (spaces[i] or spaces[i + 1]) and first < last:
            probabilities[first:last, BLANK] += probabilities[first:last, SPACE_COLUMN]
            probabilities[first:last, SPACE_COLUMN] = 0
