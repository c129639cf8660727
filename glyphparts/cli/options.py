"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Chars = Annotated[
    list[str] | None,
    Option("--chars", metavar="TEXT", help="Characters to teach or to allow. Repeatable."),
]
Charset = Annotated[
    list[str] | None,
    Option(
        "--charset",
        metavar="NAME|FILE",
        help="latin, digits, ascii, hiragana, katakana, joyo-kanji, japanese, all, or a file of "
        "characters. Repeatable, and joined with --chars.",
    ),
]
Workers = Annotated[
    int | None,
    Option("--workers", metavar="N", min=1, help="Use at most N cores.  [default: all]"),
]
ModelPath = Annotated[
    Path | None,
    Option("--model", metavar="MODEL", help="A model file.  [default: the bundled ASCII model]"),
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
