"""What was taught, what was held out, and what was skipped."""

import pandas as pd

from glyphparts.reports.results import Results, Section
from glyphparts.storage.runs import SkippedRecord, SourceRecord


def build(results: Results) -> Section | None:
    record = results.record
    if not record.sources and not record.skipped:
        return None
    sources = pd.DataFrame(map(dict, record.sources), columns=list(SourceRecord.model_fields))
    skipped = pd.DataFrame(map(dict, record.skipped), columns=list(SkippedRecord.model_fields))
    sides = sources.groupby("side", sort=False).agg(
        families=("family", "nunique"), faces=("name", "size"), glyphs=("glyphs", "sum")
    )
    tables = {
        "split": sides.reset_index(),
        "sources": sources.sort_values(["side", "name"]),
        "skipped": skipped,
    }
    return Section("Data", tables)
