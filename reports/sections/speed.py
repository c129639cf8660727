"""Time and memory of each stage, and the speed of recognition."""

import pandas as pd

from glyphparts.reports.results import Results, Section


def build(results: Results) -> Section:
    stages = pd.DataFrame([each.model_dump() for each in results.record.stages])
    recognition = pd.DataFrame(
        [
            (results.name(each), each.data, each.images_per_second, each.latency_seconds)
            for each in results.undistorted
            if each.images_per_second
        ],
        columns=["name", "data", "images_per_second", "latency_seconds"],
    ).astype({"images_per_second": float, "latency_seconds": float})
    tables = {"stages": stages, "recognition": recognition}
    return Section("Time and memory", tables | {"recall": _recall(results)})


def _recall(results: Results) -> pd.DataFrame:
    """Of each index against exact search, which its section stores."""
    sections = results.model.sections if results.model else {}
    rows = [
        (name, search, 100 * float(sections[name][key][0]))
        for name in sections
        for search, key in (("quick", "recall"), ("thorough", "thorough_recall"))
        if key in sections[name]
    ]
    return pd.DataFrame(rows, columns=["section", "search", "recall"])
