"""Another program's answers, scored like our own."""

from pathlib import Path

import pyarrow as pa

from glyphparts.inputs.records import Record, match_records
from glyphparts.inputs.text import normalised
from glyphparts.reports.results import Evaluation
from glyphparts.stages.evaluate import Answer, answer_table, score
from glyphparts.stages.pictures import read_pictures
from glyphparts.stages.queries import QuerySet


def score_given_answers(path: Path, queries: QuerySet) -> Evaluation:
    records = match_records(path, [query.source for query in queries.queries])
    remaining = iter(records)
    tables = []
    for shard in queries.shards:
        pictures = read_pictures(shard)
        paired = [(pixels, next(remaining)) for _, pixels in pictures]
        answers = [_answer(record) for pixels, record in paired if pixels is not None]
        tables.append(answer_table(pictures, answers))
    return score(pa.concat_tables(tables), str(path), "predictions", queries)


def _answer(record: Record) -> Answer:
    label, confidence = record.get("label"), record.get("confidence")
    if "label" not in record and isinstance(record.get("text"), str):  # a line's
        label = normalised(record["text"])
    known = isinstance(confidence, int | float) and abs(confidence) < 1e30
    return None if label in (None, "") else str(label), record["confidence"] if known else 0.0
