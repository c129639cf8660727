"""Writing a file so that no reader, crash or power cut ever leaves half of it."""

import os
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

# Windows refuses to replace a file while a reader or a virus scanner has it open.
_WAITS_FOR_READERS = (0.01, 0.05, 0.2, 0.5, 1, 2, 4) if sys.platform == "win32" else ()


@contextmanager
def publish_file(path: Path, sync: bool = True) -> Iterator[IO[bytes]]:
    """Write a local file aside and rename it, so that readers see all of it or none.

    Without `sync`, a power cut may empty it. That suits only what is easily made again.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("w+b") as file:
            yield file
            if sync:
                file.flush()
                os.fsync(file.fileno())
        _replace(partial, path)
        if sync:
            _sync_folder(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def _replace(partial: Path, path: Path) -> None:
    for seconds in _WAITS_FOR_READERS:
        with suppress(PermissionError):
            return os.replace(partial, path)
        time.sleep(seconds)
    os.replace(partial, path)


def _sync_folder(folder: Path) -> None:
    """Put a rename on the disk before any later file that refers to it."""
    with suppress(OSError):  # some file systems cannot, and the file is whole either way
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
