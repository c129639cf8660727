"""Each part votes for the class of its nearest reference part."""

from collections.abc import Sequence

import numpy as np

from glyphparts.classification.part_method import PartMethod, split_like
from glyphparts.classification.references import QUICK, THOROUGH, Probes
from glyphparts.glyph import Floats
from glyphparts.search.index import Rows

_CLOSE_CALL = 0.1  # a lead below this share of the votes is recounted by the thorough search


class SingleVoting(PartMethod):
    """Wang, Uchida and Liwicki, section II-B-1. Of classes with equal votes the first wins."""

    name = "single-voting"

    def weights(self, glyphs: Rows) -> Floats:
        """The weight of a vote that goes to each of these reference glyphs."""
        return np.ones(len(glyphs), np.float32)

    def shares(self, queries: Sequence[Floats]) -> Floats:
        shares = self._count(queries, QUICK)
        ranked = np.sort(shares, axis=1)
        lead = ranked[:, -1] - ranked[:, -2:][:, 0]
        close = np.flatnonzero(lead < _CLOSE_CALL).tolist()
        if close:
            shares[close] = self._count([queries[each] for each in close], THOROUGH)
        return shares

    def _count(self, queries: Sequence[Floats], probes: Probes) -> Floats:
        lists = self.references.lists_of(self.classes)
        _, parts = self.references.index.nearest(np.concatenate(queries), lists, probes.everything)
        votes = np.zeros((len(queries), len(self.classes)), np.float32)
        for row, glyphs in enumerate(split_like(self.references.glyphs_of(parts), queries)):
            columns = np.searchsorted(self.classes, self.references.classes_of(glyphs))
            votes[row] = np.bincount(columns, self.weights(glyphs), len(self.classes))
        votes /= votes.sum(axis=1, keepdims=True)
        return votes


class WeightedVoting(SingleVoting):
    """Iwamura, Kobayashi and Kise, section II-A: else intricate glyphs draw every vote."""

    name = "weighted-voting"

    def weights(self, glyphs: Rows) -> Floats:
        starts = self.references.part_starts
        return np.asarray(1 / (starts[glyphs + 1] - starts[glyphs]), np.float32)
