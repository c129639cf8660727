"""The three kinds of shard file: a Parquet table, a bundle of arrays, and a model."""

import io
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, ClassVar, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import DTypeLike, NDArray

from glyphparts.storage.model_file import DamagedModelError, Model, Section, read_model, write_model
from glyphparts.storage.workspace import Workspace

# A key of the file's metadata. Parquet's page checksums would leave out the pages' headers.
_CHECKSUM = b"glyphparts.crc32"
_MAGIC = b"PAR1"  # with which a Parquet file ends


class Format[Value](Protocol):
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
        sink = io.BytesIO()
        with pq.ParquetWriter(
            sink,
            self.schema,
            compression="none" if self.bulky else "zstd",
            use_dictionary=[each.name for each in self.schema if each.type == pa.string()],
            write_statistics=False,
            store_schema=False,
        ) as writer:
            writer.write_table(pa.table(value, schema=self.schema))
            checksum = f"{sink.tell()} {zlib.crc32(sink.getbuffer())}"
            writer.add_key_value_metadata({_CHECKSUM: checksum})
        file.write(sink.getbuffer())

    def read(self, workspace: Workspace, name: str) -> pa.Table:
        return self._decode(workspace.read(name), self.columns)

    def check(self, workspace: Workspace, name: str) -> None:
        if not self.bulky:
            self._decode(workspace.read(name), None)
        elif workspace.read(name, start=max(workspace.size(name) - len(_MAGIC), 0)) != _MAGIC:
            raise ValueError("it is cut short")

    def _decode(self, content: bytes, columns: tuple[str, ...] | None) -> pa.Table:
        """The checksum covers the pages, and the footer must agree with what they hold."""
        try:
            file = pq.ParquetFile(pa.BufferReader(content))
            length, checksum = map(int, (file.metadata.metadata or {}).get(_CHECKSUM, b"").split())
            if zlib.crc32(memoryview(content)[:length]) != checksum:
                raise ValueError("it fails its checksum")
            if not file.schema_arrow.equals(self.schema):
                raise ValueError("it has other columns")
            table = file.read(columns, use_threads=False)
        except (OSError, pa.ArrowNotImplementedError) as error:  # no file is open here
            raise ValueError(str(error)) from error
        if table.num_rows != file.metadata.num_rows:
            raise ValueError("it has lost rows")
        return table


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
