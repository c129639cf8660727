"""Weigh the evidence for each guess, and choose those that best explain the image."""

import cv2
import numpy as np

from glyphparts.glyph import Floats
from glyphparts.spotting.guesses import (
    Guesses,
    Rows,
    best_of_each,
    middles_of,
    near_pairs,
    quads_of,
    sizes_of,
    stretches_of,
    turns_of,
)

_OVERLAP = 0.4  # of the smaller box; kerned and italic letters share less


def misfit_of(guesses: Guesses) -> Floats:
    """The logarithm of what a template leaves unexplained. Lower is better."""
    stretch = stretches_of(guesses)
    upright = np.abs(turns_of(guesses)) < 0.45
    return np.asarray(
        np.log(1.02 - guesses["agreement"])
        + 0.3 * stretch
        + 2.5 * np.maximum(stretch - 0.4, 0)
        - 0.1 * upright
        - 0.4 * guesses["support"]
    )


def weigh(guesses: Guesses) -> None:
    sizes = sizes_of(guesses)
    intricacy = np.clip(guesses["outline"] / sizes, 1.5, 10)
    guesses["merit"] = (
        -4.0 * misfit_of(guesses)
        + 4.0 * np.log(intricacy)
        + 1.5 * np.log(np.clip(guesses["contrast"], 20, 120) / 120)
        + 2.0 * np.log(np.minimum(sizes, 40) / 40)
        + 2.5 * guesses["support"]
        - 11.5
    )


def select(guesses: Guesses, least_merit: float = 0.0) -> Rows:
    """The best reading of each candidate that is kept. No two of them overlap.

    From the smallest up, a candidate replaces those under it if it is worth more than they all
    are. So a character beats its radicals, and a word beats the frame around it.
    """
    rows = best_of_each(guesses, -misfit_of(guesses))
    rows = rows[guesses["merit"][rows] > least_merit]
    rows = rows[np.argsort(sizes_of(guesses[rows]))]
    best = guesses[rows]
    quads, worth = quads_of(best), _worth_of(best).tolist()
    areas = [cv2.contourArea(quad) for quad in quads]
    middles = middles_of(best)
    larger, smaller = near_pairs(middles, 0.9 * sizes_of(best), middles)
    bounds = np.searchsorted(larger, np.arange(len(rows) + 1))
    kept = np.zeros(len(rows), bool)
    for row, quad in enumerate(quads):
        near = smaller[bounds[row] : bounds[row + 1]]
        rivals = [
            other
            for other in near[kept[near]].tolist()
            if cv2.intersectConvexConvex(quad, quads[other])[0]
            > _OVERLAP * min(areas[row], areas[other])
        ]
        if worth[row] > sum(worth[other] for other in rivals):
            kept[rivals], kept[row] = False, True
    return rows[kept]


def _worth_of(guesses: Guesses) -> Floats:
    """Grows faster than the outline explained, or a whole would only tie with its parts."""
    quality = np.maximum(-misfit_of(guesses) - 0.4, 0.05) ** 0.7
    return np.asarray(guesses["outline"] ** 1.3 * quality / (1 + np.exp(-0.5 * guesses["merit"])))
