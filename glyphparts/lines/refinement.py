"""Refining line words by gradient descent on the CTC loss, with the network left as it is."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from glyphparts.fonts.scripts import script_of, shaped_scripts
from glyphparts.glyph import Floats, Indices
from glyphparts.lines.ctc import add_posteriors
from glyphparts.lines.samples import Sample
from glyphparts.lines.words import BLANK_LABEL, Labels, LineWords
from glyphparts.runtime.kernels import kernel

_LABELS = 84  # of one share of a step; a dozen generated lines
_SHARES = 2  # of a step, whatever the number of threads, so that the result is the same
_ALL_COMPETE = 300  # labels; with more, a line is weighed only against its labels' rivals
_RIVALS = 4
_SHRINKAGE = 0.3
_RATE = 5.0
_PIECES = 64
_PULL = 0.005  # of the way back to the first words, at each step: a few faces must not undo many
SLACK = 0.0003  # a pull that lets the samples decide

Gradient = tuple[Indices, Floats]  # some words' rows, and (rows, D + 1) with the biases last


def step_count(samples: Sequence[Sample], passes: float) -> int:
    return int(passes * len(samples) / (_lines_of_a_share(samples) * _SHARES))


def _lines_of_a_share(samples: Sequence[Sample]) -> int:
    return max(round(_LABELS * len(samples) / (1 + sum(len(each.labels) for each in samples))), 1)


def refine(
    words: LineWords,
    fixed: int,
    samples: Sequence[Sample],
    passes: float,
    seed: int,
    spread: Callable[..., Iterable[Gradient]],
    advance: Callable[[int], None],
    pull: float = _PULL,
) -> LineWords:
    """The first `fixed` words, which are a base model's, stay as they are."""
    if not step_count(samples, passes):
        return words
    names, owners = np.unique(words.labels, return_inverse=True)
    assert names[0] == BLANK_LABEL
    number_of = {label: number for number, label in enumerate(names.tolist())}
    samples = [each for each in samples if all(label in number_of for label in each.labels)]
    texts = [np.array([number_of[label] for label in each.labels], np.int32) for each in samples]
    mean, whiten = _whitening(samples)
    parts = [((each.parts - mean) @ whiten).astype(np.float16) for each in samples]
    vectors = words.vectors @ np.linalg.inv(whiten).T
    first = np.column_stack([vectors, words.biases + words.vectors @ mean])
    values, squares = first.copy(), np.zeros(len(words), np.float32)
    rivals, by_owner = _rivals(words, owners, len(names)), np.argsort(owners, kind="stable")

    # What is learned of a letter or an accent serves every character that has it.
    uses = _pieces(words.labels, fixed)
    pieces = np.zeros((uses.shape[1], values.shape[1]), np.float32)
    shared = pieces, np.zeros_like(pieces), np.zeros(len(pieces), np.float32)

    # The network knows joined and marked letters least well, so their first words count for little.
    shaped = shaped_scripts(names[1:].tolist())
    pulls = np.array([SLACK if script_of(x) in shaped else pull for x in words.labels.tolist()])

    def differentiate(lines: Indices) -> Gradient:
        competing = np.full(len(names), len(names) <= _ALL_COMPETE)
        competing[0] = True
        competing[rivals[np.concatenate([texts[i] for i in lines])]] = True
        rows, column_of = by_owner[competing[owners[by_owner]]], np.cumsum(competing) - 1
        own = [(parts[i], column_of[texts[i]].astype(np.int32)) for i in lines]
        whole = values[rows] + uses[rows] @ pieces
        return rows, ctc_gradient(whole, column_of[owners[rows]].astype(np.int32), own)

    rng, steps = np.random.default_rng(seed), step_count(samples, passes)
    order = np.concatenate([rng.permutation(len(samples)) for _ in range(int(passes) + 1)])
    size = _lines_of_a_share(samples)
    for step, shares in enumerate(order[: steps * _SHARES * size].reshape(-1, _SHARES, size)):
        pace = min(1.0, 2 * (1 - step / steps))
        for rows, gradient in list(spread(differentiate, shares)):
            _descend(values, first, squares, rows, gradient, fixed, pace, pulls)
            summed, every = uses[rows].T @ gradient, np.arange(len(pieces), dtype=np.int32)
            _descend(*shared, every, summed, 0, pace, np.full(len(pieces), pull))
        advance(1)
    values += uses @ pieces
    vectors = values[:, :-1] @ whiten.T
    refined = replace(words, vectors=vectors, biases=values[:, -1] - vectors @ mean)
    return words[:fixed] + refined[fixed:]


