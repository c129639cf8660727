"""Finding characters in scenes. A new method is a module and an entry in `SCENE_METHODS`."""

from typing import TYPE_CHECKING

from glyphparts.runtime.registry import Method

if TYPE_CHECKING:  # `--help` lists the methods, and must not wait for NumPy
    import numpy as np
    from numpy.typing import NDArray

    from glyphparts.spotting.types import SpotOptions, Spotter
    from glyphparts.storage.model_file import Model

DEFAULT_SCENE_METHOD = "default"

# Each is built from a model, a (C,) mask of the classes that may be answered, and the options.
SCENE_METHODS: dict[str, Method[[Model, NDArray[np.bool_], SpotOptions], Spotter]] = {
    DEFAULT_SCENE_METHOD: Method(f"{__name__}.chain:ChainSpotter"),
    "local-ransac": Method(f"{__name__}.local_ransac:LocalRansac", section="local-ransac"),
}
