"""The three kinds of shard file: a Parquet table, a bundle of arrays, and a model."""

import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, ClassVar, Protocol, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import DTypeLike, NDArray

from glyphparts.storage.model_file import DamagedModelError, Model, Section, read_model, write_model
from glyphparts.storage.workspace import Workspace

Value = TypeVar("Value")

# Parquet's own checksums skip the footer, so the footer carries a seal: the file's length, and a
# CRC-32 of every byte but the seal's own.
_SEAL_KEY = "glyphparts.seal"
_SEAL_MARK = b"length+crc32:"
_SEAL_DIGITS = 24
_TAIL_BYTES = 4096


class Format(Protocol[Value]):
    """`read` and `check` raise ValueError for a damaged file, and FileNotFoundError for none."""

    suffix: ClassVar[str]

    def write(self, value: Value, file: IO[bytes]) -> None: ...

    def read(self, workspace: Workspace, name: str) -> Value: ...

    def check(self, workspace: Workspace, name: str) -> None: ...


@dataclass(frozen=True)
class Parquet:
    """A table with a declared schema. A stage may return it as a dict of columns."""

    schema: pa.Schema
    bulky: bool = False  # not compressed, and checked in full when read but not when reused
    columns: tuple[str, ...] | None = None  # to read, when not all are needed
    suffix: ClassVar[str] = ".parquet"

    def write(self, value: pa.Table | Mapping[str, Any], file: IO[bytes]) -> None:
        sink = pa.BufferOutputStream()
        with pq.ParquetWriter(
            sink,
            self.schema,
            compression="none" if self.bulky else "zstd",
            use_dictionary=[each.name for each in self.schema if each.type == pa.string()],
            write_statistics=False,
            store_schema=False,
        ) as writer:
            writer.write_table(pa.table(value, schema=self.schema))
            writer.add_key_value_metadata({_SEAL_KEY: _SEAL_MARK + b"0" * _SEAL_DIGITS})
        data = memoryview(sink.getvalue())
        at = _seal_position(data)
        file.writelines([data[:at], _seal(data, at), data[at + _SEAL_DIGITS :]])

    def read(self, workspace: Workspace, name: str) -> pa.Table:
        data = pa.BufferReader(_read_sealed(workspace, name))
        return pq.ParquetFile(data).read(self.columns, use_threads=False)

    def check(self, workspace: Workspace, name: str) -> None:
        if not self.bulky:
            _read_sealed(workspace, name)
            return
        size = workspace.size(name)
        tail = workspace.read(name, start=max(0, size - _TAIL_BYTES))
        at = _seal_position(memoryview(tail))
        if tail[at : at + 16] != b"%016x" % size or tail[-4:] != b"PAR1":
            raise ValueError("it has the wrong length")


def _seal_position(data: memoryview) -> int:
    tail = bytes(data[-_TAIL_BYTES:])
    return len(data) - len(tail) + tail.rindex(_SEAL_MARK) + len(_SEAL_MARK)


def _seal(data: memoryview, at: int) -> bytes:
    return b"%016x%08x" % (len(data), zlib.crc32(data[at + _SEAL_DIGITS :], zlib.crc32(data[:at])))


def _read_sealed(workspace: Workspace, name: str) -> bytes:
    content = workspace.read(name)
    data = memoryview(content)
    at = _seal_position(data)
    if data[at : at + _SEAL_DIGITS] != _seal(data, at):
        raise ValueError("it fails its checksum")
    return content


def _read_verified(path: Path) -> Model:
    if not path.exists():
        raise FileNotFoundError(path)
    try:
        model = read_model(path)
        dict(model.sections)  # opening a section verifies it
    except DamagedModelError as error:
        raise ValueError(str(error)) from error
    return model


class _ModelFormat:
    suffix: ClassVar[str] = ".model"

    def write(self, value: Model, file: IO[bytes]) -> None:
        write_model(value, file)

    def read(self, workspace: Workspace, name: str) -> Model:
        if not workspace.is_local:
            with suppress(ValueError):
                return _read_verified(workspace.local_path(name))
            workspace.discard_local_copy(name)  # the damage may be in our copy alone
        return _read_verified(workspace.local_path(name))

    def check(self, workspace: Workspace, name: str) -> None:
        workspace.size(name)  # a local copy may outlive the remote file
        self.read(workspace, name)


class _ArraysFormat:
    """Named arrays, memory-mapped when read. On disk they are a model of one section."""

    suffix: ClassVar[str] = ".arrays"

    def write(self, value: Section, file: IO[bytes]) -> None:
        MODEL.write(Model(classes=(), sections={"arrays": value}), file)

    def read(self, workspace: Workspace, name: str) -> Section:
        return MODEL.read(workspace, name).sections["arrays"]

    def check(self, workspace: Workspace, name: str) -> None:
        MODEL.check(workspace, name)


MODEL: Format[Model] = _ModelFormat()
ARRAYS: Format[Section] = _ArraysFormat()


def rows_to_column(rows: NDArray[Any]) -> pa.Array:
    """An (N, ...) array as a `pa.binary()` column of N equal cells, without a copy."""
    rows = np.ascontiguousarray(rows)
    offsets = np.arange(len(rows) + 1, dtype=np.int32) * np.int32(rows[:1].nbytes)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(rows.reshape(-1).view(np.uint8))]
    return pa.Array.from_buffers(pa.binary(), len(rows), buffers)


def column_to_rows(column: pa.ChunkedArray, dtype: DTypeLike, *shape: int) -> NDArray[Any]:
    """Undo `rows_to_column`: a read-only (N, *shape) array."""
    if not len(column):
        return np.empty((0, *shape), dtype)
    cells = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    _, offsets, data = cells.buffers()
    start, end = np.frombuffer(offsets, np.int32)[[cells.offset, cells.offset + len(cells)]]
    return np.frombuffer(data[start:end], dtype).reshape(len(cells), *shape)
