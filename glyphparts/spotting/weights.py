"""The logistic models that weigh the spotter's evidence, which pretraining fits on its scenes."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from glyphparts.lines.network import refusing_damage
from glyphparts.spotting import text_maps
from glyphparts.storage.model_file import Model, Section, read_model

Evidence = Mapping[str, Any]  # by name; numbers, or arrays of one length


class Logistic(NamedTuple):
    weights: Mapping[str, float]  # by the name of each piece of evidence

    def odds(self, evidence: Evidence) -> Any:
        """As a logarithm."""
        return sum(self.weights.get(name, 0.0) * each for name, each in evidence.items())

    def __call__(self, evidence: Evidence) -> Any:
        return probability_of(self.odds(evidence))


class Weights(NamedTuple):
    line: Logistic  # that what was read is text
    lone: Logistic  # that a fitted template is a character
    rank: Logistic  # for one template against another on the same ink
    dispute: Logistic  # for a lone character against a line's

    def arrays(self) -> Section:
        arrays = {}
        for kind, each in self._asdict().items():
            arrays[f"{kind}-evidence"] = np.array([*each.weights], np.str_)
            arrays[f"{kind}-weights"] = np.array([*each.weights.values()])
        return arrays

    @staticmethod
    def of(model: Model) -> Weights:
        """Those that came with its detector, or else with the packaged one."""
        arrays = {**packaged_detector(), **model.sections.get(text_maps.SECTION, {})}

        def read(kind: str) -> Logistic:
            names, weights = arrays[f"{kind}-evidence"], arrays[f"{kind}-weights"].astype(float)
            return Logistic(dict(zip(names.tolist(), weights.tolist(), strict=True)))

        with refusing_damage("text detector"):
            return Weights(*map(read, Weights._fields))


@cache
def packaged_detector() -> Section:
    return read_model(text_maps.PACKAGED_DETECTOR).sections[text_maps.SECTION]


def probability_of(odds: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(odds / 2)


def logit(probability: Any) -> Any:
    """Bounded, so that no certainty outweighs all other evidence."""
    return np.log((probability + 0.01) / (1.01 - probability))
