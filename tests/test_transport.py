import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from glyphparts.classification.transport import cheapest_histogram, scale_histograms


def random_case(seed):
    rng = np.random.default_rng(seed)
    parts, words = rng.integers(1, 60), rng.integers(1, 12)
    costs = rng.random((parts, words))
    if seed % 3 == 0:
        costs = np.round(3 * costs)  # ties everywhere
    histograms = rng.multinomial(parts, rng.dirichlet(np.ones(words), 30)).astype(np.int32)
    return costs, histograms


def assignment_cost(costs, histogram):
    slots = np.repeat(costs, histogram, axis=1)
    return slots[linear_sum_assignment(slots)].sum()


@pytest.mark.parametrize("seed", range(60))
def test_costs_equal_scipys_and_pruning_changes_no_answer(seed):
    costs, histograms = random_case(seed)
    expected = [assignment_cost(costs, each) for each in histograms]
    least = min(expected)

    alone = [cheapest_histogram(costs, each[None], np.inf)[0] for each in histograms]
    assert alone == pytest.approx(expected)
    assert cheapest_histogram(costs, histograms, np.inf)[0] == pytest.approx(least)
    assert cheapest_histogram(costs, histograms, least + 1e-3)[0] == pytest.approx(least)
    assert 0.9 * least <= cheapest_histogram(costs, histograms, 0.9 * least)[0] <= least + 1e-9


def test_few_of_many_histograms_are_solved():
    rng = np.random.default_rng(0)
    histograms = rng.multinomial(200, rng.dirichlet(np.ones(8), 1000)).astype(np.int32)

    assert cheapest_histogram(rng.random((200, 8)), histograms, np.inf)[1] < 50


@pytest.mark.parametrize(
    ("histogram", "total", "expected"),
    [
        ([47, 16, 37], 10, [5, 1, 4]),
        ([1, 1, 1], 4, [2, 1, 1]),
        ([0, 3, 1], 1, [0, 1, 0]),
        ([2, 0, 1], 300, [200, 0, 100]),
    ],
)
def test_histograms_are_scaled_by_largest_remainders(histogram, total, expected):
    assert scale_histograms(np.array([histogram], np.int32), total).tolist() == [expected]
