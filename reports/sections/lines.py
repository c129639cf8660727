"""Whole lines: how many are exact, the commonest edits, and a gallery of mistakes."""

import pandas as pd

from glyphparts.reports.charts import make_chart
from glyphparts.reports.line_scores import (
    OUTCOMES,
    count_edits,
    mark_differences,
    outcomes_at,
    suggest_threshold,
    summarise_lines,
)
from glyphparts.reports.metrics import estimate_rate
from glyphparts.reports.pictures import thumbnail_uri
from glyphparts.reports.results import Evaluation, Results, Section
from glyphparts.reports.sections.mistakes import choose_mistakes

_EDITS = 12
_ERROR_RATES = (10, 5, 2, 1)  # per cent
_MOST_DETAILED = 4
_PICTURE_SIDE = 480


def build(results: Results) -> Section | None:
    if not results.lines:
        return None
    several = len({each.model for each in results.lines if each.model}) > 1
    names = [each.title if several else each.method for each in results.lines]
    named = list(zip(names, results.lines, strict=True))
    edits = [
        {"name": name, "data": each.data, "written": true, "read": read, "count": count}
        for name, each in named
        for (true, read), count in count_edits(each.predictions).most_common(_EDITS)
    ]
    tables = {
        "line_scores": pd.DataFrame([_scores(*each) for each in named]),
        "line_edits": pd.DataFrame(edits, columns=["name", "data", "written", "read", "count"]),
    }
    tables["line_thresholds"] = pd.DataFrame(
        {"name": name, "data": each.data, **outcomes_at(each.predictions, step / 20)}
        for name, each in named
        for step in range(21)
    )
    galleries = [_gallery(*each) | _thresholds(each[1]) for each in named[:_MOST_DETAILED]]
    return Section("Lines", tables, {"galleries": galleries, "not_run": results.not_run})


def _scores(name: str, evaluation: Evaluation) -> dict[str, object]:
    exact = estimate_rate(evaluation.predictions, "exact")
    return {
        "name": name,
        "data": evaluation.data,
        "lines": len(evaluation.predictions),
        **summarise_lines(evaluation.predictions),
        "exact_low": exact.low,
        "exact_high": exact.high,
        "lines_per_second": evaluation.images_per_second or 0.0,
    }


def _thresholds(evaluation: Evaluation) -> dict[str, object]:
    predictions = evaluation.predictions
    curve = [outcomes_at(predictions, step / 20) for step in range(21)]
    series = {name: [(each["threshold"], each[name]) for each in curve] for name in OUTCOMES}
    suggested = {rate: suggest_threshold(predictions, rate / 100) for rate in _ERROR_RATES}
    return {
        "chart": make_chart(series, "Least confidence", "Per cent of lines"),
        "suggested": [
            (rate, None if each is None else outcomes_at(predictions, each))
            for rate, each in suggested.items()
        ],
    }


def _gallery(name: str, evaluation: Evaluation) -> dict[str, object]:
    return {
        "name": name,
        "data": evaluation.data,
        "count": int((~evaluation.predictions["exact"]).sum()),
        "tiles": [
            (thumbnail_uri(m.pixels, _PICTURE_SIDE), m, mark_differences(m.label, m.answer))
            for m in choose_mistakes(evaluation, "exact")
        ],
    }