def _pieces(labels: Labels, fixed: int) -> Floats:
    """(W, P) which words have each letter or accent that several labels are composed of."""
    apart = {label: unicodedata.normalize("NFD", label) for label in labels[fixed:].tolist()}
    composed = {piece for x, pieces in apart.items() if len(pieces) > len(x) for piece in pieces}
    counts = Counter(piece for each in apart.values() for piece in composed.intersection(each))
    common = [piece for piece, _ in sorted(counts.items(), key=lambda x: (-x[1], x[0]))][:_PIECES]
    uses = np.zeros((len(labels), len(common)), np.float32)
    for column, piece in enumerate(common):
        uses[fixed:, column] = [piece in apart[label] for label in labels[fixed:].tolist()]
    return uses


def _whitening(samples: Sequence[Sample]) -> tuple[Floats, Floats]:
    """A mean and a (D, D) map that evens out the parts' spread, so that small differences count."""
    some = np.concatenate(
        [each.parts for each in samples[:: len(samples) // 1000 + 1]], dtype=np.float32
    )
    mean = some.mean(axis=0)
    variances, axes = np.linalg.eigh((some - mean).T @ (some - mean) / len(some))
    scales = (1 + variances / (_SHRINKAGE * variances.mean())) ** -0.5
    return mean, axes * (scales / np.sqrt((variances * scales**2).sum()))


def ctc_gradient(
    values: Floats, columns: Indices, lines: Sequence[tuple[np.ndarray, Indices]]
) -> Floats:
    """Of the summed loss of (parts, labels) lines, by (W, D + 1) words of ordered (W,) columns."""
    parts = np.ones((sum(len(each) for each, _ in lines), values.shape[1]), np.float32)
    np.concatenate([each for each, _ in lines], out=parts[:, :-1])
    by_word = softmax(parts @ values.T)
    probabilities = _sum_columns(by_word, columns)
    posteriors, end = np.zeros_like(probabilities), 0
    for own, labels in lines:
        steps = slice(end, end := end + len(own))
        if not add_posteriors(probabilities[steps], labels, posteriors[steps]):
            posteriors[steps] = probabilities[steps]  # too narrow to hold its text
    _to_errors(by_word, columns, 1 - posteriors / probabilities)
    return by_word.T @ parts


def softmax(scores: Floats) -> Floats:
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(np.maximum(scores, -40, out=scores), out=scores)  # or denormal numbers would be slow
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


def _rivals(words: LineWords, owners: np.ndarray, count: int) -> np.ndarray:
    """(count, 1 + _RIVALS) each label, and those whose words are nearest."""
    centres = np.zeros((count, words.vectors.shape[1]), np.float32)
    np.add.at(centres, owners, words.vectors)
    centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9
    most = min(_RIVALS, count - 1)
    blocks = np.array_split(centres, count // 1024 + 1)
    near = [np.argpartition(-each @ centres.T, most, axis=1)[:, : _RIVALS + 1] for each in blocks]
    return np.column_stack([np.arange(count), np.concatenate(near)])


@kernel()
def _sum_columns(by_word: Floats, columns: Indices) -> Floats:
    sums = np.zeros((len(by_word), columns[-1] + 1), np.float32)
    for t in range(len(by_word)):
        for word in range(len(columns)):
            sums[t, columns[word]] += by_word[t, word]
    return sums


@kernel()
def _to_errors(by_word: Floats, columns: Indices, factors: Floats) -> None:
    for t in range(len(by_word)):
        for word in range(len(columns)):
            error = by_word[t, word] * factors[t, columns[word]]
            by_word[t, word] = error if abs(error) > 1e-12 else 0  # no denormal numbers


@kernel(fastmath=True)
def _descend(
    values: Floats,
    first: Floats,
    squares: Floats,
    rows: Indices,
    gradient: Floats,
    fixed: int,
    pace: float,
    pulls: NDArray[np.float64],
) -> None:
    """AdaGrad with one scale for each word, so that a rare label learns from its few lines."""
    for i, row in enumerate(rows):
        if row < fixed:
            continue
        square = np.float32(0)
        for each in gradient[i]:
            square += each * each
        squares[row] += square
        size, pull = np.float32(_RATE * pace / np.sqrt(squares[row] + 1)), pace * pulls[row]
        for d in range(values.shape[1]):
            values[row, d] -= size * gradient[i, d] + pull * (values[row, d] - first[row, d])
