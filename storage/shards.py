"""Shards: files named by a hash of what made them, which are both the cache and the record."""

import dataclasses
import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from glyphparts.errors import GlyphpartsError
from glyphparts.storage.formats import Format
from glyphparts.storage.workspace import Workspace


class DamagedShardError(GlyphpartsError):
    """A shard was damaged or gone when read. It is deleted, so another pass rebuilds it."""


class ChangedInputError(GlyphpartsError):
    """A file is no longer the one that was hashed. Another pass hashes it anew."""

    @classmethod
    def of(cls, path: Path) -> ChangedInputError:
        return cls(f"{path} changed while it was being read")


@dataclass(frozen=True, slots=True, repr=False)
class Shard[Value]:
    workspace: Workspace
    stage: str
    fingerprint: str
    format: Format[Value] = dataclasses.field(compare=False)
    recipe: str | None = dataclasses.field(default=None, compare=False)

    @classmethod
    def named(cls, workspace: Workspace, name: str, format: Format[Value]) -> Shard[Value]:
        path = PurePosixPath(name)
        return cls(workspace, path.parent.name, path.stem, format)

    def __repr__(self) -> str:
        return f"Shard({self.name})"

    @property
    def name(self) -> str:
        return f"shards/{self.stage}/{self.fingerprint}{self.format.suffix}"

    @property
    def stable_key(self) -> str:
        """Like `fingerprint`, but blind to the code, so that an edit moves no random draw."""
        return self.recipe or self.fingerprint

    @property
    def seed(self) -> int:
        """For random work on this shard: the same on any machine, in any order of work."""
        return int(self.stable_key[:15], 16)

    def is_intact(self, thorough: bool = False) -> bool:
        """Whether it can be reused. A damaged file is deleted."""
        try:
            self.format.check(self.workspace, self.name)
            if thorough:
                self.format.read(self.workspace, self.name)
        except FileNotFoundError:
            return False
        except ValueError:
            self.workspace.delete(self.name)
            return False
        return True

    def write(self, value: Value) -> None:
        with self.workspace.publish(self.name, sync=False) as file:  # its checksum guards it
            self.format.write(value, file)

    def read(self) -> Value:
        try:
            return self.format.read(self.workspace, self.name)
        except (FileNotFoundError, ValueError) as error:
            self.workspace.delete(self.name)
            raise DamagedShardError(f"{self.name} is damaged or gone: {error}") from error


@dataclass(frozen=True, slots=True)
class InputFile:
    """A user's file as the input of a stage. Only its content names the shards made from it."""

    fingerprint: str
    name: str  # a local path, or a name in `workspace`
    workspace: Workspace | None = None

    @contextmanager
    def reading(self) -> Iterator[Path]:
        """Its path. What came of reading it stands only if it then still has the hashed content."""
        path = self.workspace.local_path(self.name) if self.workspace else Path(self.name)
        try:
            yield path
        except Exception:
            self._verify(path)
            raise
        self._verify(path)

    def upload(self, workspace: Workspace, name: str) -> None:
        with workspace.publish(name) as copy, self.reading() as path, path.open("rb") as original:
            shutil.copyfileobj(original, copy)

    def _verify(self, path: Path) -> None:
        if path.exists() and hash_file(path) == self.fingerprint:
            return
        if self.workspace is None:
            raise ChangedInputError.of(path)
        self.workspace.delete(self.name)  # it is a copy, which the next pass makes again
        raise DamagedShardError(f"{self.name} is damaged or gone")


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def fingerprint(value: object, visit: Callable[[object], None] = lambda _: None) -> str:
    """Hash plain data, arrays, dataclasses, and anything with a `fingerprint` of its own.

    A shard counts by its `stable_key`. `visit` is shown every object that is not plain data.
    """

    def describe(each: object) -> object:
        visit(each)
        return _describe(each)

    text = json.dumps(value, sort_keys=True, default=describe)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _describe(value: Any) -> object:
    if isinstance(value, Shard):
        return value.stable_key
    if hasattr(value, "fingerprint"):
        return value.fingerprint
    if dataclasses.is_dataclass(value):
        fields = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
        return [type(value).__name__, fields]
    if isinstance(value, np.ndarray | np.generic):
        return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    if isinstance(value, frozenset | set):
        return sorted(value)
    # A path says nothing of its content, and a whole Config would rebuild on any change.
    raise TypeError(f"a {type(value).__name__} cannot name a shard; pass only what affects it")
