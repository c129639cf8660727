"""Locks between threads and processes, which the system releases if their holder dies."""

import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def file_lock(path: Path, shared: bool = False, wait: bool = True) -> Iterator[IO[bytes]]:
    """Raises BlockingIOError where it would have to wait, and `wait` is false."""
    mode = (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB)
    # NFS gives a shared lock only to a reader, and an exclusive one only to a writer.
    with path.open("a+b") as file:
        fcntl.flock(file, mode)
        yield file


@contextmanager
def lock_beside(target: Path) -> Iterator[None]:
    """Exclude other writers of a user's file, and leave nothing behind in its folder."""
    target.parent.mkdir(parents=True, exist_ok=True)
    path = target.with_name(f".{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}.lock")
    while True:
        with file_lock(path) as file:
            if _is_at(file, path):  # or else the last holder deleted it while we waited
                try:
                    yield
                finally:
                    path.unlink()
                return


def _is_at(file: IO[bytes], path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False
