"""`glyphparts classify`"""

import sys
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from glyphparts.classification import CROP_METHODS, DEFAULT_CROP_METHOD
from glyphparts.cli.answering import Answering
from glyphparts.cli.options import Chars, Charset, ModelPath, Workers

if TYPE_CHECKING:
    from glyphparts.classification.results import CropResult


class Format(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    CSV = "csv"


def classify(
    images: Annotated[
        list[str], Argument(metavar="(IMAGE | FOLDER)...", help="Crops of one character each.")
    ],
    model: ModelPath = None,
    method: Annotated[
        str, Option(metavar="NAME", help=f"One of {', '.join(CROP_METHODS)}.")
    ] = DEFAULT_CROP_METHOD,
    chars: Chars = None,
    charset: Charset = None,
    format: Annotated[Format, Option(help="How to print the answers.")] = Format.TEXT,
    min_confidence: Annotated[
        float, Option(metavar="P", help="Give no label below this confidence.")
    ] = 0.0,
    explain: Annotated[
        Path | None,
        Option(metavar="DIR", help="Save a picture of each crop's parts and what they matched."),
    ] = None,
    workers: Workers = None,
) -> None:
    """Read cropped characters."""
    from glyphparts.api.classify import Classifier

    classifier = Classifier(
        model,
        method=method,
        chars=chars or (),
        charset=charset or (),
        min_confidence=min_confidence,
        explain=explain,
        workers=workers,
    )
    with classifier.reading(images) as answers:
        results = Answering(answers)
        _print(results, format)
    raise Exit(results.status)


def _print(results: Iterable["CropResult"], format: Format) -> None:
    from glyphparts.exports.records import write_csv, write_jsonl

    if format is Format.JSONL:
        write_jsonl((result.record() for result in results), sys.stdout)
    elif format is Format.CSV:
        columns = ("image", "page", "label", "confidence", "name", "error")
        write_csv(columns, ([getattr(r, each) for each in columns] for r in results), sys.stdout)
    else:
        for result in results:
            if result.error is None:
                page = "" if result.page is None else f" (page {result.page})"
                answer = f"{result.label or '(none)'}\t{result.confidence:.2f}\t{result.name}"
                print(f"{result.image}{page}\t{answer}".removesuffix("\t"))
