"""Discriminative refinement: gradient descent on a softmax over class distances.

K-means words describe their own class. Refined words also keep clear of its rivals, as in
generalised learning vector quantisation.
"""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Indices
from glyphparts.words.lexicon import Lexicon
from glyphparts.words.matching import (
    centre_scores,
    match_gradients,
    match_words,
    softmax,
    top_columns,
)
from glyphparts.words.optimisers import Adam, Muon

_SLICES = 4  # of a batch; fixed, so that the result does not depend on the number of workers
_RIVALS = 7
_CENTRE_WEIGHT = 0.3  # the centres only shortlist, so they have less say in the projection

Rows = NDArray[np.intp]
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Plan:
    passes: float
    tune: bool = False  # the projection moves too; samples are then cells, and otherwise parts
    fresh: bool = False  # the projection starts at random, so it has far to go
    fixed: int = 0  # this many leading vocabularies stay as they are
    weights: Mapping[int, int] = field(default_factory=dict)  # how often an owner's samples count

    def steps(self, samples: int, vocabularies: int) -> int:
        return math.ceil(self.passes * samples / _batch_size(vocabularies))


def _batch_size(vocabularies: int) -> int:
    """Each step updates every word, which a larger batch pays for when there are many."""
    return 256 * (1 + vocabularies // 600)


def _rules(lexicon: Lexicon, plan: Plan) -> list[Adam | Muon]:
    """One for each array that moves, in the order of their gradients."""
    rules: list[Adam | Muon] = [
        Adam(values[plan.fixed :], 0.005 if plan.tune else 0.02)
        for values in (lexicon.centres, lexicon.words)
    ]
    if plan.tune:
        rate = 0.02 if plan.fresh else 0.008
        rules += [Muon(filters, rate, decay=0.02) for filters in lexicon.projection.filters]
        rules += [Adam(bias, rate / 10) for bias in lexicon.projection.biases]
    return rules


def loss_gradients(
    lexicon: Lexicon, parts: Floats, owners: Indices
) -> tuple[Floats, Floats, Floats]:
    """Gradients for the parts, centres and words of two cross-entropies: over every centre, and
    over the words of the sample's own class, its nearest rivals and the junk."""
    flat, centres = parts.reshape(len(parts), -1), lexicon.centres
    scores = centre_scores(parts, centres)
    own = owners[:, None] == lexicon.owners
    by_scores = _CENTRE_WEIGHT * _cross_entropy_gradient(scores, own)
    by_parts = (2 * by_scores @ centres).reshape(parts.shape)
    by_centres = 2 * (by_scores.T @ flat - by_scores.sum(axis=0)[:, None] * centres)

    certain = own | (lexicon.owners < 0)  # recognition always tries the junk, whatever its centres
    scores[certain] = np.inf
    shortlist = top_columns(scores, _RIVALS + int(certain.sum(axis=1).max()))
    distances, nearest = match_words(parts, lexicon.words, shortlist)
    own = np.take_along_axis(own, shortlist, axis=1)
    by_distance = -_cross_entropy_gradient(-distances.sum(axis=2), own)
    by_words = np.zeros_like(lexicon.words)
    match_gradients(parts, lexicon.words, shortlist, nearest, by_distance, by_parts, by_words)
    return by_parts, by_centres, by_words


def _cross_entropy_gradient(scores: Floats, own: NDArray[np.bool_]) -> Floats:
    return softmax(scores) - softmax(np.where(own, scores, -np.inf))


def _batches(rows: Rows, size: int, rng: np.random.Generator) -> Iterator[Rows]:
    size = min(size, len(rows))
    while True:
        order = rng.permutation(rows)
        yield from (order[at : at + size] for at in range(0, len(rows) - size + 1, size))


def refine(
    start: Lexicon,
    samples: NDArray[Any],
    owners: Indices,
    taught: Rows,
    plan: Plan,
    seed: int,
    run: Map = map,
    advance: Callable[[int], None] = lambda steps: None,
) -> Lexicon:
    """Move the words, and perhaps the projection, to tell apart the `taught` samples' owners."""
    lexicon = copy.deepcopy(start)
    projection = lexicon.projection
    rules = _rules(lexicon, plan)
    steps = plan.steps(len(taught), len(lexicon.owners))
    repeats = np.ones(len(taught), np.intp)
    for owner, weight in plan.weights.items():
        repeats[owners[taught] == owner] = weight

    def gradients(rows: Rows) -> list[Floats]:
        parts, trace = projection.traced(samples[rows]) if plan.tune else (samples[rows], [])
        by_parts, by_centres, by_words = loss_gradients(lexicon, parts, owners[rows])
        found = [by_centres[plan.fixed :], by_words[plan.fixed :]]
        if trace:
            by_projection = projection.gradients(trace, by_parts)
            found += [*by_projection.filters, *by_projection.biases]
        return found

    batches = _batches(
        taught.repeat(repeats), _batch_size(len(lexicon.owners)), np.random.default_rng(seed)
    )
    for step in range(steps):
        slices = list(run(gradients, filter(len, np.array_split(next(batches), _SLICES))))
        done = (step + 0.5) / steps
        pace = min(done / 0.03, 1.0, (1 - done) / 0.7)

        def update(index: int, slices: list[list[Floats]] = slices, pace: float = pace) -> None:
            total = slices[0][index]
            for other in slices[1:]:
                total += other[index]
            rules[index].step(total, pace)

        list(run(update, range(len(rules))))
        advance(1)
    return lexicon
