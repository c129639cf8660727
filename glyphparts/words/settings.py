"""How words are learned, and how much work that gets when the user does not say."""

import math
from dataclasses import dataclass, field
from typing import Literal

_FEWEST_COPIES, _MOST_COPIES = 8, 256
_GLYPHS_TO_TUNE = 40  # for each class; with fewer, tuning forgets more than it learns


@dataclass(frozen=True)
class WordSettings:
    count: int = 4  # for each class and part position
    copies: int | None = None  # distorted samples of each glyph; rounded up to a power of two
    passes: float = 3.0  # of refinement over the samples; 0 keeps the k-means words
    projection: Literal["auto", "fixed", "tuned", "new"] = "auto"
    # How many times likelier beforehand each of a key's characters is than the others.
    weights: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 1 <= self.count <= 64:
            raise ValueError("count must be from 1 to 64")
        if self.copies is not None and not 1 <= self.copies <= 4096:
            raise ValueError("copies must be from 1 to 4096")
        if not 0 <= self.passes <= 1000:
            raise ValueError("passes must be from 0 to 1000")
        if not all(1 <= weight <= 100 for weight in self.weights.values()):
            raise ValueError("weights must be from 1 to 100")

    def rounds(self, glyphs: int) -> list[int]:
        """The copies that each of a glyph shard's sample shards holds: 8, 8, 16, 32 and so on.

        More fonts need fewer rounds, and never different ones, so adding a font reuses the rest.
        """
        automatic = 2 ** round(math.log2(3000 / math.sqrt(glyphs)))
        copies = self.copies or min(max(automatic, _FEWEST_COPIES), _MOST_COPIES)
        rounds = [min(copies, _FEWEST_COPIES)]
        while sum(rounds) < copies:
            rounds.append(sum(rounds))
        return rounds

    def learns_projection(self, glyphs: int, classes: int) -> bool:
        if self.projection == "auto":
            return glyphs >= _GLYPHS_TO_TUNE * classes
        return self.projection != "fixed"
