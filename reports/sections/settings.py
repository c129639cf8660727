"""What is needed to repeat a run."""

import json

from glyphparts.reports.results import Results, Section
from glyphparts.storage.runs import flatten_settings


def build(results: Results) -> Section:
    flat = flatten_settings(results.record.settings)
    texts = {key: json.dumps(value, ensure_ascii=False) for key, value in sorted(flat.items())}
    return Section("Settings and versions", view={"settings": texts})
