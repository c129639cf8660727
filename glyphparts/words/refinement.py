"""Discriminative refinement: gradient descent on a softmax over class distances.

K-means words describe their own class. Refined words also keep clear of its rivals, as in
generalised learning vector quantisation.
"""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Indices
from glyphparts.words.lexicon import Lexicon
from glyphparts.words.loss import Term, levels_of, loss_terms
from glyphparts.words.optimisers import Adam, Muon
from glyphparts.words.projection import Projection, Trace
from glyphparts.words.rivals import Rivals

_SLICES = 4  # of a batch; fixed, so that the result does not depend on the number of workers
_LEARNED = 0.1  # a doubt below which a sample is not worth the projection's backward pass

Rows = NDArray[np.intp]
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
Lesson = tuple[list[Term], list[Floats]]  # a slice's loss, and its gradients for the projection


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
    projection, rivals = lexicon.projection, Rivals(lexicon)
    updates = [*_projection_updates(projection, plan), *_word_updates(lexicon, plan)]
    steps = plan.steps(len(taught), len(lexicon.owners))
    repeats = np.ones(len(taught), np.intp)
    for owner, weight in plan.weights.items():
        repeats[owners[taught] == owner] = weight

    def study(rows: Rows) -> Lesson:
        parts, trace = projection.traced(samples[rows]) if plan.tune else (samples[rows], [])
        terms = loss_terms(lexicon, rivals, parts, owners[rows])
        return terms, projection_gradients(projection, trace, terms) if trace else []

    batches = _batches(
        taught.repeat(repeats), _batch_size(len(lexicon.owners)), np.random.default_rng(seed)
    )
    for step in range(steps):
        lessons = list(run(study, filter(len, np.array_split(next(batches), _SLICES))))
        done = (step + 0.5) / steps
        pace = min(done / 0.03, 1.0, (1 - done) / 0.7)
        list(run(partial(_apply, lessons, pace), updates))
        rivals.refresh()
        advance(1)
    return lexicon


def projection_gradients(
    projection: Projection, trace: Trace, terms: Sequence[Term]
) -> list[Floats]:
    """For each of its filter banks, and then each of its biases."""
    by_parts = np.zeros_like(terms[0].parts)
    for term in terms:
        term.add_by_parts(by_parts)
    doubts = sum(term.by_distance.max(axis=1) for term in terms)
    rows = np.flatnonzero(np.asarray(doubts) >= min(_LEARNED, np.max(doubts)))
    found = projection.gradients([(a[rows], b[rows]) for a, b in trace], by_parts[rows])
    return [*found.filters, *found.biases]


Update = Callable[[Sequence[Lesson], float], None]  # each moves values that no other does


def _apply(lessons: Sequence[Lesson], pace: float, update: Update) -> None:
    update(lessons, pace)


def _word_updates(lexicon: Lexicon, plan: Plan) -> list[Update]:
    def update(first: int, rules: list[Adam], lessons: Sequence[Lesson], pace: float) -> None:
        for level, rule in enumerate(rules):
            for terms, _ in lessons:
                terms[level].add_by_words(first, rule.gradient)
            rule.step(pace)

    rate = 0.005 if plan.tune else 0.02
    cuts = np.linspace(plan.fixed, len(lexicon.owners), _SLICES + 1).astype(int).tolist()
    return [
        partial(update, first, [Adam(words[first:end], rate) for words in levels_of(lexicon)])
        for first, end in pairwise(cuts)
    ]


def _projection_updates(projection: Projection, plan: Plan) -> list[Update]:
    def update(index: int, rule: Adam | Muon, lessons: Sequence[Lesson], pace: float) -> None:
        for _, gradients in lessons:
            rule.gradient += gradients[index]
        rule.step(pace)

    rate = 0.02 if plan.fresh else 0.008
    rules: list[Adam | Muon] = [Muon(filters, rate, decay=0.02) for filters in projection.filters]
    rules += [Adam(bias, rate / 10) for bias in projection.biases]
    return [partial(update, *each) for each in enumerate(rules)] if plan.tune else []


def _batches(rows: Rows, size: int, rng: np.random.Generator) -> Iterator[Rows]:
    size = min(size, len(rows))
    while True:
        order = rng.permutation(rows)
        yield from (order[at : at + size] for at in range(0, len(rows) - size + 1, size))
