"""Bring a crop of any size, margin, colour and polarity to one small patch of bright ink.

Training samples take this same path, so the words learn to live with its mistakes.
"""

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Glyph, Pixels
from glyphparts.runtime.kernels import FINITE, kernel

PATCH = 36  # the side of a patch, in pixels
_CONTENT = 32.0  # what the crop's longer side becomes
_BLANK_CONTRAST = 2.0  # grey levels
_INK_LEVEL = 0.25  # of the strongest departure from the paper
_SPARE_INK = 0.02  # the share of the ink that may be cut from each side of a busy crop
_COLOUR_SAMPLES = 14  # along each side


@kernel(fastmath=FINITE)
def to_grey(pixels: NDArray[np.uint8]) -> Floats:
    """Project (H, W, 1 or 3) pixels on their main colour axis: ink may be as bright as paper."""
    height, width, channels = pixels.shape
    grey = np.empty((height, width), np.float32)
    source, target = pixels.reshape(-1), grey.reshape(-1)
    if channels == 1:
        for i in range(len(target)):
            target[i] = source[i]
        return grey
    red, green, blue = _colour_axis(pixels)
    for i in range(len(target)):
        target[i] = red * source[3 * i] + green * source[3 * i + 1] + blue * source[3 * i + 2]
    return grey


