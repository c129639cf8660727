"""What the papers' crop methods share: parts in, one score a class, a ranking out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from glyphparts.classification import Ranking
from glyphparts.classification.references import SECTION, References
from glyphparts.glyph import Floats, Pixels
from glyphparts.storage.model_file import Model

_SCORES_IN_A_BATCH = 4096  # images times classes; it bounds the memory of their parts' costs
_LEAST_BATCH = 8


class PartMethod(ABC):
    name: ClassVar[str]

    def __init__(self, model: Model, allowed: NDArray[np.bool_]) -> None:
        self.references = References(model.section(SECTION, self.name))
        self.classes = np.flatnonzero(allowed & self.references.taught)

    @abstractmethod
    def shares(self, queries: Sequence[Floats]) -> Floats:
        """(Q, len(self.classes)) rows that sum to 1, for queries of at least one descriptor."""

    def rank(self, images: Sequence[Pixels], top: int) -> Ranking:
        classes = np.full((len(images), top), -1, np.int32)
        confidence = np.zeros((len(images), top), np.float32)
        batch = max(_LEAST_BATCH, _SCORES_IN_A_BATCH // max(1, len(self.classes)))
        for start in range(0, len(images), batch):
            described = enumerate(map(self.references.describe, images[start : start + batch]))
            queries = {
                start + number: parts.descriptors.astype(np.float32)
                for number, parts in described
                if parts is not None
            }
            if queries and len(self.classes):
                shares = self.shares(list(queries.values()))
                order = np.argsort(-shares, axis=1, kind="stable")[:, :top]
                best = np.take_along_axis(shares, order, axis=1)
                filled = (list(queries), slice(order.shape[1]))
                classes[filled] = np.where(best > 0, self.classes[order], -1)
                confidence[filled] = best
        return Ranking(classes, confidence)


def split_like(values: NDArray[Any], queries: Sequence[Floats]) -> list[NDArray[Any]]:
    """Undo the concatenation of several queries' parts."""
    return [values[a:b] for a, b in pairwise(accumulate(map(len, queries), initial=0))]
