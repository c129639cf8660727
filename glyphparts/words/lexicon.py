"""Everything that the default recogniser has learned, and its section of a model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Indices
from glyphparts.words.projection import BANKS, Projection

SECTION = "words"

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Lexicon:
    """G vocabularies, each of K words at each of the P part positions.

    A class has one vocabulary, and gains another each time `teach --base` adds to it.
    """

    projection: Projection
    owners: Indices  # (G,) each vocabulary's class; minus the kind for junk
    centres: Floats  # (G, D * P) a one-word summary, by which vocabularies are shortlisted
    words: Floats  # (G, D, K * P)
    sharpness: float = 1.0  # turns distances into calibrated log-probabilities

    def __add__(self, more: Lexicon) -> Lexicon:
        return replace(
            self,
            owners=np.concatenate([self.owners, more.owners]),
            centres=np.concatenate([self.centres, more.centres]),
            words=np.concatenate([self.words, more.words]),
        )

    def arrays(self) -> Arrays:
        return {
            **projection_arrays(self.projection),
            "owners": self.owners,
            "centres": self.centres.astype(np.float16),
            "words": self.words.astype(np.float16),
            "sharpness": np.array(self.sharpness),
        }

    @staticmethod
    def from_arrays(arrays: Arrays) -> Lexicon:
        return Lexicon(
            projection_from(arrays),
            np.array(arrays["owners"]),
            arrays["centres"].astype(np.float32),
            arrays["words"].astype(np.float32),
            float(arrays["sharpness"]),
        )


def projection_arrays(projection: Projection) -> dict[str, NDArray[Any]]:
    named = {"filters": projection.filters, "biases": projection.biases}
    return {
        f"{name}{bank}": values.astype(np.float16)
        for name, banks in named.items()
        for bank, values in enumerate(banks)
    }


def projection_from(arrays: Arrays) -> Projection:
    filters, biases = (
        tuple(arrays[f"{name}{bank}"].astype(np.float32) for bank in range(len(BANKS)))
        for name in ("filters", "biases")
    )
    return Projection(filters, biases)
