"""The least cost of assigning parts to words so that they form one of many histograms."""

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Indices
from glyphparts.runtime.kernels import kernel

Costs = NDArray[np.float64]


@kernel()
def scale_histograms(histograms: Indices, total: int) -> Indices:
    """Scale each row to sum to `total`, by largest remainders. Of equal ones the first wins."""
    count, words = histograms.shape
    scaled = np.empty((count, words), np.int32)
    remainders = np.empty(words, np.int64)
    for row in range(count):
        size, left = 0, total
        for word in range(words):
            size += histograms[row, word]
        for word in range(words):
            scaled[row, word], remainders[word] = divmod(histograms[row, word] * total, size)
            left -= scaled[row, word]
        for _ in range(left):
            word = _least(remainders, -1)
            scaled[row, word] += 1
            remainders[word] = -1
    return scaled


@kernel(inline="always")
def _least(values: NDArray[np.float64 | np.int64], sign: int) -> int:
    """argmin, or with a sign of -1 argmax. NumPy's take seconds to compile."""
    best = 0
    for i in range(1, len(values)):
        if sign * values[i] < sign * values[best]:
            best = i
    return best


@kernel()
def _price_moves(costs: Costs, chosen: Indices, word: int, moves: Costs, movers: Indices) -> None:
    """For each other word, the part that is cheapest to move there from `word`, and its cost."""
    for other in range(costs.shape[1]):
        moves[word, other] = np.inf
    for part in range(len(chosen)):
        if chosen[part] == word:
            for other in range(costs.shape[1]):
                change = costs[part, other] - costs[part, word]
                if change < moves[word, other]:
                    moves[word, other], movers[word, other] = change, part


@kernel()
def _cheapest_path(moves: Costs, surplus: Indices, prices: Costs, previous: Indices) -> int:
    """Dijkstra from the words with a surplus to one that lacks parts, which is returned.

    It raises the prices so that the path's moves cost nothing and no move gains anything.
    """
    words = len(surplus)
    reach, settled = np.empty(words), np.empty(words)
    for word in range(words):
        reach[word] = 0.0 if surplus[word] > 0 else np.inf
        settled[word], previous[word] = np.inf, -1
    word = _least(reach, 1)
    while surplus[word] >= 0:
        settled[word], reach[word] = reach[word], np.inf
        for other in range(words):
            through = settled[word] + moves[word, other] + prices[word] - prices[other]
            if settled[other] == np.inf and through < reach[other]:
                reach[other], previous[other] = through, word
        word = _least(reach, 1)
    for other in range(words):
        prices[other] += min(settled[other], reach[word])
    return word


@kernel()
def _reassign(costs: Costs, counts: Indices, chosen: Indices, prices: Costs) -> float:
    """Solve the transportation problem for `counts` by successive shortest paths.

    On entry and on return, each part's chosen word has its least cost minus price. That makes the
    choice optimal for its own counts and the prices its duals, so one solution starts the next.
    """
    parts, words = costs.shape
    moves, movers = np.empty((words, words)), np.empty((words, words), np.int32)
    surplus, previous = np.empty(words, np.int32), np.empty(words, np.int32)
    for word in range(words):
        surplus[word] = -counts[word]
        _price_moves(costs, chosen, word, moves, movers)
    for part in range(parts):
        surplus[chosen[part]] += 1
    misplaced = 0
    for word in range(words):
        misplaced += max(0, surplus[word])
    for _ in range(misplaced):
        word = _cheapest_path(moves, surplus, prices, previous)
        surplus[word] += 1
        while previous[word] >= 0:
            chosen[movers[previous[word], word]] = word
            _price_moves(costs, chosen, word, moves, movers)
            word = previous[word]
        _price_moves(costs, chosen, word, moves, movers)
        surplus[word] -= 1
    total = 0.0
    for part in range(parts):
        total += costs[part, chosen[part]]
    return total


@kernel()
def cheapest_histogram(costs: Costs, histograms: Indices, ceiling: float) -> tuple[float, int]:
    """The least total of (parts, words) costs under any one histogram, and how many were solved.

    Each histogram sums to the number of parts. The total is exact when it is below `ceiling`, and
    otherwise a lower bound that is not. Branch and bound: the total without a restriction bounds
    every histogram from below, and so do the duals of each one that is solved.
    """
    parts, words = costs.shape
    chosen, prices, unrestricted = np.empty(parts, np.int32), np.zeros(words), 0.0
    for part in range(parts):
        chosen[part] = _least(costs[part], 1)
        unrestricted += costs[part, chosen[part]]
    bounds = np.full(len(histograms), unrestricted)
    best, solved = np.inf, 0
    while True:
        row = _least(bounds, 1)
        if bounds[row] >= min(best, ceiling):
            return min(best, bounds[row]), solved
        total = _reassign(costs, histograms[row], chosen, prices)
        best, solved = min(best, total), solved + 1
        for other in range(len(histograms)):
            bound = total
            for word in range(words):
                bound += prices[word] * (histograms[other, word] - histograms[row, word])
            bounds[other] = max(bounds[other], bound)
        bounds[row] = np.inf
