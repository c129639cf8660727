"""Results as JSON Lines and as CSV, a record at a time."""

import csv
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import IO, Any

from glyphparts.inputs.formulas import escape_formula
from glyphparts.inputs.origins import Origin


def write_jsonl(records: Iterable[Mapping[str, Any]], out: IO[str]) -> None:
    for record in records:
        out.write(json.dumps(record, ensure_ascii=False) + "\n")


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]], out: IO[str]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_inert(cell) for cell in row] for row in rows)


def write_result_csv[Result: Origin](
    columns: Sequence[str],
    results: Iterable[Result],
    out: IO[str],
    rows: Callable[[Result], Iterable[Sequence[object]]] | None = None,
) -> None:
    """A row of each result's fields, or its `rows`. If the first is a frame, `time` comes last."""
    results = iter(results)
    first = list(islice(results, 1))
    added = ["time"] if first and first[0].time is not None else []
    cells = (
        [*row, *(getattr(result, name) for name in added)]
        for result in chain(first, results)
        for row in (rows(result) if rows else [[getattr(result, name) for name in columns]])
    )
    write_csv([*columns, *added], cells, out)


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    # The writer would leave a carriage return unquoted, to start a new row.
    return escape_formula(cell.replace("\r", "\\r"))
