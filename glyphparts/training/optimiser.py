"""Muon for the network's matrices and AdamW for the rest, which halves the lines needed."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from glyphparts.words.optimisers import orthogonalised

_RATE, _DECAY, _MOMENTUM = 4e-3, 0.04, 0.93


class Optimiser:
    """PyTorch's own Muon takes no convolutions, and works in a type that most CPUs emulate."""

    def __init__(self, parameters: Sequence[nn.Parameter]) -> None:
        self._matrices = [each for each in parameters if each.ndim == 4 and min(each.shape[:2]) > 8]
        self._momenta = [torch.zeros_like(each) for each in self._matrices]
        rest = [each for each in parameters if all(each is not m for m in self._matrices)]
        groups = [
            {"params": [each for each in rest if each.ndim > 1], "weight_decay": _DECAY},
            {"params": [each for each in rest if each.ndim <= 1], "weight_decay": 0.0},
        ]
        self._adam = torch.optim.AdamW(groups, _RATE, (0.9, 0.99), fused=True)

    def step(self, pace: float, spread: Callable[..., Iterable[Any]]) -> None:
        """`pace` scales the rate, and `spread` is a map that may use several threads."""

        @torch.no_grad()
        def move(pair: tuple[nn.Parameter, Tensor]) -> None:
            matrix, momentum = pair
            assert matrix.grad is not None
            momentum.mul_(_MOMENTUM).add_(matrix.grad)
            update = matrix.grad.add(momentum, alpha=_MOMENTUM).flatten(1)
            update = update / (update.norm() + 1e-12)
            wide = update.shape[0] < update.shape[1]
            update = orthogonalised(update.T).T if wide else orthogonalised(update)
            size = 0.2 * max(update.shape) ** 0.5  # about that of Adam's updates
            matrix.mul_(1 - _RATE * pace * _DECAY)
            matrix.sub_(update.reshape(matrix.shape), alpha=_RATE * pace * size)

        list(spread(move, zip(self._matrices, self._momenta, strict=True)))
        for group in self._adam.param_groups:
            group["lr"] = _RATE * pace
        self._adam.step()

    def state(self) -> dict[str, Any]:
        return {"momenta": self._momenta, "adam": self._adam.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        for momentum, stored in zip(self._momenta, state["momenta"], strict=True):
            momentum.copy_(stored)
        self._adam.load_state_dict(state["adam"])
