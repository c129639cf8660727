"""A sample of the faults of `make stress`."""

import os
import signal
from unittest.mock import patch

import pytest
import unattended
from flow_helpers import make_project
from kills import check_resumption, kill_run, shard_files, starve_run
from read_errors import Project

import glyphparts


@pytest.mark.usefixtures("prefect_server")
def test_a_run_that_is_killed_and_then_interrupted_resumes(tmp_path):
    config = make_project(tmp_path, train=5)
    expected = glyphparts.run(config).report
    shards = len(shard_files(tmp_path / "workspace"))
    kill_run(config, tmp_path / "killed", signal.SIGKILL, 1, shards)
    kill_run(config, tmp_path / "killed", signal.SIGINT, 3, shards)
    assert 0 < check_resumption(config, tmp_path / "killed", expected) < shards


def test_a_full_disk_gives_one_line_whatever_proxy_and_database_are_set(tmp_path, monkeypatch):
    config = make_project(tmp_path, train=3)
    (tmp_path / ".env").write_text(
        f"PREFECT_SERVER_DATABASE_CONNECTION_URL=sqlite+aiosqlite:///{tmp_path}/mine.db"
    )
    monkeypatch.chdir(tmp_path)
    with unattended.foreign_settings(tmp_path) as variables, patch.dict(os.environ, variables):
        assert "File too large" in starve_run(config, tmp_path / "workspace", seed=21, shards=8)


@pytest.mark.usefixtures("prefect_server")
def test_failed_reads_lose_no_model(tmp_path):
    project = Project(tmp_path)
    outcomes = {project.strike(seed) for seed in [0, *(seed for seed in range(16) if seed % 4)]}
    assert {("roll_back", "refused"), ("clean", "refused")} <= outcomes
