"""Words from views of real lines, on top of those that fonts or a base model gave."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from glyphparts.lines.alignment import BLANK, FREE
from glyphparts.lines.clustering import first_words, parts_by_label
from glyphparts.lines.refinement import SLACK, refine
from glyphparts.lines.results import UNKNOWN
from glyphparts.lines.samples import Sample
from glyphparts.lines.words import BLANK_LABEL, LineWords
from glyphparts.synthesis.typesetting import SPACE
from glyphparts.transcripts.forced_alignment import Aligner

_BACKGROUND_WORDS = 600
_BACKGROUND_LAG = 2.0  # in log odds
_FLAT_START_ROUNDS = 4
_CLUSTERED_VIEWS = 3  # of each line
_WORDS_PER_LABEL, _PASSES = 1, 3
_REPLAYED = 0.5  # generated characters for each real one

Views = Sequence[Sample]  # of one line


@dataclass(frozen=True, eq=False)
class Learner:
    start: LineWords
    fixed: int  # of the first words of `start`, which are a base model's
    pretrained: LineWords  # all of the network's own
    generated: Sequence[Sample]  # the lines that `start` was taught, which are not to be forgotten
    seed: int

    def first_guess(self, labels: set[str], known: LineWords | None = None) -> LineWords:
        """Words to align with, while some labels are yet to be learned."""
        known = known or self.start
        if not (new := labels - set(known.labels.tolist())):
            return known
        # Some of the network's other words, which tell any character from a gap.
        others = self.pretrained[~np.isin(self.pretrained.labels, [BLANK_LABEL, SPACE, *labels])]
        others = others[:: len(others) // _BACKGROUND_WORDS + 1]
        background = LineWords.of(
            [UNKNOWN] * len(others), others.vectors, others.biases - _BACKGROUND_LAG
        )
        return known + self._own_words(new) + background

    def __call__(self, lines: Sequence[Views]) -> LineWords:
        labels = {label for views in lines for label in views[0].labels}
        if not labels:
            return self.start
        new, words = labels - set(self.start.labels.tolist()), self.first_guess(labels)
        some = [each for views in lines for each in views[:_CLUSTERED_VIEWS]]
        for _ in range(_FLAT_START_ROUNDS if new else 1):
            parts = parts_by_label(_placed(some, Aligner(words)))
            if BLANK_LABEL not in parts:  # no line has room for its text
                return self.start
            words = self.start + first_words(
                parts, self._own_words(new), self.start, _WORDS_PER_LABEL, self.seed
            )
        real = list(chain.from_iterable(lines))
        samples = real + self._replayed(sum(len(each.labels) for each in real))
        return refine(words, self.fixed, samples, _PASSES, self.seed, map, lambda _: None, SLACK)

    def _own_words(self, labels: set[str]) -> LineWords:
        return self.pretrained[np.isin(self.pretrained.labels, list(labels))]

    def _replayed(self, characters: int) -> list[Sample]:
        order = np.random.default_rng(self.seed).permutation(len(self.generated))
        sizes = np.cumsum([len(self.generated[i].labels) for i in order])
        return [self.generated[i] for i in order[sizes <= _REPLAYED * characters]]


def _placed(samples: Sequence[Sample], align: Aligner) -> list[Sample]:
    placed = []
    for each in samples:
        found = align(align.probabilities(each.parts), each.labels)
        places = found.places if np.isfinite(found.cost) else np.full_like(found.places, FREE)
        places[[0, -1]] = np.where(places[[0, -1]] == FREE, BLANK, places[[0, -1]])
        placed.append(Sample(each.labels, each.parts, places))
    return placed
