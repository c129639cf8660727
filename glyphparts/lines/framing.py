"""Where in an image a strip is taken from, and how a look at it suggests a better place."""

import math
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphparts.errors import ImageError
from glyphparts.glyph import Floats, Pixels
from glyphparts.lines import strip
from glyphparts.lines.strip import HEIGHT, STEP

Reals = NDArray[np.float64]

MAX_STRIP_WIDTH = 16_384  # about a thousand characters
_POINTS = 17
_MARGIN = 0.09  # above and below the band, in its heights
_ENDS = 0.3  # likewise, before and after it
_CHARACTER_WIDTH = 15.0  # pixels of a strip; three steps and a gap


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """A ribbon through an image, given at evenly spaced places along its strip."""

    middle: Reals  # (P, 2) x and y, in pixels from the image's top left corner
    down: Reals  # (P, 2) from the ribbon's top edge to its bottom edge
    width: int  # of the strip
    box: tuple[int, int, int, int] | None = None  # x, y, width and height, if it is a plain crop

    @staticmethod
    def of_box(x: int, y: int, width: int, height: int) -> "Frame":
        middle = np.array([[x, y + height / 2], [x + width, y + height / 2]])
        columns = strip.whole_steps(strip.usual_width(width, height))
        if columns > MAX_STRIP_WIDTH:
            most = MAX_STRIP_WIDTH // HEIGHT
            raise ImageError(f"the line is over the limit of {most} times as wide as it is high")
        return Frame(middle, np.array([[0.0, height]] * 2), columns, (x, y, width, height))

    def locate(self, columns: Reals, depths: Reals) -> Reals:
        """(..., 2) image points of strip columns, at depths in strip heights below the middle."""
        along = columns * ((len(self.middle) - 1) / self.width)
        before = along.astype(np.intp).clip(0, len(self.middle) - 2)
        share = (along - before)[..., None]  # beyond 0 to 1 past the ends, which go straight on
        middle, down = (
            each[before] + share * (each[before + 1] - each[before])
            for each in (self.middle, self.down)
        )
        return cast(Reals, middle + depths[..., None] * down)

    def cut(self, grey: Pixels) -> Pixels:
        """The strip."""
        if self.box:
            x, y, width, height = self.box
            return strip.resize(grey[y : y + height, x : x + width], self.width)
        top, bottom = self.locate(np.arange(0.5, self.width)[None], np.array([[-0.5], [0.5]]))
        corners = np.concatenate([top, bottom])
        size = np.array(grey.shape[::-1])
        first = (corners.min(axis=0).astype(int) - 2).clip(0, size - 1)
        last = (corners.max(axis=0).astype(int) + 3).clip(first + 1, size)
        window = grey[first[1] : last[1], first[0] : last[0]]
        # Shrunk first, or thin strokes would fall between the samples.
        shrink = min(1.25 * HEIGHT / max(float(np.hypot(*self.down.mean(axis=0))), 1), 1)
        sides = np.round((last - first) * shrink).clip(1, 2 * MAX_STRIP_WIDTH - 2).astype(int)
        window, scale = strip.resize(window, *sides.tolist()), sides / (last - first)
        start, way = (top - first) * scale - 0.5, (bottom - top) * scale
        depths = np.arange(0.5, HEIGHT, dtype=np.float32)[:, None, None] / HEIGHT
        grid = start.astype(np.float32) + depths * way.astype(np.float32)
        taken = cv2.remap(window, grid, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return cast(Pixels, taken)


@dataclass(frozen=True, slots=True, eq=False)
class Band:
    """The text's place in a strip, as smooth curves through what the network said at each step."""

    first: float  # columns
    last: float
    curves: Reals  # (degree + 1, 3) coefficients of the middle, the log height and the slant
    character_width: float  # the usual one, in columns
    presence: float  # the probability that there is text at all

    @property
    def height(self) -> float:
        """At its middle, in strip heights."""
        return math.exp(min(max(self.curves[0, 1], -2.5), 0.4))

    @staticmethod
    def fit(values: Floats) -> "Band | None":
        """From (T, BAND_VALUES). None where the network sees no text."""
        logits = values[:, strip.INSIDE]
        surest = float(logits.max())
        inside = (logits > max(min(surest - 1.5, 0), -4)).nonzero()[0]
        if not len(inside):
            return None
        first, last = STEP * float(inside[0]), STEP * float(inside[-1] + 1)
        known = values[inside].astype(np.float64)
        degree = min(len(inside) // 3, 2 + len(inside) // 40, 5)
        powers = _powers((STEP * (inside + 0.5) - first) * (2 / (last - first)) - 1, degree)
        weighted = powers.T / (1 + np.exp(-known[:, strip.INSIDE].clip(-4, 9)))
        wanted = known[:, [strip.MIDDLE, strip.LOG_HEIGHT, strip.SLANT]]
        ridge = np.diag(0.02 * np.arange(degree + 1) + 1e-9)
        curves = np.linalg.solve(weighted @ powers + ridge, weighted @ wanted)
        width = HEIGHT * math.exp(known[:, strip.LOG_WIDTH].sum() / len(known))
        return Band(first, last, curves, width, 1 / (1 + math.exp(-surest)))

    def at(self, columns: Reals) -> tuple[Reals, Reals, Reals]:
        """The middle's depth and the band's height, both in strip heights, and the slant."""
        along = ((columns - self.first) * (2 / (self.last - self.first)) - 1).clip(-1.15, 1.15)
        values = _powers(along, len(self.curves) - 1) @ self.curves
        return values[..., 0], np.exp(values[..., 1].clip(-2.5, 0.4)), values[..., 2].clip(-2, 2)

    def corners(self, frame: Frame, columns: Reals, shares: Reals) -> Reals:
        """Image points at columns, and at shares of the band's height below its middle."""
        middle, height, slant = self.at(columns)
        return frame.locate(columns + slant * height * shares * HEIGHT, middle + height * shares)

    def tightened(self, frame: Frame, stretch: float = 1.0, margin: float = _MARGIN) -> Frame:
        """The frame that shows this band straight, upright and with characters of a good width."""
        ends = min(_ENDS * self.height * HEIGHT, 0.6 * self.character_width) + STEP / 2
        columns = np.linspace(
            max(self.first - ends, -2), min(self.last + ends, frame.width + 2), _POINTS
        )
        top, bottom = self.corners(
            frame, columns[None], np.array([[-0.5 - margin], [0.5 + margin]])
        )
        middle, down = (top + bottom) / 2, bottom - top
        # Even steps in the text's own heights undo perspective, and a curve's steep ends.
        sizes = np.hypot(*(down[1:] + down[:-1]).T) / 2 + 1e-6
        travelled = np.append(0, np.cumsum(np.hypot(*np.diff(middle, axis=0).T) / sizes + 1e-6))
        even = np.linspace(0, travelled[-1], _POINTS)
        middle, down = (
            np.column_stack([np.interp(even, travelled, axis) for axis in each.T])
            for each in (middle, down)
        )
        natural = travelled[-1] * HEIGHT
        regular = (columns[-1] - columns[0]) * _CHARACTER_WIDTH / self.character_width
        width = stretch * natural * min(max(regular / natural, 0.3), 4) ** 0.65
        return Frame(middle, down, min(strip.whole_steps(width), MAX_STRIP_WIDTH))


def _powers(values: Reals, degree: int) -> Reals:
    return values[..., None] ** np.arange(degree + 1.0)
