"""Locks between threads and processes, which the system releases if their holder dies."""

import errno
import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import portalocker
from portalocker import LockFlags

if sys.platform == "win32":  # the default there gives up waiting after ten seconds
    portalocker.portalocker.LOCKER = portalocker.portalocker.Win32Locker


@contextmanager
def file_lock(path: Path, shared: bool = False, wait: bool = True) -> Iterator[IO[bytes]]:
    """Raises BlockingIOError where it would have to wait, and `wait` is false."""
    kind = LockFlags.SHARED if shared else LockFlags.EXCLUSIVE
    # NFS gives a shared lock only to a reader, and an exclusive one only to a writer.
    with path.open("a+b") as file:
        try:
            portalocker.lock(file, kind if wait else kind | LockFlags.NON_BLOCKING)
        except portalocker.LockException as error:
            code = errno.EAGAIN if isinstance(error, portalocker.AlreadyLocked) else errno.ENOLCK
            raise OSError(code, os.strerror(code), str(path)) from error
        try:
            yield file
        finally:
            portalocker.unlock(file)


@contextmanager
def lock_beside(target: Path) -> Iterator[None]:
    """Exclude other writers of a user's file, and leave nothing behind in its folder."""
    target.parent.mkdir(parents=True, exist_ok=True)
    path = target.with_name(f".{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}.lock")
    if sys.platform == "win32":
        try:
            with file_lock(path):
                yield
        finally:
            with suppress(OSError):  # it fails while another writer has the file open
                path.unlink()
        return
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
