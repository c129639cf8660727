"""Where in an image a strip is taken from, and how a look at it suggests a better place.

The arrays are tiny, so NumPy's calls would cost as much as the network. Hence the kernels.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glyphparts.errors import ImageError
from glyphparts.glyph import Floats, Pixels
from glyphparts.lines import strip
from glyphparts.lines.strip import HEIGHT, INSIDE, LOG_HEIGHT, LOG_WIDTH, MIDDLE, SLANT, STEP
from glyphparts.runtime.kernels import kernel

Reals = NDArray[np.float64]

MAX_STRIP_WIDTH = 16_384  # about a thousand characters
POINTS = 17
_ENDS = 0.3  # of margin before and after the band, in its heights
_CHARACTER_WIDTH = 15.0  # pixels of a strip; three steps and a gap
_MOST_TAPS = 8


class Frame(NamedTuple):
    """A ribbon through an image."""

    # (P, 4) at evenly spaced places along the strip: x and y of the middle, in pixels from the
    # image's top left corner, and of the way from the top edge to the bottom edge.
    ribbon: Reals
    width: int  # of the strip
    box: tuple[int, int, int, int] | None = None  # x, y, width and height, if it is a plain crop

    @staticmethod
    def of_box(x: int, y: int, width: int, height: int) -> Frame:
        columns = strip.whole_steps(strip.usual_width(width, height))
        if columns > MAX_STRIP_WIDTH:
            most = MAX_STRIP_WIDTH // HEIGHT
            raise ImageError(f"the line is over the limit of {most} times as wide as it is high")
        ribbon = np.array([[each, y + height / 2, 0, height] for each in (x, x + width)])
        return Frame(ribbon, columns, (x, y, width, height))

    @staticmethod
    def along(edges: Reals, rows: int | None = None) -> Frame:
        """From (P, 4) like a ribbon's, at any spacing. With `rows`, that strip is not stretched."""
        sides = edges[:, None, :2] + edges[:, None, 2:] * np.array([[-0.5], [0.5]])
        ribbon, length = _even_ribbon(sides.reshape(-1, 2))
        width = rows * length if rows else strip.usual_width(length, 1)
        return Frame(ribbon, min(strip.whole_steps(width), MAX_STRIP_WIDTH))

    def between(self, start: float, end: float) -> Reals:
        """The ribbon from one share of the length to another."""
        known, wanted = np.linspace(0, 1, len(self.ribbon)), np.linspace(start, end, POINTS)
        return np.column_stack([np.interp(wanted, known, each) for each in self.ribbon.T])

    def locate(self, columns: Reals, depths: Reals) -> Reals:
        """(N, 2) image points at columns, and at shares of the height below the middle."""
        columns, depths = np.ascontiguousarray(columns), np.ascontiguousarray(depths)
        return _locate(self.ribbon, self.width, 0.0, 1.0, np.zeros((1, 3)), columns, depths)

    def cut(self, image: Pixels, rows: int = HEIGHT) -> Pixels:
        """The strip, grey or in colour as the image is."""
        if self.box is not None:
            x, y, width, height = self.box
            return strip.resize(image[y : y + height, x : x + width], self.width, rows)
        if image.ndim == 2:
            return _sample(image, self.ribbon, self.width, rows)
        return np.dstack([self.cut(plane, rows) for plane in image.transpose(2, 0, 1)])


