"""Whole lines: how many are exact, the commonest edits, and a gallery of mistakes."""

import pandas as pd

from glyphparts.reports.line_scores import count_edits, mark_differences, summarise_lines
from glyphparts.reports.metrics import estimate_rate
from glyphparts.reports.pictures import thumbnail_uri
from glyphparts.reports.results import Evaluation, Results, Section
from glyphparts.reports.sections.mistakes import choose_mistakes

_EDITS = 12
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
    galleries = [_gallery(*each) for each in named[:_MOST_DETAILED]]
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
