"""Where along a strip a known text lies, by the Viterbi algorithm, and how badly it fits there.

A label may also stand on any other ink, at a fixed cost. A character that has no word yet, or that
is drawn unlike its word, therefore still finds its place among its neighbours.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Indices
from glyphparts.lines.alignment import BLANK, FREE
from glyphparts.lines.refinement import softmax
from glyphparts.lines.words import BLANK_LABEL, LineWords
from glyphparts.runtime.kernels import kernel
from glyphparts.synthesis.typesetting import SPACE

# Costs are negative log-probabilities.
WRONG = 4.0  # of a label on another character's ink, and of ink within the text that has no label
_ABSENT = 7.0  # of a label where there is no ink
_OUTSIDE = 0.7  # of each character before or after the text


class Alignment(NamedTuple):
    cost: float  # of the text's own stretch
    outside: float  # about how many characters lie before and after it
    steps: Indices  # (L,) at which each label is likeliest
    places: NDArray[np.int16]  # (T,) as in `Sample`

    @property
    def misfit(self) -> float:
        """From 0 for a text that is read as written to about 1 for another text."""
        return self.cost / (WRONG * max(len(self.steps), 1))

    @property
    def total(self) -> float:
        return self.cost + _OUTSIDE * self.outside


class Aligner:
    def __init__(self, words: LineWords) -> None:
        self._words = words[np.argsort(words.labels, kind="stable")]
        labels, self._starts = np.unique(self._words.labels, return_index=True)
        self._column_of = {label: column for column, label in enumerate(labels.tolist())}
        assert self._column_of[BLANK_LABEL] == BLANK

    def probabilities(self, parts: NDArray[np.float16] | Floats) -> Floats:
        """(T, C + 1) of each label, and last of any ink."""
        by_word = softmax(self._words.scores(parts.astype(np.float32)))
        by_label = np.add.reduceat(by_word, self._starts, axis=1)
        ink = 1 - by_label[:, BLANK] - by_label[:, self._column_of[SPACE]]
        return np.column_stack([by_label, ink.clip(0)])

    def __call__(self, probabilities: Floats, labels: Sequence[str]) -> Alignment:
        """The cost is infinite if the strip has too few steps for the labels."""
        ink = probabilities[:, -1]
        own = probabilities[:, [self._column_of.get(label, -1) for label in labels]]
        is_inked = np.array([label != SPACE for label in labels], np.bool_)
        stand_in = np.where(is_inked, ink[:, None], 1 - ink[:, None])
        costs = -np.log(own + math.exp(-WRONG) * stand_in + math.exp(-_ABSENT))
        gaps = -np.log(1 - ink + math.exp(-WRONG)).clip(max=0)
        numbers = np.unique(labels, return_inverse=True)[1].astype(np.int32)
        states, total = _best_states(costs.clip(0), gaps, _OUTSIDE * ink, numbers)
        outside = (states == 0) | (states == 2 * len(labels))
        places = np.where(outside | (states % 2 == 1), FREE, BLANK).astype(np.int16)
        on_labels = np.where(states[:, None] == 2 * np.arange(len(labels)) + 1, costs, np.inf)
        steps = on_labels.argmin(axis=0).astype(np.int32)
        places[steps] = np.arange(1, len(labels) + 1)
        skipped = float(ink[outside].sum())
        return Alignment(total - _OUTSIDE * skipped, skipped, steps, places)


@kernel()
def _best_states(
    costs: Floats, gaps: Floats, outside: Floats, labels: Indices
) -> tuple[Indices, float]:
    """The cheapest of CTC's paths, whose first and last states pass over other text.

    `costs` is (T, L). State 2i + 1 is label i, and the even states lie between the labels.
    """
    steps, count = len(costs), 2 * len(labels) + 1
    moves, totals = np.zeros((steps, count), np.int8), np.full(count, np.inf)
    totals[0] = 0
    for t in range(steps):
        for s in range(count - 1, -1, -1):
            best = totals[s]
            if s and totals[s - 1] < best:
                best, moves[t, s] = totals[s - 1], 1
            if s > 2 and s % 2 and labels[s // 2] != labels[s // 2 - 1] and totals[s - 2] < best:
                best, moves[t, s] = totals[s - 2], 2
            if s % 2:
                totals[s] = best + costs[t, s // 2]
            else:
                totals[s] = best + (gaps[t] if 0 < s < count - 1 else outside[t])
    state = count - 2 if count > 1 and totals[count - 2] < totals[count - 1] else count - 1
    states, total = np.zeros(steps, np.int32), totals[state]
    for t in range(steps - 1, -1, -1):
        states[t] = state
        state -= moves[t, state]
    return states, total
