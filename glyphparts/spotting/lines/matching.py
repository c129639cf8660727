"""Compare ink in a strip with the templates, at the size and the height that its line gives."""

from collections.abc import Sequence
from dataclasses import dataclass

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
_FULL_INK = 0.75  # a speck of clutter is seldom this near the ink's colour


@dataclass(frozen=True, slots=True, eq=False)
class Matches:
    """The templates that some ink might be, best first."""

    templates: Rows
    mismatches: Reals  # 0 for a perfect match; about 0.1 for a similar character
    centres: Reals  # (K, 2) where each template's box would lie, as a column and a row


class Matcher:
    """For lines of one direction. Templates are drawn when they are first needed."""

    def __init__(self, templates: Templates, metrics: Metrics, vertical: bool) -> None:
        self._templates, self._vertical = templates, vertical
        axes = slice(None, None, -1 if vertical else 1)
        self.sizes = metrics.size[: len(templates), axes] * BODY
        self._rows = HALF_HEIGHT + metrics.centre[: len(templates), axes][:, 1] * BODY
        self._pictures: dict[tuple[int, float], tuple[Floats, Reals, float]] = {}

    def glyph(self, template: int) -> Pixels:
        ink = self._templates.ink(template)
        return np.ascontiguousarray(ink.T) if self._vertical else ink

    def match(self, pieces: Sequence[Piece], among: Flags, blur: float, loose: bool) -> Matches:
        """`loose` allows the sizes and heights of another font."""
        columns, rows, ink = (
            np.concatenate([getattr(piece, field) for piece in pieces])
            for field in ("columns", "rows", "ink")
        )
        solid = ink >= min(0.45, ink.max())
        extent = np.array([np.ptp(columns[solid]), np.ptp(rows[solid])]) + 1
        slack = (2.5 + blur + (0.35 if loose else 0.08) * self.sizes).T
        tolerance = BODY * (0.5 if self._vertical else 0.14 if loose else 0.07)
        middle = (rows[solid].min() + rows[solid].max()) / 2
        near = among & (np.abs(self._rows - middle) < 2 * tolerance + 1)
        near &= (np.abs(self.sizes.T - extent[:, None]) < slack).all(axis=0)
        templates = np.flatnonzero(near)
        if not len(templates):
            return Matches(templates, np.empty(0), np.empty((0, 2)))

        centroid = np.array([columns @ ink, rows @ ink]) / ink.sum()
        seen = _picture(columns - centroid[0], rows - centroid[1], ink, _SMOOTHING)
        drawn = [self._drawn(each, blur) for each in templates.tolist()]
        pictures, offsets, masses = (np.array(each) for each in zip(*drawn, strict=True))
        centres = centroid - offsets
        mismatches = (
            1 - pictures @ seen + (0.02 if loose else 0.08) * np.log(ink.sum() / masses) ** 2
        )
        mismatches += 0.5 * max(0, _FULL_INK - ink.max())
        mismatches += 0.02 * ((centres[:, 1] - self._rows[templates]) / tolerance) ** 2
        order = mismatches.argsort()
        return Matches(templates[order], mismatches[order], centres[order])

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


def _picture(x: Reals, y: Reals, ink: Floats, sigma: float) -> Floats:
    """Points of ink, counted from the picture's centre, drawn and blurred, as a unit vector."""
    points = np.clip(np.stack([y, x]) + (_SIDE - 1) / 2, 0, _SIDE - 1.001)
    (row, column), (down, right) = points.astype(int), points % 1
    cells = (row * _SIDE + column) + np.array([[0], [1], [_SIDE], [_SIDE + 1]])
    shares = np.stack([1 - down, down])[:, None] * np.stack([1 - right, right]) * ink
    flat = np.bincount(cells.ravel(), shares.ravel(), _SIDE**2).astype(np.float32)
    picture = cv2.GaussianBlur(flat.reshape(_SIDE, _SIDE), (0, 0), sigma).ravel()
    return np.asarray(picture / max(np.linalg.norm(picture), 1e-9), np.float32)
