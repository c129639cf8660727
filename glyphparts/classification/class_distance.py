"""Class distance (Wang, Uchida and Liwicki, section II-B-2).

A class's distance is the sum, over the query's parts, of the distance to the nearest part of that
class. Most classes are plainly far, so they race: each round measures only the remaining ones, with
more care than the last.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glyphparts.classification.part_method import PartMethod, split_like
from glyphparts.classification.references import QUICK, THOROUGH, Probes
from glyphparts.glyph import Floats
from glyphparts.search.index import sample_rows


@dataclass(frozen=True, slots=True)
class Round:
    parts: int | None  # at most so many of the query's parts are used
    probes: Probes
    margin: float  # classes whose distance exceeds the least by this share drop out


_ROUNDS = (Round(40, QUICK, 0.13), Round(None, QUICK, 0.025), Round(None, THOROUGH, 0.025))
_SOFTNESS = 0.04  # a class that is this share farther has 1 / e of the confidence
_FARTHEST = 3.0  # in the same shares; it keeps a confidence above zero


class ClassDistance(PartMethod):
    name = "class-distance"

    def costs(self, parts: Floats, class_index: int, probes: Probes) -> Floats:
        """The distance from each part to the class."""
        lists = self.references.lists_of([class_index])
        return self.references.index.nearest(parts, lists, probes.one_class)[0]

    def totals(self, costs: dict[int, Floats], margin: float) -> dict[int, float]:
        """One query's distance to each class; beyond the margin a lower bound will do."""
        return {class_index: float(each.sum()) for class_index, each in costs.items()}

    def shares(self, queries: Sequence[Floats]) -> Floats:
        # Excess over the round's least distance, which is comparable from round to round.
        excess = np.zeros((len(queries), len(self.classes)), np.float32)
        racing = np.ones(excess.shape, bool)
        for each in _ROUNDS:
            sampled = [sample_rows(query, each.parts or len(query)) for query in queries]
            for row, costs in self._measure(sampled, racing, each.probes).items():
                totals = self.totals(costs, each.margin)
                distances = np.array([totals[class_index] for class_index in costs]) + 1e-6
                excess[row, racing[row]] = distances / distances.min() - 1
            racing &= excess < each.margin
            racing[racing.sum(axis=1) == 1] = False
        odds = np.exp(-np.minimum(excess, _FARTHEST) / _SOFTNESS)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)

    def _measure(
        self, queries: Sequence[Floats], racing: NDArray[np.bool_], probes: Probes
    ) -> dict[int, dict[int, Floats]]:
        """Costs by query and class, searched class by class so that its lists stay in the cache."""
        measured: dict[int, dict[int, Floats]] = {}
        for column in np.flatnonzero(racing.any(axis=0)):
            rows, class_index = (
                np.flatnonzero(racing[:, column]).tolist(),
                int(self.classes[column]),
            )
            asking = [queries[row] for row in rows]
            costs = self.costs(np.concatenate(asking), class_index, probes)
            for row, each in zip(rows, split_like(costs, asking), strict=True):
                measured.setdefault(row, {})[class_index] = each
        return measured
