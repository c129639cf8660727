"""The analysis of the arbitrary-fonts paper: where class distance and the other methods differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glyphparts.classification.references import SECTION, THOROUGH, References
from glyphparts.glyph import Floats, Pixels
from glyphparts.parts.describer import LEVELS_PER_UNIT, GlyphParts
from glyphparts.reports.pictures import thumbnail_uri
from glyphparts.reports.results import Evaluation, Results, Section
from glyphparts.search.index import sample_rows
from glyphparts.storage.model_file import Model

# In each pair the first letter is a part of the second.
PART_OF = (("I", "H"), ("L", "E"), ("P", "B"), ("C", "E"))

_GLYPHS_SHOWN = 11  # one row of the gallery
_QUERIES_EXPLAINED = 2
_CLASSES_EXPLAINED = 3
_PARTS_EXPLAINED = 6


@dataclass(frozen=True)
class Patch:
    """One part of a glyph whose picture runs from 0 to 1."""

    uri: str
    x: float
    y: float
    size: float
    distance: float = 0.0


def build(results: Results) -> Section | None:
    ours = next((each for each in results.undistorted if each.method == "class-distance"), None)
    if ours is None:
        return None
    peers = results.by_data[ours.data]
    others = [each for each in peers if each is not ours and each.model in (ours.model, "")]
    view = {
        "data": ours.data,
        "contests": [[_only_read_by(ours, each), _only_read_by(each, ours)] for each in others],
        "explained": _explain_some(results.model, ours, others) if results.model else [],
    }
    return Section("Analysis of parts", {"part_of": count_part_of([ours, *others])}, view)


def count_part_of(evaluations: Sequence[Evaluation]) -> pd.DataFrame:
    """For each method and pair, how often the part is read as the whole, and the reverse."""
    rows = []
    for each in evaluations:
        label, answer = (each.predictions[name].str.upper() for name in ("label", "answer"))
        for part, whole in PART_OF:
            as_whole = ((label == part) & (answer == whole)).sum()
            as_part = ((label == whole) & (answer == part)).sum()
            if (label == part).any():
                rows.append((each.method, part, whole, as_whole, as_part))
    return pd.DataFrame(rows, columns=["method", "part", "whole", "as_whole", "as_part"])


def _rows_only_read_by(winner: Evaluation, loser: Evaluation) -> pd.DataFrame:
    """The loser's predictions that only the winner has right."""
    return loser.predictions[winner.predictions["correct"] & ~loser.predictions["correct"]]


def _only_read_by(winner: Evaluation, loser: Evaluation) -> dict[str, object]:
    """Figures 3 and 5."""
    missed = _rows_only_read_by(winner, loser).fillna({"answer": ""})
    shown = missed.loc[sample_rows(missed.index.to_numpy(), _GLYPHS_SHOWN)]
    tiles = [
        (thumbnail_uri(pixels, 64), row)
        for place, row in zip(shown.index, shown.to_dict("records"), strict=True)
        if (pixels := winner.picture(place)) is not None
    ]
    return {"winner": winner.method, "loser": loser.method, "count": len(missed), "tiles": tiles}


def _explain_some(
    model: Model, ours: Evaluation, others: Sequence[Evaluation]
) -> list[dict[str, object]]:
    """Figure 4, for queries that class distance reads although most parts lie nearer elsewhere."""
    if SECTION not in model.sections:
        return []
    references = References(model.sections[SECTION])
    rows = ours.predictions[ours.predictions["correct"]]
    for each in others:
        if each.method == "single-voting" and len(outvoted := _rows_only_read_by(ours, each)):
            rows = outvoted
    best = ours.predictions.loc[rows.index].sort_values("confidence", ascending=False)
    chosen = best.drop_duplicates("label").drop_duplicates("family")[:_QUERIES_EXPLAINED]
    labels = [each.label for each in model.classes]
    return [
        {"row": row, **_explain(references, parts, labels)}
        for place, row in zip(chosen.index, chosen.to_dict("records"), strict=True)
        if (pixels := ours.picture(place)) is not None and (parts := references.describe(pixels))
    ]


def _explain(references: References, parts: GlyphParts, labels: Sequence[str]) -> dict[str, object]:
    queries, taught = parts.descriptors.astype(np.float32), np.flatnonzero(references.taught)
    found = [
        references.index.nearest(queries, references.lists_of([each]), THOROUGH.one_class)
        for each in taught.tolist()
    ]
    distances, rows = (np.array(each) for each in zip(*found, strict=True))
    distances /= LEVELS_PER_UNIT
    votes = np.bincount(distances.argmin(axis=0), minlength=len(taught))
    shown = sample_rows(np.lexsort(parts.places[:, :2].T), _PARTS_EXPLAINED)
    section = references.section
    classes = [
        {
            "label": labels[taught[each]],
            "distance": distances[each].sum(),
            "votes": votes[each],
            "patches": [
                _patch(section["pictures"][references.glyphs_of(row)], section["places"][row], far)
                for row, far in zip(rows[each, shown], distances[each, shown], strict=True)
            ],
        }
        for each in np.argsort(distances.sum(axis=1))[:_CLASSES_EXPLAINED]
    ]
    patches = [_patch(parts.picture, place) for place in parts.places[shown]]
    return {"count": len(queries), "patches": patches, "classes": classes}


def _patch(picture: Pixels, place: Floats, distance: float = 0.0) -> Patch:
    x, y, size = place.tolist()
    return Patch(thumbnail_uri(picture), round(x, 3), round(y, 3), round(size, 3), float(distance))
