"""Random choices for code that makes dozens of them for each image."""

import math
import random

import numpy as np

from glyphparts.runtime.kernels import kernel


class Dice(random.Random):
    """Python's generator gives single numbers several times sooner than NumPy's."""

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def around(self, reach: float) -> float:
        """Within `reach` of zero, and more often near it."""
        return reach * (self.random() - self.random())

    def ratio(self, low: float, high: float) -> float:
        """Uniform in its logarithm."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def seed_kernels(self) -> None:
        """Make this thread's compiled effects follow from these dice."""
        _seed(self.getrandbits(32))


@kernel()
def _seed(seed: int) -> None:
    np.random.seed(seed)
