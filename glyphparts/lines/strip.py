"""The strip that a line network sees. Pretraining, teaching and reading all prepare it here."""

from typing import cast

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels

HEIGHT = 32
STEP = 4  # pixels of the strip for each part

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

_SHORT = 4 * HEIGHT
_WINDOW = 3 * HEIGHT + 1  # columns that share their contrast
_LUMINANCE = np.full(3, 3**-0.5, np.float32)


def to_grey(image: Pixels) -> Pixels:
    """Grey along the edges' main colour axis, so that red on as bright a green survives.

    Some luminance is mixed in, or a word in a second colour could vanish.
    """
    if image.ndim == 2:
        return image
    small = resize(image, whole_steps(min(usual_width(*image.shape[1::-1]), 1024)), HEIGHT // 2)
    # Differences, since uneven light often spans more colours than ink and paper do.
    colours = cv2.subtract(small[:, 2:], small[:, :-2], dtype=cv2.CV_32F).reshape(-1, 3)
    axis = cv2.eigen(colours.T @ colours)[2][0]
    axis = np.copysign(1, axis.sum()) * axis + 0.6 * _LUMINANCE
    axis /= np.abs(axis).sum()
    weights = np.append(axis, -255 * axis[axis < 0].sum())
    return cast(Pixels, cv2.transform(image, weights[None]))


def resize(grey: Pixels, width: int, height: int = HEIGHT) -> Pixels:
    """Averages along an axis that shrinks, and interpolates along one that grows."""
    shrunk = min(width, grey.shape[1]), min(height, grey.shape[0])
    if shrunk != grey.shape[1::-1]:
        grey = cast(Pixels, cv2.resize(grey, shrunk, interpolation=cv2.INTER_AREA))
    return cast(Pixels, cv2.resize(grey, (width, height), interpolation=cv2.INTER_LINEAR))


def usual_width(width: int, height: int) -> float:
    """Of a whole image's strip. A short one is widened, as its letters are often too narrow."""
    natural = HEIGHT * width / height
    return float(max(natural, (natural * _SHORT) ** 0.5))


def whole_steps(width: float) -> int:
    return STEP * max(round(width / STEP), 2)


def standardise(strip: Pixels) -> Floats:
    """A (HEIGHT, W) strip with zero mean and unit contrast along it, and mostly bright ink."""
    values = strip.astype(np.float32)
    values -= _along(values)
    power = _along(values * values)
    values /= np.sqrt(power + np.float32(0.04 * power.mean() + 2))
    # Ink is the rarer level, and the one that the edges lack. The network copes where this errs.
    skew = float(np.vdot(values * values, values)) / values.size
    edges = float(values[:: HEIGHT - 1].sum()) / (2 * values.shape[1])
    return values if skew > 2 * edges else -values


def _along(values: Floats) -> Floats:
    columns = cv2.reduce(values, 0, cv2.REDUCE_AVG)
    return cast(Floats, cv2.blur(columns, (_WINDOW, 1), borderType=cv2.BORDER_REFLECT))
