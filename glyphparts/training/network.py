"""The line network in PyTorch: a convolutional network from a strip to a part at every step."""

from torch import Tensor, nn
from torch.nn import functional

from glyphparts.lines.strip import BAND_VALUES, HEIGHT
from glyphparts.training.layers import Residual, convolution, quick_arithmetic

DIMENSIONS = 192


class _Pointwise(nn.Conv2d):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 1)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return super().forward(values)
        # PyTorch trains a matrix product sooner than the same convolution.
        mixed = functional.linear(values.permute(0, 2, 3, 1), self.weight.flatten(1), self.bias)
        return mixed.permute(0, 3, 1, 2)


def _context_block(width: int, reach: int = 4) -> Residual:
    """Mixes each step with its neighbours along the line."""
    return Residual(
        nn.Conv2d(width, width, (1, 2 * reach + 1), padding=(0, reach), groups=width, bias=False),
        nn.BatchNorm2d(width),
        _Pointwise(width, 2 * width),
        nn.ReLU(),
        _Pointwise(2 * width, width),
    )


class LineNetwork(nn.Module):
    """Sized to read five times as many lines a second as PP-OCR, second looks included."""

    def __init__(self) -> None:
        super().__init__()
        self.shapes = nn.Sequential(
            convolution(1, 32, 6, 2),
            convolution(32, 64, 3, 2),
            Residual(*convolution(64, 64)),
            convolution(64, 96, 3, (2, 1)),
            Residual(*convolution(96, 96)),
            nn.Conv2d(96, DIMENSIONS, (HEIGHT // 8, 1), bias=False),
            nn.BatchNorm2d(DIMENSIONS),
        )
        self.context = nn.Sequential(*(_context_block(DIMENSIONS) for _ in range(4)))
        self.centring = nn.BatchNorm2d(DIMENSIONS)
        self.band = nn.Sequential(
            _Pointwise(DIMENSIONS, 64), nn.ReLU(), _Pointwise(64, BAND_VALUES)
        )

    def forward(self, strips: Tensor) -> tuple[Tensor, Tensor]:
        """(N, 1, HEIGHT, W) strips to (N, T, D) parts of unit length and (N, T, BAND_VALUES)."""
        with quick_arithmetic(self, strips):
            mixed = self.context(self.shapes(strips))
        steps = self.centring(mixed.float())
        parts, band = (each[:, :, 0].transpose(1, 2) for each in (steps, self.band(steps)))
        return functional.normalize(parts, dim=2), band
