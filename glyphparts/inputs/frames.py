"""The frames of videos and animations, and which of them a sampling rate takes."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from PIL import Image

from glyphparts.errors import ImageError
from glyphparts.glyph import Pixels
from glyphparts.inputs.limits import MAX_PAGES
from glyphparts.inputs.pixels import check_size, pixels_from_image

_ROUNDING = 0.001  # seconds; Matroska keeps whole milliseconds
_GIF_LEAST_MS, _GIF_USUAL_MS = 20, 100  # browsers show a shorter frame for the usual time


class Frame(NamedTuple):
    start: float  # seconds from the first frame
    end: float
    read: Callable[[], Pixels]  # to be called before the next frame is asked for

    def is_sampled(self, fps: float | None) -> bool:
        """Whether it is on show at some whole multiple of 1 / `fps` seconds."""
        if fps is None or math.isinf(fps) or self.start == 0:
            return True
        return math.ceil((self.start - _ROUNDING) * fps) < math.ceil((self.end - _ROUNDING) * fps)


def animation_frames(image: Image.Image) -> Iterator[Frame]:
    count = getattr(image, "n_frames", 1)
    if count > MAX_PAGES:
        raise ImageError(f"the animation is over the limit of {MAX_PAGES} frames")
    first = bool(image.info.get("default_image"))  # an APNG's stand-in for viewers that cannot play
    elapsed = 0.0
    for index in range(first, count):
        image.seek(index)
        check_size(*image.size)
        image.load()  # WebP and AVIF tell the duration only now
        duration = image.info.get("duration", 0)
        if image.format == "GIF" and duration < _GIF_LEAST_MS:
            duration = _GIF_USUAL_MS
        yield Frame(elapsed / 1000, (elapsed + duration) / 1000, partial(pixels_from_image, image))
        elapsed += duration
