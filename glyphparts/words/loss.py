"""What refinement minimises: two cross-entropies over a sample's own class and its rivals.

One is over the vocabularies' centres, each of which is a single word, and one over their words.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Indices
from glyphparts.words.lexicon import Lexicon
from glyphparts.words.matching import add_gradients, match_words, softmax
from glyphparts.words.projection import DIMENSIONS, PARTS
from glyphparts.words.rivals import Rivals

_CENTRE_RIVALS, _WORD_RIVALS = 15, 7
_CENTRE_WEIGHT = 0.3  # the centres only shortlist, so they have less say in the projection
_NOTHING = np.empty((0, DIMENSIONS, PARTS), np.float32)


@dataclass(frozen=True, slots=True, eq=False)
class Term:
    """One of the cross-entropies, for N samples and the M vocabularies listed for each."""

    parts: Floats  # (N, D, P)
    words: Floats  # (G, D, K * P)
    listed: Indices  # (N, M)
    nearest: NDArray[np.uint8]  # (N, M, P) which of the K words each part matched
    by_distance: Floats  # (N, M) the gradient for each vocabulary's distance

    def add_by_words(self, first: int, gradient: Floats) -> None:
        """For as many vocabularies as `gradient` has, from `first` on."""
        self._add(first, gradient, _NOTHING)

    def add_by_parts(self, gradient: Floats) -> None:
        self._add(0, _NOTHING, gradient)

    def _add(self, first: int, by_words: Floats, by_parts: Floats) -> None:
        matches = self.listed, self.nearest, self.by_distance
        add_gradients(self.parts, self.words, *matches, first, by_words, by_parts)


def levels_of(lexicon: Lexicon) -> tuple[Floats, Floats]:
    """The centres and the words, both in the shape of words."""
    return lexicon.centres.reshape(-1, DIMENSIONS, PARTS), lexicon.words


def loss_terms(lexicon: Lexicon, rivals: Rivals, parts: Floats, owners: Indices) -> list[Term]:
    """In the order of `levels_of`."""
    listed, terms = rivals(parts, owners, _CENTRE_RIVALS), []
    for words, weight in zip(levels_of(lexicon), (_CENTRE_WEIGHT, 1.0), strict=True):
        by_part, nearest = match_words(parts, words, listed)
        scores, theirs = -by_part.sum(axis=2), lexicon.owners[listed]
        own = theirs == owners[:, None]
        by_distance = weight * (softmax(np.where(own, scores, -np.inf)) - softmax(scores))
        terms.append(Term(parts, words, listed, nearest, by_distance))
        order = np.argsort(np.where(own | (theirs < 0), -np.inf, -scores), axis=1)
        listed = np.take_along_axis(listed, order[:, : rivals.certain + _WORD_RIVALS], axis=1)
    return terms
