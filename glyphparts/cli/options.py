"""Options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

ConfigName = Annotated[
    str | None,
    Argument(metavar="PRESET|CONFIG.toml", help="A packaged preset such as demo, or a file."),
]
Fonts = Annotated[
    list[str] | None,
    Option("--fonts", metavar="PATH", help="A font, a folder or an installed family. Repeatable."),
]
Images = Annotated[
    list[str] | None,
    Option("--images", metavar="FOLDER|LABELS.csv", help="Labelled images. Repeatable."),
]
Lines = Annotated[
    list[str] | None,
    Option(
        "--lines",
        metavar="LABELS.csv|FOLDER",
        help="Images with their text: a table of path and text, or a folder with a NAME.gt.txt "
        "beside each image. Repeatable.",
    ),
]
Chars = Annotated[
    list[str] | None,
    Option("--chars", metavar="TEXT", help="Characters to teach or to allow. Repeatable."),
]
Charset = Annotated[
    list[str] | None,
    Option(
        "--charset",
        metavar="NAME|FILE",
        help="latin, digits, ascii, hiragana, katakana, joyo-kanji, japanese, all, a Unicode "
        "script such as cyrillic, or a file of characters. Repeatable, and "
        "joined with --chars.",
    ),
]
Network = Annotated[
    str | None,
    Option(
        "--network",
        metavar="NAME|FOLDER",
        help="The line network: glyphparts, ppocr (downloads 31 MB), or a folder of its files.",
    ),
]
Workers = Annotated[
    int | None,
    Option("--workers", metavar="N", min=1, help="Use at most N cores.  [default: all]"),
]
Dpi = Annotated[
    float | None,
    Option("--dpi", metavar="N", help="Pixels an inch for a PDF.  [default: 200, or a scan's own]"),
]
Fps = Annotated[
    float | None,
    Option("--fps", metavar="N", help="Read N frames a second of a video or an animation."),
]
Changes = Annotated[
    bool, Option("--changes", help="Print a frame or an image only when the text has changed.")
]
Pattern = Annotated[
    str | None,
    Option("--pattern", metavar="REGEX", help="Read only texts that match this expression."),
]
WordList = Annotated[
    Path | None,
    Option("--word-list", metavar="FILE", help="Read only words of this file, one on each line."),
]
ModelPath = Annotated[
    Path | None,
    Option("--model", metavar="MODEL", help="A model file.  [default: the bundled model]"),
]
WorkspaceLocation = Annotated[
    str | None,
    Option(
        "--workspace",
        metavar="DIR",
        help="A folder or s3:// URL for shards, models and reports.  [default: ./workspace]",
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object in place of the summary.")]

Command = Callable[..., None]


def with_options(**options: Any) -> Callable[[Command], Command]:
    """Declare to Typer the options that a command only passes on, and so takes as `**options`."""

    def declare(command: Any) -> Any:
        signature = inspect.signature(command)
        *own, _ = signature.parameters.values()
        passed_on = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
            for name, option in options.items()
        ]
        command.__signature__ = signature.replace(parameters=[*own, *passed_on])
        return command

    return declare
