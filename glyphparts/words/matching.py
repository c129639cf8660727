"""Class distance over words: each part is matched with the nearest word at its position."""

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Indices
from glyphparts.kernels import kernel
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
def match_gradients(
    parts: Floats,
    words: Floats,
    shortlist: Indices,
    nearest: NDArray[np.uint8],
    by_distance: Floats,
    by_parts: Floats,
    by_words: Floats,
) -> None:
    """Add a loss's gradients, given its (N, M) gradient for the summed distances."""
    for n in range(len(shortlist)):
        for m in range(shortlist.shape[1]):
            weight = np.float32(2) * by_distance[n, m]
            if abs(weight) < 2e-3:  # nearly all are, and they would be most of the work
                continue
            own, by_own = words[shortlist[n, m]], by_words[shortlist[n, m]]
            for p in range(PARTS):
                lane = np.uint32(nearest[n, m, p] * PARTS + p)
                for d in range(DIMENSIONS):
                    pull = weight * (parts[n, d, p] - own[d, lane])
                    by_parts[n, d, p] += pull
                    by_own[d, lane] -= pull


def softmax(scores: Floats) -> Floats:
    # The floor keeps denormal numbers, which are very slow, out of later products.
    weights: Floats = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def centre_scores(parts: Floats, centres: Floats) -> Floats:
    """(N, G) minus the squared distance to each centre, up to a constant in each row."""
    scores: Floats = 2 * parts.reshape(len(parts), -1) @ centres.T
    scores -= np.einsum("ij,ij->i", centres, centres)
    return scores


def top_columns(scores: Floats, count: int) -> Indices:
    count = min(count, scores.shape[1])
    return np.argpartition(scores, -count, axis=1)[:, -count:].astype(np.int32)
