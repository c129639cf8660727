"""Class distance over words: each part is matched with the nearest word at its position."""

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Indices
from glyphparts.runtime.kernels import kernel
from glyphparts.words.projection import DIMENSIONS, PARTS


@kernel(fastmath=True)
def match_words(
    parts: Floats, words: Floats, shortlist: Indices
) -> tuple[Floats, NDArray[np.uint8]]:
    """For (N, D, P) parts, (G, D, K * P) words and (N, M) vocabularies to try: the (N, M, P)
    squared distances to the nearest words, and which of the K words those are."""
    count, listed = shortlist.shape
    lanes = words.shape[2]
    distances = np.empty((count, listed, PARTS), np.float32)
    nearest = np.zeros((count, listed, PARTS), np.uint8)
    # The query is repeated for each word, which makes the inner loop long enough to vectorise.
    tiled, sums = np.empty((DIMENSIONS, lanes), np.float32), np.empty(lanes, np.float32)
    for n in range(count):
        for d in range(DIMENSIONS):
            for lane in range(0, lanes, PARTS):
                source, target = parts[n, d], tiled[d, lane:]
                for p in range(len(source)):
                    target[p] = source[p]
        for m in range(listed):
            own = words[shortlist[n, m]]
            for lane in range(lanes):
                sums[lane] = 0
            for d in range(0, DIMENSIONS, 4):
                for lane in range(lanes):
                    a = tiled[d, lane] - own[d, lane]
                    b = tiled[d + 1, lane] - own[d + 1, lane]
                    c = tiled[d + 2, lane] - own[d + 2, lane]
                    e = tiled[d + 3, lane] - own[d + 3, lane]
                    sums[lane] += a * a + b * b + c * c + e * e
            for p in range(PARTS):
                least, word = sums[p], 0
                for k in range(1, lanes // PARTS):
                    value = sums[k * PARTS + p]
                    word = k if value < least else word
                    least = min(least, value)
                distances[n, m, p], nearest[n, m, p] = least, word
    return distances, nearest


@kernel(fastmath=True)
def add_gradients(
    parts: Floats,
    words: Floats,
    shortlist: Indices,
    nearest: NDArray[np.uint8],
    by_distance: Floats,
    first: int,
    by_words: Floats,
    by_parts: Floats,
) -> None:
    """Add a loss's gradients, given its (N, M) gradient for the summed distances.

    `by_words` is for the vocabularies from `first` on. Either output may be empty.
    """
    for n in range(len(shortlist)):
        for m in range(shortlist.shape[1]):
            weight, row = np.float32(2) * by_distance[n, m], shortlist[n, m] - first
            wanted = 0 <= row < len(by_words)
            if abs(weight) < 2e-3 or not (wanted or len(by_parts)):  # nearly all are that small
                continue
            own = words[shortlist[n, m]]
            for p in range(PARTS):
                lane = np.uint32(nearest[n, m, p] * PARTS + p)
                for d in range(DIMENSIONS):
                    pull = weight * (parts[n, d, p] - own[d, lane])
                    if wanted:
                        by_words[row, d, lane] -= pull
                    if len(by_parts):
                        by_parts[n, d, p] += pull


def softmax(scores: Floats) -> Floats:
    # The floor keeps denormal numbers, which are very slow, out of later products.
    weights: Floats = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
    weights /= weights.sum(axis=1, keepdims=True)
    return weights
