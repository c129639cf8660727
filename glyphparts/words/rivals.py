"""Which vocabularies a training sample is weighed against."""

import numpy as np

from glyphparts.glyph import Floats, Indices
from glyphparts.runtime.kernels import kernel
from glyphparts.words.lexicon import Lexicon

_SKETCH = 96  # principal components
_MANY = 400  # vocabularies; among fewer, a sketch costs more than it saves


class Rivals:
    """Lists each sample's own vocabularies, the junk's, and then those with the nearest centres.

    Among many classes the search runs on a sketch of the centres, or it would be nearly all of the
    work, and grow with the square of their number.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, owners = lexicon, lexicon.owners
        # Recognition always tries the junk, whatever its centres.
        self.certain = int(np.bincount(owners[owners >= 0]).max() + (owners < 0).sum())
        self._axes: Floats | None = None
        # What a sketch leaves out of a sample is taken to be as in the mean centre.
        self._unseen = np.zeros_like(lexicon.centres[0])
        if len(owners) > _MANY:
            mean = lexicon.centres.mean(axis=0)
            spread = lexicon.centres - mean
            self._axes = np.ascontiguousarray(np.linalg.eigh(spread.T @ spread)[1][:, -_SKETCH:])
            self._unseen = mean - self._axes @ (mean @ self._axes)
        self.refresh()

    def refresh(self) -> None:
        """Follow the centres, once they have moved."""
        centres = self._lexicon.centres
        self._centres = self._sketch(centres)
        self._offsets = 0.5 * np.einsum("ij,ij->i", centres, centres) - centres @ self._unseen
        self._offsets[self._lexicon.owners < 0] = -np.inf

    def __call__(self, parts: Floats, owners: Indices, count: int) -> Indices:
        """(N, certain + count) vocabularies, or all if there are fewer, in that order."""
        products = self._sketch(parts.reshape(len(parts), -1)) @ self._centres.T
        listed = np.empty((len(parts), min(self.certain + count, len(self._centres))), np.int32)
        _list_nearest(products, self._offsets, self._lexicon.owners, owners, listed)
        return listed

    def _sketch(self, rows: Floats) -> Floats:
        return rows if self._axes is None else rows @ self._axes


@kernel()
def _list_nearest(
    products: Floats, offsets: Floats, vocabularies: Indices, owners: Indices, listed: Indices
) -> None:
    count = listed.shape[1]
    best = np.empty(count, np.float32)
    for n in range(len(listed)):
        scores, rows, owner = products[n], listed[n], owners[n]
        for at in range(len(scores)):
            score = scores[at] - offsets[at]
            scores[at] = np.float32(np.inf) if vocabularies[at] == owner else score
        for slot in range(count):
            best[slot], rows[slot] = -np.inf, slot
        for start in range(0, len(scores), 32):
            block, least, better = scores[start : start + 32], best[count - 1], 0
            for at in range(len(block)):  # vectorised, and most blocks end here
                better += block[at] > least
            for at in range(len(block) if better else 0):
                slot = count - 1
                if block[at] > best[slot]:
                    while slot and best[slot - 1] < block[at]:
                        best[slot], rows[slot] = best[slot - 1], rows[slot - 1]
                        slot -= 1
                    best[slot], rows[slot] = block[at], start + at
