"""The README's table, copied from the page of benchmarks. It measures nothing itself."""

import re
from pathlib import Path

from benchmarks.page import Page
from benchmarks.table import Table

README = Path(__file__).parents[1] / "README.md"

Cell = tuple[str, str, str]  # a table, how its row begins, and a column


def _pair(
    table: str, row: str, ours: str = "glyphparts", theirs: str = "PP-OCR"
) -> tuple[Cell, Cell]:
    return (table, row, ours), (table, row, theirs)


def _scene(name: str, column: str) -> tuple[Cell, Cell]:
    return ("scenes", f"{name} | glyphparts", column), ("scenes", f"{name} | RapidOCR", column)


_ON_PPOCR = "Our network", "PP-OCR itself"
# A task that ends in "errors" or "seconds" is won by the lower figure.
_ROWS = {
    "Words cut from photographs (IIIT5K), % right": _pair("text", "iiit5k"),
    "Small, blurred words (ICDAR 2015), % right": _pair("text", "icdar2015"),
    "Signs and covers in whole photographs, F1": _scene("photos", "F1"),
    "Screenshots, % of lines right": _pair("whole-images", "screens | bundled", theirs="RapidOCR"),
    "A game's pixel text, taught its font, % of lines right": _pair("text", "pixel-game"),
    "Photographs of meters, taught a font and 20 others, % right": _pair(
        "ppocr", "meter-photos", *_ON_PPOCR
    ),
    "Old Greek print, taught 8 fonts and 50 lines, % character errors": _pair(
        "ppocr", "greek", *_ON_PPOCR
    ),
    "A taught font at any angle and size, in generated scenes, F1": _scene("scattered", "F1"),
    "Decorated letters, taught 763 other faces, partly of the same designer, % right": _pair(
        "crops", "decorative"
    ),
    "Letters cut from photographs (ICDAR 2003, none held out), % right": _pair("crops", "icdar03"),
    "Words a second on one core, from images in memory": _pair("line-speed", "iiit5k"),
    "A screenshot, CPU seconds": _pair("whole-images", "screens | bundled", "CPU s", "RapidOCR's"),
}


def headlines(page: Page) -> Table:
    table, blocks = (
        Table("The better figure is in bold.", ["Task", "glyphparts", "PP-OCR"]),
        page.blocks(),
    )
    for task, cells in _ROWS.items():
        figures = [_held_out(blocks[name], row, column) for name, row, column in cells]
        numbers = [float(each.replace(",", "")) for each in figures]
        best = min(numbers) if task.endswith(("errors", "seconds")) else max(numbers)
        table.add(
            task, *(f"**{x}**" if n == best else x for x, n in zip(figures, numbers, strict=True))
        )
    return table


def _held_out(block: str, row: str, column: str) -> str:
    """The figure in brackets, which is for the odd-numbered images, if there is one."""
    header, *rows = (line.strip("| ") for line in block.split("\n") if line.startswith("|"))
    cells = next(each for each in rows if each.startswith(row)).split(" | ")
    figure: str = re.findall(r"[\d.,]+", cells[header.split(" | ").index(column)])[-1]
    return figure


if __name__ == "__main__":
    from benchmarks.__main__ import PAGE

    Page(README, "").write("headlines", str(headlines(Page(PAGE, ""))))
