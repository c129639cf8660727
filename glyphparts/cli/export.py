"""`glyphparts export`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from glyphparts.cli.options import Chars, Charset, Workers
from glyphparts.cli.run import ConfigName, Fonts, Images


def export(
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    config: ConfigName = None,
    fonts: Fonts = None,
    images: Images = None,
    chars: Chars = None,
    charset: Charset = None,
    format: Annotated[
        str, Option(metavar="folders|coco", help="A folder for each class, or COCO's JSON.")
    ] = "folders",
    scenes: Annotated[
        int, Option(metavar="N", help="Generate N scenes of each kind, in place of single glyphs.")
    ] = 0,
    split: Annotated[
        str | None,
        Option(
            metavar="family|none",
            help="Part train from test by font family.  [default: as configured, or else none]",
        ),
    ] = None,
    workers: Workers = None,
) -> None:
    """Write rendered glyphs or generated scenes as a data set for other programs."""
    from glyphparts.api.export import export as write

    settings = {"fonts": fonts, "images": images, "chars": chars, "charset": charset}
    written = write(
        config, out=out, format=format, scenes=scenes, workers=workers, split=split, **settings
    )
    for folder, count in written.items():
        print(f"{count:,} images in {folder}")
