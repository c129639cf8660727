"""Layers that both networks are built of."""

import torch
from torch import Tensor, nn


def quick_arithmetic(layers: nn.Module, inputs: Tensor) -> torch.autocast:
    """Training in 16 bits takes two thirds of the time where the hardware has them."""
    native = inputs.is_cuda or torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast(inputs.device.type, torch.bfloat16, layers.training and native)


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
