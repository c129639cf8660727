"""Spotting: scores, the four tables of Iwamura, Kobayashi and Kise, a curve, and marked scenes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from glyphparts.reports.charts import make_chart
from glyphparts.reports.results import Results, Section
from glyphparts.reports.scene_pictures import marked_scene
from glyphparts.reports.scene_scores import SceneEvaluation, precision_recall, summarise
from glyphparts.synthesis.scenes.truth import MIXTURE

_MOST_SHOWN = 12
_PAPER_ORDER = {"hiragana": 0, "katakana": 1, "kanji": 2, MIXTURE: 4}

Row = dict[str, object]


def build(results: Results) -> Section | None:
    if not results.scenes:
        return None
    several = len({each.model for each in results.scenes}) > 1
    named = [
        (f"{e.method} ({e.model})" if several and e.model else e.method, e) for e in results.scenes
    ]
    scores = [_key(name, each) | summarise(each.scenes) for name, each in named]
    by_script = [row for name, each in named for row in _by_script(name, each)]
    references = [
        {"name": name, "script": script, "features": features}
        for name, each in dict(named).items()
        for script, features in each.reference_features.items()
    ]
    curves = {f"{name}: {each.data}": precision_recall(each.scenes) for name, each in named}
    curves = {name: points for name, points in curves.items() if points}
    points = [(name, *point) for name, each in curves.items() for point in each]
    tables = {
        "spotting": pd.DataFrame(scores),
        "spotting_by_script": pd.DataFrame(by_script),
        "spotting_references": pd.DataFrame(references, columns=["name", "script", "features"]),
        "spotting_curves": pd.DataFrame(points, columns=["name", "recall", "precision"]),
        "spotting_mistakes": pd.DataFrame(
            [row for name, each in named for row in _mistakes(name, each)]
        ),
    }
    view = {
        "scores": scores,
        "references": _across(references, ["name"]),
        "queries": _across(by_script, ["name", "data"]),
        "curve": make_chart(curves, "recall, %", "precision, %") if curves else None,
        "pictures": list(_pictures(named)),
    }
    return Section("Spotting", tables, view)


def _key(name: str, evaluation: SceneEvaluation) -> Row:
    return {
        "name": name,
        "model": evaluation.model,
        "method": evaluation.method,
        "data": evaluation.data,
    }


def _by_script(name: str, evaluation: SceneEvaluation) -> Iterator[Row]:
    groups = defaultdict(list)
    for scene in evaluation.scenes:
        groups[scene.truth.script].append(scene)
    for script, scenes in groups.items():
        timed = [each for each in scenes if each.seconds]
        work: dict[str, list[float]] = {
            "features": [each.features or 0 for each in timed],
            "seconds": [sum(each.seconds.values()) for each in timed],
            "search_seconds": [each.seconds.get("search", 0) for each in timed],
        }
        means = {key: float(np.mean(values)) if timed else None for key, values in work.items()}
        yield {**_key(name, evaluation), "script": script, **summarise(scenes), **means}


def _mistakes(name: str, evaluation: SceneEvaluation) -> Iterator[Row]:
    for scene in evaluation.scenes:
        for outcome, marks, wrong in (
            ("missed", scene.truth, scene.is_missed),
            ("false", scene.found, scene.counted & ~scene.is_hit),
        ):
            for index in np.flatnonzero(wrong):
                x, y = marks.quads[index].mean(axis=0).tolist()
                place = {"scene": scene.name, "x": round(x), "y": round(y)}
                yield {
                    **_key(name, evaluation),
                    **place,
                    "outcome": outcome,
                    "label": marks.labels[index],
                }


def _across(rows: Sequence[Row], keys: list[str]) -> dict[str, object]:
    """Rows regrouped with a column for each script, as the paper sets them."""
    scripts = sorted(
        {str(row["script"]) for row in rows}, key=lambda s: (_PAPER_ORDER.get(s, 3), s)
    )
    grouped: dict[tuple[object, ...], dict[object, Row]] = defaultdict(dict)
    for row in rows:
        grouped[tuple(row[key] for key in keys)][row["script"]] = row
    return {"scripts": scripts, "rows": dict(grouped)}


def _pictures(named: Sequence[tuple[str, SceneEvaluation]]) -> Iterator[Row]:
    """The sets take turns, and each shows its scenes with the most mistakes first."""
    turns = []
    for name, evaluation in named:
        readable = [i for i, scene in enumerate(evaluation.scenes) if scene.error is None]
        mistakes = [
            int(s.is_missed.sum() + (s.counted & ~s.is_hit).sum()) for s in evaluation.scenes
        ]
        ranked = sorted(readable, key=lambda index: -mistakes[index])
        turns += [(turn, name, evaluation, index) for turn, index in enumerate(ranked)]
    for _, name, evaluation, index in sorted(turns, key=lambda each: each[0])[:_MOST_SHOWN]:
        if picture := marked_scene(evaluation, index):
            yield {**_key(name, evaluation), "scene": evaluation.scenes[index].name, **picture}
