"""The text detector in PyTorch: a small U-shaped convolutional network, and its losses."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from glyphparts.spotting import text_maps
from glyphparts.training.layers import Residual, convolution, quick_arithmetic
from glyphparts.training.tiles import TileBatch


class DetectorNetwork(nn.Module):
    """About 3,000 multiplications a pixel, and it sees 150 pixels across."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            convolution(3, 16, 4, 2), convolution(16, 32, 4, 2), Residual(*convolution(32, 32))
        )
        self.middle = nn.Sequential(convolution(32, 48, 4, 2), Residual(*convolution(48, 48)))
        self.coarse = nn.Sequential(
            convolution(48, 64, 4, 2),
            *(Residual(*convolution(64, 64)) for _ in range(2)),
            convolution(64, 48, 1),
        )
        self.joined = convolution(48, 32)
        self.last = convolution(32, 16)
        self.head = nn.Conv2d(16, text_maps.MAPS, 3, padding=1)

    def forward(self, pictures: Tensor) -> Tensor:
        """(N, 3, H, W) to (N, MAPS, H / CELL, W / CELL)."""
        doubled = partial(functional.interpolate, scale_factor=2)
        with quick_arithmetic(self, pictures):
            fine = self.fine(pictures)
            middle = self.middle(fine)
            middle = self.joined(middle + doubled(self.coarse(middle)))
            last = self.last(fine + doubled(middle))
        maps: Tensor = self.head(last.float())
        return maps


class DetectorLearner(nn.Module):
    LOSSES = ("core", "print", "shape")

    def __init__(self) -> None:
        super().__init__()
        self.network = DetectorNetwork()

    def losses(self, batch: TileBatch) -> Tensor:
        maps, known = self.network(batch.pictures), batch.maps.isfinite()
        wanted = batch.maps.nan_to_num()

        def presence(which: slice | int, weight: float) -> Tensor:
            """Cross-entropy, and Dice's overlap, which minds the few cells with text more."""
            logits, truth, counted = maps[:, which], wanted[:, which], known[:, which]
            weights = counted * (1 + (weight - 1) * truth)
            entropy = functional.binary_cross_entropy_with_logits(logits, truth, weights)
            found = logits.sigmoid() * counted
            overlap = (2 * (found * truth).sum() + 1) / (found.sum() + truth.sum() + 1)
            loss: Tensor = 3 * entropy + 0.5 * (1 - overlap)
            return loss

        shape = slice(text_maps.LOG_HEIGHT, None)
        errors = functional.smooth_l1_loss(
            maps[:, shape], wanted[:, shape], reduction="none", beta=0.1
        )
        weights = known[:, shape] * errors.new_tensor([2.5, 0.7, 0.7])[:, None, None]
        shape_loss = (errors * weights).mean() * 12
        return torch.stack(
            [2 * presence(text_maps.CORE, 1.5), presence(text_maps.PRINT, 2), shape_loss]
        )
