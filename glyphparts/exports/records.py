"""Results as JSON Lines and as CSV, a record at a time."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any

from glyphparts.inputs.formulas import escape_formula


def write_jsonl(records: Iterable[Mapping[str, Any]], out: IO[str]) -> None:
    for record in records:
        out.write(json.dumps(record, ensure_ascii=False) + "\n")


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]], out: IO[str]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_inert(cell) for cell in row] for row in rows)


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    # The writer would leave a carriage return unquoted, to start a new row.
    return escape_formula(cell.replace("\r", "\\r"))
