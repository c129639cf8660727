"""From the evidence for a reading to the probability that it is right (Platt scaling)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glyphparts.errors import ModelError
from glyphparts.lines.words import LineWords
from glyphparts.storage.model_file import Section

SECTION = "line-calibration"  # which also holds the words of `lines.unknown`
_MOST_ODDS = 1e6  # beyond this, 32-bit probabilities say nothing more
# How far the slope and the offset are expected to stray from those that a fit starts with
_SPREADS = np.array([0.12, 0.6])
_LEAST_SLOPE = 0.05


def log_odds(mass: float, against: float) -> float:
    """The evidence of one look, from the probability of a text and that of all others."""
    return math.log(min(max(mass / max(against, 1e-300), 1 / _MOST_ODDS), _MOST_ODDS))


class Calibration(NamedTuple):
    """The defaults undo the decoder's sharpening, and so take the network at its word."""

    slope: float = 0.5
    offset: float = 0.0

    def __call__(self, evidence: float) -> float:
        return 0.5 + 0.5 * math.tanh((self.slope * evidence + self.offset) / 2)

    def fitted(self, evidence: Sequence[float], right: Sequence[bool]) -> Calibration:
        """The likeliest calibration near this one, given some readings. A few move it little."""
        rows = np.column_stack([evidence, np.ones(len(evidence))])
        start = np.array(self)
        values, stiffness = start.copy(), np.diag(_SPREADS**-2)
        # A bound on the curvature stands in for Newton's, so that no step overshoots.
        inverse = np.linalg.inv(rows.T @ rows / 4 + stiffness)
        for _ in range(300):
            errors = 0.5 + 0.5 * np.tanh(rows @ values / 2) - np.array(right, np.float64)
            values -= inverse @ (rows.T @ errors + stiffness @ (values - start))
        return Calibration(
            max(round(float(values[0]), 3), _LEAST_SLOPE), round(float(values[1]), 3)
        )

    def arrays(self) -> Section:
        return {"platt": np.array(self)}

    @staticmethod
    def from_arrays(arrays: Section | None) -> Calibration:
        if arrays is None:
            return Calibration()
        values = arrays.get("platt", np.zeros(0))
        if values.shape != (2,) or values.dtype.kind != "f" or not np.isfinite(values).all():
            raise ModelError("the model is damaged: its line calibration is misshapen")
        return Calibration(*values.tolist())


def with_unknown_words(taught: LineWords, arrays: Section | None) -> LineWords:
    if arrays is None:
        return taught
    try:
        words = taught + LineWords.from_arrays(arrays)
        is_whole = len(words) == len(words.vectors) == len(words.biases) == len(words.extents)
        if not (is_whole and np.isfinite(words.vectors).all() and np.isfinite(words.biases).all()):
            raise ValueError("they differ in number, or are not finite")
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError("the model is damaged: its unknown words are misshapen") from error
    return words
