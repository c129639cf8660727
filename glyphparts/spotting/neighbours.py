"""What characters say about those beside them."""

import numpy as np

from glyphparts.spotting.evidence import has_many_styles
from glyphparts.spotting.guesses import (
    Guesses,
    axes_of,
    ems_of,
    middles_of,
    near_pairs,
    same_colour,
    sizes_of,
    turn_between,
    turns_of,
)
from glyphparts.spotting.weights import probability_of

_EM_SPREAD = 0.16  # as a logarithm


def hear_neighbours(guesses: Guesses, chosen: Guesses) -> None:
    """Fill in `support`, `size_match` and `chance` from like characters in line with each guess."""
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
    trust = probability_of(chosen["score"] - 3.5 * np.sqrt(chosen["support"]) - 0.5)
    trust *= np.clip(chosen["intricacy"] / 2 - 1.2, 0.1, 1)
    inks = ["colour", "contrast"]
    weights = trust[other] * np.where(same_colour(guesses[inks][one], chosen[inks][other]), 1, 0.4)
    total = np.bincount(one, weights, len(guesses))
    # A fragment of a character can pass for a whole one, but seldom at the line's em.
    gaps = (np.log(ems_of(guesses)[one] / ems_of(chosen)[other]) ** 2).sum(axis=1)
    size_match = np.exp(-gaps / (2 * _EM_SPREAD**2) * ~has_many_styles(guesses)[one])
    guesses["size_match"] = (np.bincount(one, weights * size_match, len(guesses)) + 0.1) / (
        total + 0.1
    )
    # In an untaught font, a simple part of a character may fit better than any whole one does.
    lead = guesses["agreement"][one] - chosen["agreement"][other] - 0.02
    lead = np.bincount(one, weights * lead, len(guesses)) / np.maximum(total, 1)
    guesses["chance"] = 0.7 * lead.clip(0, 0.08) * ~has_many_styles(guesses)
    guesses["support"] = np.minimum(total, 2) / 2 * (0.3 + 0.7 * guesses["size_match"])
