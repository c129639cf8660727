"""Which steps of a generated line belong to which label."""

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats

BLANK = 0
FREE = -1
_REACH = 0.95  # steps


def step_targets(labels: NDArray[np.int64], spans: Floats, count: int) -> NDArray[np.int64]:
    """The label at each character's middle step, BLANK away from all, and FREE in between.

    `spans` is (L, 2), in steps. CTC alone would let a character's step lie anywhere, and words
    could then not be found by clustering the parts at known places.
    """
    targets = np.full(count, BLANK, np.int64)
    if not len(labels):
        return targets
    distances = np.abs(spans.mean(axis=1)[:, None] - (np.arange(count) + 0.5))
    targets[(distances < _REACH).any(axis=0)] = FREE
    middle = distances.argmin(axis=1)
    alone = np.bincount(middle, minlength=count)[middle] == 1
    targets[middle[alone]] = labels[alone]
    return targets
