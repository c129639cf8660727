import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from glyphparts.reports.charts import make_chart
from glyphparts.reports.metrics import estimate_mean, paired_difference
from glyphparts.synthesis.distortions import Distortion, on_paper


def test_independent_images_give_the_binomial_interval():
    scores = np.arange(2000) < 1600
    estimate = estimate_mean(scores, np.arange(2000))
    exact = binomtest(1600, 2000).proportion_ci()
    assert estimate.value == 80
    assert (estimate.low, estimate.high) == pytest.approx(
        (100 * exact.low, 100 * exact.high), abs=0.3
    )


def test_the_interval_covers_the_truth_when_families_differ():
    rng = np.random.default_rng(0)
    families = np.repeat(np.arange(30), 60)
    covered = 0
    for _ in range(60):
        scores = rng.random(len(families)) < rng.beta(4, 1, 30)[families]  # a mean of 80%
        estimate = estimate_mean(scores, families)
        covered += estimate.low <= 80 <= estimate.high
    assert covered >= 53  # resampling glyphs alone covers about half


def test_one_family_does_not_make_a_small_loss_look_certain():
    old = pd.DataFrame({"correct": np.arange(62) >= 2, "family": "only"})
    new = pd.DataFrame({"correct": np.arange(62) < 59, "family": "only"})
    gain = paired_difference(new, old)
    assert gain.value == pytest.approx(-100 / 62)
    assert gain.low < 0 < gain.high


def test_distortions_have_the_stated_size():
    rng = np.random.default_rng(0)
    bar = on_paper(np.full((4, 80), 255, np.uint8))
    np.testing.assert_array_equal(Distortion().apply(bar, rng), bar)
    rows, columns = np.nonzero(Distortion(rotation=30).apply(bar, rng) < 128)
    assert abs(np.degrees(np.arctan(np.polyfit(columns, rows, 1)[0]))) == pytest.approx(30, abs=1)
    grey = np.full((100, 100), 128, np.uint8)
    assert Distortion(noise=0.1).apply(grey, rng).std() == pytest.approx(25.5, rel=0.05)
    square = np.pad(np.zeros((98, 98), np.uint8), 1, constant_values=255)
    assert (Distortion(occlusion=0.3).apply(square, rng) == 0).mean() == pytest.approx(
        0.67, abs=0.02
    )


@pytest.mark.parametrize("points", [[(1, 100)], [(0, 5), (0.06, 99.5)], [(1, 3), (400, 3)]])
def test_a_chart_holds_all_of_its_points(points):
    chart = make_chart({"a": points}, "x", "y")
    for x, y, _ in chart.series["a"]:
        assert chart.x_ticks[0][0] <= x <= chart.x_ticks[-1][0]
        assert chart.y_ticks[-1][0] <= y <= chart.y_ticks[0][0]
