"""The network also says where the characters' middles are, whatever the characters may be.

That holds up in strange fonts, where no word matches well and the blank would win.
"""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats
from glyphparts.lines.alignment import BLANK
from glyphparts.lines.strip import HEIGHT, INSIDE, LOG_WIDTH, OFFSET, STEP
from glyphparts.runtime.kernels import kernel

Flags = NDArray[np.bool_]

# In log odds: for a letter at a middle, and against unknown ink between two middles
_AT_MIDDLE, _OFF_MIDDLE = 2.0, 4.0
_OVERLAP = 0.5  # of their usual distance, within which two characters are one
_FOUND = 0.4  # a blank's probability, below which a character is read there anyway


@kernel()
def heed_centres(probabilities: Floats, band: Floats, is_letter: Flags, unknown: int) -> None:
    """Change (T, C) probabilities by (T, BAND_VALUES). `unknown` is the column of unknown ink.

    Only letters and digits gain, as any streak of the background has a middle like a dash's.
    """
    steps = len(band)
    distances = np.full(steps, 2.0)
    for t in range(steps - 1):
        before, after = band[t, OFFSET], band[t + 1, OFFSET]
        if not before > 0 >= after:
            continue
        inkiest = t
        for near in range(max(t - 1, 0), min(t + 3, steps)):
            distances[near] = min(distances[near], abs(near - t - before / (before - after)))
            if probabilities[near, BLANK] < probabilities[inkiest, BLANK]:
                inkiest = near
        is_inside = band[t, INSIDE] > 0 and band[t + 1, INSIDE] > 0
        if is_inside and probabilities[inkiest, BLANK] > _FOUND:
            _favour(probabilities[inkiest], is_letter)
    for t in range(steps):
        if distances[t] > 1 and probabilities[t, unknown] > 1e-4:
            lost = probabilities[t, unknown] * (1 - np.exp(_OFF_MIDDLE * (1 - distances[t])))
            probabilities[t, unknown] -= lost
            probabilities[t, BLANK] += lost


def merge_doubles(probabilities: Floats, band: Floats, peaks: list[int]) -> bool:
    """A character that is read two ways at neighbouring steps becomes one, and a doubtful one."""
    merged = False
    for one, other in pairwise(peaks):
        if other - one > 2:
            continue
        width = HEIGHT * math.exp((band[one, LOG_WIDTH] + band[other, LOG_WIDTH]) / 2)
        if STEP * (other - one) < _OVERLAP * width:
            probabilities[other] = (probabilities[one] + probabilities[other]) / 2
            probabilities[one:other] = 0
            probabilities[one:other, BLANK], merged = 1, True
    return merged


@kernel()
def _favour(probabilities: Floats, is_letter: Flags) -> None:
    total = 0.0
    for column in range(len(probabilities)):
        probabilities[column] *= np.exp(_AT_MIDDLE) if is_letter[column] else 1.0
        total += probabilities[column]
    for column in range(len(probabilities)):
        probabilities[column] /= total
