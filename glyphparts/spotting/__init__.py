"""Finding characters in scenes. A method is imported only when it is used."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from glyphparts.spotting.types import SpotOptions, Spotter
    from glyphparts.storage.model_file import Model

DEFAULT_SCENE_METHOD = "default"


def _default(model: Model, allowed: NDArray[np.bool_], options: SpotOptions) -> Spotter:
    from glyphparts.spotting.chain import ChainSpotter

    return ChainSpotter(model, allowed, options)


def _local_ransac(model: Model, allowed: NDArray[np.bool_], options: SpotOptions) -> Spotter:
    from glyphparts.spotting.local_ransac import LocalRansac

    return LocalRansac(model, allowed, options)


# Each is built from a model, a (C,) mask of the classes that may be answered, and the options.
SCENE_METHODS: dict[str, Callable[[Model, NDArray[np.bool_], SpotOptions], Spotter]] = {
    DEFAULT_SCENE_METHOD: _default,
    "local-ransac": _local_ransac,
}
