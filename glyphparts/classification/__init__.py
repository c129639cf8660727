"""Methods that read one cropped character. A new one is a module and an entry in `CROP_METHODS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from glyphparts.errors import UsageError
from glyphparts.glyph import Floats, Indices, Pixels
from glyphparts.storage.model_file import Model

DEFAULT_CROP_METHOD = "words"


@dataclass(frozen=True, slots=True, eq=False)
class Ranking:
    """The best classes of N images, best first."""

    classes: Indices  # (N, top); -1 where there are no more, and throughout for no character
    confidence: Floats  # (N, top)


class CropMethod(Protocol):
    def rank(self, images: Sequence[Pixels], top: int) -> Ranking:
        """Safe to call from several threads."""


Factory = Callable[[Model, NDArray[np.bool_]], CropMethod]  # the mask is of the allowed classes


def _lazy(target: str) -> Factory:
    """Only the chosen method's libraries are loaded."""
    return lambda model, allowed: resolve_name(f"{__name__}.{target}")(model, allowed)


CROP_METHODS: dict[str, Factory] = {
    DEFAULT_CROP_METHOD: _lazy("words:Recogniser"),
    "single-voting": _lazy("voting:SingleVoting"),
    "class-distance": _lazy("class_distance:ClassDistance"),
    "bag-in-class": _lazy("bag_in_class:BagInClass"),
    "weighted-voting": _lazy("voting:WeightedVoting"),
}


def make_crop_method(name: str, model: Model, allowed: NDArray[np.bool_]) -> CropMethod:
    if name not in CROP_METHODS:
        raise UsageError(f"unknown method {name!r}; choose from {', '.join(CROP_METHODS)}")
    return CROP_METHODS[name](model, allowed)
