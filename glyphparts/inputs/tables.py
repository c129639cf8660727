"""CSV and TSV files as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice
from pathlib import Path

from glyphparts.errors import UsageError
from glyphparts.inputs.formulas import unescape_formula
from glyphparts.inputs.text import read_text

_DELIMITERS = ",;\t|"
_DECLARED_DELIMITER = re.compile(rf'"?sep=([{_DELIMITERS}])', re.IGNORECASE)  # Excel's first line
_HEADER_WITHIN_LINES = 50

Columns = Mapping[str, Sequence[str]]  # each wanted column, with the other headings it may have


class MissingHeaderError(UsageError):
    """No row of a table names the wanted columns."""


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: tuple[str, ...]  # in the order of the wanted columns


def read_table(path: Path, columns: Columns, only: bool = False) -> list[Row]:
    """The rows under the header, which may follow a title. Empty rows are left out.

    `only` refuses further columns, for a table that is to be written back.
    """
    lines = io.StringIO(read_text(path)).readlines()
    # The header decides the delimiter. Sniffing would be misled by the labels "," and ";".
    for number, line in enumerate(islice(lines, _HEADER_WITHIN_LINES), 1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            headings = [_plain(cell) for cell in line.split(delimiter)]
            places = _places(headings, columns)
            if places is not None:
                if only and len(list(filter(None, headings))) > len(columns):
                    raise UsageError(f"{path} may have only the columns {','.join(columns)}")
                body = lines[number:] if len(headings) > 1 else _quote_lone(lines[number:])
                rows = _parse_rows(path, body, delimiter, first_line=number + 1)
                return list(_select(path, rows, headings, places))
    raise MissingHeaderError(f"{path} has no header row; begin it with {','.join(columns)}")


def read_cells(path: Path, is_title: Callable[[str], bool]) -> list[Row]:
    """Every cell of a table that has no header, below any lines of title."""
    lines = io.StringIO(read_text(path)).readlines()
    declared = _DECLARED_DELIMITER.match("".join(lines[:1]))
    body = list(dropwhile(lambda line: line.isspace() or is_title(line), lines[bool(declared) :]))
    unquoted = re.sub(r'"[^"\n]*"', "", "".join(_quote_lone(body)))
    delimiter = declared[1] if declared else max("\t" + _DELIMITERS, key=unquoted.count)
    if delimiter not in unquoted:
        body = _quote_lone(body)
    return list(_parse_rows(path, body, delimiter, first_line=len(lines) - len(body) + 1))


def _quote_lone(lines: list[str]) -> list[str]:
    """In a table of one column, a line that is only a comma is a label and not an empty row."""
    return [re.sub(r"^([,;|])$", r'"\1"', line) for line in lines]


def _parse_rows(path: Path, lines: list[str], delimiter: str, first_line: int) -> Iterator[Row]:
    """Every cell of each row that is not empty."""
    # A quote typed bare is a label. Left so, it would swallow every row up to the next one.
    bare_quote = re.compile(rf'(^|[{delimiter}])"(?=[{delimiter}]|$)')
    quoted = (bare_quote.sub(r'\1""""', line) if line.count('"') % 2 else line for line in lines)
    reader = csv.reader(quoted, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first_line
    try:
        for cells in reader:
            if any(stripped := tuple(unescape_formula(cell.strip()) for cell in cells)):
                yield Row(number, stripped)
            number = first_line + reader.line_num
    except csv.Error as error:
        raise UsageError(f"{path}, line {number}: unbalanced quotes") from error


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).casefold()


def _places(headings: list[str], columns: Columns) -> list[int] | None:
    places = []
    for name, others in columns.items():
        found = [headings.index(each) for each in (name, *others) if each in headings]
        if not found:
            return None
        places.append(found[0])
    return places


def _select(
    path: Path, rows: Iterator[Row], headings: list[str], places: list[int]
) -> Iterator[Row]:
    for row in rows:
        if any(row.cells[len(headings) :]):
            raise UsageError(
                f"{path}, line {row.line}: more cells than the header has; "
                "put quotes around a cell that holds the delimiter"
            )
        cells = row.cells + ("",) * (len(headings) - len(row.cells))
        if any(_plain(cells[place]) != headings[place] for place in places):  # not a second header
            yield Row(row.line, tuple(cells[place] for place in places))
