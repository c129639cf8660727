"""Layers that both networks are built of."""

from torch import Tensor, nn


def convolution(
    inputs: int, outputs: int, size: int = 3, stride: int | tuple[int, int] = 1
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Sequential):
    def forward(self, values: Tensor) -> Tensor:
        change: Tensor = super().forward(values)  # type: ignore[no-untyped-call]
        return values + change
