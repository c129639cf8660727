"""Small image operations for the augmentation kernels, which cannot call OpenCV."""

from functools import cache

import numpy as np

from glyphparts.glyph import Floats
from glyphparts.runtime.kernels import FINITE, kernel

FIELD = 256  # the side of the random fields that textures and noise are cut from


@cache
def random_fields() -> tuple[Floats, Floats]:
    """White noise, and a smooth field that wraps around. Both have unit variance."""
    noise = np.random.default_rng(0).standard_normal((FIELD, FIELD), np.float32)
    frequencies = np.fft.fftfreq(FIELD) ** 2
    falloff = np.exp(-300 * np.add.outer(frequencies, frequencies))
    field = np.fft.ifft2(np.fft.fft2(noise) * falloff).real
    return noise, (field / field.std()).astype(np.float32)


@kernel()
def between(low: float, high: float) -> float:
    return low + (high - low) * np.random.random()


@kernel()
def chance(probability: float) -> bool:
    return between(0.0, 1.0) < probability


@kernel()
def around(reach: float) -> float:
    """Within `reach` of zero, and more often near it."""
    return reach * (between(0.0, 1.0) - between(0.0, 1.0))


@kernel(fastmath=FINITE)
def shifted(image: Floats, dx: int, dy: int) -> Floats:
    """The image moved by whole pixels, with its edges repeated."""
    height, width = image.shape
    out = np.empty_like(image)
    for y in range(height):
        source = image[min(max(y - dy, 0), height - 1)]
        for x in range(width):
            out[y, x] = source[np.uint32(min(max(x - dx, 0), width - 1))]
    return out


@kernel(fastmath=FINITE)
def mixed(first: Floats, a: float, second: Floats, b: float, offset: float) -> Floats:
    """a * first + b * second + offset, clipped to [0, 1]."""
    out = np.empty_like(first)
    x, y, z = first.reshape(-1), second.reshape(-1), out.reshape(-1)
    for i in range(len(z)):
        value = np.float32(a) * x[i] + np.float32(b) * y[i] + np.float32(offset)
        z[i] = min(max(value, np.float32(0)), np.float32(1))
    return out


@kernel(fastmath=FINITE)
def spread(image: Floats, across: float, down: float) -> Floats:
    """Grow bright shapes by up to a pixel on each side; negative amounts shrink them."""
    width = image.shape[1]
    for step, amount in ((1, across), (width, down)):
        source = image.reshape(-1)
        image = image.copy()
        before, here, after = source, source[step:], source[2 * step :]
        target = image.reshape(-1)[step:]
        share = np.float32(abs(amount))
        for i in range(len(after)):
            most, least = max(before[i], here[i], after[i]), min(before[i], here[i], after[i])
            target[i] = here[i] + share * ((most if amount > 0 else least) - here[i])
    return image


@kernel(fastmath=FINITE)
def blurred(image: Floats, sigma: float) -> Floats:
    """A Gaussian blur, as repeated three-tap filters."""
    rounds = int(1.6 * sigma * sigma) + 1
    side = np.float32(0.5 * sigma * sigma / rounds)
    height, width = image.shape
    image, other = image.copy(), np.empty_like(image)
    for _ in range(rounds):
        for y in range(height):
            up, row, down = image[max(y - 1, 0)], image[y], image[min(y + 1, height - 1)]
            target = other[y]
            for x in range(width):
                target[x] = row[x] + side * (up[x] + down[x] - row[x] - row[x])
        for y in range(height):
            left, row, right, target = other[y], other[y, 1:], other[y, 2:], image[y, 1:]
            for x in range(width - 2):
                target[x] = row[x] + side * (left[x] + right[x] - row[x] - row[x])
            image[y, 0], image[y, width - 1] = other[y, 0], other[y, width - 1]
    return image


@kernel(fastmath=FINITE)
def texture(field: Floats, like: Floats, finest: float, coarsest: float) -> Floats:
    """A piece of a smooth random field of unit variance, turned and stretched at random."""
    height, width = like.shape
    size, turn = np.exp(between(np.log(finest), np.log(coarsest))), between(0.0, np.pi)
    along, across = 12.0 / size, 12.0 / size * (between(0.05, 1.0) if chance(0.5) else 1.0)
    cos, sin = np.cos(turn), np.sin(turn)
    u0, v0 = between(0.0, FIELD) + 16 * FIELD, between(0.0, FIELD) + 16 * FIELD
    out = np.empty_like(like)
    du, dv = np.float32(along * cos), np.float32(-across * sin)
    for y in range(height):
        u, v = np.float32(u0 + along * sin * y), np.float32(v0 + across * cos * y)
        for x in range(width):
            row, column = np.uint32(v + dv * np.float32(x)), np.uint32(u + du * np.float32(x))
            out[y, x] = field[row & (FIELD - 1), column & (FIELD - 1)]
    return out


@kernel(fastmath=FINITE)
def band(like: Floats, x0: float, y0: float, turn: float, thickness: float) -> Floats:
    """The coverage of a straight band that has (x0, y0) on one of its edges."""
    height, width = like.shape
    out = np.empty_like(like)
    cos, sin, half = np.float32(np.cos(turn)), np.float32(np.sin(turn)), np.float32(thickness / 2)
    for y in range(height):
        start = np.float32((y - y0) * sin - x0 * cos) - half
        for x in range(width):
            inside = half + np.float32(0.5) - abs(start + np.float32(x) * cos)
            out[y, x] = min(max(inside, np.float32(0)), np.float32(1))
    return out


@kernel(fastmath=FINITE)
def paint(image: Floats, coverage: Floats, level: float) -> None:
    target, share = image.reshape(-1), coverage.reshape(-1)
    for i in range(len(target)):
        target[i] += share[i] * (np.float32(level) - target[i])


@kernel(fastmath=FINITE)
def add(image: Floats, other: Floats, weight: float) -> None:
    target, source = image.reshape(-1), other.reshape(-1)
    for i in range(len(target)):
        target[i] += np.float32(weight) * source[i]
