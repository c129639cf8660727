"""`glyphparts show`"""

import json
from pathlib import Path
from textwrap import fill
from typing import Annotated, Any

from typer import Argument, Option

from glyphparts.cli.options import Json

_MOST_CHARACTERS, _MOST_SOURCES = 300, 10


def show(
    model: Annotated[
        Path | None, Argument(metavar="[MODEL]", help="[default: the bundled model]")
    ] = None,
    sheet: Annotated[
        Path | None, Option(metavar="FILE.png", help="Draw a picture of every character.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Say what a model knows, and where it came from."""
    from glyphparts.api.show import show

    record = show(model, sheet=sheet)
    print(json.dumps(record, ensure_ascii=False) if as_json else "\n".join(_lines(record)))


def _lines(record: dict[str, Any]) -> list[str]:
    from glyphparts.fonts.scripts import describe_labels

    labels = [each["label"] for each in record["classes"]]
    sources = [each["name"] for each in record["sources"]]
    rows = {
        "Model": record["model"],
        "Classes": f"{len(labels)} ({describe_labels(labels)})",
        "Characters": _some(labels, _MOST_CHARACTERS, " "),
        "Only in lines": _some(record["line_characters"], _MOST_CHARACTERS, " "),
        "Taught from": _some(sources, _MOST_SOURCES, ", "),
        "Line network": record["network"] or "none; `read` and `spot` teach it on each start",
        "Notice": record["notice"],
        "Methods": ", ".join(record["methods"]),
    }
    if own := record["settings"].get("transcripts"):
        rate = "" if own["cer"] is None else f", with {own['cer']}% errors on held-out lines"
        rows["Own lines"] = f"{own['images']} images{rate}"
    return [
        fill(text, 100, initial_indent=f"{name:15}", subsequent_indent=" " * 15)
        for name, text in rows.items()
        if text
    ]


def _some(names: list[str], most: int, separator: str) -> str:
    printable = (each if each.isprintable() else ascii(each)[1:-1] for each in names[:most])
    return separator.join(printable) + f" and {len(names) - most} more" * (len(names) > most)
