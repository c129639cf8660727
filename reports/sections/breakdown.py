"""The rate of each class and of each font."""

import os

import pandas as pd

from glyphparts.reports.results import Evaluation, Results, Section

_MOST_COLUMNS = 5
_MOST_ROWS = 300


def build(results: Results) -> Section | None:
    if not results.evaluations:
        return None
    tables = {"by_class": _long_table(results, "label"), "by_font": _long_table(results, "source")}
    panels = [
        panel
        for group in results.by_data.values()
        for title, key in (("Class", "label"), ("Font", "source"))
        if (panel := _panel(results, group[:_MOST_COLUMNS], title, key))
    ]
    return Section("By class and by font", tables, {"panels": panels})


def _rates(evaluation: Evaluation, key: str) -> pd.DataFrame:
    predictions = evaluation.predictions
    if key == "source":  # an image is its own source, and no font
        predictions = predictions[~predictions["source"].map(os.path.isabs).astype(bool)]
    rates = predictions.groupby(key).agg(
        images=("correct", "size"), rate=("correct", "mean"), exact=("exact", "mean")
    )
    return rates.assign(rate=100 * rates["rate"], exact=100 * rates["exact"])


def _long_table(results: Results, key: str) -> pd.DataFrame:
    return pd.concat(
        _rates(each, key).reset_index().assign(model=each.model, method=each.method, data=each.data)
        for each in results.undistorted
    )


def _panel(
    results: Results, group: list[Evaluation], title: str, key: str
) -> dict[str, object] | None:
    rates = [_rates(each, key) for each in group]
    if rates[0].empty:
        return None
    wide = pd.concat([rates[0]["images"], *(each["rate"] for each in rates)], axis=1)
    order = rates[0]["rate"].sort_values(kind="stable").index[:_MOST_ROWS]
    return {
        "title": title,
        "data": group[0].data,
        "columns": [results.name(each) for each in group],
        "rows": list(wide.loc[order].itertuples(name=None)),
        "count": len(wide),
    }
