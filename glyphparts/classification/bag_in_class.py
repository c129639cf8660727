"""Bag-of-features in a class (Wang, Uchida and Liwicki, section II-B-3).

Class distance under one more restriction: the reference parts that are used must fall into the
class's words in the same proportions as those of one taught glyph.
"""

import numpy as np

from glyphparts.classification.class_distance import ClassDistance
from glyphparts.classification.references import Probes
from glyphparts.classification.transport import cheapest_histogram, scale_histograms
from glyphparts.glyph import Floats


class BagInClass(ClassDistance):
    name = "bag-in-class"

    def costs(self, parts: Floats, class_index: int, probes: Probes) -> Floats:
        """(parts, words): the distance to the nearest reference part inside each word."""
        index, words = self.references.index, self.references.words_of(class_index)
        return np.column_stack([index.nearest(parts, each, probes.one_word)[0] for each in words])

    def totals(self, costs: dict[int, Floats], margin: float) -> dict[int, float]:
        totals: dict[int, float] = {}
        ceiling = np.inf
        # In order of class distance, so that the ceiling falls early.
        for class_index in sorted(costs, key=lambda each: costs[each].min(axis=1).sum()):
            own = costs[class_index].astype(np.float64)
            histograms = scale_histograms(self.references.histograms_of(class_index), len(own))
            totals[class_index], _ = cheapest_histogram(own, histograms, ceiling)
            ceiling = min(ceiling, totals[class_index] * (1 + margin))
        return totals
