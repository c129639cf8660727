"""The table in which the page keeps what was confirmed or corrected."""

import io
from pathlib import Path

from glyphparts.errors import UsageError
from glyphparts.exports.records import write_csv
from glyphparts.inputs.labels import PATH_HEADINGS, TEXT_HEADINGS
from glyphparts.inputs.tables import read_table
from glyphparts.runtime.publish import publish_file
from glyphparts.storage.locks import lock_beside

NAME = "corrections.csv"


def read_corrections(table: Path) -> dict[str, str]:
    """Each image's text, by its path within the folder."""
    if not table.exists():
        return {}
    rows = read_table(table, {"path": PATH_HEADINGS, "text": TEXT_HEADINGS}, only=True)
    return {row.cells[0].replace("\\", "/"): row.cells[1] for row in rows}


def save_correction(table: Path, name: str, text: str | None) -> None:
    """None takes one back. The file is read anew, as its owner may have edited it meanwhile."""
    if text is not None and not text.replace("\n", "").isprintable():
        raise UsageError("the text holds a character that cannot be printed")
    with lock_beside(table):
        rows = read_corrections(table) | {name: text}
        write_csv(
            ("path", "text"), [x for x in rows.items() if x[1] is not None], out := io.StringIO()
        )
        with publish_file(table) as file:
            file.write(out.getvalue().encode("utf-8-sig"))  # which Excel needs to see UTF-8
