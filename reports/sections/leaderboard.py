"""Rivals on the same pictures, ranked, each with its paired difference from the best."""

import pandas as pd

from glyphparts.reports.charts import make_chart
from glyphparts.reports.metrics import Estimate, paired_difference
from glyphparts.reports.results import Evaluation, Results, Section

_NEGLIGIBLE_POINTS = 1


def build(results: Results) -> Section | None:
    groups = [group for group in results.by_data.values() if len(group) > 1]
    if not groups:
        return None
    table = pd.DataFrame([row for group in groups for row in _rank(results, group)])
    charts = {}
    for group in groups:
        points = {
            results.name(each): [(1000 / each.images_per_second, each.rate)]
            for each in group
            if each.images_per_second
        }
        if len(points) > 1:
            axes = ("milliseconds an image, on one core", "rate, %")
            charts[group[0].data] = make_chart(points, *axes, joined=False, log_x=True)
    return Section("Leaderboard", {"leaderboard": table}, {"charts": charts})


def judge_gap(gap: Estimate, images: int) -> str:
    if gap.high < 0:
        return "worse"
    # Rivals that agree on every image have an interval of no width, so the rule of three bounds it.
    is_close = max(-gap.low, 300 / images) <= _NEGLIGIBLE_POINTS
    return "within a point" if is_close else "too little data to tell"


def _rank(results: Results, group: list[Evaluation]) -> list[dict[str, object]]:
    ranked = sorted(group, key=lambda each: -each.rate)
    gaps = [paired_difference(each.predictions, ranked[0].predictions) for each in ranked]
    return [
        {
            "data": each.data,
            "place": place,
            "name": results.name(each),
            "rate": each.rate,
            "gap": gap.value,
            "gap_low": gap.low,
            "gap_high": gap.high,
            "verdict": "best" if place == 1 else judge_gap(gap, len(each.predictions)),
        }
        for place, (each, gap) in enumerate(zip(ranked, gaps, strict=True), 1)
    ]
