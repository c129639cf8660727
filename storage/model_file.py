"""The model format: an uncompressed zip of `manifest.json` and `SECTION/ARRAY.npy` files.

Arrays are aligned and memory-mapped, so opening a model costs only what is then used.
"""

import errno
import io
import json
import mmap
import struct
import sys
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from importlib import resources
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from glyphparts.errors import ModelError
from glyphparts.glyph import CharacterClass

FORMAT = "glyphparts-model"
FORMAT_VERSION = 2
BUNDLED_MODEL = Path(str(resources.files("glyphparts"))) / "data" / "ascii.model"
PACKAGED_PROJECTION = BUNDLED_MODEL.with_name("projection.model")

_MANIFEST = "manifest.json"
_ALIGNMENT = 64
_LOCAL_HEADER_BYTES = 30
_ZIP64_FIELD_BYTES = 20
_NPY_HEADER_LIMIT = 4096
_MANIFEST_LIMIT = 200_000_000  # bytes; a class or a source takes about 100
_DAMAGE = (
    zipfile.BadZipFile,
    AttributeError,
    EOFError,
    KeyError,
    NotImplementedError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
    struct.error,
    zlib.error,
)

Section = Mapping[str, NDArray[Any]]


class DamagedModelError(ModelError):
    """The file was read, and its bytes are wrong. A failure to read it is an OSError instead."""


@dataclass(frozen=True, eq=False)
class Model:
    """What was taught. Sections refer to classes by their index in `classes`."""

    classes: tuple[CharacterClass, ...]
    sections: Mapping[str, Section]
    settings: dict[str, Any] = field(default_factory=dict)
    sources: tuple[dict[str, Any], ...] = ()  # the faces and image sets that it was taught

    def section(self, name: str, method: str) -> Section:
        """The section that a method needs, or an error that says how to get it."""
        if name not in self.sections:
            raise ModelError(
                f"this model was not built for {method}; teach it with --method {method}"
            )
        return self.sections[name]


def write_model(model: Model, file: IO[bytes]) -> None:
    """Write to a seekable file. Equal models give equal bytes."""
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "classes": [asdict(each) for each in model.classes],
        "sections": {name: sorted(section) for name, section in model.sections.items()},
        "settings": model.settings,
        "sources": model.sources,
    }
    with zipfile.ZipFile(file, "w") as archive:
        text = json.dumps(manifest, sort_keys=True)
        archive.writestr(zipfile.ZipInfo(_MANIFEST), text, zipfile.ZIP_DEFLATED)
        for name in sorted(model.sections):
            for key, array in sorted(model.sections[name].items()):
                member = _aligned_member(f"{name}/{key}.npy", file.tell())
                with archive.open(member, "w", force_zip64=True) as out:
                    np.save(out, np.asarray(array, order="C"), allow_pickle=False)


def _aligned_member(name: str, offset: int) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)
    used = offset + _LOCAL_HEADER_BYTES + len(name.encode()) + _ZIP64_FIELD_BYTES + 4
    padding = -used % _ALIGNMENT
    member.extra = struct.pack("<HH", 0xCAFE, padding) + bytes(padding)
    return member


def is_model(path: Path) -> bool:
    """Whether a file says that it is a model, of any version."""
    try:
        with _detecting_damage(path), zipfile.ZipFile(path) as archive:
            return bool(_read_manifest(archive)["format"] == FORMAT)
    except DamagedModelError:
        return False


def read_model(path: Path, mapped: bool = True) -> Model:
    """Open a model. A section's checksums are verified when it is first used."""
    if not path.is_file():
        raise ModelError(f"{path}: no such model file; make one with `glyphparts teach`")
    with _detecting_damage(path):
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            manifest = _read_manifest(archive)
            if manifest["format"] != FORMAT:
                raise ValueError("its manifest belongs to another program")
            if manifest["format_version"] > FORMAT_VERSION:
                raise ModelError(
                    f"{path} has model format {manifest['format_version']}, and this release "
                    f"reads up to {FORMAT_VERSION}; upgrade glyphparts"
                )
            members = {
                name: {key: archive.getinfo(f"{name}/{key}.npy") for key in keys}
                for name, keys in manifest["sections"].items()
            }
            data = _contents(file, mapped)
        classes = tuple(
            CharacterClass(each["label"], each["name"], tuple(each["twins"]))
            for each in manifest["classes"]
        )
        texts = (text for each in classes for text in (each.name, *each.labels))
        if not all(isinstance(text, str) for text in texts):
            raise ValueError("a label is not text")
        sections = _MappedSections(path, data, members)
        return Model(classes, sections, manifest["settings"], tuple(manifest["sources"]))


def _contents(file: IO[bytes], mapped: bool) -> memoryview:
    # On Windows, nobody could replace a model that a program has mapped.
    if not mapped or sys.platform == "win32":
        file.seek(0)
        return memoryview(file.read())
    return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def _read_manifest(archive: zipfile.ZipFile) -> Any:
    member = archive.getinfo(_MANIFEST)
    usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if not usual or member.file_size > _MANIFEST_LIMIT:
        raise ValueError("its manifest has an impossible size or compression")
    with archive.open(member) as file:
        return json.loads(file.read(member.file_size + 1))


@contextmanager
def _detecting_damage(path: Path) -> Iterator[None]:
    """Tell wrong bytes from a fault of the system, which says nothing about them."""
    try:
        yield
    except _DAMAGE as error:
        # zipfile calls a failed read a bad file, and seeks to a damaged offset unchecked.
        cause = error.__context__ if isinstance(error, zipfile.BadZipFile) else error
        if isinstance(cause, OSError) and cause.errno != errno.EINVAL:
            raise OSError(cause.errno, cause.strerror, str(path)) from error
        message = f"{path} is damaged or is not a glyphparts model: {error}"
        raise DamagedModelError(message) from error


@dataclass(eq=False)
class _MappedSections(Mapping[str, Section]):
    path: Path
    data: memoryview
    members: dict[str, dict[str, zipfile.ZipInfo]]
    opened: dict[str, Section] = field(default_factory=dict)

    def __iter__(self) -> Iterator[str]:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)

    def __contains__(self, name: object) -> bool:
        return name in self.members

    def __getitem__(self, name: str) -> Section:
        if name not in self.opened:
            members = self.members[name]
            with _detecting_damage(self.path):
                self.opened[name] = {key: self._array(each) for key, each in members.items()}
        return self.opened[name]

    def _array(self, member: zipfile.ZipInfo) -> NDArray[Any]:
        names_at = member.header_offset + _LOCAL_HEADER_BYTES
        start = names_at + sum(struct.unpack_from("<HH", self.data, names_at - 4))
        stored = self.data[start : start + member.file_size]
        if zlib.crc32(stored) != member.CRC:
            raise ValueError(f"{member.filename} fails its checksum")
        header = io.BytesIO(stored[:_NPY_HEADER_LIMIT])
        np.lib.format.read_magic(header)
        shape, _, dtype = np.lib.format.read_array_header_1_0(header)
        return np.frombuffer(stored[header.tell() :], dtype).reshape(shape)
