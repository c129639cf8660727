"""The network with a word for each pretraining class, and the losses that train both."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from glyphparts.lines import strip
from glyphparts.lines.alignment import FREE
from glyphparts.training.batches import Batch
from glyphparts.training.network import DIMENSIONS, LineNetwork

# Parts and words have unit length, so the mean of a new class's parts is already a fair word.
SHARPNESS = 22.0
_BAND_WEIGHTS = {
    strip.MIDDLE: 5.0,
    strip.LOG_HEIGHT: 2.5,
    strip.SLANT: 1.0,
    strip.LOG_WIDTH: 0.4,
    strip.OFFSET: 1.0,
}


class Learner(nn.Module):
    LOSSES = ("ctc", "steps", "band")

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.network = LineNetwork()
        self.words = nn.Parameter(torch.randn(classes, DIMENSIONS) / DIMENSIONS**0.5)

    def forward(self, strips: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
        """(N, T, C) log-probabilities of some classes, and the band."""
        parts, band = self.network(strips)
        words = SHARPNESS * functional.normalize(self.words.index_select(0, classes), dim=1)
        return (parts @ words.T).log_softmax(dim=2), band

    def losses(self, batch: Batch) -> Tensor:
        """Those of `LOSSES`, each for about one character."""
        scores, band = self(batch.strips, batch.classes)
        count, steps, _ = scores.shape
        characters = count * steps / 4  # not the true number, or sparse lines would count for more
        ctc = functional.ctc_loss(
            scores.transpose(0, 1),
            batch.targets,
            torch.full((count,), steps),
            batch.lengths,
            reduction="sum",
            zero_infinity=True,  # a loose crop may have fewer steps than labels
        )
        placed = functional.nll_loss(
            scores.flatten(0, 1), batch.steps.flatten(), ignore_index=FREE, reduction="sum"
        )
        inside = functional.binary_cross_entropy_with_logits(
            band[..., strip.INSIDE], batch.band[..., strip.INSIDE]
        )
        weights = band.new_tensor([_BAND_WEIGHTS.get(i, 0) for i in range(strip.BAND_VALUES)])
        errors = functional.smooth_l1_loss(
            band, batch.band.nan_to_num(), reduction="none", beta=0.03
        )
        shape = (errors * batch.band.isfinite() * weights).sum(dim=2).mean()
        return torch.stack(
            [0.6 * ctc / characters, 0.4 * placed / characters, 0.6 * (inside + shape)]
        )
