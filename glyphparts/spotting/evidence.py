"""Weigh what is known about each guess."""

import string
from unicodedata import category

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats
from glyphparts.spotting.guesses import Guesses, sides_of, sizes_of, stretches_of, turns_of

_UPRIGHT = 0.45  # radians
_FREE_STRETCH = 0.45  # a slant of 45 degrees, and some perspective
FEW_STYLES = 8
_USUAL_CANDIDATES = 120  # in a photograph


def probability_of(score: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(score / 2))


def exactness_of(guesses: Guesses) -> Floats:
    """About 3 for a taught font, 2 for a similar one, and 1 for a chance resemblance."""
    stretch = stretches_of(guesses)
    cost = 0.3 * stretch + 2.0 * np.maximum(stretch - _FREE_STRETCH, 0)
    cost += np.where(guesses["spanned"], 0.3, 1.5) * np.maximum(0.5 - guesses["reached"], 0)
    return np.asarray(-np.log(1.02 - guesses["agreement"] + guesses["chance"]) - cost)


def has_many_styles(guesses: Guesses) -> NDArray[np.bool_]:
    """Whether each class was taught so many faces that its templates only stand for them."""
    return np.asarray(guesses["styles"] > FEW_STYLES)


def prior_among(candidates: int, guesses: Guesses) -> float:
    """What the whole image says, from its number of candidates and the characters chosen so far.

    A bar that is the only thing on a page is likelier to be an I than one in a hedge. And where
    many sure characters stand alone, it is no fault in another.
    """
    quiet = np.clip(np.log(_USUAL_CANDIDATES / (candidates + 1)), 0, 4)
    lone = np.count_nonzero((guesses["support"] < 0.1) & (guesses["score"] - guesses["prior"] > 2))
    return float(quiet + np.clip(0.3 * (lone - 2), 0, 1.8))


def prior_of(label: str) -> float:
    """Clutter is full of punctuation. What is missed here is read by its place in a line."""
    return -2.5 if label in string.punctuation or category(label[0])[0] == "P" else 0.0


def weigh(guesses: Guesses) -> None:
    """Fill in `fitness`, which ranks the readings of a candidate, and `score`.

    The score's weights began as those of a logistic regression on generated scenes. Among many
    styles some template fits almost anything, so there the recogniser counts for more.
    """
    many = has_many_styles(guesses)
    exactness = exactness_of(guesses) * np.where(many, 0.5, 1)
    upright = np.abs(turns_of(guesses)) < _UPRIGHT
    judged = np.log(guesses["judged"] + 0.005)
    reach = np.log(np.linalg.norm(sides_of(guesses), axis=(1, 2)))  # a whole, rather than its part
    guesses["fitness"] = (
        exactness + 0.16 * judged + 0.25 * upright + 0.9 * guesses["support"] + 2.0 * reach * ~many
    )
    intricacy = np.log(np.clip(guesses["intricacy"], 2, 12))
    # Small and simple shapes abound in clutter, so without neighbours they need more proof.
    smallness = -np.log(np.minimum(sizes_of(guesses) / 40, 1))
    common = 3.9 * np.maximum(1.3 - intricacy, 0) + np.where(many, 2, 1) * smallness
    guesses["score"] = (
        2.85 * exactness
        - 1.5 * np.log(1.01 - guesses["character"])
        + many * (3.05 + 0.6 * judged)
        + 3.7 * intricacy
        + 1.55 * np.log(np.clip(guesses["contrast"], 20, 150) / 150)
        - 4.7 * stretches_of(guesses)
        + 1.1 * upright
        + 5.0 * np.sqrt(guesses["support"])
        - common * (1 - guesses["support"])
        + guesses["prior"]
        - 17.6
    )


def promise_of(guesses: Guesses) -> Floats:
    """The score that each guess would have if the recogniser agreed with it."""
    hopeful = guesses.copy()
    hopeful["judged"], hopeful["character"] = 0.8, 0.99
    weigh(hopeful)
    return np.asarray(hopeful["score"])
