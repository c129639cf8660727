"""A sample of the kill runs of `make stress`."""

import signal

import pytest
from flow_helpers import make_project
from kills import check_resumption, kill_run, shard_files

import glyphparts


@pytest.mark.usefixtures("prefect_server")
def test_a_run_that_is_killed_and_then_interrupted_resumes(tmp_path):
    config = make_project(tmp_path)
    expected = glyphparts.run(config).report
    shards = len(shard_files(tmp_path / "workspace"))
    # The second moment is later than the first, in the same workspace.
    kill_run(config, tmp_path / "killed", signal.SIGKILL, 1, shards)
    kill_run(config, tmp_path / "killed", signal.SIGINT, 0, shards)
    assert 0 < check_resumption(config, tmp_path / "killed", expected) < shards
