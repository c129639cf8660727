"""The learned projection: a few filter banks that turn a window of cells into a short vector.

Each of the 4 x 4 parts sees 8 x 8 cells and nothing else, so a class's score stays a sum of
local evidence.
"""

from dataclasses import dataclass

import numpy as np

from glyphparts.glyph import Floats
from glyphparts.parts.cells import CHANNELS, Cells
from glyphparts.runtime.kernels import kernel

# Window, stride, padding and filters of each bank. With the cells they cost about 4 MFLOP a crop,
# which is what the speed that we aim at leaves room for.
BANKS = ((4, 2, 1, 64), (2, 1, 0, 96), (2, 1, 0, 128), (1, 1, 0, 32))
PARTS = 16
DIMENSIONS = BANKS[-1][3]
PART_CELLS, PART_STRIDE, PART_OFFSET = 8, 2, -1  # where the parts lie on the grid of cells

_CHUNK = 8  # crops at a time; larger buffers go back to the system, and fault in again each time
_CELL_SCALE = np.float32(1 / 64)


@kernel(fastmath=True)
def _windows(responses: Floats, bias: Floats, size: int, stride: int, padding: int) -> Floats:
    """Rectify (N, side, side, C) responses and list every window as a row."""
    count, side, _, channels = responses.shape
    steps = (side + 2 * padding - size) // stride + 1
    out = np.empty((count, steps, steps, size * size * channels), np.float32)
    padded = np.zeros((side + 2 * padding, (side + 2 * padding) * channels), np.float32)
    line = np.empty(side * channels, np.float32)
    for i in range(len(line)):
        line[i] = bias[i % channels]
    rows, span = responses.reshape(count, side, side * channels), size * channels
    for n in range(count):
        for y in range(side):
            source, target = rows[n, y], padded[y + padding, padding * channels :]
            for i in range(len(line)):
                target[i] = max(source[i] + line[i], np.float32(0))
        for y in range(steps):
            for x in range(steps):
                for dy in range(size):
                    source = padded[y * stride + dy, x * stride * channels :]
                    target = out[n, y, x, dy * span :]
                    for i in range(span):
                        target[i] = source[i]
    return out


@kernel(fastmath=True)
def _unwindow(gradient: Floats, responses: Floats, bias: Floats, size: int) -> Floats:
    """The gradient of `_windows` with respect to its responses, at stride 1 without padding."""
    count, side, _, channels = responses.shape
    out = np.zeros_like(responses)
    rows, span = out.reshape(count, side, side * channels), size * channels
    for n in range(count):
        for y in range(side - size + 1):
            for x in range(side - size + 1):
                for dy in range(size):
                    source, target = gradient[n, y, x, dy * span :], rows[n, y + dy, x * channels :]
                    for i in range(span):
                        target[i] += source[i]
        for y in range(side):
            for x in range(side):
                source, target = responses[n, y, x], out[n, y, x]
                for i in range(channels):
                    target[i] = target[i] if source[i] + bias[i] > 0 else np.float32(0)
    return out


Trace = list[tuple[Floats, Floats]]  # each bank's input, and its windows


@dataclass(frozen=True, eq=False)
class Projection:
    filters: tuple[Floats, ...]  # (window * window * inputs, outputs) for each bank
    biases: tuple[Floats, ...]  # (inputs,), added before each bank's rectifier

    @staticmethod
    def random(rng: np.random.Generator) -> Projection:
        inputs = (CHANNELS, *(bank[3] for bank in BANKS[:-1]))
        shapes = [
            (bank[0] ** 2 * count, bank[3]) for bank, count in zip(BANKS, inputs, strict=True)
        ]
        filters = [
            rng.normal(0, (2 / shape[0]) ** 0.5, shape).astype(np.float32) for shape in shapes
        ]
        filters[-1] *= 0.1  # small distances, so that no class starts out certain
        return Projection(tuple(filters), tuple(np.zeros(count, np.float32) for count in inputs))

    def __call__(self, cells: Cells) -> Floats:
        """The (N, DIMENSIONS, PARTS) parts of N crops."""
        parts = np.empty((len(cells), DIMENSIONS, PARTS), np.float32)
        for start in range(0, len(cells), _CHUNK):
            parts[start : start + _CHUNK] = self.traced(cells[start : start + _CHUNK])[0]
        return parts

    def traced(self, cells: Cells) -> tuple[Floats, Trace]:
        """The parts, and what `gradients` needs to know of how they came about."""
        responses: Floats = cells * _CELL_SCALE
        trace = []
        for (size, stride, padding, _), filters, bias in zip(
            BANKS, self.filters, self.biases, strict=True
        ):
            windows = _windows(responses, bias, size, stride, padding)
            trace.append((responses, windows))
            responses = (windows.reshape(-1, len(filters)) @ filters).reshape(
                *windows.shape[:3], -1
            )
        return responses.reshape(-1, PARTS, DIMENSIONS).transpose(0, 2, 1).copy(), trace

    def gradients(self, trace: Trace, by_parts: Floats) -> Projection:
        """A loss's gradient for each filter and bias, given its gradient for the parts."""
        gradient = by_parts.transpose(0, 2, 1).reshape(-1, DIMENSIONS)
        filters, biases = [], []
        for bank in reversed(range(len(BANKS))):
            responses, windows = trace[bank]
            filters.append(windows.reshape(len(gradient), -1).T @ gradient)
            if bank:
                by_windows = (gradient @ self.filters[bank].T).reshape(windows.shape)
                gradient = _unwindow(by_windows, responses, self.biases[bank], BANKS[bank][0])
                gradient = gradient.reshape(-1, gradient.shape[-1])
                biases.append(np.ones(len(gradient), np.float32) @ gradient)
        biases.append(np.zeros(CHANNELS, np.float32))  # the cells are taken as they are
        return Projection(tuple(reversed(filters)), tuple(reversed(biases)))
