"""Which steps of a generated line belong to which label."""

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats

BLANK = 0
FREE = -1


def step_targets(labels: NDArray[np.int64], spans: Floats, count: int) -> NDArray[np.int64]:
    """The label at each character's middle step, BLANK away from all, and FREE in between.

    `spans` is (L, 2), in steps. Labels that share a span, as a letter and its marks do, leave all
    of its steps free. CTC alone would let a character's step lie anywhere, and words could then
    not be found by clustering the parts at known places.
    """
    targets = np.full(count, BLANK, np.int64)
    if not len(labels):
        return targets
    centres, widths = spans.mean(axis=1), np.ptp(spans, axis=1)
    sharing = (spans[:, None] == spans).all(axis=2).sum(axis=1)
    reach = np.where(sharing > 1, np.maximum(widths, sharing + 1) / 2, 0.95)
    distances = np.abs(centres[:, None] - (np.arange(count) + 0.5))
    targets[(distances < reach[:, None]).any(axis=0)] = FREE
    middle = distances.argmin(axis=1)
    alone = (sharing == 1) & (np.bincount(middle, minlength=count)[middle] == 1)
    targets[middle[alone]] = labels[alone]
    return targets
