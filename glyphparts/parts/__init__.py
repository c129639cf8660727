"""Extractors turn an image into parts. A new one is a module and an entry in `EXTRACTORS`."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import ClassVar, Protocol

from glyphparts.glyph import Floats, Pixels
from glyphparts.parts.frame import Frame
from glyphparts.runtime.registry import look_up


@dataclass(frozen=True, slots=True, eq=False)
class Keypoints:
    """The N parts of one image. N may be 0: a blank image is not an error."""

    xy: Floats  # (N, 2) pixels; x right, y down; (0, 0) is the first pixel's centre
    size: Floats  # (N,) side of the square that the descriptor covers, in pixels
    angle: Floats  # (N,) radians in [0, 2 pi), from +x towards +y; 0 for an upright part
    descriptors: Floats  # (N, D), rows of unit L2 norm, or zero where there is nothing to see

    def __len__(self) -> int:
        return len(self.xy)


class Extractor(Protocol):
    """A frozen dataclass that can be called. Its fields are its table in the configuration."""

    frame: ClassVar[Frame]  # unless the configuration has one

    def __call__(self, image: Pixels) -> Keypoints:
        """Describe an (H, W) grey image; positions are in that image's own pixels."""


# Named and not imported, so that only the chosen extractor's libraries are loaded.
EXTRACTORS = {
    "dense": "glyphparts.parts.dense:Dense",
    "sift": "glyphparts.parts.sift:Sift",
    "surf": "glyphparts.parts.surf:Surf",
}


def make_extractor(name: str, **options: object) -> Extractor:
    extractor: Extractor = resolve_name(look_up("extractor", name, EXTRACTORS))(**options)
    return extractor
