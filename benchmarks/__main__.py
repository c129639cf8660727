"""Measure glyphparts beside Tesseract and RapidOCR, and rewrite the tables of the benchmarks."""

import argparse
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import (
    crops,
    exact_search,
    formats,
    growth,
    interfaces,
    kana,
    lines,
    local_ransac,
    machine,
    numbers,
    own_lines,
    pages,
    paper,
    pipeline,
    ppocr,
    scenes,
    sequences,
    service,
    sizes,
    speed,
    start_up,
    stress,
    sureness,
    surf,
    teaching,
    text,
    workers,
)
from benchmarks.harness import Bench, NotRun
from benchmarks.page import Page
from benchmarks.table import Table
from glyphparts.baselines.program import PeerError
from glyphparts.fonts.catalogue import installed_font_folders

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"

# In the order of the page. The last four time nothing, so do not need a quiet machine.
TABLES: dict[str, Callable[[Bench], Table]] = {
    "machine": machine.table,
    "teach": teaching.time_table,
    "crops": crops.rate_table,
    "crop-speed": speed.table,
    "confidence": crops.confidence_table,
    "methods": crops.method_table,
    "taught-font": teaching.taught_font_table,
    "extend": teaching.extension_table,
    "text": text.rate_table,
    "line-speed": text.speed_table,
    "new-scripts": text.new_script_table,
    "joined-scripts": own_lines.joined_table,
    "own-lines": own_lines.table,
    "ppocr": ppocr.table,
    "sureness": sureness.table,
    "numbers": numbers.number_table,
    "strangers": numbers.stranger_table,
    "patterns": sureness.pattern_table,
    "whole-images": pages.table,
    "pages": pages.stress_table,
    "scenes": scenes.table,
    "sizes": sizes.table,
    "lines": lines.line_table,
    "regions": lines.region_table,
    "start-up": start_up.table,
    "service": service.table,
    "interfaces": interfaces.table,
    "stages": growth.stage_table,
    "many-images": growth.memory_table,
    "sequences": sequences.table,
    "pipeline": pipeline.table,
    "workers": workers.table,
    "kills": stress.kill_table,
    "local-ransac": local_ransac.table,
    "kana": kana.table,
    "paper": paper.rate_table,
    "paper-run": paper.cost_table,
    "surf": surf.speed_table,
    "surf-scale": surf.scale_table,
    "exact-search": exact_search.table,
    "formats": formats.table,
    "mutations": stress.mutation_table,
}


def measure_table(name: str, bench: Bench) -> Table:
    """Whatever goes wrong becomes a gap, so that it costs no other table."""
    failed = Table("", [])
    try:
        with failed.optional():
            table = TABLES[name](bench)
            if table.rows or table.gaps:
                return table
            raise NotRun("--data has none of its sets")
    except Exception as error:  # noqa: BLE001
        traceback.print_exc()
        failed.gaps.append(error)
    return failed


def renew(names: Iterable[str], bench: Bench, page: Page) -> int:
    """Returns the exit status: 1 if something failed, rather than lacked its data or its peer."""
    incomplete: dict[str, list[Exception]] = {}
    for name in names:
        print(f"Measuring {name}", file=sys.stderr)
        started = time.monotonic()
        table = measure_table(name, bench)
        print(f"### {name}\n\n{table}\n", flush=True)
        page.enter(name, table)
        print(f"{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
        if table.gaps:
            incomplete[name] = table.gaps
    if incomplete:
        print(f"Incomplete: {' '.join(incomplete)}", file=sys.stderr)
    gaps = (gap for each in incomplete.values() for gap in each)
    return int(not all(isinstance(gap, NotRun | PeerError) for gap in gaps))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("tables", nargs="*", metavar="TABLE", help=f"{', '.join(TABLES)}; by default all")
    add("--data", type=Path, required=True, help="holds crops/, text/, scenes/ and the other sets")
    add("--fonts", type=Path, action="append", help="a folder to search; by default the installed")
    add("--keep", type=Path, help="a folder that keeps taught models, for later runs to reuse")
    add("--page", type=Path, default=PAGE, help="a copy of docs/benchmarks.md to rewrite instead")
    options = parser.parse_args()
    names = options.tables or list(TABLES)
    page = Page(options.page, f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC")
    if unknown := set(names) - set(TABLES):
        parser.error(f"no such table: {', '.join(sorted(unknown))}")
    for folder in (options.data, *(options.fonts or ())):
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    if not page.path.is_file() or set(names) - set(page.blocks()):
        parser.error(f"{page.path} is not a page with a place for each table")
    os.environ.pop("PREFECT_API_URL", None)  # the runs are timed with servers of their own
    fonts = options.fonts or installed_font_folders()
    with TemporaryDirectory(prefix="glyphparts-bench-") as scratch:
        models = Path(options.keep or scratch).absolute()
        sys.exit(renew(names, Bench(options.data.absolute(), fonts, Path(scratch), models), page))


if __name__ == "__main__":
    main()
