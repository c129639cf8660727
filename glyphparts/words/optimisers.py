"""Update rules for refinement. A step changes the array in place, and uses up `gradient`."""

from typing import Any

import numpy as np

from glyphparts.glyph import Floats
from glyphparts.runtime.kernels import kernel


@kernel(fastmath=True, error_model="numpy")
def _adam(values: Floats, gradient: Floats, mean: Floats, square: Floats, rate: np.float32) -> None:
    tiny = np.float32(1e-12)  # keeps what gets no gradient from decaying into denormal numbers
    for i in range(len(values)):
        mean[i] += np.float32(0.1) * (gradient[i] + tiny - mean[i])
        square[i] += np.float32(0.005) * (gradient[i] * gradient[i] + tiny - square[i])
        values[i] -= rate * mean[i] / (np.sqrt(square[i]) + np.float32(1e-2))
        gradient[i] = 0


class Adam:
    """Kingma and Ba's rule, for gradients that are summed over a batch."""

    def __init__(self, values: Floats, rate: float) -> None:
        self.values, self.rate, self.steps = values.reshape(-1), rate, 0
        self.mean, self.square = np.zeros_like(self.values), np.zeros_like(self.values)
        self.gradient = np.zeros_like(values)

    def step(self, pace: float) -> None:
        self.steps += 1
        unbiased = (1 - 0.995**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        rate = np.float32(self.rate * pace * unbiased)
        _adam(self.values, self.gradient.reshape(-1), self.mean, self.square, rate)


def orthogonalised(update: Any) -> Any:
    """Newton-Schulz steps on an array or a tensor of norm 1 push each singular value towards 1."""
    for _ in range(4):
        gram = update.T @ update
        update = 3.4445 * update + update @ (2.0315 * (gram @ gram) - 4.775 * gram)
    return update


class Muon:
    """Momentum made orthogonal (Jordan et al.), so that rare directions move as fast as common
    ones. Filter banks need far fewer samples with it than with Adam."""

    def __init__(self, values: Floats, rate: float, decay: float) -> None:
        self.values, self.rate, self.decay = values, rate, decay
        self.momentum, self.gradient = np.zeros_like(values), np.zeros_like(values)

    def step(self, pace: float) -> None:
        self.momentum *= 0.9
        self.momentum += self.gradient
        update = self.gradient + 0.9 * self.momentum
        self.gradient.fill(0)
        update /= np.linalg.norm(update) + 1e-12
        update = orthogonalised(update)
        self.values *= 1 - self.rate * pace * self.decay
        self.values -= self.rate * pace * update
