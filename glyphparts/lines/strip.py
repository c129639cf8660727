"""The strip that a line network sees. Pretraining, teaching and reading all prepare it here."""

import math
from typing import cast

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.runtime.kernels import kernel

HEIGHT = 32
STEP = 4  # pixels of the strip for each part
CROP_WIDTH = 32  # of the strip of a cropped character, whatever its shape

# What the network says of the text's band at each step, beside the part. Lengths are in strip
# heights.
INSIDE = 0  # the logit that the step lies between the first character and the last
MIDDLE = 1  # how far the band's middle is below the strip's
LOG_HEIGHT = 2
SLANT = 3  # how far the letters' uprights go right for each pixel that they go down
LOG_WIDTH = 4  # of the character at this step
OFFSET = 5  # from the step to that character's centre
BAND_VALUES = 6
LEAST_BAND = 0.55  # ems, so that a lone dash is not enlarged to the height of a letter
# Where letters join or carry marks, a strip is this much wider, so that each label has a step.
SHAPED_STRETCH = 1.7

_SHORT = 4 * HEIGHT
_WINDOW = 3 * HEIGHT + 1  # columns that share their contrast
_LUMINANCE = 0.35  # in each channel, beside an axis of unit length


def to_grey(image: Pixels) -> Pixels:
    """Grey along the edges' main colour axis, so that red on as bright a green survives.

    Some luminance is mixed in, or a word in a second colour could vanish.
    """
    if image.ndim == 2:
        return image
    small = resize(image, whole_steps(min(usual_width(*image.shape[1::-1]), 1024)), HEIGHT // 2)
    # Differences, since uneven light often spans more colours than ink and paper do.
    colours = cv2.subtract(small[:, 2:], small[:, :-2], dtype=cv2.CV_32F).reshape(-1, 3)
    axis = cv2.eigen(cv2.mulTransposed(colours, True))[2][0].tolist()
    axis = [each * math.copysign(1, sum(axis)) + _LUMINANCE for each in axis]
    axis = [each / sum(map(abs, axis)) for each in axis]
    offset = -255 * sum(min(each, 0) for each in axis)
    return cast(Pixels, cv2.transform(image, np.array([[*axis, offset]])))


def resize(grey: Pixels, width: int, height: int = HEIGHT) -> Pixels:
    """Averages along an axis that shrinks, and interpolates along one that grows."""
    shrunk = min(width, grey.shape[1]), min(height, grey.shape[0])
    if shrunk != grey.shape[1::-1]:
        grey = cast(Pixels, cv2.resize(grey, shrunk, interpolation=cv2.INTER_AREA))
    return cast(Pixels, cv2.resize(grey, (width, height), interpolation=cv2.INTER_LINEAR))


def usual_width(width: float, height: float) -> float:
    """Of a whole image's strip. A short one is widened, as its letters are often too narrow."""
    natural = HEIGHT * width / height
    return float(max(natural, (natural * _SHORT) ** 0.5))


def whole_steps(width: float) -> int:
    return STEP * max(round(width / STEP), 2)


@kernel(fastmath=True)
def standardise(strip: Pixels) -> Floats:
    """A (HEIGHT, W) strip with zero mean and unit contrast along it, and mostly bright ink."""
    width = strip.shape[1]
    values, sums = np.empty(strip.shape, np.float32), np.zeros(width, np.float32)
    for y in range(HEIGHT):
        for x in range(width):
            sums[x] += strip[y, x]
    means, total = _along(sums), 0.0
    for x in range(width):
        sums[x] = 0
    for y in range(HEIGHT):
        for x in range(width):
            values[y, x] = strip[y, x] - means[x]
            sums[x] += values[y, x] * values[y, x]
    scales = _along(sums)
    for x in range(width):
        total += scales[x]
    for x in range(width):
        scales[x] = 1 / np.sqrt(scales[x] + 0.04 * total / width + 2)
    # Ink is the rarer level, and the one that the edges lack. The network copes where this errs.
    skew = edges = np.float32(0)
    for y in range(HEIGHT):
        for x in range(width):
            values[y, x] *= scales[x]
            skew += values[y, x] * values[y, x] * values[y, x]
    for x in range(width):
        edges += values[0, x] + values[HEIGHT - 1, x]
    for y in range(HEIGHT if skew <= HEIGHT * edges else 0):
        for x in range(width):
            values[y, x] = -values[y, x]
    return values


@kernel(inline="always")
def _along(sums: Floats) -> Floats:
    """From each column's sum to the mean of the pixels around it, with the ends mirrored."""
    width = len(sums)
    means, total = np.zeros(width, np.float32), 0.0
    for x in range(-_WINDOW // 2, width + _WINDOW // 2):
        entering, leaving = x % (2 * width), (x - _WINDOW) % (2 * width)
        total += sums[min(entering, 2 * width - 1 - entering)]
        if x - _WINDOW >= -_WINDOW // 2:
            total -= sums[min(leaving, 2 * width - 1 - leaving)]
        if x >= _WINDOW // 2:
            means[x - _WINDOW // 2] = total / (_WINDOW * HEIGHT)
    return means
