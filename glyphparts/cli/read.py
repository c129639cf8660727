"""`glyphparts read`"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from glyphparts.cli.answering import Answering, with_stdin
from glyphparts.cli.classify import Format
from glyphparts.cli.options import (
    Changes,
    Chars,
    Charset,
    Dpi,
    Fps,
    ModelPath,
    Pattern,
    WordList,
    Workers,
)
from glyphparts.inputs.origins import origin_name

if TYPE_CHECKING:
    from glyphparts.lines.results import ReadResult


def read(
    images: Annotated[
        list[str], Argument(metavar="(IMAGE | FOLDER | -)...", help="Images of one line each.")
    ],
    model: ModelPath = None,
    chars: Chars = None,
    charset: Charset = None,
    pattern: Pattern = None,
    word_list: WordList = None,
    format: Annotated[Format, Option(help="How to print the answers.")] = Format.TEXT,
    min_confidence: Annotated[
        float, Option(metavar="P", help="Give no text below this confidence.")
    ] = 0.0,
    explain: Annotated[
        Path | None,
        Option(metavar="DIR", help="Save a picture of each look at a line, and what it matched."),
    ] = None,
    dpi: Dpi = None,
    fps: Fps = None,
    changes: Changes = False,
    workers: Workers = None,
) -> None:
    """Read images of one word or line."""
    from glyphparts.api.read import LineReader

    reader = LineReader(
        model,
        chars=chars or (),
        charset=charset or (),
        pattern=pattern,
        word_list=word_list,
        min_confidence=min_confidence,
        explain=explain,
        dpi=dpi,
        fps=fps,
        changes=changes,
        workers=workers,
    )
    with reader.reading(with_stdin(images)) as answers:
        results = Answering(answers)
        _print(results, format)
    raise Exit(results.status)


def _print(results: Iterable[ReadResult], format: Format) -> None:
    from glyphparts.exports.records import write_jsonl, write_result_csv

    if format is Format.JSONL:
        write_jsonl((result.record() for result in results), sys.stdout)
    elif format is Format.CSV:
        columns = ("image", "page", "text", "confidence", "guess", "error")
        write_result_csv(columns, results, sys.stdout)
    else:
        for result in results:
            if result.error is None:
                text = "(unsure)" if result.text is None else result.text
                print(f"{origin_name(result)}\t{text}\t{result.confidence:.2f}")
