"""Pretraining's learning curves, and some of the lines that it generated."""

import pandas as pd

from glyphparts.reports.charts import make_chart
from glyphparts.reports.line_scores import summarise_lines
from glyphparts.reports.pictures import thumbnail_uri
from glyphparts.reports.results import Results, Section

_LOSSES = {
    "ctc": "text (CTC)",
    "steps": "characters at their steps",
    "band": "the text's band",
    "core": "the middles of lines",
    "print": "where print is",
    "shape": "its height and direction",
}
_SHOWN = 60


def build(results: Results) -> Section | None:
    if not results.learning_curves:
        return None
    curves = {name: pd.DataFrame(rows) for name, rows in results.learning_curves.items()}
    scripts, samples = [], []
    for tested in results.lines[:1]:
        scripts = [
            {"writing": name, "lines": len(own), **summarise_lines(own)}
            for name, own in tested.predictions.groupby("source")
        ]
        pictures = map(tested.picture, range(min(_SHOWN, len(tested.predictions))))
        samples = [thumbnail_uri(each, 480) for each in pictures if each is not None]
    networks = [_network(name, curve) for name, curve in curves.items()]
    tables = {
        "learning_curves": pd.concat(each.assign(network=name) for name, each in curves.items()),
        "writings": pd.DataFrame(scripts),
    }
    return Section("Pretraining", tables, {"networks": networks, "samples": samples})


def _network(name: str, curve: pd.DataFrame) -> dict[str, object]:
    series = {
        title: list(zip(curve["images"] / 1000, curve[key], strict=True))
        for key, title in _LOSSES.items()
        if key in curve
    }
    return {
        "name": name.replace("-", " "),
        "last": curve.iloc[-1].to_dict(),
        "chart": make_chart(series, "thousands of images seen", "loss", log_x=True),
    }
