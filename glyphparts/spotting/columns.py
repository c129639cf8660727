"""A column of upright characters, cut into its cells and set as a row for the line reader."""

from dataclasses import dataclass, replace

import numpy as np

from glyphparts.fonts.scripts import script_of
from glyphparts.glyph import Pixels
from glyphparts.lines.framing import Reals
from glyphparts.lines.results import Line, Word

SIDE = 40  # pixels across the straightened column
_PITCHES = np.geomspace(0.62, 1.9, 140) * SIDE
_PHASES = np.arange(0, 1, 0.04)[:, None]
_EMPTY = 0.1  # of the usual cell's edges
_STEMS = "|lI1一ー\ufffd"


@dataclass(frozen=True, slots=True, eq=False)
class Restacked:
    row: Pixels
    cuts: Reals  # (C + 1,) the rows of the column between its C cells
    starts: Reals  # (C,) the column of `row` at which each cell's left edge would lie
    ends: Reals  # (C,) and that at which the cell gives way to the next

    def in_column(self, quads: Reals) -> Reals:
        """From (N, 4, 2) places in the row."""
        cells = self.cells(quads)
        return np.asarray(quads + np.column_stack([-self.starts[cells], self.cuts[cells]])[:, None])

    def cells(self, quads: Reals) -> np.ndarray:
        return np.asarray(np.searchsorted(self.ends[:-1], quads[..., 0].mean(axis=1)))


def restack(column: Pixels) -> Restacked:
    """From a grey picture that is `SIDE` wide. The cuts are the even ones that cross least ink."""
    edges = np.square(np.diff(column.astype(np.float32), axis=1))
    edges = np.sqrt(np.maximum(edges - 0.03 * np.quantile(edges, 0.99), 0))
    ink = np.convolve(edges.mean(axis=1), [0.25, 0.5, 0.25], "same")
    ink = np.minimum(ink / (ink.mean() + 1e-6), 1)
    best, cuts = np.inf, np.array([0.0, len(column)])
    for pitch in _PITCHES:
        places = pitch * (np.arange(-1, len(ink) / pitch + 1) + _PHASES)
        inside = (places >= 0) & (places < len(ink))
        crossed = ink[places.astype(int).clip(0, len(ink) - 1)] * inside
        # More cuts that cross nothing are better than fewer.
        costs = (crossed - 0.2 * inside).sum(axis=1)
        if costs.min() < best:
            best, cuts = costs.min(), places[costs.argmin()]
    height = round(cuts[1] - cuts[0])
    cuts = _bent(cuts[(cuts > -0.6 * height) & (cuts < len(ink) + 0.6 * height)], height, ink)
    rows = (cuts[:-1, None].astype(int) + np.arange(height)).clip(0, len(ink) - 1)
    cells, profiles = column[rows], edges[rows].sum(axis=1)
    # Each cell is trimmed to its ink, or a narrow letter would have spaces beside it.
    pieces, starts, end = [], [], 0
    usual = np.median(profiles.max(axis=1)) if len(cells) else 0
    for cell, profile in zip(cells, profiles, strict=True):
        inked = np.flatnonzero(profile > _EMPTY * max(usual, profile.max()))
        first, last = (max(inked[0] - 2, 0), inked[-1] + 4) if len(inked) else (0, SIDE // 2)
        pieces.append(cell[:, first:last])
        starts.append(end - first)
        end += pieces[-1].shape[1]
    ends = np.cumsum([each.shape[1] for each in pieces], dtype=float)
    return Restacked(np.hstack(pieces or [column]), cuts, np.array(starts, float), ends)


def _bent(cuts: Reals, pitch: int, ink: Reals) -> Reals:
    """Nearer to the gaps, as perspective changes the pitch along a column."""
    if len(cuts) < 6:
        return cuts.round()
    shifts = np.arange(-(pitch // 4), pitch // 4 + 1)
    clear = np.exp(-6 * ink[(cuts[:, None] + shifts).astype(int).clip(0, len(ink) - 1)])
    places = np.linspace(-1, 1, len(cuts))[1:-1]
    curve = np.polyfit(places, (clear @ shifts / clear.sum(axis=1))[1:-1], 2)
    return np.asarray(cuts + np.polyval(curve, np.linspace(-1, 1, len(cuts)))).round()


def as_column(line: Line, cells: list[int], knows_long_vowel: bool) -> Line:
    """A space is an empty cell, and the mark of a long vowel stands on end."""
    words: list[Word] = []
    for place, each in enumerate(line.characters):
        before = words[-1].characters[-1].label if words else ""
        if knows_long_vowel and each.label in _STEMS and before and "kana" in _kind(before):
            each = replace(each, label="ー") if each.label != "一" else each
        if place and cells[place] - cells[place - 1] < 2:
            words[-1] = Word((*words[-1].characters, each))
        else:
            words.append(Word((each,)))
    return replace(line, words=tuple(words), vertical=True)


def _kind(label: str) -> str:
    return script_of(label).replace("gana", "kana")
