"""Recognition rates and their confidence intervals, in per cent."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_RESAMPLES = 2000
_ALIKE = str.maketrans("ヘベペ口力工二八夕卜一", "へべぺロカエニハタトー")


def fold(label: str) -> str:
    """Ignore case, and the difference between Japanese characters that are drawn alike."""
    return label.upper().translate(_ALIKE)


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float  # the 95% interval
    high: float

    def __str__(self) -> str:
        return f"{self.value:+.1f} points (95% interval {self.low:+.1f} to {self.high:+.1f})"


def estimate_mean(scores: ArrayLike, families: ArrayLike) -> Estimate:
    """100 x the mean of scores of -1, 0 or 1, by a bootstrap of families and then their glyphs.

    A family's glyphs succeed and fail together, so resampling glyphs alone would be too sure. The
    second level keeps the interval from vanishing when there are only one or two families.
    """
    values = np.asarray(scores, np.int64)
    family, names = pd.factorize(np.asarray(families))
    tallies = np.bincount(3 * family + values + 1, minlength=3 * len(names)).reshape(-1, 3)
    # Families with equal tallies are drawn as one kind, which makes 100,000 images cheap.
    kinds, counts = np.unique(tallies, axis=0, return_counts=True)
    sizes = kinds.sum(axis=1)
    rng = np.random.default_rng(0)
    drawn = rng.multinomial(len(names), counts / len(names), _RESAMPLES)
    totals = rng.multinomial(drawn * sizes, kinds / sizes[:, None]).sum(axis=1)
    means = (totals[:, 2] - totals[:, 0]) / totals.sum(axis=1)
    low, high = 100 * np.percentile(means, [2.5, 97.5])
    return Estimate(100 * float(values.mean()), float(low), float(high))


def estimate_rate(predictions: pd.DataFrame, column: str = "correct") -> Estimate:
    return estimate_mean(predictions[column], predictions["family"])


def paired_difference(new: pd.DataFrame, old: pd.DataFrame) -> Estimate:
    """The gain in the case-folded rate, for two tables of answers to the same pictures in order."""
    gains = new["correct"].to_numpy(np.int64) - old["correct"].to_numpy(np.int64)
    return estimate_mean(gains, new["family"])
