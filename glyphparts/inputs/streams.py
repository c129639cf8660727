"""Paths, bytes, open files and pipes, as the seekable files that decoders need."""

import io
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryFile
from typing import IO

from glyphparts.errors import ImageError
from glyphparts.inputs.files import PathName
from glyphparts.inputs.limits import MAX_STREAM_BYTES

Bytes = bytes | bytearray | memoryview
FileSource = PathName | Bytes | IO[bytes]

HEADER_BYTES = 1024  # a PDF may begin anywhere within these
_CHUNK_BYTES = 2**20
_IN_MEMORY_BYTES = 2**25


def is_open_file(source: object) -> bool:
    return hasattr(source, "read")


def is_on_disk(file: IO[bytes]) -> bool:
    """Whether its descriptor holds the same bytes, which that of a gzipped file does not."""
    return isinstance(getattr(file, "raw", None), io.FileIO) and file.seekable()


@contextmanager
def open_seekable(source: FileSource, check: Callable[[bytes], object]) -> Iterator[IO[bytes]]:
    """`check` sees the header of a stream before the rest is copied. An open file stays open."""
    if isinstance(source, bytes | bytearray | memoryview):
        yield io.BytesIO(source)
    elif isinstance(source, str | os.PathLike):
        # A shell's <(command) has a writer, but opening any other pipe could wait for ever.
        if stat.S_ISFIFO(os.stat(source).st_mode) and not os.fspath(source).startswith("/dev/"):
            raise ImageError("a named pipe cannot be read; give it as standard input, with -")
        with open(source, "rb") as file, open_seekable(file, check) as seekable:
            yield seekable
    elif getattr(source, "closed", False):
        raise ImageError("the file is closed")
    elif isinstance(source.read(0), str):
        raise ImageError('the file is open as text; open it with the mode "rb"')
    elif isinstance(source, io.BytesIO) or is_on_disk(source):
        source.seek(0)
        yield source
    else:
        with _copy(source, check) as copy:
            yield copy


@contextmanager
def _copy(stream: IO[bytes], check: Callable[[bytes], object]) -> Iterator[IO[bytes]]:
    chunks = iter(partial(stream.read, _CHUNK_BYTES), b"")
    start = io.BytesIO()
    for chunk in chunks:
        start.write(chunk)
        if start.tell() > _IN_MEMORY_BYTES:
            break
    else:
        start.seek(0)
        yield start
        return
    check(start.getvalue()[:HEADER_BYTES])
    with TemporaryFile() as file:
        file.write(start.getvalue())
        start.close()
        for chunk in chunks:
            file.write(chunk)
            if file.tell() > MAX_STREAM_BYTES:
                raise ImageError(
                    f"a pipe is limited to {MAX_STREAM_BYTES // 10**9} GB; save it to a file"
                )
        file.seek(0)
        yield file
