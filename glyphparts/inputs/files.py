"""Searching folders, the same way for images and for fonts."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator

PathName = str | os.PathLike[str]

_ARCHIVE_LITTER = "__MACOSX"


def path_names(paths: PathName | Iterable[PathName]) -> list[str]:
    """One path or several, as a list. An empty text is none."""
    if isinstance(paths, str | os.PathLike):
        return [os.fspath(paths)] if paths else []
    return [os.fspath(each) for each in paths]


def find_files(
    folder: str, suffixes: Collection[str], has_signature: Callable[[bytes], bool]
) -> Iterator[str]:
    """The files under a folder, in order of name, that have a suffix or a signature of one kind.

    A folder that cannot be listed is yielded too, so that reading it reports the cause.
    """
    for path, listed in _walk(folder, ancestors=()):
        if (
            not listed
            or os.path.splitext(path)[1].lower() in suffixes
            or has_signature(read_header(path, 16))
        ):
            yield path


def _is_hidden(name: str) -> bool:
    """Whether a file is bookkeeping, such as the `._photo.jpg` that macOS leaves beside a file."""
    return name.startswith(".") or name == _ARCHIVE_LITTER


def read_header(path: PathName, count: int) -> bytes:
    if not os.path.isfile(path):  # opening a pipe would wait for ever
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(count)
    except OSError:
        return b""


def _walk(folder: str, ancestors: tuple[str, ...]) -> Iterator[tuple[str, bool]]:
    real = os.path.realpath(folder)
    if real in ancestors:  # a link that leads back up
        return
    try:
        with os.scandir(folder) as listing:
            entries = sorted((entry.name, _is_folder(entry)) for entry in listing)
    except OSError:
        yield folder, False
        return
    for name, is_folder in entries:
        if _is_hidden(name):
            continue
        path = os.path.join(folder, name)
        if is_folder:
            yield from _walk(path, (*ancestors, real))
        else:
            yield path, True


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
