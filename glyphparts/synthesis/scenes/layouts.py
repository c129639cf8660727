"""Where each glyph goes on a flat page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Glyph
from glyphparts.synthesis.scenes.settings import SceneSettings
from glyphparts.synthesis.scenes.texts import Writer

Matrix = NDArray[np.float64]  # (3, 3), on coordinates where (0, 0) is the first pixel's corner

_MARGIN = 0.04  # of the page's shorter side
_TRIES = 30


@dataclass(frozen=True, slots=True, eq=False)
class Placement:
    glyph: Glyph
    matrix: Matrix  # from the glyph's ink to the page

    @property
    def quad(self) -> NDArray[np.float64]:
        height, width = self.glyph.ink.shape
        corners = np.array([[0, 0, 1], [width, 0, 1], [width, height, 1], [0, height, 1]])
        moved = corners @ self.matrix.T
        return np.asarray(moved[:, :2] / moved[:, 2:])

    def moved(self, matrix: Matrix) -> Placement:
        return Placement(self.glyph, matrix @ self.matrix)


@dataclass(frozen=True, slots=True, eq=False)
class Run:
    """Glyphs in one ink: a line of text, or a character by itself."""

    placements: list[Placement]
    text: str = ""  # set for a line

    def moved(self, matrix: Matrix) -> Run:
        return Run([each.moved(matrix) for each in self.placements], self.text)


def pose(x: float, y: float, degrees: float = 0.0, scale: float = 1.0) -> Matrix:
    """Scale, then turn anticlockwise as displayed, then shift."""
    cos, sin = scale * math.cos(math.radians(degrees)), scale * math.sin(math.radians(degrees))
    return np.array([[cos, sin, x], [-sin, cos, y], [0, 0, 1]])


def lay_out(
    faces: Sequence[Sequence[Glyph]],
    settings: SceneSettings,
    texts: Sequence[str],
    rng: np.random.Generator,
) -> list[Run]:
    """Fill a page. Each run takes one of the faces; `texts` replace the made-up lines."""
    if settings.count == 0:
        return []
    if settings.layout in ("sheet", "damaged"):
        return _sheet(faces, settings, rng)
    page = _Page(settings, rng)
    for number in range(len(texts) or settings.count):
        face = faces[int(rng.integers(len(faces)))]
        size = math.exp(rng.uniform(math.log(settings.min_size), math.log(settings.max_size)))
        if settings.layout == "scattered":
            run = Run([_centred(face[int(rng.integers(len(face)))])])
            page.add(run.moved(pose(0, 0, rng.uniform(0, 360), size)), 0.1 * size)
            continue
        if settings.layout == "screen":  # whole multiples keep a pixel font's pixels whole
            size = settings.min_size * round(size / settings.min_size)
        glyphs = {glyph.label: glyph for glyph in face}
        room = settings.height if settings.layout == "vertical" else settings.width * 1.2
        length = int(np.clip(0.8 * room / size, 1, rng.integers(8, 24)))
        labels = list(texts[number]) if texts else Writer(glyphs, rng).line(length)
        page.add(_line(labels, glyphs, settings.layout, rng).moved(pose(0, 0, 0, size)), size)
    return page.runs


def _sheet(
    faces: Sequence[Sequence[Glyph]], settings: SceneSettings, rng: np.random.Generator
) -> list[Run]:
    columns = math.ceil(math.sqrt(settings.count * settings.width / settings.height))
    rows = math.ceil(settings.count / columns)
    step_x, step_y = 0.9 * settings.width / columns, 0.88 * settings.height / rows
    glyphs = [glyph for face in faces for glyph in face]
    chosen = rng.choice(len(glyphs), settings.count, replace=settings.count > len(glyphs))
    runs = []
    for cell, index in enumerate(chosen):
        x = 0.05 * settings.width + (cell % columns + 0.5) * step_x
        y = 0.06 * settings.height + (cell // columns + 0.5) * step_y
        size = 0.9 * min(step_x, step_y)
        runs.append(Run([_centred(glyphs[index]).moved(pose(x, y, 0, size))]))
    return runs


def _with_metrics(glyph: Glyph) -> Glyph:
    """Give a labelled image, which has none, the metrics of a square character."""
    if glyph.em:
        return glyph
    height, width = glyph.ink.shape
    em = max(height, width) / 0.85
    top = 0.38 + height / em / 2
    return replace(glyph, em=em, left=0.1, top=top, advance=width / em + 0.2, space=0.5)


def _at_pen(glyph: Glyph) -> Placement:
    """In ems, with the middle of the glyph's advance on the baseline at the origin."""
    glyph = _with_metrics(glyph)
    return Placement(glyph, pose(glyph.left - glyph.advance / 2, -glyph.top, 0, 1 / glyph.em))


def _centred(glyph: Glyph) -> Placement:
    return _at_pen(glyph).moved(pose(0, 0.38))


def _line(
    labels: list[str], glyphs: dict[str, Glyph], layout: str, rng: np.random.Generator
) -> Run:
    """A line in ems, which starts at the origin."""
    labels = [label for label in labels if label in glyphs or label == " "]
    space = _with_metrics(next(iter(glyphs.values()))).space or 0.3
    advances = [space if each == " " else _with_metrics(glyphs[each]).advance for each in labels]
    bend = rng.choice([-1, 1]) * rng.uniform(0.5, 1.5) / max(sum(advances), 8)  # radians an em
    placements = []
    for index, (label, end) in enumerate(zip(labels, np.cumsum(advances), strict=True)):
        along = end - advances[index] / 2
        if layout == "vertical":
            place = pose(0, 1.05 * index)
        elif layout == "curved":
            turn = bend * (along - sum(advances) / 2)
            place = pose(math.sin(turn) / bend, (math.cos(turn) - 1) / bend, math.degrees(turn))
        else:
            place = pose(along, 0)
        if label != " ":
            placements.append(_at_pen(glyphs[label]).moved(place))
    run = Run(placements, "".join(labels).strip())
    return run.moved(pose(0, 0, rng.uniform(-45, 45))) if layout == "slanted" else run


@dataclass(eq=False)
class _Page:
    settings: SceneSettings
    rng: np.random.Generator
    runs: list[Run] = field(default_factory=list)
    taken: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 2, 2)))

    def add(self, run: Run, clearance: float) -> None:
        """Drop a run on a free place, if a few tries find one."""
        if not run.placements:
            return
        corners = np.concatenate([each.quad for each in run.placements])
        bounds = np.array([corners.min(axis=0), corners.max(axis=0)])
        page = np.array([self.settings.width, self.settings.height])
        low, high = _MARGIN * page.min() - bounds[0], page - _MARGIN * page.min() - bounds[1]
        # A line keeps further from others along itself, or the two would read as one.
        extent = bounds[1] - bounds[0]
        padding = clearance * (np.where(extent == extent.max(), 1.8, 0.6) if run.text else 1)
        for _ in range(_TRIES if (low <= high).all() else 0):
            shift = np.round(self.rng.uniform(low, high))
            box = bounds + shift + np.outer([-1, 1], np.ones(2) * padding)
            if not ((self.taken[:, 0] < box[1]) & (box[0] < self.taken[:, 1])).all(axis=1).any():
                self.taken = np.concatenate([self.taken, box[None]])
                self.runs.append(run.moved(pose(*shift)))
                return
