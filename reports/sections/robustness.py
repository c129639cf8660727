"""How the rate falls with each kind of distortion."""

import pandas as pd

from glyphparts.reports.charts import Point, make_chart
from glyphparts.reports.results import Results, Section

_UNITS = {
    "rotation": "degrees",
    "slant": "degrees",
    "blur": "sigma, as a share of the size",
    "noise": "sigma, as a share of the contrast",
    "occlusion": "share hidden",
}


def build(results: Results) -> Section | None:
    rows = [
        (results.name(each), *each.distortion, each.rate)
        for each in results.evaluations
        if each.distortion
    ]
    if not rows:
        return None
    clean = {results.name(each): each.rate for each in results.undistorted}
    curves: dict[str, dict[str, list[Point]]] = {}
    for name, kind, amount, rate in sorted(rows, key=lambda row: row[2]):
        curves.setdefault(kind, {}).setdefault(name, [(0, clean[name])]).append((amount, rate))
    charts = {
        kind: make_chart(curves[kind], unit, "rate, %")
        for kind, unit in _UNITS.items()
        if kind in curves
    }
    table = pd.DataFrame(rows, columns=["name", "distortion", "amount", "rate"])
    return Section("Robustness", {"robustness": table}, {"charts": charts})
