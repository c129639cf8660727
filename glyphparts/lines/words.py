"""The words that are slid along a line's parts, and their section of a model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats

SECTION = "line-words"
BLANK_LABEL = ""  # CTC's blank: no character has its middle at this step

Labels = NDArray[np.str_]


@dataclass(frozen=True, slots=True, eq=False)
class LineWords:
    """W words. A part's score for one is their product plus its bias.

    As parts have unit length, that ranks words by their distance from the part. A label's
    probability is the sum of a softmax over its words.
    """

    labels: Labels  # (W,) not class numbers: a space is no class, and twins keep their own words
    vectors: Floats  # (W, D)
    biases: Floats  # (W,)
    extents: Floats  # (W, 2) ems from the baseline up to the ink's top and bottom; NaN if unknown

    def __len__(self) -> int:
        return len(self.labels)

    def __add__(self, more: LineWords) -> LineWords:
        return LineWords.joined([self, more])

    def __getitem__(self, rows: Any) -> LineWords:
        return LineWords(*(each[rows] for each in self._fields))

    @property
    def _fields(self) -> tuple[NDArray[Any], ...]:
        return self.labels, self.vectors, self.biases, self.extents

    def scores(self, parts: Floats) -> Floats:
        scores = parts @ self.vectors.T
        scores += self.biases
        return scores

    def renamed(self, new: Mapping[str, str]) -> LineWords:
        return replace(
            self, labels=np.array([new.get(each, each) for each in self.labels.tolist()])
        )

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "labels": self.labels,
            "vectors": self.vectors.astype(np.float16),
            "biases": self.biases,
            "extents": self.extents,
        }

    @staticmethod
    def from_arrays(arrays: Mapping[str, NDArray[Any]]) -> LineWords:
        names = "vectors", "biases", "extents"
        return LineWords(arrays["labels"], *(arrays[name].astype(np.float32) for name in names))

    @staticmethod
    def joined(some: Iterable[LineWords]) -> LineWords:
        return LineWords(*map(np.concatenate, zip(*(each._fields for each in some), strict=True)))

    @staticmethod
    def of(labels: Any, vectors: Floats, biases: Any = 0) -> LineWords:
        biases = np.broadcast_to(biases, len(vectors)).astype(np.float32)
        unknown = np.full((len(vectors), 2), np.nan, np.float32)
        return LineWords(np.array(labels, np.str_), vectors.astype(np.float32), biases, unknown)
