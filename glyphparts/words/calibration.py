"""Temperature scaling, so that a confidence of 0.9 means right nine times in ten."""

import numpy as np
from scipy.optimize import minimize_scalar

from glyphparts.glyph import Floats, Indices
from glyphparts.words.lexicon import Lexicon
from glyphparts.words.matching import match_words, softmax
from glyphparts.words.rivals import Rivals

_RIVALS = 12
_NOBODY = np.iinfo(np.int32).max
# Real crops are no easier than held-out samples, so calibration may only make a model less sure.
_BOUNDS = (0.05, 1.0)


def fit_sharpness(lexicon: Lexicon, parts: Floats, owners: Indices) -> float:
    """The factor on distances that gives held-out samples the highest likelihood."""
    # As in recognition, a sample's own class must earn its place on the list.
    shortlist = Rivals(lexicon)(parts, np.full_like(owners, _NOBODY), _RIVALS)
    distances = match_words(parts, lexicon.words, shortlist)[0].sum(axis=2)
    own = lexicon.owners[shortlist] == owners[:, None]

    def loss(sharpness: float) -> float:
        right = (softmax(np.float32(-sharpness) * distances) * own).sum(axis=1)
        return -float(np.log(right + 1e-4).sum())

    return round(float(minimize_scalar(loss, bounds=_BOUNDS, method="bounded").x), 3)
