"""Measure glyphparts beside Tesseract and RapidOCR, and print Markdown tables."""

import argparse
import sys
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import (
    crops,
    formats,
    lines,
    machine,
    pipeline,
    scenes,
    sizes,
    speed,
    surf,
    teaching,
    workers,
)
from benchmarks.harness import Bench, NotRun
from glyphparts.fonts.catalogue import installed_font_folders

TABLES = {
    "machine": machine.table,
    "teach": teaching.time_table,
    "crops": crops.rate_table,
    "methods": crops.method_table,
    "confidence": crops.confidence_table,
    "taught-font": teaching.taught_font_table,
    "extend": teaching.extension_table,
    "crop-speed": speed.crop_speed_table,
    "start-up": speed.start_up_table,
    "scaling": speed.scaling_table,
    "scenes": scenes.default_table,
    "sizes": sizes.table,
    "local-ransac": scenes.local_ransac_table,
    "lines": lines.line_table,
    "regions": lines.region_table,
    "pipeline": pipeline.table,
    "workers": workers.table,
    "surf": surf.table,
    "formats": formats.table,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("tables", nargs="*", metavar="TABLE", help=f"{', '.join(TABLES)}; by default all")
    add("--data", type=Path, required=True, help="holds crops/, scenes/ and formats/")
    add("--fonts", type=Path, action="append", help="a folder to search; by default the installed")
    add("--keep", type=Path, help="a folder that keeps taught models, for later runs to reuse")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"no such table: {', '.join(sorted(unknown))}")
    if not options.data.is_dir():
        parser.error(f"{options.data} is not a folder")
    fonts = options.fonts or installed_font_folders()
    with nullcontext(options.keep) if options.keep else TemporaryDirectory() as scratch:
        Path(scratch).mkdir(parents=True, exist_ok=True)
        bench = Bench(options.data.absolute(), fonts, Path(scratch).absolute())
        for name in options.tables or TABLES:
            print(f"Measuring {name}", file=sys.stderr)
            try:
                print(TABLES[name](bench), flush=True)
            except NotRun as reason:
                print(f"### {name}\n\nNot run: {reason}\n", flush=True)


if __name__ == "__main__":
    main()
