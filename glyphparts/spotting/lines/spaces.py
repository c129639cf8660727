"""Where a line has spaces."""

import numpy as np

from glyphparts.spotting.lines.fitting import FittedLine
from glyphparts.spotting.lines.metrics import Flags, Metrics, Reals, Rows
from glyphparts.spotting.lines.quads import length

_LEAST_SPACE = 0.55  # of the font's space
_COLUMN_PITCH = 1.6  # bodies; no column of two or three characters is set more loosely
_WIDE_SPACE = 0.45  # bodies, between characters of a script that is written without spaces


def find_spaces(line: FittedLine, chosen: Rows, unspaced: Flags, metrics: Metrics) -> Flags:
    """(N,) whether a space comes before each character. `unspaced` marks Japanese ones."""
    if len(chosen) < 2:
        return np.zeros(1, bool)
    rows, axis = line.rows[chosen], int(line.track.vertical)
    inverse = np.linalg.inv(line.track.frames((line.places[1:] + line.places[:-1]) / 2)[1])
    steps = (np.diff(line.choices.centres[chosen], axis=0)[:, None] @ inverse)[:, 0, axis]
    pitches = steps - np.diff(metrics.centre[rows, axis])
    if line.track.vertical:
        whole = pitches[pitches > 0.8]  # a shorter step is to a speck
        pitch = _usual(whole) if len(whole) > 2 else whole.min(initial=_COLUMN_PITCH)
        moved = line.choices.lies_down[chosen] & metrics.is_mark[rows]
        return np.append(False, pitches > (1.4 + 0.6 * (moved[1:] | moved[:-1])) * pitch)

    bases = line.track.frames(line.places)[1]
    widths = length(line.choices.edges[chosen, 0]) / length(bases[:, 0])
    cells = widths + metrics.advance[rows] - metrics.size[rows, 0]
    excess = pitches - (cells[1:] + cells[:-1]) / 2
    space = float(np.median(metrics.space[rows]))
    excess -= _letter_spacing(excess, space, metrics.one_face)
    # A taught font's metrics already explain an even pitch of Japanese, and half-width Latin in it.
    if not (metrics.one_face and unspaced.any()) and _is_monospaced(pitches, excess):
        return np.append(False, pitches > 1.5 * _usual(pitches))
    least = np.where(unspaced[1:] & unspaced[:-1], _WIDE_SPACE, _LEAST_SPACE * space)
    # Untaught side bearings scatter, and a space must stand clear of that.
    scatter = np.median(np.abs(excess)) if len(excess) > 3 and not metrics.one_face else 0
    return np.append(False, excess > least + min(scatter, 0.15))


def _usual(gaps: Reals) -> float:
    """The gap within words: the middle of the narrower ones."""
    ordered = np.sort(gaps)
    return float(np.median(ordered[ordered <= ordered[len(gaps) // 4] + 0.2]))


def _letter_spacing(excess: Reals, space: float, one_face: bool) -> float:
    """What was added to every gap. In a taught font, gaps of just a space are spaces."""
    usual = _usual(excess)
    if one_face and abs(usual / space - 1) < 0.2:
        return 0.0
    return usual if len(excess) > 2 else float(np.clip(usual, -0.1, 0 if one_face else 0.15))


def _is_monospaced(pitches: Reals, excess: Reals) -> bool:
    uneven = np.abs(pitches - _usual(pitches))
    in_words = uneven < 0.5 * _usual(pitches)
    if in_words.sum() < 3:
        return False
    by_widths = np.abs(excess[in_words] - np.median(excess[in_words])).mean()
    return bool(uneven[in_words].mean() < 0.7 * by_widths - 0.01)
