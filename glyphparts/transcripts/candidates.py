"""The places in an image where a transcript's line may be, and what the network sees there."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glyphparts.errors import ImageError
from glyphparts.glyph import Pixels
from glyphparts.lines.framing import Band, Frame
from glyphparts.lines.network import LineNetwork
from glyphparts.spotting.detection import Detector
from glyphparts.spotting.pyramid import Pyramid
from glyphparts.spotting.sightings import frame_of, window_around

_STRAIGHTENINGS = 2
_WELL_FRAMED = 0.7  # of the strip's height
_MARGIN = 0.09
_OTHER_PRINT = 14  # ribbons that are looked at, beyond two for each line of the transcript
_LEAST_SCORE = 0.5


@dataclass(frozen=True, slots=True, eq=False)
class Sight:
    """One look through a frame."""

    frame: Frame
    parts: NDArray[np.float16]  # (T, D)
    fill: float  # the share of the strip's height that the text takes


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    picture: Pixels  # the image or a window of it, as the network wants it
    frame: Frame
    sights: list[Sight]  # as the frame is, and then straightened
    level: float  # how far down the image it lies
    is_whole_image: bool


def find_candidates(
    image: Pixels, lines: int, network: LineNetwork, detect: Detector
) -> list[Candidate]:
    """The whole image comes first, unless it is far too long."""
    found = []
    with suppress(ImageError):
        picture, frame = network.prepare(image), Frame.of_box(0, 0, *image.shape[1::-1])
        found.append(Candidate(picture, frame, _sights(picture, frame, network), 0.5, True))
    pyramid = Pyramid(image)
    ribbons = [each for each in detect(pyramid).ribbons if each.score > _LEAST_SCORE]
    ribbons.sort(key=lambda each: -(each.score**4) * each.length)
    for ribbon in ribbons[: 2 * lines + _OTHER_PRINT]:
        window, own, _ = window_around(pyramid, ribbon)
        if window.size:
            picture = network.prepare(window)
            frame = frame_of(own if own.middle[-1, 0] > own.middle[0, 0] else own.reversed())
            level = float(ribbon.middle[:, 1].mean()) / len(image)
            found.append(Candidate(picture, frame, _sights(picture, frame, network), level, False))
    return found


def _sights(image: Pixels, frame: Frame, network: LineNetwork) -> list[Sight]:
    sights: list[Sight] = []
    frame = network.aim(image, frame)
    for turn in range(1 + min(_STRAIGHTENINGS, network.further_looks)):
        steps = network.look(image, frame)
        band = Band.fit(steps.band)
        fill = band.height if band else 1
        sights.append(Sight(steps.frame, steps.parts.astype(np.float16), fill))
        if band is None or (turn and fill > _WELL_FRAMED):
            break
        frame = band.tightened(steps.frame, 1, _MARGIN)
    return sights
