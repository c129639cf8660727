"""Which labels are taken for which."""

import pandas as pd

from glyphparts.reports.results import Evaluation, Results, Section

_MOST_CLASSES = 64
_LISTED = 14


def build(results: Results) -> Section | None:
    if not results.evaluations:
        return None
    keys = ["model", "method", "data", "label", "answer"]
    predictions = pd.concat([each.predictions[keys] for each in results.undistorted])
    counts = predictions.groupby(keys, dropna=False).size().reset_index(name="count")
    matrices = [_matrix(each) for each in results.detailed]
    return Section("Confusion", {"confusion": counts}, {"matrices": matrices})


def _matrix(evaluation: Evaluation) -> dict[str, object]:
    """All classes, or of very many those in the commonest confusions."""
    predictions = evaluation.predictions
    pairs = predictions.groupby(["label", "answer"]).size()
    counts = dict(zip(pairs.index, pairs.tolist(), strict=True))
    totals = predictions["label"].value_counts().to_dict()
    errors = sorted((pair for pair in counts if pair[0] != pair[1]), key=lambda p: -counts[p])
    ranked = dict.fromkeys([*(label for pair in errors for label in pair), *totals])
    return {
        "evaluation": evaluation,
        "labels": sorted(list(ranked)[:_MOST_CLASSES], key=str),
        "cut": len(ranked) > _MOST_CLASSES,
        "counts": counts,
        "totals": totals,
        "commonest": errors[:_LISTED],
    }
