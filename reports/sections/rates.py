"""The recognition rate of each method, with its interval."""

import pandas as pd

from glyphparts.reports.metrics import estimate_rate
from glyphparts.reports.results import Evaluation, Results, Section


def build(results: Results) -> Section | None:
    if not results.evaluations:
        return None
    table = pd.DataFrame([_row(results, each) for each in results.undistorted])
    return Section("Recognition rate", {"rates": table}, {"not_run": results.not_run})


def _row(results: Results, evaluation: Evaluation) -> dict[str, object]:
    predictions = evaluation.predictions
    folded, exact = estimate_rate(predictions), estimate_rate(predictions, "exact")
    return {
        "name": results.name(evaluation),
        "model": evaluation.model,
        "method": evaluation.method,
        "data": evaluation.data,
        "images": len(predictions),
        "families": predictions["family"].nunique(),
        "rate": folded.value,
        "rate_low": folded.low,
        "rate_high": folded.high,
        "exact": exact.value,
        "exact_low": exact.low,
        "exact_high": exact.high,
    }
