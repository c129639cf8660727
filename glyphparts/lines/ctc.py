"""Connectionist temporal classification (Graves et al., 2006): a text's probability, summed over
every way to spread its labels along the steps."""

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Indices
from glyphparts.lines.alignment import BLANK
from glyphparts.runtime.kernels import kernel

_TINY = 1e-250


@kernel()
def _forward(probabilities: Floats, labels: Indices) -> tuple[NDArray[np.float64], float]:
    """(T, 2L + 1) forward variables, each row scaled to sum to 1, and the log-probability.

    Even states are blanks, and state 2i + 1 is label i.
    """
    steps, states = len(probabilities), 2 * len(labels) + 1
    alpha, logarithm = np.zeros((steps, states)), 0.0
    for t in range(steps):
        total = _TINY
        for s in range(max(states - 2 * (steps - t), 0), min(2 * t + 2, states)):
            reached = 1.0 if t == 0 else alpha[t - 1, s]
            if t and s:
                reached += alpha[t - 1, s - 1]
                if s > 2 and s % 2 and labels[s // 2] != labels[s // 2 - 1]:
                    reached += alpha[t - 1, s - 2]
            alpha[t, s] = reached * probabilities[t, labels[s // 2] if s % 2 else BLANK]
            total += alpha[t, s]
        for s in range(states):
            alpha[t, s] /= total
        logarithm += np.log(total)
    return alpha, logarithm


def log_probability(probabilities: Floats, labels: Indices) -> float:
    """Of (L,) labels, given (T, C) probabilities."""
    return _forward(probabilities, labels)[1]


@kernel()
def add_posteriors(probabilities: Floats, labels: Indices, posteriors: Floats) -> bool:
    """Add each class's probability at each step, given the text. False if it cannot be aligned."""
    steps, states = len(probabilities), 2 * len(labels) + 1
    alpha = _forward(probabilities, labels)[0]
    if alpha[-1].sum() < 0.5:
        return False
    # Going backwards, each state passes its share on to those from which it was reached.
    shares = alpha[-1].copy()
    for t in range(steps - 1, -1, -1):
        earlier = np.zeros(states)
        for s in range(states):
            if shares[s] < 1e-9:
                continue
            posteriors[t, labels[s // 2] if s % 2 else BLANK] += shares[s]
            if t:
                skips = s > 2 and s % 2 and labels[s // 2] != labels[s // 2 - 1]
                first = s - 2 if skips else max(s - 1, 0)
                reached = _TINY
                for before in range(first, s + 1):
                    reached += alpha[t - 1, before]
                for before in range(first, s + 1):
                    earlier[before] += shares[s] * alpha[t - 1, before] / reached
        shares = earlier
    return True
