"""Text that users write: files, and the labels in them."""

import re
import sys
import unicodedata
from pathlib import Path

from glyphparts.errors import UsageError
from glyphparts.inputs.limits import MAX_TEXT_BYTES

CODE_POINT = re.compile(r"U\+([0-9A-F]{4,6})", re.IGNORECASE)
_CODE_POINTS = re.compile(rf"{CODE_POINT.pattern}(?:_{CODE_POINT.pattern})*", re.IGNORECASE)


def read_text(path: Path) -> str:
    """A UTF-8 file, without its byte-order mark and with every line ending as a newline."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise UsageError(f"{path} is larger than the limit of {MAX_TEXT_BYTES // 10**6} MB")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(
            f'{path}, line {line}: not UTF-8 text; save it as UTF-8 ("CSV UTF-8" in Excel)'
        ) from error
    if "\0" in text:
        raise UsageError(f"{path} holds NUL characters, as UTF-16 does; save it as UTF-8")
    return text


def normalised(text: str) -> str:
    """A line as it is compared: marks are composed, and a run of white space is one space."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def spell_code_points(label: str) -> str:
    """`U+0063_U+0068` for `ch`, which `parse_label` reads back."""
    return "_".join(f"U+{ord(each):04X}" for each in label)


def parse_label(text: str) -> str:
    """A label as it is stored: `U+002F` is the character that it names, and marks are composed."""
    if _CODE_POINTS.fullmatch(text):
        codes = [int(digits, 16) for digits in CODE_POINT.findall(text)]
        if any(code > sys.maxunicode or unicodedata.category(chr(code)) == "Cs" for code in codes):
            raise UsageError(f"{text} is not a character")
        text = "".join(map(chr, codes))
    if any(unicodedata.category(each) == "Cs" for each in text):
        raise UsageError(f"the label {text!r} is not valid Unicode")
    # A lone character stays itself: NFC would merge compatibility ideographs with their variants.
    return text if len(text) == 1 else unicodedata.normalize("NFC", text)
