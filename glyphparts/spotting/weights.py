"""The logistic model that tells lines from clutter. Pretraining fits it on generated scenes."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from glyphparts.storage.model_file import Section


class Logistic(NamedTuple):
    weights: Mapping[str, float]  # by the name of each piece of evidence

    def __call__(self, evidence: Mapping[str, float]) -> float:
        odds = sum(weight * evidence.get(name, 0) for name, weight in self.weights.items())
        return 0.5 + 0.5 * math.tanh(odds / 2)

    def arrays(self) -> Section:
        return {
            "evidence": np.array([*self.weights]),
            "weights": np.array([*self.weights.values()]),
        }

    @staticmethod
    def from_arrays(arrays: Section) -> "Logistic":
        names, weights = arrays["evidence"].tolist(), arrays["weights"].astype(float).tolist()
        return Logistic(dict(zip(names, weights, strict=True)))
