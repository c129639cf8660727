"""`glyphparts spot`"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from glyphparts.cli.answering import Answering, with_stdin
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
from glyphparts.spotting import DEFAULT_SCENE_METHOD, SCENE_METHODS

_NOTHING_FOUND = 3


class Format(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    CSV = "csv"
    HOCR = "hocr"
    ALTO = "alto"
    COCO = "coco"
    COCO_RESULTS = "coco-results"


def spot(
    images: Annotated[
        list[str], Argument(metavar="(IMAGE | FOLDER | -)...", help="Photographs or screenshots.")
    ],
    model: ModelPath = None,
    method: Annotated[
        str, Option(metavar="NAME", help=f"One of {', '.join(SCENE_METHODS)}.")
    ] = DEFAULT_SCENE_METHOD,
    chars: Chars = None,
    charset: Charset = None,
    pattern: Pattern = None,
    word_list: WordList = None,
    format: Annotated[Format, Option(help="How to print what was read.")] = Format.TEXT,
    coco_truth: Annotated[
        Path | None, Option(metavar="FILE", help="The COCO data set whose ids coco-results takes.")
    ] = None,
    draw: Annotated[
        Path | None, Option(metavar="DIR", help="Save each image with what was read laid over it.")
    ] = None,
    region: Annotated[
        list[str] | None,
        Option(metavar="X,Y,W,H", help="Read only this rectangle, in pixels. Repeatable."),
    ] = None,
    find: Annotated[
        str | None, Option(metavar="TEXT", help="List only where this text occurs, surest first.")
    ] = None,
    must_find: Annotated[
        bool, Option("--must-find", help=f"Exit with {_NOTHING_FOUND} if no text is found.")
    ] = False,
    min_size: Annotated[
        float, Option(metavar="PIXELS", help="Skip characters whose longest side is shorter.")
    ] = 0.0,
    max_angle: Annotated[
        float, Option(metavar="DEGREES", help="Skip characters turned further from upright.")
    ] = 180.0,
    min_confidence: Annotated[
        float, Option(metavar="P", help="Refuse lines and regions below this confidence.")
    ] = 0.0,
    dpi: Dpi = None,
    fps: Fps = None,
    changes: Changes = False,
    workers: Workers = None,
) -> None:
    """Find and read the characters of whole images, at any angle."""
    from glyphparts.api.spot import Spotter
    from glyphparts.exports.spotted import read_coco_truth, write_spotted
    from glyphparts.runtime.progress import log
    from glyphparts.spotting.search import ranked

    spotter = Spotter(
        model,
        method=method,
        chars=chars or (),
        charset=charset or (),
        pattern=pattern,
        word_list=word_list,
        min_size=min_size,
        max_angle=max_angle,
        min_confidence=min_confidence,
        regions=region or (),
        find=find,
        draw=draw,
        dpi=dpi,
        fps=fps,
        changes=changes,
        workers=workers,
    )
    truth = read_coco_truth(format, coco_truth, spotter.labels)
    with spotter.reading(with_stdin(images)) as answers:
        results = Answering(answers, quiet=find is not None)
        hits = None if find is None else ranked(results)
        write_spotted(results if hits is None else hits, format, spotter.labels, sys.stdout, truth)
    if hits is not None and not any(each.lines for each in hits):
        log.info("no image holds %r", find)
    raise Exit(results.status or _NOTHING_FOUND * (must_find and not results.has_text))
