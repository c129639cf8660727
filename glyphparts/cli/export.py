"""`glyphparts export`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from glyphparts.cli.options import Chars, Charset, ConfigName, Fonts, Images, Workers, with_options


@with_options(fonts=Fonts, images=Images, chars=Chars, charset=Charset, workers=Workers)
def export(
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    config: ConfigName = None,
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
    **options: Any,
) -> None:
    """Write rendered glyphs or generated scenes as a data set for other programs."""
    from glyphparts.api.export import export as write

    written = write(config, out=out, format=format, scenes=scenes, split=split, **options)
    for folder, count in written.items():
        print(f"{count:,} images in {folder}")
