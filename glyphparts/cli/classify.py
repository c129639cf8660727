"""`glyphparts classify`"""

import sys
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from glyphparts.classification import CROP_METHODS, DEFAULT_CROP_METHOD
from glyphparts.cli.answering import Answering, with_stdin
from glyphparts.cli.options import Changes, Chars, Charset, Dpi, Fps, ModelPath, Workers
from glyphparts.inputs.origins import origin_name

if TYPE_CHECKING:
    from glyphparts.classification.results import CropResult


class Format(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    CSV = "csv"


def classify(
    images: Annotated[
        list[str], Argument(metavar="(IMAGE | FOLDER | -)...", help="Crops of one character each.")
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
    dpi: Dpi = None,
    fps: Fps = None,
    changes: Changes = False,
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
        dpi=dpi,
        fps=fps,
        changes=changes,
        workers=workers,
    )
    with classifier.reading(with_stdin(images)) as answers:
        results = Answering(answers)
        _print(results, format)
    raise Exit(results.status)


def _print(results: Iterable[CropResult], format: Format) -> None:
    from glyphparts.exports.records import write_jsonl, write_result_csv

    if format is Format.JSONL:
        write_jsonl((result.record() for result in results), sys.stdout)
    elif format is Format.CSV:
        columns = ("image", "page", "label", "confidence", "name", "error")
        write_result_csv(columns, results, sys.stdout)
    else:
        for result in results:
            if result.error is None:
                answer = f"{result.label or '(none)'}\t{result.confidence:.2f}\t{result.name}"
                print(f"{origin_name(result)}\t{answer}".removesuffix("\t"))
