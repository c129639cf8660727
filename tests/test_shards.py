import errno
import pickle
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from glyphparts.runtime.workers import thread_map, use_workers
from glyphparts.stages.runner import Runner
from glyphparts.stages.stage import stage
from glyphparts.storage.formats import ARRAYS, Parquet, column_to_rows, rows_to_column
from glyphparts.storage.shards import DamagedShardError, fingerprint
from glyphparts.storage.workspace import Workspace

SCHEMA = pa.schema([("label", pa.string()), ("row", pa.binary())])


def _table(count):
    rows = np.arange(count * 6, dtype=np.int16).reshape(count, 2, 3)
    return {"label": ["NA"] * count, "row": rows_to_column(rows)}


@stage("small", version=1, format=Parquet(SCHEMA))
def small(count):
    return _table(count)


@stage("bulky", version=1, format=Parquet(SCHEMA, bulky=True))
def bulky(count):
    return _table(count)


@stage("total", version=1, format=ARRAYS)
def total(shard):
    return {"sum": column_to_rows(shard.read()["row"], np.int16, 2, 3).sum(axis=0)}


@pytest.fixture
def runner(tmp_path):
    return Runner(Workspace.at(tmp_path))


def path_of(shard):
    return Path(shard.workspace.url(shard.name))


@pytest.mark.parametrize("count", [0, 1, 500])
def test_rows_survive_and_the_file_opens_in_plain_pandas(runner, count):
    shard = runner.run_one(bulky(count))
    expected = np.arange(count * 6).reshape(count, 2, 3).sum(axis=0)
    np.testing.assert_array_equal(runner.run_one(total(shard)).read()["sum"], expected)
    assert pd.read_parquet(path_of(shard))["label"].tolist() == ["NA"] * count


def test_only_missing_shards_are_computed(runner):
    first = runner.run([small(1), small(2), small(1)])
    assert first[0] == first[2] != first[1]
    again = Runner(runner.workspace)
    shards = again.run([small(2), small(3)])
    assert again.logs["small"].computed == {shards[1].name}


def test_a_name_follows_every_argument_and_refuses_a_path():
    @dataclass(frozen=True)
    class Settings:
        size: int

    values = [Settings(1), Settings(2), np.zeros(2), np.zeros((2, 1)), "1", 1, None, [1], {1: 1}]
    assert len({fingerprint(value) for value in values}) == len(values)
    assert pickle.loads(pickle.dumps(small(1))).fingerprint == small(1).fingerprint
    with pytest.raises(TypeError, match="cannot name a shard"):
        fingerprint(Path("font.ttf"))


def test_no_flipped_bit_and_no_truncation_changes_a_table_unnoticed(runner):
    shard = runner.run_one(small(3))
    whole, table = path_of(shard).read_bytes(), shard.read()
    for at in range(len(whole)):
        path_of(shard).write_bytes(whole[:at])
        assert not shard.is_intact()
        for bit in range(8):
            path_of(shard).write_bytes(whole[:at] + bytes([whole[at] ^ 1 << bit]) + whole[at + 1 :])
            assert not shard.is_intact() or shard.read() == table


def test_a_bulky_shard_is_verified_when_read_and_then_rebuilt(runner):
    shard = runner.run_one(bulky(2000))
    whole = path_of(shard).read_bytes()
    path_of(shard).write_bytes(whole[:99] + b"?" + whole[100:])
    with pytest.raises(DamagedShardError):
        shard.read()
    assert path_of(runner.run_one(bulky(2000))).read_bytes() == whole


def test_a_failed_write_leaves_the_old_file_and_nothing_else(runner, tmp_path):
    runner.workspace.write("a/file", b"old")
    with pytest.raises(OSError, match="full"), runner.workspace.publish("a/file") as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, "full")
    assert {path.name: path.read_bytes() for path in (tmp_path / "a").iterdir()} == {"file": b"old"}


def test_thread_map_keeps_order_and_its_bound_even_when_nested():
    threads = set()

    def inner(number):
        threads.add(threading.get_ident())
        return number

    with use_workers(3):
        sums = list(thread_map(lambda n: sum(thread_map(inner, range(n))), range(40)))
    assert sums == [n * (n - 1) // 2 for n in range(40)]
    assert len(threads) <= 3
