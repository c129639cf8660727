"""Another program's answers, scored like our own."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from glyphparts.errors import UsageError
from glyphparts.inputs.labels import LABEL_HEADINGS, PATH_HEADINGS
from glyphparts.inputs.tables import read_table
from glyphparts.inputs.text import read_text
from glyphparts.progress import log
from glyphparts.reports.results import Evaluation
from glyphparts.stages.evaluate import Answer, answer_table, score
from glyphparts.stages.pictures import read_pictures
from glyphparts.stages.queries import QuerySet

Record = Mapping[str, Any]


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
    known = isinstance(confidence, int | float) and abs(confidence) < 1e30
    return None if label in (None, "") else str(label), record["confidence"] if known else 0.0


def match_records(path: Path, images: Sequence[str]) -> list[Record]:
    """A file's record for each image; empty where it has none.

    The other program may have run in any folder, so paths are matched from their ends.
    """
    by_ending = defaultdict(set)
    for image in images:
        parts = PurePosixPath(image).parts
        for length in range(1, len(parts) + 1):
            by_ending[parts[-length:]].add(image)
    best: dict[str, tuple[int, Record]] = {}
    for record in read_records(path):
        parts = PurePosixPath(record["image"].replace("\\", "/")).parts
        ending = next((parts[at:] for at in range(len(parts)) if parts[at:] in by_ending), None)
        if ending is None:
            continue
        image, *others = by_ending[ending]
        if others:
            raise UsageError(f"{path}: {record['image']} could be several images; give its folder")
        if len(ending) > best.get(image, (0, {}))[0]:
            best[image] = (len(ending), record)
    if not best:
        raise UsageError(f"{path} names none of the images, such as {images[0]}")
    if missing := len(set(images) - best.keys()):
        log.warning("%s has no answer for %d images, which count as wrong", path, missing)
    return [best.get(image, (0, {}))[1] for image in images]


def read_records(path: Path) -> list[Record]:
    """From JSON Lines with an `image` in each, or from a `path,label` table."""
    if path.suffix.lower() in (".csv", ".tsv"):
        rows = read_table(path, {"path": PATH_HEADINGS, "label": LABEL_HEADINGS})
        return [{"image": row.cells[0], "label": row.cells[1]} for row in rows]
    records: list[Record] = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            record = json.loads(line) if line.strip() else {"image": ""}
        except ValueError:
            record = None
        if not isinstance(record, dict) or not isinstance(record.get("image"), str):
            raise UsageError(f'{path}, line {number}: not a JSON object with an "image"')
        if record["image"]:
            records.append(record)
    return records
