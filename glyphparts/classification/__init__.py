"""Methods that read one cropped character. A new one is a module and an entry in `CROP_METHODS`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from glyphparts.runtime.registry import Method

if TYPE_CHECKING:  # `--help` lists the methods, and must not wait for NumPy
    import numpy as np
    from numpy.typing import NDArray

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


# Each is built from a model and a (C,) mask of the classes that may be answered.
CROP_METHODS: dict[str, Method[[Model, NDArray[np.bool_]], CropMethod]] = {
    DEFAULT_CROP_METHOD: Method(f"{__name__}.words:Recogniser"),
    "single-voting": Method(f"{__name__}.voting:SingleVoting", section="references"),
    "class-distance": Method(f"{__name__}.class_distance:ClassDistance", section="references"),
    "bag-in-class": Method(f"{__name__}.bag_in_class:BagInClass", section="references"),
    "weighted-voting": Method(f"{__name__}.voting:WeightedVoting", section="references"),
}
