"""What every scene method takes and gives."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Indices, Pixels

# For (N, 2) points of the pyramid's level at a depth, whether a character may be sought there
OpenPlaces = Callable[[Indices, int], NDArray[np.bool_]]


@dataclass(frozen=True, slots=True)
class SpotOptions:
    """Limits for those who know their images. The defaults exclude nothing."""

    min_size: float = 0.0  # the ink's longest side, in pixels
    max_angle: float = 180.0  # degrees from upright, either way


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """One way to read some ink."""

    class_index: int
    # (4, 2) the ink's box, clockwise from the character's own top left. x runs right, y runs
    # down, and (0, 0) is the image's top left corner, not the centre of its first pixel.
    quad: Floats
    confidence: float
    template: int = -1  # the taught glyph that fits best, as an index of `Templates`


@dataclass(frozen=True, slots=True, eq=False)
class Detection(Reading):
    """A spotted character: its best reading, whose confidence is that a character is there."""

    # Best first, and on the same scale: one that is nearly as confident fits nearly as well.
    # A turned reading, such as 9 for 6, has its own quad.
    alternatives: tuple[Reading, ...] = ()
    agreement: float = 0.0  # of its template with the image


@dataclass(frozen=True, slots=True, eq=False)
class Spotted:
    """The characters of one image, in no order, and what finding them took."""

    detections: list[Detection]
    features: int = 0  # the local features or regions that were looked up
    seconds: dict[str, float] = field(default_factory=dict)  # CPU time by step; one is "search"


class Stopwatch:
    """CPU seconds by step."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def __call__(self, step: str) -> Iterator[None]:
        start = time.thread_time()
        yield
        self.seconds[step] += time.thread_time() - start


class Spotter(Protocol):
    def __call__(self, image: Pixels) -> Spotted:
        """Find the characters of an image. Several threads may call this at once."""
