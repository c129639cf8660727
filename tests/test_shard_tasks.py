"""The Prefect tasks that build shards: their retries and their helper processes."""

import os
import time

import numpy as np
import psutil
import pytest
from prefect import flow

from glyphparts.flows.server import connect
from glyphparts.runtime import process_pool
from glyphparts.runtime.workers import use_workers
from glyphparts.stages.stage import stage
from glyphparts.storage.formats import ARRAYS
from glyphparts.storage.workspace import Workspace
from glyphparts.tasks import shards

pytestmark = pytest.mark.usefixtures("prefect_server")


def test_each_passing_fault_of_a_stage_has_its_own_tries(tmp_path, monkeypatch):
    failed = set()

    @stage("planted", version=1, format=ARRAYS)
    def fail_once(number):
        if number not in failed:
            failed.add(number)
            raise ConnectionResetError
        return {"number": np.array([number])}

    undelayed = shards.build_shards.with_options(retry_delay_seconds=[0, 0])
    monkeypatch.setattr(shards, "_named_task", lambda name: undelayed)
    built = run_jobs(tmp_path, [fail_once(number) for number in range(9)])
    assert [shard.read()["number"][0] for shard in built] == list(range(9))


@stage("planted", version=1, format=ARRAYS, holds_gil=True)
def note_process(number):
    time.sleep(0.1)
    return {"process": np.array([os.getpid()])}


def test_a_long_stage_is_shared_with_a_helper(tmp_path, monkeypatch):
    monkeypatch.setattr(process_pool, "_SECONDS_BEFORE_START", 0)
    for count in (60, 600):  # a busy machine may be slow to start one
        built = run_jobs(tmp_path, [note_process(number) for number in range(count)])
        if processes := {shard.read()["process"][0] for shard in built} - {os.getpid()}:
            break
    assert len(processes) == 1
    assert not psutil.pid_exists(processes.pop())


def run_jobs(folder, jobs):
    @flow
    def work():
        with use_workers(2), shards.open_runner(Workspace.at(folder), None) as runner:
            return runner.run(jobs)

    with connect(os.environ["PREFECT_API_URL"]):
        return work()
