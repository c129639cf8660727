"""Setting a text in a typeface: ink on a straight baseline, and where each character lies."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from glyphparts.glyph import Floats, Glyph, Pixels
from glyphparts.synthesis.dice import Dice

SPACE = " "
_USUAL_SPACE = 0.3  # ems
_IMAGE_HEIGHT = 0.75  # ems that a labelled image fills, as it has no metrics


class Sprite(NamedTuple):
    """One drawn glyph. Lengths are in pixels."""

    ink: Pixels
    left: float  # from the pen to the first column
    top: float  # from the baseline up to the first row


class Cluster(NamedTuple):
    """Characters that are drawn together: mostly one, but also a ligature or a marked letter."""

    labels: tuple[str, ...]
    sprites: Sequence[Sprite]
    advance: float


class Typeface(Protocol):
    def shape(self, text: Sequence[str], em: int, hinting: str) -> list[Cluster]:
        """From left to right. `hinting` is "none", "grey", "subpixel" or "mono"."""


class Copy(NamedTuple):
    """A typeface, and a source of texts that it can set."""

    face: Typeface
    text: Callable[[], str]  # which may come out empty
    detail: float  # how many times more pixels the script needs than Latin
    joined: bool  # its letters join or carry marks, so it is never tracked
    fixed_em: int | None  # of a bitmap font


@dataclass(frozen=True, slots=True, eq=False)
class SetLine:
    """L labels from left to right, whatever the direction of their script."""

    ink: Pixels  # cut to the ink on every side
    labels: tuple[str, ...]
    spans: Floats  # (L, 2) left and right; the labels of one cluster divide its width
    baseline: float  # a row of `ink`
    em: float

    def scaled(self, ink: Pixels) -> SetLine:
        """The same line, drawn at another size."""
        down, across = ink.shape[0] / self.ink.shape[0], ink.shape[1] / self.ink.shape[1]
        spans = self.spans * np.float32(across)
        return replace(self, ink=ink, spans=spans, baseline=self.baseline * down, em=self.em * down)


def set_line(clusters: Iterable[Cluster], em: float, tracking: float, gap: float) -> SetLine | None:
    """`tracking` widens every advance, and `gap` scales the spaces. None if there is no ink."""
    placed, labels, spans = [], list[str](), list[Sequence[float]]()
    pen = 0.0
    for cluster in clusters:
        own = [(s.ink, round(pen + s.left), -round(s.top)) for s in cluster.sprites if s.ink.size]
        advance = cluster.advance + tracking
        if own:
            span = min(x for _, x, _ in own), max(x + ink.shape[1] for ink, x, _ in own)
        elif cluster.labels == (SPACE,):
            advance = max(cluster.advance * gap, 0.2 * em) + max(2 * tracking, tracking / 2)
            span = round(pen - tracking), round(pen + advance)
        else:
            return None
        placed += own
        labels += cluster.labels
        spans += (
            pairwise(np.linspace(*span, len(cluster.labels) + 1))
            if len(cluster.labels) > 1
            else [span]
        )
        pen += advance
    if not placed:
        return None
    left, top = min(x for _, x, _ in placed), min(y for _, _, y in placed)
    right = max(x + ink.shape[1] for ink, x, _ in placed)
    bottom = max(y + ink.shape[0] for ink, _, y in placed)
    canvas = np.zeros((bottom - top, right - left), np.uint8)
    for ink, x, y in placed:
        window = canvas[y - top :, x - left :][: ink.shape[0], : ink.shape[1]]
        np.maximum(window, ink, out=window)
    return SetLine(canvas, tuple(labels), np.array(spans, np.float32) - left, -top, em)


class GlyphFace:
    """A typeface of pictures: a font's drawn glyphs, a model's templates, or labelled images."""

    def __init__(self, glyphs: Iterable[Glyph], dice: Dice) -> None:
        self._dice = dice
        self.glyphs: dict[str, list[Glyph]] = {}
        for glyph in glyphs:
            self.glyphs.setdefault(glyph.label, []).append(with_metrics(glyph))

    def shape(self, text: Sequence[str], em: int, hinting: str) -> list[Cluster]:
        space = em * (self.glyphs[text[0]][0].space or _USUAL_SPACE)
        return [
            Cluster((label,), (), space) if label == SPACE else self._draw(label, em, hinting)
            for label in text
        ]

    def _draw(self, label: str, em: int, hinting: str) -> Cluster:
        glyph = self._dice.choice(self.glyphs[label])
        ink = _scaled(glyph.ink, em / glyph.em, hinting)
        # Rounding the bottom edge keeps small letters on their baseline.
        top = round((glyph.top - glyph.ink.shape[0] / glyph.em) * em) + len(ink)
        return Cluster((label,), (Sprite(ink, glyph.left * em, top),), glyph.advance * em)


class ShapedFace:
    """A typeface of whole texts, which were shaped beforehand at one size."""

    def __init__(self, shaped: Mapping[str, list[Cluster]], em: int) -> None:
        self.texts, self._em = shaped, em

    def shape(self, text: Sequence[str], em: int, hinting: str) -> list[Cluster]:
        scale = em / self._em

        def resized(sprite: Sprite) -> Sprite:
            ink = _scaled(sprite.ink, scale, hinting) if sprite.ink.size else sprite.ink
            foot = round((sprite.top - len(sprite.ink)) * scale)
            return Sprite(ink, sprite.left * scale, foot + len(ink))

        return [
            Cluster(labels, list(map(resized, sprites)), advance * scale)
            for labels, sprites, advance in self.texts["".join(text)]
        ]


def _scaled(ink: Pixels, scale: float, hinting: str) -> Pixels:
    height, width = (max(1, round(side * scale)) for side in ink.shape)
    ink = np.asarray(cv2.resize(ink, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
    return (ink > 0.45 * ink.max()) * np.uint8(255) if hinting == "mono" else ink


def with_metrics(glyph: Glyph) -> Glyph:
    """A labelled image, or a mark that takes no room of its own, is set as an ordinary letter."""
    height, width = glyph.ink.shape
    if not glyph.em:
        em = max(height, width) / _IMAGE_HEIGHT
        glyph = replace(glyph, em=em, top=(_IMAGE_HEIGHT + height / em) / 2)
    if glyph.advance <= 0:
        glyph = replace(glyph, left=0.06, advance=width / glyph.em + 0.12)
    return glyph
