"""Pretraining's learning curves, and some of the lines that it generated."""

import pandas as pd

from glyphparts.reports.charts import make_chart
from glyphparts.reports.line_scores import summarise_lines
from glyphparts.reports.pictures import thumbnail_uri
from glyphparts.reports.results import Results, Section

_LOSSES = {"ctc": "text (CTC)", "steps": "characters at their steps", "band": "the text's band"}
_SHOWN = 60


def build(results: Results) -> Section | None:
    if not results.learning_curve:
        return None
    curve, (tested, *_) = pd.DataFrame(results.learning_curve), results.lines
    series = {
        name: list(zip(curve["lines"] / 1000, curve[key], strict=True))
        for key, name in _LOSSES.items()
    }
    scripts = [
        {"writing": name, "lines": len(own), **summarise_lines(own)}
        for name, own in tested.predictions.groupby("source")
    ]
    pictures = map(tested.picture, range(min(_SHOWN, len(tested.predictions))))
    view = {
        "curves": make_chart(series, "thousands of lines seen", "loss", log_x=True),
        "last": results.learning_curve[-1],
        "samples": [thumbnail_uri(each, 480) for each in pictures if each is not None],
    }
    return Section(
        "Pretraining", {"learning_curve": curve, "writings": pd.DataFrame(scripts)}, view
    )