@kernel(fastmath=FINITE)
def _colour_axis(pixels: NDArray[np.uint8]) -> tuple[np.float32, np.float32, np.float32]:
    height, width, _ = pixels.shape
    n = r = g = b = rr = rg = rb = gg = gb = bb = 0.0
    # A large image may hold a small character, so it is sampled no more coarsely than this.
    for y in range(0, height, min(4, 1 + height // _COLOUR_SAMPLES)):
        for x in range(y % 3 % width, width, min(5, 1 + width // _COLOUR_SAMPLES)):
            p, q, s = float(pixels[y, x, 0]), float(pixels[y, x, 1]), float(pixels[y, x, 2])
            n, r, g, b = n + 1, r + p, g + q, b + s
            rr, rg, rb = rr + p * p, rg + p * q, rb + p * s
            gg, gb, bb = gg + q * q, gb + q * s, bb + s * s
    rr, rg, rb = rr - r * r / n + 1, rg - r * g / n, rb - r * b / n
    gg, gb, bb = gg - g * g / n + 1, gb - g * b / n, bb - b * b / n + 1
    u, v, w = 0.3, 0.59, 0.11
    for _ in range(12):  # power iteration, from the luminance axis
        u, v, w = rr * u + rg * v + rb * w, rg * u + gg * v + gb * w, rb * u + gb * v + bb * w
        norm = abs(u) + abs(v) + abs(w)
        u, v, w = u / norm, v / norm, w / norm
    return np.float32(u), np.float32(v), np.float32(w)


@kernel(fastmath=FINITE)
def _resample_rows(image: Floats, start: float, step: float, paper: float, count: int) -> Floats:
    """`count` rows, each the mean of `step` rows from `start`, transposed. Outside is paper."""
    height, width = image.shape
    out = np.empty((width, count), np.float32)
    row = np.empty(width, np.float32)
    reach = max(step, 1.0)  # a box one pixel wide interpolates linearly
    for i in range(count):
        low = start + (i + 0.5) * step - reach / 2
        inside = max(0.0, min(low + reach, height) - max(low, 0.0))
        for x in range(width):
            row[x] = paper * (1 - inside / reach)
        for y in range(max(0, int(low)), min(height, int(low + reach) + 1)):
            weight = np.float32(max(0.0, min(low + reach, y + 1) - max(low, y)) / reach)
            source = image[y]
            for x in range(width):
                row[x] += weight * source[x]
        for x in range(width):
            out[x, i] = row[x]
    return out


Box = tuple[float, float, float, float]  # left, top, width, height, in pixels


@kernel()
def resample(grey: Floats, box: Box, paper: float, width: int, height: int) -> Floats:
    """The box's content by area averaging, as a (height, width) image."""
    columns = _resample_rows(grey, box[1], box[3] / height, paper, height)
    return _resample_rows(columns, box[0], box[2] / width, paper, width)


@kernel(fastmath=FINITE)
def _paper(view: Floats) -> tuple[float, float]:
    """The median of the border, and the border's largest departure from it."""
    height, width = view.shape
    border = np.empty(2 * (height + width), np.float32)
    for x in range(width):
        border[2 * x], border[2 * x + 1] = view[0, x], view[height - 1, x]
    for y in range(height):
        border[2 * (width + y)], border[2 * (width + y) + 1] = view[y, 0], view[y, width - 1]
    least = most = border[0]
    for value in border:
        least, most = min(least, value), max(most, value)
    low, high = least, most
    for _ in range(9):  # bisection is several times quicker than a sort
        middle = np.float32(0.5) * (low + high)
        below = 0
        for i in range(len(border)):
            below += border[i] < middle
        low, high = (low, middle) if 2 * below > len(border) else (middle, high)
    paper = 0.5 * (low + high)
    return paper, max(most - paper, paper - least)


@kernel(fastmath=FINITE)
def _extent(profile: Floats, level: float) -> tuple[float, float]:
    """Where a profile first and last exceeds a level, as shares of its length."""
    count = len(profile)
    first, last = 0, count - 1
    while first < last and profile[first] <= level:
        first += 1
    while last > first and profile[last] <= level:
        last -= 1
    start, end = float(first), last + 1.0
    if first > 0:
        start += 0.5 - (profile[first] - level) / (profile[first] - profile[first - 1] + 1e-6)
    if last < count - 1:
        end -= 0.5 - (profile[last] - level) / (profile[last] - profile[last + 1] + 1e-6)
    return start / count, max(end, start + 0.5) / count


@kernel()
def _within(area: Box, across: tuple[float, float], down: tuple[float, float]) -> Box:
    left, top = area[0] + across[0] * area[2], area[1] + down[0] * area[3]
    return left, top, (across[1] - across[0]) * area[2], (down[1] - down[0]) * area[3]


@kernel(fastmath=FINITE)
def find_ink(grey: Floats) -> tuple[Box, float, float, bool]:
    """The box to read, the paper's level, the ink's contrast, and whether margins were cut.

    Margins are cut only where plain paper surrounds the ink or dwarfs it. Otherwise the stems of
    a tightly cropped H would pass for margins.
    """
    box = area = (0.0, 0.0, float(grey.shape[1]), float(grey.shape[0]))
    paper, contrast, trimmed = 0.0, 0.0, False
    for _ in range(4):  # each look is coarse, which averages noise away; small ink gets another
        width, height = min(PATCH, round(area[2] + 0.5)), min(PATCH, round(area[3] + 0.5))
        view = resample(grey, area, paper, width, height)
        level, unrest = _paper(view)
        paper = paper if trimmed else level
        across, down = np.zeros(width, np.float32), np.zeros(height, np.float32)
        contrast = 0.0
        for y in range(height):
            strongest = np.float32(0)
            for x in range(width):
                departure = abs(view[y, x] - np.float32(paper))
                across[x] = max(across[x], departure)
                strongest = max(strongest, departure)
            down[y] = strongest
            contrast = max(contrast, float(strongest))
        framed = unrest < 1.2 * _INK_LEVEL * contrast
        threshold = max(_INK_LEVEL * contrast, 1.4 * unrest if framed else 0.0)
        inner = _within(area, _extent(across, threshold), _extent(down, threshold))
        if not (framed or inner[2] * inner[3] < 0.2 * area[2] * area[3]):
            box = box if trimmed else _closer(view, area, paper)
            break
        box, trimmed = inner, True
        if max(box[2], box[3]) > 0.45 * max(area[2], area[3]) or max(area[2], area[3]) <= PATCH:
            break
        slack = 2.0 * max(area[2], area[3]) / PATCH
        area = (box[0] - slack, box[1] - slack, box[2] + 2 * slack, box[3] + 2 * slack)
    return box, paper, contrast, trimmed


@kernel(fastmath=FINITE)
def _bulk(mass: Floats) -> tuple[float, float]:
    """The stretch of a profile that holds all but its faint ends, as shares of its length."""
    count, spare = len(mass), np.float32(0)
    for value in mass:
        spare += np.float32(_SPARE_INK) * value
    first, last, before, after = 0, count - 1, spare, spare
    while first < last and mass[first] < before:
        first, before = first + 1, before - mass[first]
    while last > first and mass[last] < after:
        last, after = last - 1, after - mass[last]
    start = first + min(before / (mass[first] + 1e-6), 1.0) - 1
    end = last + 2 - min(after / (mass[last] + 1e-6), 1.0)
    return max(start / count, 0.0), min(max(end, start + 1.5) / count, 1.0)


@kernel(fastmath=FINITE)
def _closer(view: Floats, area: Box, paper: float) -> Box:
    """The part of an area that holds the bulk of its ink, when the paper is too busy for more."""
    height, width = view.shape
    balance = np.float32(0)
    for value in view.reshape(-1):
        balance += value - np.float32(paper)
    sign = np.float32(1 if balance >= 0 else -1)
    across, down = np.zeros(width, np.float32), np.zeros(height, np.float32)
    for y in range(height):
        total = np.float32(0)
        for x in range(width):
            ink = max(sign * (view[y, x] - np.float32(paper)), np.float32(0))
            across[x] += ink * ink
            total += ink * ink
        down[y] = total
    return _within(area, _bulk(across), _bulk(down))


@kernel()
def window_around(box: Box) -> Box:
    """What a patch shows. Half of the box's aspect is kept, so that an l stays narrow."""
    longest = max(box[2], box[3])
    width = np.sqrt(box[2] * longest) * PATCH / _CONTENT
    height = np.sqrt(box[3] * longest) * PATCH / _CONTENT
    return box[0] + (box[2] - width) / 2, box[1] + (box[3] - height) / 2, width, height


@kernel(fastmath=FINITE)
def to_patch(grey: Floats, box: Box, paper: float) -> Floats:
    """The box as a patch in which paper is 0 and ink is positive."""
    patch = resample(grey, window_around(box), paper, PATCH, PATCH)
    values = patch.reshape(-1)
    balance = np.float32(0)
    for i in range(len(values)):
        values[i] -= np.float32(paper)
        balance += values[i]
    if balance < 0:
        for i in range(len(values)):
            values[i] = -values[i]
    return patch


def grey_levels(image: Pixels) -> Floats:
    """An image on its main colour axis, in the one array type that the kernels are compiled for."""
    pixels = np.ascontiguousarray(image).reshape(*image.shape[:2], -1)
    pixels.flags.writeable = False
    return to_grey(pixels)


@kernel(fastmath=FINITE, inline="always")
def normalise(grey: Floats) -> Floats:
    """The patch of a crop; all zeros when the crop is blank."""
    box, paper, contrast, _ = find_ink(grey)
    if contrast < _BLANK_CONTRAST:
        return np.zeros((PATCH, PATCH), np.float32)
    return to_patch(grey, box, paper)


def glyph_from_image(image: Pixels, label: str, size: int = 64) -> Glyph | None:
    """A labelled crop as ink coverage whose longer side is `size`; None when it is blank."""
    grey = grey_levels(image)
    (left, top, width, height), paper, contrast, trimmed = find_ink(grey)
    if contrast < _BLANK_CONTRAST:
        return None
    fringe = 0.02 * max(width, height) * trimmed
    box = (left - fringe, top - fringe, width + 2 * fringe, height + 2 * fringe)
    scale = size / max(box[2:])
    shape = (max(1, round(box[2] * scale)), max(1, round(box[3] * scale)))
    ink = resample(grey, box, paper, *shape) - np.float32(paper)
    if ink.sum() < 0:
        ink = -ink
    ink *= 255 / max(float(ink.max()), _BLANK_CONTRAST)
    return Glyph(label, np.clip(ink, 0, 255).round().astype(np.uint8))
