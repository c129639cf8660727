"""The two kinds of thing that are taught: a class, and a picture of one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]  # C-contiguous (H, W) grey or (H, W, 3) RGB
Floats = NDArray[np.float32]
Indices = NDArray[np.int32]


@dataclass(frozen=True, slots=True, eq=False)
class Glyph:
    """One character of one face, or one labelled image, cut to its ink."""

    label: str
    ink: NDArray[np.uint8]  # (H, W) coverage; 0 is paper and 255 is ink
    name: str = ""  # the font's own name for the glyph, such as "arrow-left"
    # Metrics in ems. A labelled image has none, which `em == 0` says.
    em: float = 0.0  # pixels of `ink` in one em
    left: float = 0.0  # from the pen to the ink's left edge
    top: float = 0.0  # from the baseline up to the ink's top edge
    advance: float = 0.0
    space: float = 0.0  # the advance of the face's space


@dataclass(frozen=True, slots=True)
class CharacterClass:
    """One answer that a model can give."""

    label: str
    name: str = ""  # set for icons and private-use characters, whose label says little
    twins: tuple[str, ...] = ()  # other labels that every taught face draws identically

    @property
    def labels(self) -> tuple[str, ...]:
        return (self.label, *self.twins)
