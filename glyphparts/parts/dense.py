"""Dense upright parts: sixteen overlapping windows on the grid of gradient cells."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from glyphparts.glyph import Floats, Pixels
from glyphparts.parts import Keypoints
from glyphparts.parts.cells import CELL_SHAPE, DIRECTIONS, GRID, describe_grey
from glyphparts.parts.frame import Frame
from glyphparts.parts.normalise import find_ink, grey_levels, window_around

_ACROSS = 4  # parts along each side


@dataclass(frozen=True)
class Dense:
    """The plain descriptors of dense parts, for the papers' methods."""

    frame: ClassVar[Frame] = Frame(64, 4)

    cells: int = 6  # along each side of a part
    position: float = 1.0  # the weight of a part's place, so that like is matched with like

    def __post_init__(self) -> None:
        if not (1 <= self.cells <= GRID and 0 <= self.position <= 100):
            raise ValueError(f"cells runs from 1 to {GRID}, and position from 0 to 100")

    def __call__(self, image: Pixels) -> Keypoints:
        grey, grid = grey_levels(image), np.empty(CELL_SHAPE, np.uint8)
        describe_grey(grey, grid)
        starts = np.linspace(0, GRID - self.cells, _ACROSS if grid.any() else 0).round().astype(int)
        rows, columns = np.repeat(starts, len(starts)), np.tile(starts, len(starts))
        windows = sliding_window_view(grid[..., :DIRECTIONS], (self.cells, self.cells), (0, 1))
        shapes = _unit(windows[rows, columns].reshape(-1, DIRECTIONS * self.cells**2))
        places = (np.column_stack([columns, rows]) + self.cells / 2) / GRID
        # A place is two points on a quarter circle, which gives every place the same norm.
        turns = np.pi / 2 * places
        marks = self.position * np.hstack([np.cos(turns), np.sin(turns)])
        left, top, width, height = window_around(find_ink(grey)[0])
        return Keypoints(
            xy=((left - 0.5, top - 0.5) + places * (width, height)).astype(np.float32),
            size=np.full(len(rows), max(width, height) * self.cells / GRID, np.float32),
            angle=np.zeros(len(rows), np.float32),
            descriptors=_unit(np.hstack([shapes, marks])),
        )


def _unit(rows: np.ndarray) -> Floats:
    values = rows.astype(np.float32)
    values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-9)
    return values
