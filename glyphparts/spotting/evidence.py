"""Weigh what is known about each guess."""

import string
from unicodedata import category

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats
from glyphparts.spotting.guesses import Guesses, sides_of, sizes_of, stretches_of, turns_of
from glyphparts.spotting.weights import Evidence, Weights

_UPRIGHT = 0.45  # radians
_FREE_STRETCH = 0.45  # a slant of 45 degrees, and some perspective
FEW_STYLES = 8
_USUAL_CANDIDATES = 120  # in a photograph
_RANKING = (
    "exactness",
    "exactness of a style",
    "judged",
    "judged among styles",
    "upright",
    "support",
)


def exactness_of(guesses: Guesses) -> Floats:
    """About 3 for a taught font, 2 for a similar one, and 1 for a chance resemblance."""
    stretch = stretches_of(guesses)
    cost = 0.3 * stretch + 2.0 * np.maximum(stretch - _FREE_STRETCH, 0)
    cost += np.where(guesses["spanned"], 0.3, 1.5) * np.maximum(0.5 - guesses["reached"], 0)
    return np.asarray(-np.log(1.02 - guesses["agreement"] + guesses["chance"]) - cost)


def has_many_styles(guesses: Guesses) -> NDArray[np.bool_]:
    """Whether each class was taught so many faces that its templates only stand for them."""
    return np.asarray(guesses["styles"] > FEW_STYLES)


def surroundings(candidates: int, chosen: Guesses) -> Evidence:
    """What the whole image says, from its number of candidates and the characters chosen so far.

    A bar that is the only thing on a page is likelier to be an I than one in a hedge. And where
    many sure characters stand alone, it is no fault in another.
    """
    lone = np.count_nonzero((chosen["support"] < 0.1) & (chosen["score"] - chosen["prior"] > 2))
    return {
        "quiet": np.clip(np.log(_USUAL_CANDIDATES / (candidates + 1)), 0, 4),
        "company": np.clip(lone - 2, 0, 6),
    }


def is_punctuation(label: str) -> bool:
    """Clutter is full of it. What is missed alone is read by its place in a line."""
    return label in string.punctuation or category(label[0])[0] == "P"


def evidence_of(guesses: Guesses) -> Evidence:
    """Among many styles some template fits almost anything, so there it is weighed apart."""
    many, exactness = has_many_styles(guesses), exactness_of(guesses)
    judged, alone = np.log(guesses["judged"] + 0.005), 1 - guesses["support"]
    intricacy = np.log(np.clip(guesses["intricacy"], 2, 12))
    # Small and simple shapes abound in clutter, so without neighbours they need more proof.
    small = -np.log(np.minimum(sizes_of(guesses) / 40, 1)) * alone
    return {
        "bias": 1.0,
        "many styles": many,
        "exactness": exactness * ~many,
        "exactness of a style": exactness * many,
        "misfit": np.maximum(1.3 - exactness, 0) * ~many,
        "judged": judged * ~many,
        "judged among styles": judged * many,
        "character": -np.log(1.01 - guesses["character"]),
        "intricacy": intricacy,
        "contrast": np.log(np.clip(guesses["contrast"], 20, 150) / 150),
        "stretch": stretches_of(guesses),
        "upright": np.abs(turns_of(guesses)) < _UPRIGHT,
        "support": np.sqrt(guesses["support"]),
        "simple": np.maximum(1.3 - intricacy, 0) * alone,
        "small": small,
        "small among styles": small * many,
    }


def ranking_evidence(guesses: Guesses, evidence: Evidence) -> Evidence:
    """What tells the readings of one candidate apart. A whole reaches further than its part."""
    reach = np.log(np.linalg.norm(sides_of(guesses), axis=(1, 2))) * ~has_many_styles(guesses)
    return {name: evidence[name] for name in _RANKING} | {"reach": reach}


def weigh(guesses: Guesses, weights: Weights) -> None:
    """Fill in `fitness`, which ranks the readings of a candidate, and `score`."""
    evidence = evidence_of(guesses)
    guesses["fitness"] = weights.rank.odds(ranking_evidence(guesses, evidence))
    guesses["score"] = weights.lone.odds(evidence) + guesses["prior"]


def promise_of(guesses: Guesses, weights: Weights) -> Floats:
    """The score that each guess would have if the recogniser agreed with it."""
    hopeful = guesses.copy()
    hopeful["judged"], hopeful["character"] = 0.8, 0.99
    return np.asarray(weights.lone.odds(evidence_of(hopeful)) + guesses["prior"])
