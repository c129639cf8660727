"""What characters say about those beside them."""

import numpy as np

from glyphparts.spotting.guesses import (
    Guesses,
    middles_of,
    near_pairs,
    sizes_of,
    turn_between,
    turns_of,
)


def lend_support(guesses: Guesses, chosen: Guesses) -> None:
    """Set each guess's support: chosen characters of its size and turn, in line with it."""
    sizes, other_sizes = sizes_of(guesses), sizes_of(chosen)
    middles, other_middles = middles_of(guesses), middles_of(chosen)
    one, other = near_pairs(middles, 2.2 * sizes, other_middles)
    pose = guesses["pose"][one, :, :2]
    pose = pose / np.linalg.norm(pose, axis=1, keepdims=True)
    offset = (other_middles[other] - middles[one]) / np.maximum(sizes[one], other_sizes[other])[
        :, None
    ]
    steps = np.abs(np.einsum("nij,ni->nj", pose, offset))
    ratio = np.abs(np.log(sizes[one] / other_sizes[other]))
    in_line = (
        (steps.max(axis=1) > 0.3)
        & (steps.min(axis=1) < 0.25)
        & (ratio < 0.5)
        & (turn_between(turns_of(guesses)[one], turns_of(chosen)[other]) < 0.3)
    )
    trust = 1 / (1 + np.exp(-chosen["merit"][other]))
    total = np.bincount(one, in_line * trust, len(guesses))
    guesses["support"] = np.minimum(total, 2) / 2
