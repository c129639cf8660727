"""Weigh what is known about each guess."""

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats
from glyphparts.spotting.guesses import Guesses, stretches_of, turns_of

_UPRIGHT = 0.45  # radians
_FREE_STRETCH = 0.45  # a slant of 45 degrees, and some perspective
_FEW_STYLES = 8
_USUAL_CANDIDATES = 200  # in a photograph


def probability_of(merit: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(merit / 2))


def exactness_of(guesses: Guesses) -> Floats:
    """About 3 for a taught font, 2 for a similar one, and 1 for a chance resemblance."""
    stretch = stretches_of(guesses)
    cost = 0.3 * stretch + 2.0 * np.maximum(stretch - _FREE_STRETCH, 0)
    return np.asarray(-np.log(1.02 - guesses["agreement"]) - cost)


def has_many_styles(guesses: Guesses) -> NDArray[np.bool_]:
    """Whether each class was taught so many faces that its templates only stand for them."""
    return np.asarray(guesses["styles"] > _FEW_STYLES)


def prior_among(candidates: int) -> float:
    """A bar that is the only thing on a page is likelier to be an I than one in a hedge."""
    return float(np.clip(np.log(_USUAL_CANDIDATES / (candidates + 1)), 0, 4))


def weigh(guesses: Guesses) -> None:
    """Fill in `fitness`, which ranks the readings of a candidate, and `merit`.

    Merit's weights are those of a logistic regression on generated scenes, rounded. Among many
    styles some template fits almost anything, so there the recogniser counts for more.
    """
    many = has_many_styles(guesses)
    exactness = exactness_of(guesses) * np.where(many, 0.5, 1)
    upright = np.abs(turns_of(guesses)) < _UPRIGHT
    judged = np.log(guesses["judged"] + 0.005)
    guesses["fitness"] = exactness + 0.13 * judged + 0.25 * upright + 0.9 * guesses["support"]
    guesses["merit"] = (
        2.55 * exactness
        - 1.4 * np.log(1.01 - guesses["character"])
        + many * (2.8 + 0.3 * judged)
        + 3.3 * np.log(np.clip(guesses["intricacy"], 2, 12))
        + 2.1 * np.log(np.clip(guesses["contrast"], 20, 150) / 150)
        - 3.8 * stretches_of(guesses)
        + 0.95 * upright
        + 3.6 * np.sqrt(guesses["support"])
        + guesses["prior"]
        - 15.4
    )


def promise_of(guesses: Guesses) -> Floats:
    """The merit that each guess would have if the recogniser agreed with it."""
    hopeful = guesses.copy()
    hopeful["judged"], hopeful["character"] = 0.8, 0.99
    weigh(hopeful)
    return np.asarray(hopeful["merit"])
