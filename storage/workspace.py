"""The one door to a workspace, which is a local folder or an fsspec URL such as `s3://`."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self
from urllib.parse import unquote

import fsspec
from fsspec.implementations.local import LocalFileSystem

from glyphparts.errors import UsageError
from glyphparts.runtime.publish import publish_file
from glyphparts.storage.locks import file_lock

DEFAULT_WORKSPACE = "workspace"

_MARKER = "glyphparts-workspace.txt"
# The files that a run replaces. All others are named by a hash or by a run's id.
_REPLACED = ("current.model", "history.html", "models.json", "screening.json", "prefect/prefect.db")


@dataclass(frozen=True, slots=True)
class Workspace:
    """Files under one root, named by relative POSIX paths. Cheap to send to a worker."""

    root: str  # an absolute path, or a URL

    @classmethod
    def at(cls, location: str | Path) -> Self:
        if "://" not in str(location):
            return cls(str(Path(location).expanduser().resolve()))
        try:
            files, path = fsspec.url_to_fs(location)
        except (ImportError, ValueError) as error:
            raise UsageError(f"cannot open {location}: {error} (S3 needs the `s3` extra)") from None
        if isinstance(files, LocalFileSystem):  # a file:// URL
            return cls.at(unquote(path))
        return cls(str(location).rstrip("/"))

    @property
    def is_local(self) -> bool:
        return "://" not in self.root

    @property
    def is_claimed(self) -> bool:
        return self.exists(_MARKER)

    def claim(self) -> None:
        """Mark a folder as a workspace, unless a run would overwrite somebody's files in it."""
        # Listed first, because a run that starts beside this one writes the marker before them.
        taken = [name for name in _REPLACED if self.exists(name)]
        if self.is_claimed:
            return
        if taken:
            raise UsageError(
                f"{self.root} is not a workspace (it has no {_MARKER}), and a run would overwrite "
                f"its {taken[0]}; name another folder with --workspace"
            )
        self.write(_MARKER, b"This file marks its folder as a workspace of glyphparts.\n")

    @contextmanager
    def _files(self) -> Iterator[Any]:
        """The file system, with every fault of its client library as an OSError."""
        try:
            # Other processes write here too, so a remembered listing would be wrong.
            yield fsspec.url_to_fs(self.root, use_listings_cache=False)[0]
        except OSError:
            raise
        except Exception as error:
            raise ConnectionError(f"{self.root}: {error}") from error

    def url(self, name: str) -> str:
        return f"{self.root}/{name}"

    def exists(self, name: str) -> bool:
        # fsspec's own `exists` answers False to every fault, and the file would be replaced.
        try:
            with self._files() as files:
                files.info(self.url(name))
        except FileNotFoundError, NotADirectoryError:
            return False
        return True

    def size(self, name: str) -> int:
        with self._files() as files:
            return int(files.size(self.url(name)))

    def sizes(self, folder: str) -> dict[str, int]:
        """The name and size of every file under a folder, at any depth."""
        with self._files() as files:
            prefix = len(files._strip_protocol(self.root)) + 1
            found = files.find(self.url(folder), detail=True)
        return {path[prefix:]: info["size"] for path, info in sorted(found.items())}

    def read(self, name: str, start: int | None = None) -> bytes:
        with self._files() as files:
            return bytes(files.cat_file(self.url(name), start=start))

    def content_hash(self, name: str) -> str:
        with self._files() as files, files.open(self.url(name)) as file:
            digest = hashlib.sha256()
            while block := file.read(1 << 20):
                digest.update(block)
        return digest.hexdigest()[:32]

    def write(self, name: str, data: bytes) -> None:
        with self.publish(name) as file:
            file.write(data)

    @contextmanager
    def publish(self, name: str, sync: bool = True) -> Iterator[IO[bytes]]:
        """A seekable file that appears under `name` whole, or not at all."""
        if self.is_local:
            with publish_file(Path(self.url(name)), sync) as file:
                yield file
            return
        with tempfile.TemporaryDirectory() as folder:
            with open(os.path.join(folder, "upload"), "w+b") as file:
                yield file
            with self._files() as files:
                files.put_file(file.name, self.url(name))  # an object store's upload is atomic
        self.discard_local_copy(name)

    def copy(self, source: str, target: str) -> None:
        with (
            self._files() as files,
            files.open(self.url(source)) as original,
            self.publish(target) as file,
        ):
            shutil.copyfileobj(original, file)

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError), self._files() as files:
            files.rm_file(self.url(name))
        self.discard_local_copy(name)

    def discard_local_copy(self, name: str) -> None:
        """Make the next `local_path` fetch a remote file again."""
        if not self.is_local:
            self._local(name).unlink(missing_ok=True)

    def local_path(self, name: str) -> Path:
        """A path to open or memory-map. Remote files are fetched once, so must never change."""
        path = self._local(name)
        if not self.is_local and not path.exists():
            with (
                self._files() as files,
                files.open(self.url(name)) as original,
                publish_file(path) as file,
            ):
                shutil.copyfileobj(original, file)
        return path

    def _local(self, name: str) -> Path:
        if self.is_local:
            return Path(self.url(name))
        cache = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser()
        return cache / "glyphparts" / hashlib.sha256(self.root.encode()).hexdigest()[:16] / name

    def local_folder(self, name: str) -> Path:
        """A folder for what belongs to the workspace but cannot be remote, such as a database."""
        path = self._local(name)
        path.mkdir(parents=True, exist_ok=True)
        return path

    def lock(
        self, name: str, shared: bool = False, wait: bool = True
    ) -> AbstractContextManager[object]:
        """Exclude this machine's other processes, as `file_lock` does."""
        return file_lock(self.local_folder("locks") / name, shared, wait)