class Band(NamedTuple):
    """The text's place in a strip, as smooth curves through what the network said at each step."""

    first: float  # columns
    last: float
    curves: Reals  # (degree + 1, 3) coefficients of the middle, the log height and the slant
    character_width: float  # the usual one, in columns
    presence: float  # the probability that there is text at all

    @staticmethod
    def fit(values: Floats) -> Band | None:
        """From (T, BAND_VALUES). None where the network sees no text."""
        band = Band(*_fit(values))
        return band if band.last > band.first else None

    @property
    def height(self) -> float:
        """At its middle, in strip heights."""
        return math.exp(min(max(self.curves[0, 1], -2.5), 0.4))

    def locate(self, frame: Frame, columns: Reals, shares: Reals) -> Reals:
        """(N, 2) image points at columns, and at shares of the band's height below its middle."""
        return _locate(
            frame.ribbon, frame.width, self.first, self.last, self.curves, columns, shares
        )

    def tightened(self, frame: Frame, stretch: float, margin: float) -> Frame:
        """The frame that shows this band straight, upright and with characters of a good width."""
        ends = min(_ENDS * self.height * HEIGHT, 0.6 * self.character_width) + STEP / 2
        start, end = max(self.first - ends, -2), min(self.last + ends, frame.width + 2)
        columns, shares = start + (end - start) * _ALONG, (0.5 + margin) * _SIDES
        ribbon, length = _even_ribbon(self.locate(frame, columns, shares))
        natural, regular = length * HEIGHT, (end - start) * _CHARACTER_WIDTH / self.character_width
        width = stretch * natural * min(max(regular / natural, 0.5), 4) ** 0.65
        return Frame(ribbon, min(strip.whole_steps(width), MAX_STRIP_WIDTH))


_ALONG, _SIDES = np.repeat(np.linspace(0, 1, POINTS), 2), np.tile([-1.0, 1.0], POINTS)


@kernel()
def _point(ribbon: Reals, width: int, column: float, depth: float) -> tuple[float, float]:
    """In the image, at a depth in strip heights below the middle. Its ends go straight on."""
    along = column * (len(ribbon) - 1) / width
    i = min(max(int(along), 0), len(ribbon) - 2)
    after, before = along - i, 1 - along + i
    x = before * (ribbon[i, 0] + depth * ribbon[i, 2])
    y = before * (ribbon[i, 1] + depth * ribbon[i, 3])
    x += after * (ribbon[i + 1, 0] + depth * ribbon[i + 1, 2])
    y += after * (ribbon[i + 1, 1] + depth * ribbon[i + 1, 3])
    return x, y


