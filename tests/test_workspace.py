"""A workspace's files: syncing, locks, and what counts as damage."""

import errno
import fcntl  # noqa: TID251
import io
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from glyphparts import load_model
from glyphparts.api.drawings import Drawings
from glyphparts.errors import ModelError
from glyphparts.storage import model_file
from glyphparts.storage.formats import ARRAYS
from glyphparts.storage.shards import Shard
from glyphparts.storage.workspace import Workspace


def write_shard(workspace):
    shard = Shard(workspace, "planted", "0" * 32, ARRAYS)
    shard.write({"numbers": np.arange(9)})
    return shard


def failing(number):
    def fail(*arguments, **options):
        raise OSError(number, os.strerror(number))

    return fail


class BadSector(io.FileIO):
    read = failing(errno.EIO)


@pytest.mark.parametrize(
    ("target", "replacement"),
    [
        ("pathlib.Path.open", failing(errno.EMFILE)),
        ("pathlib.Path.open", failing(errno.EACCES)),
        ("pathlib.Path.open", lambda path, mode: BadSector(path)),
        ("mmap.mmap", failing(errno.ENOMEM)),
    ],
)
def test_a_fault_in_reading_is_not_damage(tmp_path, monkeypatch, target, replacement):
    shard = write_shard(Workspace.at(tmp_path))
    with monkeypatch.context() as patch:
        patch.setattr(target, replacement)
        for use in (shard.is_intact, shard.read):
            with pytest.raises(OSError, match=shard.name):
                use()
        with pytest.raises(ModelError, match="cannot read"):
            load_model(tmp_path / shard.name)
    assert shard.is_intact()


def test_a_newer_format_is_not_damage(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", model_file.FORMAT_VERSION + 1)
        shard = write_shard(Workspace.at(tmp_path))
    with pytest.raises(ModelError, match="upgrade glyphparts"):
        shard.is_intact()
    assert (tmp_path / shard.name).exists()


def test_wrong_bytes_are_never_taken_for_a_fault_in_reading(tmp_path):
    shard = write_shard(Workspace.at(tmp_path))
    path = tmp_path / shard.name
    whole = path.read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x80]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            assert not shard.is_intact() or shard.read()["numbers"].tolist() == list(range(9))


def test_a_bad_local_copy_is_fetched_again_and_the_remote_file_stays(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    shard = write_shard(Workspace.at(f"memory://{tmp_path.name}"))
    shard.workspace.local_path(shard.name).write_bytes(b"damaged")
    assert shard.is_intact()
    shard.workspace.write(shard.name, b"damaged")
    assert not shard.is_intact()


def test_a_file_that_cannot_be_looked_at_is_not_called_absent(tmp_path, monkeypatch):
    workspace = Workspace.at(tmp_path)
    assert not workspace.exists("models.json")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="Input/output"):
        patch.setattr(os, "stat", failing(errno.EIO))
        workspace.exists("models.json")


def test_a_file_is_synced_before_its_rename_and_its_folder_after(tmp_path, monkeypatch):
    path, synced = tmp_path / "models.json", []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file), path.exists())))
    Workspace.at(tmp_path).write(path.name, b"whole")
    order = [(status.st_ino, renamed) for status, renamed in synced]
    assert order == [(path.stat().st_ino, False), (tmp_path.stat().st_ino, True)]
    assert synced[0][0].st_size == len(b"whole")


def test_a_drawing_of_each_image_does_not_wait_for_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", failing(errno.EIO))
    Drawings(tmp_path).save(Image.new("L", (4, 4)), "a", SimpleNamespace(name="a.png", page=None))
    assert (tmp_path / "a.spotted.png").is_file()


def test_a_file_url_is_the_local_folder(tmp_path):
    folder = tmp_path / "my work"
    workspace = Workspace.at(folder.as_uri())
    assert workspace == Workspace.at(f"file://{folder}") == Workspace.at(folder)
    assert Path(folder, write_shard(workspace).name).is_file()


@pytest.mark.parametrize("shared", [True, False])
def test_locks_work_where_flock_is_a_byte_range_lock_as_on_nfs(tmp_path, monkeypatch, shared):
    monkeypatch.setattr("portalocker.portalocker.LOCKER", fcntl.lockf)
    with Workspace.at(tmp_path).lock("in-use", shared=shared):
        assert (tmp_path / "locks" / "in-use").exists()
