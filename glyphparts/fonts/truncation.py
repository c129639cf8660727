"""Font files that were cut short. HarfBuzz would draw what is left of one without complaint."""

import struct
from collections.abc import Iterator

_SINGLE_FONTS = (b"\0\x01\0\0", b"OTTO", b"true")
_TABLE_RECORD = struct.Struct(">4xIII")  # checksum, offset, length


def is_truncated(data: bytes) -> bool:
    """Whether the file ends before its own header says. FreeType checks PCF and FON itself."""
    if data.startswith((b"wOFF", b"wOF2")):
        return len(data) < max(12, int.from_bytes(data[8:12]))
    if data.startswith(b"STARTFONT"):
        return b"ENDFONT" not in data
    try:
        tables = [(at + size, at, checksum) for checksum, at, size in _tables(data) if size]
    except struct.error:
        return True
    end, start, checksum = max(tables, default=(0, 0, 0))
    # A download that reserved the file's space leaves zeros where it stopped.
    return end > len(data) or (checksum != 0 and data.count(0, start, end) == end - start)


def _tables(data: bytes) -> Iterator[tuple[int, ...]]:
    directories: tuple[int, ...] = (0,) if data.startswith(_SINGLE_FONTS) else ()
    if data.startswith(b"ttcf"):
        (count,) = struct.unpack_from(">I", data, 8)
        directories = struct.unpack_from(f">{count}I", data, 12)
    for directory in directories:
        (count,) = struct.unpack_from(">H", data, directory + 4)
        for number in range(count):
            yield _TABLE_RECORD.unpack_from(data, directory + 12 + number * _TABLE_RECORD.size)