@kernel()
def _sample(grey: Pixels, ribbon: Reals, width: int, height: int) -> Pixels:
    """Where the strip is smaller than the image, each of its pixels averages several samples."""
    rows, columns = grey.shape
    centre = len(ribbon) // 2
    taps = math.hypot(ribbon[centre, 2], ribbon[centre, 3]) / height
    taps = min(int(taps + 0.7), _MOST_TAPS) or 1
    sums = np.zeros((height, width))
    for u in range(width * taps):
        left, top = _point(ribbon, width, (u + 0.5) / taps, -0.5)
        right, bottom = _point(ribbon, width, (u + 0.5) / taps, 0.5)
        dx, dy = (right - left) / (height * taps), (bottom - top) / (height * taps)
        for v in range(height * taps):
            x = min(max(left + (v + 0.5) * dx - 0.5, 0.0), columns - 1.0)
            y = min(max(top + (v + 0.5) * dy - 0.5, 0.0), rows - 1.0)
            j, i = int(x), int(y)
            beside, below = min(j + 1, columns - 1), min(i + 1, rows - 1)
            upper = (1 - x + j) * grey[i, j] + (x - j) * grey[i, beside]
            lower = (1 - x + j) * grey[below, j] + (x - j) * grey[below, beside]
            sums[v // taps, u // taps] += upper + (y - i) * (lower - upper)
    taken = np.empty((height, width), np.uint8)
    for v in range(height):
        for u in range(width):
            taken[v, u] = sums[v, u] / taps**2 + 0.5
    return taken


@kernel()
def _fit(values: Floats) -> tuple[float, float, Reals, float, float]:
    """The fields of a `Band`: polynomials by least squares over the steps inside the text."""
    surest = -30.0
    for t in range(len(values)):
        surest = max(surest, values[t, INSIDE])
    least = max(min(surest - 1.5, 0.0), -4.0)
    first, last, count, log_width = 0.0, 0.0, 0, 0.0
    for t in range(len(values)):
        if values[t, INSIDE] > least:
            first, last = first if count else STEP * t, STEP * (t + 1.0)
            count, log_width = count + 1, log_width + values[t, LOG_WIDTH]
    terms = min(count // 3, 2 + count // 40, 5) + 1
    system = np.zeros((terms, terms + 3))
    for t in range(len(values)):
        if values[t, INSIDE] > least:
            along = 2 * (STEP * (t + 0.5) - first) / (last - first) - 1
            for i in range(terms):
                weight = along**i / (1 + math.exp(-values[t, INSIDE]))
                for j in range(terms):
                    system[i, j] += weight * along**j
                for j, value in enumerate((MIDDLE, LOG_HEIGHT, SLANT)):
                    system[i, terms + j] += weight * values[t, value]
    width = HEIGHT * math.exp(min(max(log_width / max(count, 1), -4.0), 2.0))
    return first, last, _solve(system), width, 1 / (1 + math.exp(-surest))


@kernel()
def _solve(system: Reals) -> Reals:
    """Normal equations with a small ridge, by elimination: numba's `solve` would load SciPy."""
    terms, columns = system.shape
    for i in range(terms):
        system[i, i] += 0.02 * i + 1e-9
    for i in range(terms):
        for other in range(terms):
            factor = system[other, i] / system[i, i] if other != i else 0.0
            for j in range(columns):
                system[other, j] -= factor * system[i, j]
    solution = np.zeros((terms, columns - terms))
    for i in range(terms):
        for j in range(columns - terms):
            solution[i, j] = system[i, terms + j] / system[i, i]
    return solution


@kernel()
def _locate(
    ribbon: Reals,
    width: int,
    first: float,
    last: float,
    curves: Reals,
    columns: Reals,
    shares: Reals,
) -> Reals:
    points = np.zeros((len(columns), 2))
    for n in range(len(columns)):
        along = min(max(2 * (columns[n] - first) / (last - first) - 1, -1.15), 1.15)
        middle = log_height = slant = 0.0
        for i in range(len(curves)):
            middle += along**i * curves[i, 0]
            log_height += along**i * curves[i, 1]
            slant += along**i * curves[i, 2]
        drop = shares[n] * math.exp(min(max(log_height, -2.5), 0.4))
        column = columns[n] + min(max(slant, -2.0), 2.0) * drop * HEIGHT
        points[n, 0], points[n, 1] = _point(ribbon, width, column, middle + drop)
    return points


@kernel()
def _even_ribbon(edges: Reals) -> tuple[Reals, float]:
    """From (2P, 2) points on the top and bottom edges in turn; with its length in its heights.

    Even steps in the text's own heights undo perspective, and a curve's steep ends.
    """
    count = len(edges) // 2
    uneven, ribbon, travelled = np.zeros((count, 4)), np.zeros((count, 4)), np.zeros((count, 1))
    for i in range(count):
        for axis in range(2):
            uneven[i, axis] = (edges[2 * i, axis] + edges[2 * i + 1, axis]) / 2
            uneven[i, axis + 2] = edges[2 * i + 1, axis] - edges[2 * i, axis]
        if i:
            way = math.hypot(uneven[i, 0] - uneven[i - 1, 0], uneven[i, 1] - uneven[i - 1, 1])
            size = math.hypot(uneven[i, 2] + uneven[i - 1, 2], uneven[i, 3] + uneven[i - 1, 3]) / 2
            travelled[i, 0] = travelled[i - 1, 0] + way / (size + 1e-6) + 1e-6
    length, before = travelled[-1, 0], 0
    for i in range(count):
        wanted = length * i / (count - 1)
        while before < count - 2 and travelled[before + 1, 0] < wanted:
            before += 1
        share = (wanted - travelled[before, 0]) / (travelled[before + 1, 0] - travelled[before, 0])
        for j in range(4):
            ribbon[i, j] = (1 - share) * uneven[before, j] + share * uneven[before + 1, j]
    return ribbon, length
