"""Compose a scene: lay glyphs out, ink them over a background, and photograph the page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import cv2
import numpy as np

from glyphparts.glyph import Floats, Glyph, Pixels
from glyphparts.synthesis.scenes.backgrounds import make_background
from glyphparts.synthesis.scenes.camera import expose, view_of_page, warp
from glyphparts.synthesis.scenes.layouts import Placement, Run, lay_out, pose
from glyphparts.synthesis.scenes.settings import SceneSettings

_TABLE = 105  # the grey of whatever the page lies on
_LUMA = np.array([0.299, 0.587, 0.114])


@dataclass(frozen=True, slots=True, eq=False)
class Scene:
    pixels: Pixels  # (H, W, 3) RGB
    labels: list[str]  # (N,) line after line, each in reading order
    quads: Floats  # (N, 4, 2) ink boxes, clockwise from each character's own top left
    lines: list[tuple[str, slice]]  # each line's text and its characters; none on a sheet

    def record(self, image: str) -> dict[str, Any]:
        """The truth, in the form that `spot --format jsonl` prints."""
        quads = self.quads.astype(float).round(2).tolist()
        return {
            "image": image,
            "width": self.pixels.shape[1],
            "height": self.pixels.shape[0],
            "text": "\n".join(text for text, _ in self.lines),
            "characters": [
                {"label": label, "quad": quad}
                for label, quad in zip(self.labels, quads, strict=True)
            ],
        }


def generate_scene(
    faces: Sequence[Sequence[Glyph]],
    settings: SceneSettings,
    seed: int | Sequence[int],
    photographs: Sequence[Pixels] = (),
    texts: Sequence[str] = (),
) -> Scene:
    """Draw glyphs of some faces over one of the photographs, or over generated clutter.

    A "screen" is not photographed: its pixels are whole, and only the noise applies.
    """
    rng = np.random.default_rng(seed)
    runs = lay_out(faces, settings, texts, rng)
    width, height = settings.width, settings.height
    picture = make_background(width, height, photographs, settings.clutter, rng)
    if settings.layout != "screen":
        view = view_of_page(settings, rng)
        picture = warp(picture, view, width, height, _TABLE)
        runs = [run.moved(view) for run in runs]
    for run in runs:
        colour = _ink_colour(picture, run, settings.coloured, rng)
        for placement in run.placements:
            _ink(picture, placement, colour, settings.layout, rng)
    expose(picture, settings, rng)

    placements = [each for run in runs for each in run.placements]
    ends = np.cumsum([len(run.placements) for run in runs]).tolist()
    lines = [
        (run.text, slice(end - len(run.placements), end))
        for run, end in zip(runs, ends, strict=True)
        if run.text
    ]
    quads = np.array([each.quad for each in placements], np.float32).reshape(-1, 4, 2)
    return Scene(picture, [each.glyph.label for each in placements], quads, lines)


def _ink_colour(picture: Pixels, run: Run, coloured: bool, rng: np.random.Generator) -> Floats:
    """Dark ink, or light ink where the background is dark."""
    corners = np.concatenate([each.quad for each in run.placements]).astype(np.int32)
    x, y, width, height = cv2.boundingRect(corners.clip(0))
    behind = cv2.mean(picture[y : y + height, x : x + width])[:3] @ _LUMA
    depth = rng.uniform(0, 100, 3) if coloured else np.full(3, rng.uniform(5, 25))
    return (255 - depth if behind < rng.uniform(90, 120) else depth * 0.8).astype(np.float32)


def _ink(
    picture: Pixels, placement: Placement, colour: Floats, layout: str, rng: np.random.Generator
) -> None:
    quad = placement.quad
    size = float(np.linalg.norm(quad - np.roll(quad, 1, axis=0), axis=1).max())
    reach = 2 + (0.25 * size if layout == "damaged" else 0)
    low = np.floor(quad.min(axis=0) - reach).clip(0).astype(int)
    high = np.ceil(quad.max(axis=0) + reach).astype(int)
    window = picture[low[1] : high[1], low[0] : high[0]]
    if window.size == 0:
        return
    cover = cover_of(placement.moved(pose(*-low)), window.shape[1], window.shape[0])
    if layout == "screen":
        cover = np.where(cover >= 128, np.uint8(255), np.uint8(0))
    if layout == "damaged":
        for value, thickness in ((0, 0.08), (255, 0.035)):  # a gap, then a line
            _strike(cover, quad.mean(axis=0) - low, size, thickness, value, rng)
    window[:] = window + (colour - window) * (cover[..., None] / np.float32(255)) + 0.5


def cover_of(placement: Placement, width: int, height: int) -> Pixels:
    """How much of each pixel of a window the placed glyph covers, without aliasing."""
    ink, matrix = placement.glyph.ink, placement.matrix
    quad = placement.quad
    scale = math.dist(quad[0], quad[2]) / math.hypot(*ink.shape)
    fine = int(np.clip(math.ceil(1.5 / scale), 1, 8))
    large = warp(ink, pose(0, 0, 0, fine) @ matrix, width * fine, height * fine)
    return cast(Pixels, cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA))


def _strike(
    cover: Pixels,
    centre: np.typing.NDArray[np.float64],
    size: float,
    thickness: float,
    value: int,
    rng: np.random.Generator,
) -> None:
    turn = rng.uniform(0, math.pi)
    reach = 0.65 * size * np.array([math.cos(turn), math.sin(turn)])
    through = centre + rng.uniform(-0.15, 0.15, 2) * size
    start, end = ((through + side * reach).astype(int).tolist() for side in (-1, 1))
    cv2.line(cover, start, end, value, max(1, round(thickness * size)), cv2.LINE_AA)
