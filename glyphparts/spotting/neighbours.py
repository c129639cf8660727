"""What characters say about those beside them."""

import numpy as np

from glyphparts.spotting.evidence import probability_of
from glyphparts.spotting.guesses import (
    Guesses,
    axes_of,
    middles_of,
    near_pairs,
    same_colour,
    sizes_of,
    turn_between,
    turns_of,
)


def hear_neighbours(guesses: Guesses, chosen: Guesses) -> None:
    """Fill in `support` from chosen characters of like size and turn, in line."""
    sizes, other_sizes = sizes_of(guesses), sizes_of(chosen)
    middles, other_middles = middles_of(guesses), middles_of(chosen)
    one, other = near_pairs(middles, 2.2 * sizes, other_middles)
    alike = (np.abs(np.log(sizes[one] / other_sizes[other])) < 0.5) & (
        turn_between(turns_of(guesses)[one], turns_of(chosen)[other]) < 0.3
    )
    one, other = one[alike], other[alike]
    offsets = np.einsum("nij,nj->ni", axes_of(guesses)[one], other_middles[other] - middles[one])
    steps = np.abs(offsets) / np.maximum(sizes[one], other_sizes[other])[:, None]
    in_line = (steps.max(axis=1) > 0.3) & (steps.min(axis=1) < 0.25)
    one, other = one[in_line], other[in_line]
    # Doubtful things must not vouch for each other, as the bars of a fence would.
    trust = probability_of(chosen["merit"] - 2.0 * chosen["support"])
    trust *= np.clip(chosen["intricacy"] / 2 - 1.2, 0.1, 1)
    inks = ["colour", "contrast"]
    weights = trust[other] * np.where(same_colour(guesses[inks][one], chosen[inks][other]), 1, 0.4)
    guesses["support"] = np.minimum(np.bincount(one, weights, len(guesses)), 2) / 2
