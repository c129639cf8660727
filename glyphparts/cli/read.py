"""`glyphparts read`"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from glyphparts.cli.answering import Answering
from glyphparts.cli.classify import Format
from glyphparts.cli.options import Chars, Charset, ModelPath, Workers

if TYPE_CHECKING:
    from glyphparts.lines.results import ReadResult


def read(
    images: Annotated[
        list[str], Argument(metavar="(IMAGE | FOLDER)...", help="Images of one line each.")
    ],
    model: ModelPath = None,
    chars: Chars = None,
    charset: Charset = None,
    format: Annotated[Format, Option(help="How to print the answers.")] = Format.TEXT,
    min_confidence: Annotated[
        float, Option(metavar="P", help="Give no text below this confidence.")
    ] = 0.0,
    explain: Annotated[
        Path | None,
        Option(metavar="DIR", help="Save a picture of each look at a line, and what it matched."),
    ] = None,
    workers: Workers = None,
) -> None:
    """Read images of one word or line."""
    from glyphparts.api.read import LineReader

    reader = LineReader(
        model,
        chars=chars or (),
        charset=charset or (),
        min_confidence=min_confidence,
        explain=explain,
        workers=workers,
    )
    with reader.reading(images) as answers:
        results = Answering(answers)
        _print(results, format)
    raise Exit(results.status)


def _print(results: Iterable["ReadResult"], format: Format) -> None:
    from glyphparts.exports.records import write_csv, write_jsonl

    if format is Format.JSONL:
        write_jsonl((result.record() for result in results), sys.stdout)
    elif format is Format.CSV:
        columns = ("image", "page", "text", "confidence", "guess", "error")
        write_csv(columns, ([getattr(r, each) for each in columns] for r in results), sys.stdout)
    else:
        for result in results:
            if result.error is None:
                page = "" if result.page is None else f" (page {result.page})"
                text = "(unsure)" if result.text is None else result.text
                print(f"{result.image}{page}\t{text}\t{result.confidence:.2f}")
