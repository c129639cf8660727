"""The apostrophe that keeps a spreadsheet from running a cell as a formula."""

import re

# A sign by itself is no formula. Text that has the apostrophe already gets one more, so that
# reading gives back exactly what was written.
_FORMULA = re.compile(r"'*[-=+@\t].", re.DOTALL)


def escape_formula(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
