"""Compare ink in a strip with the templates, at the size and the height that its line gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.spotting.lines.metrics import Flags, Metrics, Reals, Rows
from glyphparts.spotting.lines.strip import BODY, HALF_HEIGHT, Piece
from glyphparts.spotting.templates import Templates

BLURS = (0.5, 1.1, 1.8)  # sigmas of the strip's own blur to choose from, in its pixels
_SIDE = 40
_SMOOTHING = 0.8  # of both pictures, so that a slight error of scale costs little
_FINE = 4
_SHORTLIST = 12  # templates that are compared in full, chosen by their thumbnails
_THUMBNAIL = 10
_FULL_INK = 0.75  # a speck of clutter is seldom this near the ink's colour


@dataclass(frozen=True, slots=True, eq=False)
class Matches:
    """The templates that some ink might be, best first."""

    templates: Rows
    mismatches: Reals  # 0 for a perfect match; about 0.1 for a similar character
    centres: Reals  # (K, 2) where each template's box would lie, as a column and a row


@dataclass(frozen=True, slots=True, eq=False)
class Blot:
    """Some pieces of ink, made ready for comparison."""

    picture: Floats
    centroid: Reals
    mass: float
    peak: float


class Matcher:
    """For lines of one direction. Templates are drawn when they are first needed."""

    def __init__(self, templates: Templates, metrics: Metrics, vertical: bool) -> None:
        self._templates, self._vertical = templates, vertical
        axes = slice(None, None, -1 if vertical else 1)
        self.sizes = metrics.size[: len(templates), axes] * BODY
        self._rows = HALF_HEIGHT + metrics.centre[: len(templates), axes][:, 1] * BODY
        reach = np.abs(self._rows - HALF_HEIGHT) if vertical else 0
        tops, bottoms = (self._rows + side * (self.sizes[:, 1] / 2 + reach) for side in (-1, 1))
        self.band = slice(max(int(tops.min()) - 1, 0), int(bottoms.max()) + 3)  # rows with ink
        self._pictures: dict[tuple[int, float], tuple[Floats, Reals, float]] = {}

    def glyph(self, template: int) -> Pixels:
        ink = self._templates.ink(template)
        return np.ascontiguousarray(ink.T) if self._vertical else ink

    def look_at(self, pieces: Sequence[Piece]) -> Blot:
        columns, rows, ink = _pixels(pieces)
        centroid = np.array([columns @ ink, rows @ ink]) / ink.sum()
        picture = _picture(columns - centroid[0], rows - centroid[1], ink, _SMOOTHING)
        return Blot(picture, centroid, float(ink.sum()), float(ink.max()))

    def match(
        self, pieces: Sequence[Piece], among: Flags, own: list[int], blur: float, loose: bool
    ) -> Matches | None:
        """Search the templates of the right size and height. `own` ones skip the shortlist.

        `loose` allows for the sizes and heights of another font.
        """
        columns, rows, ink = _pixels(pieces)
        solid = ink >= min(0.45, ink.max())
        x, y = (each[solid].astype(int) for each in (columns, rows))
        left, top = x.min(), y.min()
        extent = np.array([x.max() - left + 1, y.max() - top + 1])
        slack = 2.5 + blur + (0.35 if loose else 0.08) * extent
        near = among & (np.abs(self._rows - top - extent[1] / 2) < 2 * self._tolerance(loose) + 1.5)
        leeway = np.ones(len(near))
        leeway[own] = 2  # faint serifs can be missing from the ink's extent
        for axis in range(2):
            near &= np.abs(self.sizes[:, axis] - extent[axis]) < slack[axis] * leeway
        templates = np.flatnonzero(near)
        if len(templates) > _SHORTLIST:
            box = np.zeros(extent[::-1], np.float32)
            box[y - top, x - left] = ink[solid]
            likeness = self._thumbnails @ _thumbnail(box)
            likeness[own] += 1
            templates = templates[np.argpartition(-likeness[templates], _SHORTLIST)[:_SHORTLIST]]
        if not len(templates):
            return None
        return self.compare(self.look_at(pieces), templates, blur, loose)

    def compare(self, blot: Blot, templates: Rows, blur: float, loose: bool) -> Matches:
        drawn = [self._drawn(each, blur) for each in templates.tolist()]
        pictures, offsets, masses = (np.array(each) for each in zip(*drawn, strict=True))
        centres = blot.centroid - offsets
        mismatches = 1 - pictures @ blot.picture + 0.5 * max(0, _FULL_INK - blot.peak)
        mismatches += (0.02 if loose else 0.08) * np.log(blot.mass / masses) ** 2
        mismatches += 0.02 * ((centres[:, 1] - self._rows[templates]) / self._tolerance(loose)) ** 2
        order = mismatches.argsort()
        return Matches(templates[order], mismatches[order], centres[order])

    def _tolerance(self, loose: bool) -> float:
        """For a glyph's place across the line. A column's marks may stand to either side."""
        return BODY * (0.8 if self._vertical else 0.14 if loose else 0.07)

    @cached_property
    def _thumbnails(self) -> Floats:
        return np.array([_thumbnail(self.glyph(each)) for each in range(len(self.sizes))])

    def _drawn(self, template: int, blur: float) -> tuple[Floats, Reals, float]:
        """Its picture, the way from its box's centre to its centroid, and its mass."""
        if (template, blur) not in self._pictures:
            size = self.sizes[template]
            shape = np.maximum((size * _FINE / 2).round(), 2).astype(int)
            small = cv2.resize(self.glyph(template), shape.tolist(), interpolation=cv2.INTER_AREA)
            rows, columns = np.nonzero(small)
            ink = (small[rows, columns] * (size / shape).prod() / 255).astype(np.float32)
            points = ((np.column_stack([columns, rows]) + 0.5) / shape - 0.5) * size
            offset = ink @ points / ink.sum()
            x, y = (points - offset).T
            picture = _picture(x, y, ink, np.hypot(_SMOOTHING, blur))
            self._pictures[template, blur] = picture, offset, float(ink.sum())
        return self._pictures[template, blur]


def _pixels(pieces: Sequence[Piece]) -> tuple[Reals, Reals, Floats]:
    fields = zip(*((each.columns, each.rows, each.ink) for each in pieces), strict=True)
    columns, rows, ink = map(np.concatenate, fields)
    return columns, rows, ink


def _thumbnail(ink: Floats | Pixels) -> Floats:
    small = cv2.resize(ink, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)
    flat = small.astype(np.float32).ravel()
    return np.asarray(flat / np.sqrt(flat @ flat + 1e-9), np.float32)


def _picture(x: Reals, y: Reals, ink: Floats, sigma: float) -> Floats:
    """Points of ink, counted from the picture's centre, drawn and blurred, as a unit vector."""
    points = np.clip(np.stack([y, x]) + (_SIDE - 1) / 2, 0, _SIDE - 1.001)
    (row, column), (down, right) = points.astype(int), points % 1
    cells = (row * _SIDE + column) + np.array([[0], [1], [_SIDE], [_SIDE + 1]])
    shares = np.stack([1 - down, down])[:, None] * np.stack([1 - right, right]) * ink
    flat = np.bincount(cells.ravel(), shares.ravel(), _SIDE**2).astype(np.float32)
    picture = cv2.GaussianBlur(flat.reshape(_SIDE, _SIDE), (0, 0), sigma).ravel()
    return np.asarray(picture / (np.linalg.norm(picture) + 1e-9), np.float32)
